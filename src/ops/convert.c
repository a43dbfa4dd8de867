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
};
