/* The pixels that a filter may change. `mask` has no input: it draws them as one channel of 16-bit
 * levels, from regions and from a job's second picture. */
#ifndef GF_MASK_H
#define GF_MASK_H

#include "plan/planner.h"

enum {
    GF_MAX_REGIONS = 10000
};

/* As displayed. All zeros selects everything, and may be freed. */
typedef struct {
    gf_rectangle *regions;
    int region_count;
    gf_image mask; /* if it has pixels: 16-bit grey, in packed rows */
    char *mask_name;
    gf_rectangle lit; /* the smallest rectangle around all of the mask that is not black */
    /* The filter fills these pixels and no others, so nothing need be blended. A pixel is in a hole
     * or not: levels are made white from half up, and black below. */
    bool is_hole;
} gf_selection;

static inline bool gf_selects_all(const gf_selection *selection)
{
    return selection->region_count == 0 && !selection->mask.pixels;
}

/* Keeps `is_hole`. The caller frees it, even after a failure. */
bool gf_selection_create(gf_selection *selection, const gf_filter_options *options,
                         gf_error *error);
void gf_selection_free(gf_selection *selection);

/* Whether it suits a picture of this displayed size. */
bool gf_selection_fits(const gf_selection *selection, int width, int height, gf_error *error);

bool gf_selection_fingerprint(const gf_selection *selection, gf_bytes *out, gf_error *error);
bool gf_selection_explain(const gf_selection *selection, gf_bytes *text, gf_error *error);

/* The stage's parameters. Levels are 0 outside the regions. */
typedef struct {
    const gf_rectangle *regions; /* as stored, and within the picture and the mask's lit part */
    int region_count;
    const uint16_t *levels; /* NULL for white */
    gf_index_map places;    /* of the stored pixels among `levels` */
} gf_mask_drawing;

/* The selection, for a picture the size of `like`: how to draw it, and a stage that does so. */
gf_mask_drawing gf_plan_drawing(gf_planner *planner, const gf_selection *selection, gf_value like);
gf_value gf_plan_mask(gf_planner *planner, const gf_selection *selection, gf_value like);

/* The smallest rectangle around both. One that has no height counts for nothing. */
gf_rectangle gf_enclose(gf_rectangle a, gf_rectangle b);

#endif
