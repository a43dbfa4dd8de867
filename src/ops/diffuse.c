#include "ops/diffuse.h"

#include "ops/table.h"

enum {
    COST_OF_A_STEP = 25,
    MOST_COLOURS = 4,
};

static const gf_named_filter filters[] = {
    {"diffuse",
     "one step of diffusion that stops at edges, to be repeated",
     NULL,
     {{"contrast", 15, 0.001, 1000000, .whole = false},
      {"weight", 0.9, 0, 1,
       .reason = "outside that range the diffusion is unstable and explodes"}}},
    {0},
};

static bool is_identity(const gf_filter *filter)
{
    return filter->arguments[1] == 0;
}

static gf_value plan_steps(gf_planner *planner, const gf_filter *filter, int steps, gf_value from)
{
    const gf_layout layout = gf_floats_like(planner, from);
    const gf_border border = planner->plan->border;
    const double contrast = gf_planner_levels(planner, filter->arguments[0]);
    const gf_diffusion diffusion = {
        steps, (float)(filter->arguments[1] / 4),
        (float)(1 / (contrast * contrast * (layout.channels - layout.has_alpha))),
        border == GF_BORDER_CLAMP ? GF_BORDER_REFLECT : border};
    const gf_stage stage = {&gf_diffuse_operation, &diffusion,    {from}, layout,
                            {1, 1, 1, 1},          .steps = steps};
    return gf_add_stage(planner, stage, sizeof diffusion);
}

static gf_value plan(gf_planner *planner, const gf_filter *filter, gf_value from)
{
    const int rounds = (filter->iterations - 1) / GF_MOST_DIFFUSION_STEPS;
    if (rounds > 0) {
        const gf_repeat repeat = gf_begin_repeat(planner, from, rounds, GF_F32);
        from = gf_end_repeat(planner, repeat,
                             plan_steps(planner, filter, GF_MOST_DIFFUSION_STEPS, repeat.input));
    }
    return plan_steps(planner, filter, filter->iterations - rounds * GF_MOST_DIFFUSION_STEPS, from);
}

static bool explain(const gf_filter *filter, gf_bytes *text, gf_error *error)
{
    return gf_bytes_printf(
        text, error, "  plan: diffusion at rate %.7g, halved across a difference of %.7g levels",
        filter->arguments[1] / 4, filter->arguments[0]);
}

static double cost(const gf_stage *stage, const gf_layout *from)
{
    (void)from;
    return GF_COST_OF_A_PASS + COST_OF_A_STEP * stage->steps;
}

static gf_pixel_bounds bounds(const gf_stage *stage, const gf_pixel_bounds *from, float white)
{
    const gf_diffusion *how = stage->parameters;
    const gf_bounds one = gf_exactly(1);
    const gf_bounds coverage = stage->has_alpha ? gf_coverage_of(from->alpha, white) : one;
    gf_bounds colour = from->colour;
    for (int step = 0; step < how->steps; step++) {
        const gf_bounds difference = gf_minus(colour, colour);
        const gf_bounds size = gf_absolute(difference);
        const gf_bounds squares = gf_sum_of_products(size, size, MOST_COLOURS);
        const gf_bounds resistance = gf_fused(squares, gf_exactly(how->per_square), one);
        /* Its reciprocal, to within a factor of two. */
        const gf_bounds conductance = gf_given(resistance, gf_between(0.5 / resistance.high, 2));
        const gf_bounds flow = gf_times(gf_times(difference, conductance), coverage);
        colour = gf_either(colour, gf_fused(gf_exactly(how->rate), gf_sum_of(flow, 4), colour));
    }
    return (gf_pixel_bounds){colour, from->alpha};
}

static const gf_example examples[] = {
    {"diffusion with edges",
     {"diffuse:60"},
     {.iterations = 10},
     .channels = 3,
     .input = GF_F32,
     .output = GF_F32},
    {0},
};

const gf_operation gf_diffuse_operation = {
    .name = "diffuse",
    .examples = examples,
    .filters = filters,
    .is_identity = is_identity,
    .plan = plan,
    .explain = explain,
    .cost = cost,
    .bounds = bounds,
};
