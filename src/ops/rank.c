#include "ops/rank.h"

#include "ops/premultiply.h"
#include "ops/table.h"

bool gf_check_odd_size(double size, gf_error *error)
{
    return (int)size % 2 == 1 ||
           gf_fail(error, GF_ERROR_ARGUMENT,
                   "size must be odd, so that the window has a centre; try %d or %d", (int)size - 1,
                   (int)size + 1);
}

gf_sample gf_rank_result_sample(const gf_planner *planner, gf_value from)
{
    /* Premultiplying makes floats, and the way for opaque pictures must end in the same type. */
    return planner->plan->input.has_alpha ? GF_F32 : gf_layout_of(planner, from).sample;
}

/* No premultiplied colour exceeds its alpha, and so neither does the one of any given rank: each
 * channel can be ranked by itself, and the division afterwards is safe. */
gf_value gf_plan_rank(gf_planner *planner, const gf_operation *operation, gf_rank_window window,
                      gf_value from, gf_sample to)
{
    gf_layout layout = gf_layout_of(planner, from);
    layout.sample = layout.has_alpha ? GF_F32 : to;
    const gf_reach reach = gf_rank_reach(&window);
    const gf_value source = gf_plan_premultiply(planner, from, true);
    gf_value result = gf_add_stage(
        planner, (gf_stage){operation, &window, {source}, layout, .reach = reach}, sizeof window);
    if (layout.has_alpha) {
        const gf_combination division = {.smoothing = true, .flat_gain = 1};
        const gf_stage stage = {
            &gf_combine_operation, &division, {result, result, from}, .layout = layout};
        result = gf_add_stage(planner, stage, sizeof division);
    }
    gf_keep_frame(planner, result, from, reach);
    return result;
}

gf_value gf_plan_residue(gf_planner *planner, gf_residue how, gf_value smoothed, gf_value original,
                         gf_sample to)
{
    gf_stage stage = {&gf_residue_operation,
                      &how,
                      {smoothed, original},
                      .layout = gf_layout_of(planner, original)};
    stage.layout.sample = to;
    return gf_add_stage(planner, stage, sizeof how);
}
