/* `fourier` applies one term by Fourier transforms of overlapping tiles (overlap-save), and has a
 * gf_fourier for its parameters. docs/arithmetic.md defines every rounding.
 *
 * Two tiles side by side are the real and the imaginary part of one transform, which a real kernel
 * keeps apart. The way there leaves its bins in bit-reversed order, and the way back starts from
 * that order, so nothing is ever sorted. */
#ifndef GF_FOURIER_H
#define GF_FOURIER_H

#include "ops/deconvolve.h"
#include "ops/spectrum.h"

/* Tile i reads `length` samples from i * step - anchor on, and gives `step` results. */
typedef struct {
    int length; /* a power of two */
    int step;   /* a multiple of 16 */
    int anchor;
    int last; /* the furthest sample that any result needs, which stands in for those beyond */
} gf_tile_axis;

typedef struct {
    gf_tile_axis across;
    gf_tile_axis down;
    gf_reach reach;
    gf_spectrum spectrum;
    float least_alpha; /* a smaller sum in the alpha channel is noise, and becomes 0 */
    /* The sums are the x of this part, whose y is a second input. Not with alpha. */
    bool deconvolves;
    gf_deconvolution part;
} gf_fourier;

enum {
    GF_LONGEST_TILE = 2048
};

/* For a kernel with this many rows, or columns. */
int gf_tile_length(int kernel_side);

/* For pictures of the size of `like`. After a failure, which the planner records, all is zero. */
gf_fourier gf_prepare_fourier(gf_planner *planner, const gf_term *term, gf_value like);

/* `other` is the second input, or 0. */
gf_value gf_plan_fourier(gf_planner *planner, const gf_fourier *fourier, gf_value from,
                         gf_value other);

/* What it makes of an image of ones, rounding included. */
float gf_fourier_on_ones(const gf_fourier *fourier);

/* The rows of tiles, by their numbers, that give these rows of the result. */
static inline gf_rows gf_tile_rows(const gf_fourier *fourier, gf_rows rows)
{
    const int step = fourier->down.step;
    return (gf_rows){rows.top / step, (rows.bottom + step - 1) / step};
}

#endif
