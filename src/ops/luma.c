#include "ops/luma.h"

#include "ops/table.h"

gf_value gf_plan_luma(gf_planner *planner, gf_value picture, bool with_alpha)
{
    gf_layout layout = gf_floats_like(planner, picture);
    if (layout.channels == 4 && !layout.has_alpha && !planner->failed)
        planner->failed =
            !gf_fail(planner->error, GF_ERROR_ARGUMENT,
                     "CMYK has no brightness to filter alone; convert it to sRGB first");
    layout.channels = 1 + with_alpha;
    layout.has_alpha = with_alpha;
    const gf_luma_direction direction = {false};
    return gf_add_stage(planner,
                        (gf_stage){&gf_luma_operation, &direction, {picture}, .layout = layout},
                        sizeof direction);
}

gf_value gf_plan_luma_change(gf_planner *planner, gf_value picture, gf_value filtered)
{
    const gf_luma_direction direction = {true};
    const gf_stage stage = {&gf_luma_operation,
                            &direction,
                            {picture, filtered},
                            .layout = gf_floats_like(planner, picture)};
    return gf_add_stage(planner, stage, sizeof direction);
}

static gf_pixel_bounds bounds(const gf_stage *stage, const gf_pixel_bounds *from, float white)
{
    (void)white;
    const gf_luma_direction *direction = stage->parameters;
    const gf_bounds colour = from[0].colour;
    const gf_bounds brightness =
        gf_either(colour, gf_over(gf_brightness_of(colour), gf_exactly(10000)));
    return (gf_pixel_bounds){
        direction->adds_change ? gf_plus(colour, gf_minus(from[1].colour, brightness)) : brightness,
        from[0].alpha};
}

static const gf_example examples[] = {
    {"brightness alone", {"sharpen"}, {.luma = true}, .channels = 3},
    {0},
};

const gf_operation gf_luma_operation = {
    .name = "luma",
    .examples = examples,
    .cost = gf_cost_of_a_pass,
    .bounds = bounds,
};
