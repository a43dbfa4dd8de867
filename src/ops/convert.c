#include "ops/convert.h"

#include "ops/table.h"

gf_value gf_plan_convert(gf_planner *planner, gf_value from, const gf_conversion *conversion,
                         gf_sample to)
{
    gf_stage stage = {
        &gf_convert_operation, conversion, {from}, .layout = gf_layout_of(planner, from)};
    stage.layout.sample = to;
    return gf_add_stage(planner, stage, sizeof *conversion);
}

static gf_bounds bound_scaling(const gf_conversion *how, gf_bounds value)
{
    if (how->multiplier != 0)
        return gf_times(value, gf_exactly(how->multiplier));
    return how->divisor != 0 ? gf_over(value, gf_exactly(how->divisor)) : value;
}

static gf_pixel_bounds bounds(const gf_stage *stage, const gf_pixel_bounds *from, float white)
{
    const gf_conversion *how = stage->parameters;
    gf_bounds colour = how->to_linear ? gf_any_of(how->to_linear, (size_t)white + 1) : from->colour;
    colour = gf_times(how->absolute ? gf_absolute(colour) : colour,
                      gf_exactly(how->scales ? how->scale : 1));
    colour = gf_plus(colour, gf_exactly(how->offset));
    const gf_bounds alpha = bound_scaling(how, from->alpha);
    if (!how->level_thresholds)
        return (gf_pixel_bounds){bound_scaling(how, colour), alpha};
    return (gf_pixel_bounds){gf_given(colour, gf_any_sample(GF_U16)), alpha};
}

static const gf_example examples[] = {
    {"scale, offset, depth",
     {"identity"},
     {.absolute = true, .has_scale = true, .scale = 1.3, .offset = -3.5},
     .channels = 2,
     .input = GF_U16},
    {0},
};

const gf_operation gf_convert_operation = {
    .name = "convert",
    .examples = examples,
    .cost = gf_cost_of_a_copy,
    .bounds = bounds,
};
