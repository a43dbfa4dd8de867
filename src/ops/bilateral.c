#include "ops/bilateral.h"

#include <math.h>

#include "ops/table.h"

enum {
    MOST_SIGMA = GF_MOST_BILATERAL_RADIUS / 2,
    COST_OF_A_NEIGHBOUR = 7,
};

static const gf_named_filter filters[] = {
    {"bilateral",
     "smooths noise, but not edges stronger than the range",
     NULL,
     {{"sigma", 3, 0, MOST_SIGMA, .reason = "the time grows with its square"},
      {"range", 20, 0.001, 1000000, .whole = false}}},
    {0},
};

static int radius_of(const gf_filter *filter)
{
    return (int)(2 * filter->arguments[0] + 0.5);
}

static bool is_identity(const gf_filter *filter)
{
    return radius_of(filter) == 0;
}

/* A Gaussian of x is 2 to the power of this times x squared. */
static float exponent_for(double sigma)
{
    return (float)(-M_LOG2E / (2 * sigma * sigma));
}

static gf_value plan(gf_planner *planner, const gf_filter *filter, gf_value from)
{
    const int radius = radius_of(filter);
    const gf_bilateral bilateral = {radius, exponent_for(filter->arguments[0]),
                                    exponent_for(gf_planner_levels(planner, filter->arguments[1]))};
    const gf_reach reach = {radius, radius, radius, radius};
    const gf_repeat repeat = gf_begin_repeat(planner, from, filter->iterations, GF_F32);
    const gf_stage stage = {&gf_bilateral_operation,
                            &bilateral,
                            {repeat.input},
                            gf_floats_like(planner, from),
                            .reach = reach};
    const gf_value result = gf_add_stage(planner, stage, sizeof bilateral);
    gf_keep_frame(planner, result, repeat.input, reach);
    return gf_end_repeat(planner, repeat, result);
}

static bool explain(const gf_filter *filter, gf_bytes *text, gf_error *error)
{
    if (is_identity(filter))
        return gf_bytes_printf(text, error,
                               "  plan: a radius of 0 changes nothing and is left out");
    return gf_bytes_printf(
        text, error, "  plan: a mean within a radius of %d, weighted by distance and by likeness",
        radius_of(filter));
}

static double cost(const gf_stage *stage, const gf_layout *from)
{
    (void)from;
    return GF_COST_OF_A_PASS + COST_OF_A_NEIGHBOUR * M_PI * stage->reach.up * stage->reach.up;
}

static const gf_example examples[] = {
    {"bilateral", {"bilateral:1.5,60"}, .channels = 3},
    {0},
};

const gf_operation gf_bilateral_operation = {
    .name = "bilateral",
    .examples = examples,
    .filters = filters,
    .is_identity = is_identity,
    .plan = plan,
    .explain = explain,
    .cost = cost,
};
