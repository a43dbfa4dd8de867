/* The transforms of `fourier`, in place, a separate one in each element. Their arithmetic is that
 * of radix-2 steps, so taking several steps at once in registers changes no bit.
 *
 * fourier.h, whose results are only estimates, is free to round as it likes, and does less. */
#ifndef GF_SIMD_BUTTERFLIES_H
#define GF_SIMD_BUTTERFLIES_H

#include "lookahead.h"
#include "ops/spectrum.h"
#include "points.h"

enum {
    MOST_STEPS = 4, /* at once, and always at first */
    /* Where sixteen registers are all, they hold only four points and what works on them. */
    STEPS_IN_REGISTERS = VECTOR_BYTES == 64 ? MOST_STEPS : 2,
    MOST_POINTS = 1 << MOST_STEPS,
};

/* a + w * b, and what it lacks of 2 * a, which is a - w * b: six operations rather than eight. */
INLINE void butterfly(points *a, points *b, gf_complex w)
{
    const floats re = splat(w.re), im = splat(w.im), two = splat(2);
    const points sum = {multiply_add(re, b->re, multiply_subtract(im, b->im, a->re)),
                        multiply_add(re, b->im, multiply_add(im, b->re, a->im))};
    *b = (points){multiply_add(two, a->re, -sum.re), multiply_add(two, a->im, -sum.im)};
    *a = sum;
}

/* For a twiddle factor of 1, i or -i in the first four steps. */
INLINE void plain_butterfly(points *a, points *b, points turned_b)
{
    *b = minus(*a, turned_b);
    *a = plus(*a, turned_b);
}

/* At this rate, a tile's transforms last about as long as fetching three times its area. */
INLINE int lines_beside(int count)
{
    return gf_max(count * 3 / 4 * (int)ELEMENTS / GF_MAX_ELEMENTS, 1);
}

/* Some of the steps that are taken at once, and some of the points that only those mix. */
typedef struct {
    int first_step, end_step;
    int first, gap, end;
} group;

INLINE group group_of(int number, int first_step, int steps, int gap)
{
    const int first = (number / gap * gap << steps) + number % gap;
    return (group){first_step, first_step + steps, first, gap, first + (gap << steps)};
}

INLINE void store_group(const points *v, group some, points *to, ptrdiff_t stride)
{
    UNROLLED
    for (int i = some.first; i < some.end; i += some.gap)
        to[i * stride] = v[i];
}

/* `bins` is NULL, or what to multiply neighbouring points by. */
INLINE void load_group(const points *from, ptrdiff_t stride, const float *bins, group some,
                       points *v)
{
    UNROLLED
    for (ptrdiff_t i = some.first; i < some.end; i += some.gap) {
        v[i] = from[i * stride];
        if (bins) {
            const float *bin = bins + i * 2 * GF_BINS_TOGETHER;
            v[i] = times(v[i], (points){load(bin), load(bin + GF_BINS_TOGETHER)});
        }
    }
}

INLINE void forward_group(points *v, int count, group some, bool first, const gf_complex *twiddles,
                          int block)
{
    UNROLLED
    for (int step = some.first_step; step < some.end_step; step++) {
        const int half = count >> (step + 1);
        UNROLLED
        for (int i = some.first; i < some.end; i += some.gap) {
            if (i & half)
                continue;
            const int factor = i / (2 * half);
            points *a = &v[i], *b = a + half;
            if (first && factor < 2)
                plain_butterfly(a, b, factor ? times_minus_i(*b) : *b);
            else
                butterfly(a, b, twiddles[(block << step) + factor]);
        }
    }
}

/* Takes `steps` on each of the `blocks` that the steps before have made. */
INLINE void forward_steps(points *x, int length, int blocks, int steps, bool first,
                          const gf_complex *twiddles, lookahead *ahead)
{
    const int count = 1 << steps;
    const ptrdiff_t stride = length / blocks / count;
    for (int block = 0; block < blocks; block++, x += stride * count) {
        for (points *at = x; at < x + stride; at++) {
            look_ahead(ahead, lines_beside(count));
            points v[MOST_POINTS];
            UNROLLED
            for (int done = 0; done < steps; done += STEPS_IN_REGISTERS) {
                const int now = gf_min(STEPS_IN_REGISTERS, steps - done), groups = count >> now;
                UNROLLED
                for (int number = 0; number < groups; number++) {
                    const group some = group_of(number, done, now, count >> (done + now));
                    if (done == 0)
                        load_group(at, stride, NULL, some, v);
                    forward_group(v, count, some, first, twiddles, block);
                    if (some.end_step == steps)
                        store_group(v, some, at, stride);
                }
            }
        }
    }
}

INLINE void backward_group(points *v, group some, bool first, const gf_complex *twiddles,
                           ptrdiff_t stride)
{
    UNROLLED
    for (int step = some.first_step; step < some.end_step; step++) {
        const int half = 1 << step;
        UNROLLED
        for (int i = some.first; i < some.end; i += some.gap) {
            if (i & half)
                continue;
            points *a = &v[i], *b = a + half;
            if (first && 2 * i % half == 0)
                plain_butterfly(a, b, i % half ? (points){-b->im, b->re} : *b);
            else
                butterfly(a, b, twiddles[(half + i % half) * stride]);
        }
    }
}

/* Takes `steps` that join blocks of `stride` points. The first multiply by `bins`, if any. */
INLINE void backward_steps(points *x, int length, ptrdiff_t stride, int steps, bool first,
                           const gf_complex *twiddles, const float *bins, lookahead *ahead)
{
    const int count = 1 << steps;
    for (ptrdiff_t k = 0; k < stride; k++) {
        for (points *at = x + k; at < x + length; at += stride * count) {
            look_ahead(ahead, lines_beside(count));
            const float *factors = bins ? bins + (at - x) * 2 * GF_BINS_TOGETHER : NULL;
            points v[MOST_POINTS];
            UNROLLED
            for (int done = 0; done < steps; done += STEPS_IN_REGISTERS) {
                const int now = gf_min(STEPS_IN_REGISTERS, steps - done), groups = count >> now;
                UNROLLED
                for (int number = 0; number < groups; number++) {
                    const group some = group_of(number, done, now, 1 << done);
                    if (done == 0)
                        load_group(at, stride, factors, some, v);
                    backward_group(v, some, first, twiddles + k, stride);
                    if (some.end_step == steps)
                        store_group(v, some, at, stride);
                }
            }
        }
    }
}

/* Of the steps that make this many blocks, never one alone. */
INLINE int steps_at_once(int blocks)
{
    return blocks == 4 ? 2 : blocks == MOST_POINTS || blocks > 64 ? MOST_STEPS : 3;
}

/* For 64 points or more. Leaves the bins in bit-reversed order. */
static void transform_forward(points *x, int length, const gf_complex *twiddles, lookahead *ahead)
{
    forward_steps(x, length, 1, MOST_STEPS, true, twiddles, ahead);
    for (int blocks = MOST_POINTS, steps = 0; blocks < length; blocks <<= steps) {
        steps = steps_at_once(length / blocks);
        if (steps == 2)
            forward_steps(x, length, blocks, 2, false, twiddles, ahead);
        else if (steps == 3)
            forward_steps(x, length, blocks, 3, false, twiddles, ahead);
        else
            forward_steps(x, length, blocks, MOST_STEPS, false, twiddles, ahead);
    }
}

/* From that order. `bins` is NULL, or a row of a spectrum to multiply by first. */
static void transform_backward(points *x, int length, const gf_complex *twiddles, const float *bins,
                               lookahead *ahead)
{
    if (bins)
        backward_steps(x, length, 1, MOST_STEPS, true, twiddles, bins, ahead);
    else
        backward_steps(x, length, 1, MOST_STEPS, true, twiddles, NULL, ahead);
    for (int stride = MOST_POINTS, steps = 0; stride < length; stride <<= steps) {
        steps = steps_at_once(length / stride);
        if (steps == 2)
            backward_steps(x, length, stride, 2, false, twiddles, NULL, ahead);
        else if (steps == 3)
            backward_steps(x, length, stride, 3, false, twiddles, NULL, ahead);
        else
            backward_steps(x, length, stride, MOST_STEPS, false, twiddles, NULL, ahead);
    }
}

#endif
