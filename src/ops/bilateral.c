#include "ops/bilateral.h"

#include <math.h>

#include "ops/table.h"

enum {
    MOST_SIGMA = GF_MOST_BILATERAL_RADIUS / 2,
    COST_OF_A_NEIGHBOUR = 7,
    MOST_COLOURS = 4,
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

/* A squared distance is a whole number of 16 bits, and the polynomial's variable is the exponent
 * plus one of 8. Horner's steps stay between half the first coefficient and 2. */
static gf_bounds bound_weight(const gf_bilateral *how, gf_bounds difference)
{
    const gf_bounds unlike = gf_sum_of(gf_absolute(difference), MOST_COLOURS);
    const gf_bounds by_place = gf_times(gf_any_sample(GF_U16), gf_exactly(how->by_distance));
    const gf_bounds exponent =
        gf_fused(gf_times(unlike, unlike), gf_exactly(how->by_difference), by_place);
    const gf_bounds fraction = gf_plus(exponent, gf_any_sample(GF_U8));
    const float coefficients[] = GF_POWER_COEFFICIENTS;
    return gf_given(gf_times(fraction, gf_between(coefficients[0] / 2, 2)),
                    gf_between(exp2f(GF_LEAST_EXPONENT), 2));
}

static gf_pixel_bounds bounds(const gf_stage *stage, const gf_pixel_bounds *from, float white)
{
    const gf_bilateral *how = stage->parameters;
    const gf_bounds difference = gf_minus(from->colour, from->colour);
    gf_bounds weight = bound_weight(how, difference);
    if (stage->has_alpha)
        weight = gf_times(weight, gf_coverage_of(from->alpha, white));
    const int neighbours = (2 * how->radius + 1) * (2 * how->radius + 1);
    const gf_bounds mean =
        gf_over(gf_sum_of_products(weight, difference, neighbours), gf_sum_of(weight, neighbours));
    return (gf_pixel_bounds){gf_either(from->colour, gf_plus(from->colour, mean)), from->alpha};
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
    .bounds = bounds,
};
