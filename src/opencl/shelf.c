#include "opencl/shelf.h"

void *gf_shelf_find(gf_shelf *shelf, XXH128_hash_t key)
{
    for (int i = 0; i < GF_SHELF_SIZE; i++) {
        if (shelf->places[i].object && XXH128_isEqual(shelf->places[i].key, key)) {
            shelf->places[i].last_used = ++shelf->clock;
            return shelf->places[i].object;
        }
    }
    return NULL;
}

void gf_shelf_put(gf_shelf *shelf, XXH128_hash_t key, void *object)
{
    int oldest = 0;
    for (int i = 1; i < GF_SHELF_SIZE; i++)
        if (shelf->places[i].last_used < shelf->places[oldest].last_used)
            oldest = i;
    if (shelf->places[oldest].object)
        shelf->release(shelf->places[oldest].object);
    shelf->places[oldest].key = key;
    shelf->places[oldest].last_used = ++shelf->clock;
    shelf->places[oldest].object = object;
}

void gf_shelf_clear(gf_shelf *shelf)
{
    for (int i = 0; i < GF_SHELF_SIZE; i++)
        if (shelf->places[i].object)
            shelf->release(shelf->places[i].object);
    *shelf = (gf_shelf){.release = shelf->release};
}
