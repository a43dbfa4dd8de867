/* A surface as filters see it: floats, with a border that goes on for ever. */
#ifndef GF_CPU_SOURCE_H
#define GF_CPU_SOURCE_H

#include "cpu/lane.h"

typedef struct {
    const gf_loops *loops;
    const gf_pass *pass;
    const gf_surface *surface;
} gf_bordered;

int gf_border_fold(gf_border border, int outside, int size);

/* The position inside that stands for `at`. For the zero border it is the nearest, for alpha. */
static inline int gf_border_position(gf_border border, int at, int size)
{
    return at >= 0 && at < size ? at : gf_border_fold(border, at, size);
}

/* Whether colour is zero outside the image while alpha is not. */
static inline bool gf_border_splits_channels(const gf_pass *pass)
{
    return pass->border == GF_BORDER_ZERO && pass->has_alpha;
}

/* Loads `width` pixels from (x, y) on, wherever that is: as floats, or bytes as bytes where the
 * border does not split the channels. */
void gf_bordered_load(const gf_bordered *source, int x, int y, int width, gf_sample as, void *to);

/* Fills `left` pixels before and `right` pixels after the image's row that starts at `row`, of
 * which only the pixels that the border repeats need exist. */
void gf_pad_row(const gf_pass *pass, float *row, int left, int right);

/* What the zero border makes of pixels that were copied from the nearest inside. */
void gf_clear_colour(const gf_pass *pass, float *pixels, int width);

#endif
