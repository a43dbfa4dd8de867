/* The formulas of gf_deconvolution. */
#ifndef GF_SIMD_DECONVOLUTION_H
#define GF_SIMD_DECONVOLUTION_H

#include <math.h>

#include "ops/deconvolve.h"
#include "vector.h"

INLINE floats usable(floats value)
{
    return choose((value > 0) & (value < INFINITY), value, splat(0));
}

INLINE floats ratio(floats observed, floats blurred)
{
    const floats quotient = usable(observed) / blurred;
    const floats limited = choose(quotient < GF_LARGEST_RATIO, quotient, splat(GF_LARGEST_RATIO));
    return choose(blurred > 0, limited, splat(0));
}

INLINE floats deconvolved(gf_deconvolution part, floats x, floats y)
{
    return part == GF_DECONVOLVE_RATIO
               ? ratio(y, x) - 1
               : usable(part == GF_DECONVOLVE_START ? y : multiply_add(x, y, y));
}

#endif
