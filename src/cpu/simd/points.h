/* Complex numbers, a separate one in each element of a pair of vectors. */
#ifndef GF_SIMD_POINTS_H
#define GF_SIMD_POINTS_H

#include "vector.h"

typedef struct {
    floats re;
    floats im;
} points;

INLINE points plus(points a, points b)
{
    return (points){a.re + b.re, a.im + b.im};
}

INLINE points minus(points a, points b)
{
    return (points){a.re - b.re, a.im - b.im};
}

INLINE points times_minus_i(points a)
{
    return (points){a.im, -a.re};
}

INLINE points times(points a, points b)
{
    return (points){multiply_add(a.re, b.re, -(a.im * b.im)),
                    multiply_add(a.re, b.im, a.im * b.re)};
}

#endif
