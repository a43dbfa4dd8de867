/* OpenCL objects that were costly to make, kept under a hash of what they were made from. A full
 * cache drops the one used longest ago. */
#ifndef GF_LRU_H
#define GF_LRU_H

#include <stdint.h>
#include <xxhash.h>

enum {
    GF_LRU_SIZE = 64
};

typedef struct {
    void (*release)(void *object);
    uint64_t clock;
    struct {
        XXH128_hash_t key;
        uint64_t last_used;
        void *object;
    } entries[GF_LRU_SIZE];
} gf_lru;

void *gf_lru_find(gf_lru *cache, XXH128_hash_t key);

/* The cache takes over the caller's reference. */
void gf_lru_put(gf_lru *cache, XXH128_hash_t key, void *object);
void gf_lru_clear(gf_lru *cache);

#endif
