/* What the rank filters share. Each picks one sample of a window, by its place in this order:
 *
 *     NaN < -inf < ... < -0 < +0 < ... < +inf
 *
 * NaN is least because it is written as level 0. Rounding to levels then never reverses the order,
 * so a back end may round first, and rank the narrower numbers. */
#ifndef GF_RANK_H
#define GF_RANK_H

#include "ops/filter.h"

/* The parameters of `median` and of `morphology`. */
typedef struct {
    int radius;
    bool disc;     /* else a square; only for morphology */
    bool greatest; /* else the least; likewise */
} gf_rank_window;

/* The parameters of `residue`, whose inputs are a smoothed picture, s, and its original, c. */
typedef struct {
    bool despeckles; /* |c - s| > threshold ? s : c; otherwise c - s */
    float threshold;
} gf_residue;

static inline gf_reach gf_rank_reach(const gf_rank_window *window)
{
    return (gf_reach){window->radius, window->radius, window->radius, window->radius};
}

/* The type whose order decides a stage's result. */
static inline gf_sample gf_ranked_sample(gf_sample from, gf_sample to)
{
    return from < to ? from : to;
}

bool gf_check_odd_size(double size, gf_error *error);

/* Of a filter's result. Picking loses nothing in the input's own type. */
gf_sample gf_rank_result_sample(const gf_planner *planner, gf_value from);

/* One pass of `operation`, with what alpha and the border `keep` need. */
gf_value gf_plan_rank(gf_planner *planner, const gf_operation *operation, gf_rank_window window,
                      gf_value from, gf_sample to);

gf_value gf_plan_residue(gf_planner *planner, gf_residue how, gf_value smoothed, gf_value original,
                         gf_sample to);

#endif
