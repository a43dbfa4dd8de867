/* Fourier transforms of 64, 128 or 256 points in place, a separate one in each element. Bins are
 * left in whatever order the passes leave them, which is the order that the way back expects.
 *
 * The way back runs the same passes in reverse. That is an inverse transform if the real and
 * imaginary parts change places before it and after it.
 *
 * cpu/estimate/error.c counts the roundings in this file: change the two together. */
#ifndef GF_SIMD_FOURIER_H
#define GF_SIMD_FOURIER_H

#include "points.h"

INLINE points twiddled(points a, gf_complex root)
{
    return times(a, (points){splat(root.re), splat(root.im)});
}

INLINE points plus_scaled(points a, float scale, points b)
{
    return (points){multiply_add(splat(scale), b.re, a.re), multiply_add(splat(scale), b.im, a.im)};
}

INLINE void transform_four(const points *x, ptrdiff_t stride, points bins[4])
{
    const points sum0 = plus(x[0], x[2 * stride]), gap0 = minus(x[0], x[2 * stride]);
    const points sum1 = plus(x[stride], x[3 * stride]);
    const points gap1 = times_minus_i(minus(x[stride], x[3 * stride]));
    bins[0] = plus(sum0, sum1);
    bins[1] = plus(gap0, gap1);
    bins[2] = minus(sum0, sum1);
    bins[3] = minus(gap0, gap1);
}

/* Makes a transform of eight from those of its even and its odd points. */
INLINE void join_fours(const points even[4], const points odd[4], points x[GF_RADIX])
{
    const float root_half = 0.70710678118654752F;
    const points eighth = {odd[1].re + odd[1].im, odd[1].im - odd[1].re};
    const points seven_eighths = {odd[3].re - odd[3].im, odd[3].im + odd[3].re};
    x[0] = plus(even[0], odd[0]);
    x[4] = minus(even[0], odd[0]);
    x[2] = plus(even[2], times_minus_i(odd[2]));
    x[6] = minus(even[2], times_minus_i(odd[2]));
    x[1] = plus_scaled(even[1], root_half, eighth);
    x[5] = plus_scaled(even[1], -root_half, eighth);
    x[3] = plus_scaled(even[3], -root_half, seven_eighths);
    x[7] = plus_scaled(even[3], root_half, seven_eighths);
}

INLINE void transform_eight(points x[GF_RADIX])
{
    points even[4], odd[4];
    transform_four(x, 2, even);
    transform_four(x + 1, 2, odd);
    join_fours(even, odd, x);
}

INLINE void load_eight(const points *from, ptrdiff_t stride, points x[GF_RADIX])
{
    UNROLLED
    for (int i = 0; i < GF_RADIX; i++)
        x[i] = from[i * stride];
}

INLINE void store_eight(const points x[GF_RADIX], ptrdiff_t stride, points *to)
{
    UNROLLED
    for (int i = 0; i < GF_RADIX; i++)
        to[i * stride] = x[i];
}

INLINE void twiddle_eight(points x[GF_RADIX], const gf_complex twiddles[GF_RADIX])
{
    UNROLLED
    for (int i = 1; i < GF_RADIX; i++)
        x[i] = twiddled(x[i], twiddles[i]);
}

/* Halves it into transforms of GF_SHORTEST_TRANSFORM points, and takes the first pass of each.
 * What is left is to transform each eight neighbours. */
static void begin_transform(const gf_transform *transform, points *x)
{
    const points *end = x + transform->length;
    for (ptrdiff_t half = transform->length / 2, step = 1; half >= GF_SHORTEST_TRANSFORM;
         half /= 2, step *= 2)
        for (points *part = x; part < end; part += 2 * half)
            for (ptrdiff_t i = 0; i < half; i++) {
                const points a = part[i], b = part[half + i];
                part[i] = plus(a, b);
                part[half + i] = twiddled(minus(a, b), transform->halves[i * step]);
            }
    for (points *part = x; part < end; part += GF_SHORTEST_TRANSFORM)
        for (int i = 0; i < GF_RADIX; i++) {
            points eight[GF_RADIX];
            load_eight(part + i, GF_RADIX, eight);
            transform_eight(eight);
            twiddle_eight(eight, transform->eighths[i]);
            store_eight(eight, GF_RADIX, part + i);
        }
}

/* The way back, after each eight neighbours have been transformed. */
static void end_transform(const gf_transform *transform, points *x)
{
    const points *end = x + transform->length;
    for (points *part = x; part < end; part += GF_SHORTEST_TRANSFORM)
        for (int i = 0; i < GF_RADIX; i++) {
            points eight[GF_RADIX];
            load_eight(part + i, GF_RADIX, eight);
            twiddle_eight(eight, transform->eighths[i]);
            transform_eight(eight);
            store_eight(eight, GF_RADIX, part + i);
        }
    for (ptrdiff_t half = GF_SHORTEST_TRANSFORM, step = transform->length / half / 2; step > 0;
         half *= 2, step /= 2)
        for (points *part = x; part < end; part += 2 * half)
            for (ptrdiff_t i = 0; i < half; i++) {
                const points a = part[i], b = twiddled(part[half + i], transform->halves[i * step]);
                part[i] = plus(a, b);
                part[half + i] = minus(a, b);
            }
}

#endif
