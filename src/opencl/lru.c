#include "opencl/lru.h"

void *gf_lru_find(gf_lru *cache, XXH128_hash_t key)
{
    for (int i = 0; i < GF_LRU_SIZE; i++) {
        if (cache->entries[i].object && XXH128_isEqual(cache->entries[i].key, key)) {
            cache->entries[i].last_used = ++cache->clock;
            return cache->entries[i].object;
        }
    }
    return NULL;
}

void gf_lru_put(gf_lru *cache, XXH128_hash_t key, void *object)
{
    int oldest = 0;
    for (int i = 1; i < GF_LRU_SIZE; i++)
        if (cache->entries[i].last_used < cache->entries[oldest].last_used)
            oldest = i;
    if (cache->entries[oldest].object)
        cache->release(cache->entries[oldest].object);
    cache->entries[oldest].key = key;
    cache->entries[oldest].last_used = ++cache->clock;
    cache->entries[oldest].object = object;
}

void gf_lru_clear(gf_lru *cache)
{
    for (int i = 0; i < GF_LRU_SIZE; i++)
        if (cache->entries[i].object)
            cache->release(cache->entries[i].object);
    *cache = (gf_lru){.release = cache->release};
}
