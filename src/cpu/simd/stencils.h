/* Filters that need no weights: running sums and diffusion. */
#ifndef GF_SIMD_STENCILS_H
#define GF_SIMD_STENCILS_H

#include "samples.h"

INLINE void slide_integers(const void *entering, const void *leaving, gf_sample sample, int count,
                           float *sums)
{
    ptrdiff_t at = 0;
#pragma GCC unroll 4
    for (; at <= count - ELEMENTS; at += ELEMENTS) {
        ints change = {0};
        if (entering)
            change += widen(entering, sample, at);
        if (leaving)
            change -= widen(leaving, sample, at);
        store(sums + at, load(sums + at) + to_floats(change));
    }
    for (; at < count; at++)
        sums[at] += (entering ? gf_sample_at(entering, sample, (size_t)at) : 0) -
                    (leaving ? gf_sample_at(leaving, sample, (size_t)at) : 0);
}

static void slide_columns(const void *entering, const void *leaving, gf_sample sample, int count,
                          float *sums)
{
    if (sample == GF_U8)
        slide_integers(entering, leaving, GF_U8, count, sums);
    else
        slide_integers(entering, leaving, GF_U16, count, sums);
}

/* A pixel at a time, in four elements, of which the next store overwrites those to spare. The sum
 * is an integer because each addition waits for the last, and these take one cycle. */
static void slide_row(const float *from, int size, int channels, int count, float *to)
{
    typedef float pixel __attribute__((vector_size(16)));
    typedef uint32_t pixel_sum __attribute__((vector_size(16)));
    typedef int32_t pixel_change __attribute__((vector_size(16)));
    const ptrdiff_t span = (ptrdiff_t)size * channels;
    pixel entering;
    pixel leaving;
    pixel_sum sum = {0};
    for (ptrdiff_t at = 0; at < span; at += channels) {
        memcpy(&entering, from + at, sizeof entering);
        sum += (pixel_sum) __builtin_convertvector(entering, pixel_change);
    }
#pragma GCC unroll 4
    for (ptrdiff_t at = 0; at < count; at += channels) {
        const pixel result = __builtin_convertvector((pixel_change)sum, pixel);
        memcpy(to + at, &result, sizeof result);
        memcpy(&entering, from + at + span, sizeof entering);
        memcpy(&leaving, from + at, sizeof leaving);
        sum += (pixel_sum) __builtin_convertvector(entering - leaving, pixel_change);
    }
}

/* Goes down a few columns at a time, with the rows above in registers. */
static void diffuse(float *const *rows, int row_count, int first, int count, int channels,
                    float rate, const float *upcoming)
{
    enum {
        VECTORS = 4,
        FLOATS_PER_LINE = 16,
    };
    for (ptrdiff_t at = first; at < first + count; at += VECTORS * ELEMENTS) {
        for (ptrdiff_t i = 0; upcoming && i < VECTORS * ELEMENTS; i += FLOATS_PER_LINE)
            __builtin_prefetch(upcoming + (at - first) + i, 0, 2);
        float *above = rows[0] + at;
        float *here = rows[1] + at;
        floats up[VECTORS];
        floats centre[VECTORS];
        UNROLLED
        for (int v = 0; v < VECTORS; v++) {
            up[v] = load(above + v * ELEMENTS);
            centre[v] = load(here + v * ELEMENTS);
        }
        for (int y = 0; y < row_count; y++) {
            float *below = rows[y + 2] + at;
            UNROLLED
            for (int v = 0; v < VECTORS; v++) {
                const floats down = load(below + v * ELEMENTS);
                const floats beside =
                    load(here + v * ELEMENTS - channels) + load(here + v * ELEMENTS + channels);
                const floats excess = multiply_add(splat(-4), centre[v], beside + (up[v] + down));
                store(above + (v - 1) * ELEMENTS, multiply_add(splat(rate), excess, centre[v]));
                up[v] = centre[v];
                centre[v] = down;
            }
            above = here;
            here = below;
        }
    }
}

#endif
