/* `blend` mixes a filter's result, its first input, into the filter's own input, its second, by
 * the 16-bit levels of a mask, its third. It has no parameters. */
#include "ops/table.h"

static gf_bounds bound_mix(gf_bounds before, gf_bounds after, gf_bounds share)
{
    return gf_either(gf_either(before, after), gf_fused(share, gf_minus(after, before), before));
}

static gf_pixel_bounds bounds(const gf_stage *stage, const gf_pixel_bounds *from, float white)
{
    (void)white;
    gf_bounds share = gf_coverage_of(from[2].colour, gf_sample_white(GF_U16));
    const gf_bounds alpha = bound_mix(from[1].alpha, from[0].alpha, share);
    if (stage->has_alpha)
        share = gf_either(share, gf_over(gf_times(share, from[0].alpha), alpha));
    return (gf_pixel_bounds){bound_mix(from[1].colour, from[0].colour, share), alpha};
}

static const gf_example examples[] = {
    {"mask with alpha", {"binomial3"}, .masked = true, .channels = 4},
    {0},
};

const gf_operation gf_blend_operation = {
    .name = "blend",
    .examples = examples,
    .cost = gf_cost_of_a_pass,
    .bounds = bounds,
    .in_place = true,
};
