/* Richardson-Lucy deconvolution. With K the kernel and K' the same turned by 180 degrees, each step
 * multiplies the estimate by 1 + K'(observed / K(estimate) - 1). `deconvolve` is the part of that
 * which looks at one sample at a time, and has a gf_deconvolution for its parameters. `fourier` can
 * do the same to its own sums, which saves a pass over memory. */
#ifndef GF_DECONVOLVE_H
#define GF_DECONVOLVE_H

#include "ops/filter.h"

/* The inputs are x and y, which also gives the alpha. "Usable" leaves a positive, finite number as
 * it is, and makes any other 0. */
typedef enum {
    GF_DECONVOLVE_START,  /* usable y */
    GF_DECONVOLVE_RATIO,  /* (x > 0 ? min(usable y / x, GF_LARGEST_RATIO) : 0) - 1 */
    GF_DECONVOLVE_UPDATE, /* usable fma(x, y, y) */
} gf_deconvolution;

/* Where the blurred estimate is mere rounding noise, a ratio could be anything, and a transform
 * would spread its own noise over the tile. This limit needs no knowledge of the data's scale. */
#define GF_LARGEST_RATIO 0x1p16F

/* Fails unless the filter is a blur: one kernel, without negative weights and not all zeros. */
bool gf_check_deconvolvable(const gf_filter *filter, gf_error *error);

gf_value gf_plan_deconvolution(gf_planner *planner, const gf_filter *filter, gf_value from);

#endif
