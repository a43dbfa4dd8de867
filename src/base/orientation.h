/* EXIF orientation: how stored pixels map to the picture as displayed. */
#ifndef GF_ORIENTATION_H
#define GF_ORIENTATION_H

#include "base/image.h"

/* The EXIF value, 1 to 8. Zero counts as GF_UPRIGHT too. */
typedef int gf_orientation;
#define GF_UPRIGHT 1

static inline bool gf_orientation_swaps_axes(gf_orientation orientation)
{
    return orientation >= 5;
}

/* Stored pixel (x, y) is number `origin + x * step_x + y * step_y` in displayed row order. */
typedef struct {
    int64_t origin;
    int64_t step_x;
    int64_t step_y;
} gf_index_map;

gf_index_map gf_orientation_map(gf_orientation orientation, int stored_width, int stored_height);

gf_layout gf_upright_layout(const gf_layout *stored, gf_orientation orientation);

/* Where a rectangle of the displayed picture lies in the stored one. */
gf_rectangle gf_stored_rectangle(gf_rectangle displayed, const gf_layout *stored,
                                 gf_orientation orientation);

/* Copies a band that starts at stored row `first_row` to its place in the whole upright image. */
void gf_place_upright(const gf_image *band, int first_row, gf_orientation orientation,
                      const gf_image *upright);

#endif
