/* OpenCL objects that were costly to make, kept under a hash of what they were made from. A full
 * shelf drops the one used longest ago. */
#ifndef GF_SHELF_H
#define GF_SHELF_H

#include <stdint.h>
#include <xxhash.h>

enum {
    GF_SHELF_SIZE = 64
};

typedef struct {
    void (*release)(void *object);
    uint64_t clock;
    struct {
        XXH128_hash_t key;
        uint64_t last_used;
        void *object;
    } places[GF_SHELF_SIZE];
} gf_shelf;

void *gf_shelf_find(gf_shelf *shelf, XXH128_hash_t key);

/* The shelf takes over the caller's reference. */
void gf_shelf_put(gf_shelf *shelf, XXH128_hash_t key, void *object);
void gf_shelf_clear(gf_shelf *shelf);

#endif
