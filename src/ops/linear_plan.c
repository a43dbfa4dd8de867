/* The stages of a linear filter. docs/arithmetic.md says what they compute. */
#include "base/integers.h"
#include "ops/deconvolve.h"
#include "ops/iterate.h"
#include "ops/linear.h"
#include "ops/premultiply.h"
#include "ops/table.h"
#include "ops/term.h"

static gf_reach reach_of_both(gf_reach a, gf_reach b)
{
    return (gf_reach){gf_max(a.left, b.left), gf_max(a.right, b.right), gf_max(a.up, b.up),
                      gf_max(a.down, b.down)};
}

static gf_value plan_steps(gf_planner *planner, const gf_planned_term *planned,
                           float diffusion_rate, int steps, gf_value from)
{
    const gf_term *term = &planned->term;
    const gf_taps *taps = &term->dense;
    const bool centred_3x3 = !term->separable && taps->width == 3 && taps->height == 3 &&
                             taps->anchor_x == 1 && taps->anchor_y == 1;
    const gf_layout layout = gf_floats_like(planner, from);
    const gf_reach reach = gf_term_reach(term);
    if (diffusion_rate > 0 || (steps > 1 && centred_3x3 && !planned->by_fft)) {
        const gf_iteration iteration = {steps, diffusion_rate, *taps};
        const gf_stage stage = {&gf_iterate_operation, &iteration, {from}, layout, reach,
                                .steps = steps};
        return gf_add_stage(planner, stage, sizeof iteration);
    }
    const gf_repeat repeat = gf_begin_repeat(planner, from, steps, GF_F32);
    const gf_value result = gf_plan_term(planner, planned, repeat.input);
    gf_keep_frame(planner, result, repeat.input, reach);
    return gf_end_repeat(planner, repeat, result);
}

gf_value gf_plan_linear(gf_planner *planner, const gf_filter *filter, gf_value from)
{
    if (filter->deconvolve)
        return gf_plan_deconvolution(planner, filter, from);
    const int count = filter->term_count;
    gf_planned_term terms[2] = {0};
    for (int i = 0; i < count; i++)
        terms[i] = gf_prepare_term(planner, &filter->terms[i], filter->by_fft, false, from);
    if (planner->failed)
        return from;
    const float rate = (float)(filter->diffusion_weight / 4);
    const gf_combination combination = {
        .combine = filter->combine,
        .amount = (float)filter->amount,
        .threshold = gf_planner_levels(planner, filter->threshold),
        .has_limit = filter->has_limit,
        .limit = gf_planner_levels(planner, filter->limit),
        .smoothing = gf_linear_is_smoothing(filter),
        .flat_gain = rate > 0         ? 1
                     : filter->by_fft ? gf_fourier_on_ones(&terms[0].fourier)
                                      : gf_term_on_ones(&terms[0].term),
    };

    /* Between one combination and the next, a term takes `steps` of the iterations. */
    const bool has_alpha = gf_layout_of(planner, from).has_alpha;
    const bool stays_premultiplied =
        !has_alpha || (combination.smoothing && combination.flat_gain == 1);
    const int steps =
        stays_premultiplied && filter->combine == GF_COMBINE_NONE ? filter->iterations : 1;

    const gf_repeat repeat = gf_begin_repeat(planner, from, filter->iterations / steps, GF_F32);
    const gf_value source = gf_plan_premultiply(planner, repeat.input, combination.smoothing);
    const gf_value first = plan_steps(planner, &terms[0], rate, steps, source);
    if (!has_alpha && filter->combine == GF_COMBINE_NONE)
        return first;

    const gf_value second =
        count == 2 ? plan_steps(planner, &terms[1], rate, steps, source) : first;
    const gf_stage combine = {&gf_combine_operation,
                              &combination,
                              {first, second, repeat.input},
                              .layout = gf_floats_like(planner, from)};
    const gf_value result = gf_add_stage(planner, combine, sizeof combination);
    gf_keep_frame(
        planner, result, repeat.input,
        reach_of_both(gf_term_reach(&terms[0].term), gf_term_reach(&terms[count - 1].term)));
    return gf_end_repeat(planner, repeat, result);
}
