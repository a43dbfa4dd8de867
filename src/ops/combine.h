/* `combine` makes a linear filter's result from its terms, t0 and t1, and its input, c, and undoes
 * `premultiply` where there is alpha. The inputs are t0, t1 (or t0 again) and c.
 *
 * Alpha that rang below 0 in a resize becomes 0. Such a pixel has no colour, and a later filter
 * that gave it a negative weight would draw a fringe. */
#ifndef GF_COMBINE_H
#define GF_COMBINE_H

#include <stdbool.h>

typedef enum {
    GF_COMBINE_NONE,      /* t0 */
    GF_COMBINE_SUM,       /* t0 + t1 */
    GF_COMBINE_MAGNITUDE, /* sqrt(fma(t0, t0, t1 * t1)) */
    GF_COMBINE_UNSHARP,   /* d = c - t0; |d| >= threshold ? fma(amount, d, c) : c */
} gf_combine;

typedef struct {
    gf_combine combine;
    float amount;
    float threshold;
    bool has_limit; /* for GF_COMBINE_UNSHARP: the result is held within `limit` of c */
    float limit;
    bool smoothing;  /* alpha was filtered too; only with GF_COMBINE_NONE */
    float flat_gain; /* if smoothing: what the term makes of an image of ones */
} gf_combination;

#endif
