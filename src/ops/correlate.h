/* `correlate` applies one term to its input, and has a gf_term for its parameters. */
#ifndef GF_CORRELATE_H
#define GF_CORRELATE_H

#include "plan/bounds.h"
#include "plan/plan.h"

/* A kernel as it is applied: rounded to floats, and turned to the stored picture. */
typedef struct {
    int width;
    int height;
    int anchor_x;
    int anchor_y;
    int run_length; /* positions, in row order, that share one chain of fma */
    float *weights; /* in row order */
} gf_taps;

/* One linear filter: `dense`, or else `column`, then `row`, then a multiplication by `gain`. */
typedef struct {
    bool separable;
    gf_taps dense;
    gf_taps column; /* one wide */
    gf_taps row;    /* one high */
    float gain;
    bool is_box; /* separable with every weight 1, so running sums serve where they are exact */
} gf_term;

static inline gf_bounds gf_bound_taps(const gf_taps *taps, gf_bounds sample)
{
    return gf_weighted_sum(taps->weights, 1, (size_t)taps->width * (size_t)taps->height, sample);
}

int gf_count_nonzero(const gf_taps *taps);
gf_reach gf_term_reach(const gf_term *term);

/* What the term makes of an image of ones, rounding included. */
float gf_term_on_ones(const gf_term *term);

#endif
