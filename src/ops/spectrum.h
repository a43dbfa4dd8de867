/* What the host computes for `fourier`: the twiddle factors, and a kernel's transform. */
#ifndef GF_SPECTRUM_H
#define GF_SPECTRUM_H

#include "ops/correlate.h"
#include "plan/planner.h"

typedef struct {
    float re;
    float im;
} gf_complex;

enum {
    GF_BINS_TOGETHER = 16 /* as many as the widest vector holds */
};

/* Each step of a transform pairs the two halves of each of its blocks. */
typedef struct {
    int longest; /* side of the tile */
    /* longest / 2. On the way there, the whole of block b has forward[b], in every step. */
    const gf_complex *forward;
    /* longest. On the way back, point i of a half of h points has backward[h + i]. */
    const gf_complex *backward;
    /* What a tile's bins are multiplied by, scaled for the way back. See gf_bin_index. */
    const float *bins;
} gf_spectrum;

/* Of the real part. The imaginary part is GF_BINS_TOGETHER further on. */
static inline size_t gf_bin_index(int width, int x, int y)
{
    const size_t group = (size_t)(y / GF_BINS_TOGETHER) * (size_t)width + (size_t)x;
    return group * 2 * GF_BINS_TOGETHER + (size_t)(y % GF_BINS_TOGETHER);
}

/* For tiles of that size. It lasts as long as the plan, and is all zeros if the planner fails. */
gf_spectrum gf_plan_spectrum(gf_planner *planner, const gf_term *term, int width, int height);

#endif
