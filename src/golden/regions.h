/* The separate places in which two images differ. */
#ifndef GF_REGIONS_H
#define GF_REGIONS_H

#include "base/image.h"

/* Differing pixels no further apart than this, along either axis, are in one region. It joins the
 * letters of a word. */
#define GF_REGION_REACH 8
#define GF_MAX_REGIONS 1000

typedef struct {
    gf_rectangle bounds;
    uint64_t differing;
} gf_region;

/* All zeros is none. The caller frees `largest`. */
typedef struct {
    gf_region *largest; /* by differing pixels, then from the top left; at most GF_MAX_REGIONS */
    size_t listed;
    size_t count;
} gf_regions;

/* `marks` is from gf_compare_and_mark. */
bool gf_find_regions(const gf_image *marks, gf_regions *regions, gf_error *error);

#endif
