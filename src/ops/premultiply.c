#include "ops/premultiply.h"

#include "ops/table.h"

gf_value gf_plan_premultiply(gf_planner *planner, gf_value from, bool smoothing)
{
    const gf_premultiplication parameters = {smoothing};
    const gf_stage stage = {
        &gf_premultiply_operation, &parameters, {from}, .layout = gf_floats_like(planner, from)};
    return stage.layout.has_alpha ? gf_add_stage(planner, stage, sizeof parameters) : from;
}

static gf_pixel_bounds bounds(const gf_stage *stage, const gf_pixel_bounds *from, float white)
{
    const gf_premultiplication *how = stage->parameters;
    const gf_bounds a = gf_coverage_of(from->alpha, white);
    return (gf_pixel_bounds){gf_times(a, from->colour),
                             how->smoothing ? a : gf_minus(gf_exactly(1), a)};
}

static const gf_example examples[] = {
    {"alpha in linear light",
     {"unsharp:1"},
     .border = GF_BORDER_ZERO,
     .linear = true,
     .channels = 4},
    {0},
};

const gf_operation gf_premultiply_operation = {
    .name = "premultiply",
    .examples = examples,
    .cost = gf_cost_of_a_pass,
    .bounds = bounds,
};
