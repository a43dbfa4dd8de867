/* 8-bit pictures that show people a comparison. The caller frees them. */
#ifndef GF_PICTURE_H
#define GF_PICTURE_H

#include "golden/regions.h"

/* The values that are shown as black and as white, with an image's own white counting as 1. All
 * zeros stands for 0 and 1. */
typedef struct {
    double black;
    double white;
} gf_stretch;

/* From the least finite colour sample of a visible pixel to the greatest, over both images. `b` may
 * be NULL. */
gf_stretch gf_own_range(const gf_image *a, const gf_image *b);

/* A rectangle, which may reach past the right and bottom of an image. Each pixel of the picture
 * stands for a square of `step` by `step`. */
typedef struct {
    int x;
    int y;
    int width;
    int height;
    int step;
    gf_stretch stretch;
} gf_view;

/* All of both images, reduced if need be until no side is longer than `max_side`. */
gf_view gf_whole_view(const gf_layout *a, const gf_layout *b, int max_side);

/* At most `side` by `side` pixels of `whole`, unreduced, centred on (x, y) as far as they fit. */
gf_view gf_close_view(gf_view whole, int x, int y, int side);

/* RGBA; transparent where the view leaves the image. */
bool gf_draw_view(const gf_image *image, gf_view view, gf_image *picture, gf_error *error);

/* RGB: a faded copy of `expected`, on which each pixel that differs is blue (up to one 8-bit
 * level), magenta (16) or red (255, or absent from one image), and lies in a yellow patch that
 * shows at any zoom. Each region has an orange frame. Differences within the tolerance are green,
 * those excused are cyan, and what is ignored has grey stripes. The marks are
 * gf_compare_and_mark's. */
bool gf_draw_difference(const gf_image *expected, const gf_image *all_marks,
                        const gf_regions *regions, gf_view view, gf_image *picture,
                        gf_error *error);

/* The most that drawing a difference takes, its picture included. */
size_t gf_difference_memory(gf_view view);

#endif
