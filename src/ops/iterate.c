#include "ops/iterate.h"

#include <math.h>

#include "ops/table.h"

enum {
    COST_OF_A_STEP = 9
};

static double cost(const gf_stage *stage, const gf_layout *from)
{
    (void)from;
    const gf_iteration *iteration = stage->parameters;
    const int weights = iteration->diffusion_rate > 0 ? 0 : gf_count_nonzero(&iteration->taps);
    return (double)iteration->steps * (COST_OF_A_STEP + weights);
}

/* With no sample below zero, the inner fma gives at least -4 times the centre. So the centre keeps
 * 1 - 4 * rate of itself, and one that is zero gains `rate` of its neighbours. No sample
 * rises above the highest. */
static gf_bounds bound_diffusion(float rate, gf_bounds sample)
{
    const gf_bounds pair = gf_plus(sample, sample);
    const gf_bounds change = gf_fused(gf_exactly(-4), sample, gf_plus(pair, pair));
    if (sample.low < 0 || rate >= 0.25F)
        return gf_fused(gf_exactly(rate), change, sample);
    return gf_given(gf_times(gf_exactly(rate), change),
                    gf_or_zero(gf_between(sample.least * fmin(rate, 1 - 4.0 * rate), sample.high)));
}

static gf_bounds bound_steps(const gf_iteration *iteration, gf_bounds sample)
{
    for (int step = 0; step < iteration->steps; step++) {
        if (step == GF_MOST_BOUNDED_ROUNDS)
            return (gf_bounds){0};
        const gf_bounds before = sample;
        /* Any pixel may be one that the border keeps. */
        sample = gf_either(before, iteration->diffusion_rate > 0
                                       ? bound_diffusion(iteration->diffusion_rate, before)
                                       : gf_bound_taps(&iteration->taps, before));
        if (gf_same_bounds(sample, before))
            break;
    }
    return sample;
}

static gf_pixel_bounds bounds(const gf_stage *stage, const gf_pixel_bounds *from, float white)
{
    (void)white;
    return (gf_pixel_bounds){bound_steps(stage->parameters, from->colour),
                             bound_steps(stage->parameters, from->alpha)};
}

static const gf_example examples[] = {
    {"fused iterations",
     {"emboss"},
     {.iterations = 20},
     .border = GF_BORDER_KEEP,
     .channels = 1,
     .input = GF_F32,
     .output = GF_F32},
    {"long diffusion",
     {"laplace"},
     {.iterations = 32},
     .channels = 1,
     .input = GF_F32,
     .output = GF_F32},
    {0},
};

const gf_operation gf_iterate_operation = {
    .name = "iterate",
    .examples = examples,
    .cost = cost,
    .bounds = bounds,
    .temporaries = 2,
};
