/* The stages of a linear filter. docs/arithmetic.md says what they compute. */
#include "base/integers.h"
#include "ops/iterate.h"
#include "ops/linear.h"
#include "ops/premultiply.h"
#include "ops/table.h"

enum {
    LONGEST_SINGLE_RUN = 121,
    LINE_RUN = 64,
    /* A box's runs can be shared between windows, and then short ones are cheaper. */
    BOX_RUN = 16,
    LEAST_IN_BOX_RUNS = 82,
    MOST_IN_BOX_RUNS = BOX_RUN * BOX_RUN,
};

static gf_taps make_taps(gf_planner *planner, const gf_kernel *kernel)
{
    float *weights = gf_planner_allocate(planner, gf_kernel_count(kernel) * sizeof *weights);
    gf_kernel stored = {0};
    if (!weights || !gf_kernel_turn(kernel, planner->plan->orientation, &stored, planner->error)) {
        planner->failed = true;
        return (gf_taps){0};
    }
    const int count = (int)gf_kernel_count(&stored);
    for (int i = 0; i < count; i++)
        weights[i] = (float)stored.weights[i] + 0.0F;
    gf_taps taps = {stored.width, stored.height, stored.anchor_x, stored.anchor_y, count, weights};
    if (gf_count_nonzero(&taps) > LONGEST_SINGLE_RUN)
        taps.run_length = taps.width == 1 || taps.height == 1 ? LINE_RUN : taps.width;
    gf_kernel_free(&stored);
    return taps;
}

static gf_term make_term(gf_planner *planner, const gf_linear *linear)
{
    gf_term term = {.separable = gf_linear_is_separable(linear),
                    .gain = (float)gf_linear_gain(linear),
                    .is_box = linear->is_box};
    if (!term.separable) {
        term.dense = make_taps(planner, &linear->whole);
        return term;
    }
    const bool swaps = gf_orientation_swaps_axes(planner->plan->orientation);
    term.column = make_taps(planner, swaps ? &linear->row : &linear->column);
    term.row = make_taps(planner, swaps ? &linear->column : &linear->row);
    if (term.is_box && term.row.width >= LEAST_IN_BOX_RUNS && term.row.width <= MOST_IN_BOX_RUNS)
        term.row.run_length = BOX_RUN;
    return term;
}

static gf_reach reach_of_both(gf_reach a, gf_reach b)
{
    return (gf_reach){gf_max(a.left, b.left), gf_max(a.right, b.right), gf_max(a.up, b.up),
                      gf_max(a.down, b.down)};
}

static gf_value plan_term(gf_planner *planner, const gf_term *term, float diffusion_rate, int steps,
                          gf_value from)
{
    const gf_taps *taps = &term->dense;
    const bool centred_3x3 = !term->separable && taps->width == 3 && taps->height == 3 &&
                             taps->anchor_x == 1 && taps->anchor_y == 1;
    const gf_layout layout = gf_floats_like(planner, from);
    const gf_reach reach = gf_term_reach(term);
    if (diffusion_rate > 0 || (steps > 1 && centred_3x3)) {
        const gf_iteration iteration = {steps, diffusion_rate, *taps};
        const gf_stage stage = {&gf_iterate_operation, &iteration, {from}, layout, reach,
                                .steps = steps};
        return gf_add_stage(planner, stage, sizeof iteration);
    }
    const gf_repeat repeat = gf_begin_repeat(planner, from, steps, GF_F32);
    const gf_stage stage = {&gf_correlate_operation, term, {repeat.input}, layout, .reach = reach};
    const gf_value result = gf_add_stage(planner, stage, sizeof *term);
    gf_keep_frame(planner, result, repeat.input, reach);
    return gf_end_repeat(planner, repeat, result);
}

gf_value gf_plan_linear(gf_planner *planner, const gf_filter *filter, gf_value from)
{
    const int count = filter->term_count;
    gf_term terms[2] = {0};
    for (int i = 0; i < count; i++)
        terms[i] = make_term(planner, &filter->terms[i]);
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
        .flat_gain = rate > 0 ? 1 : gf_term_on_ones(&terms[0]),
    };

    /* Between one combination and the next, a term takes `steps` of the iterations. */
    const bool has_alpha = gf_layout_of(planner, from).has_alpha;
    const bool stays_premultiplied =
        !has_alpha || (combination.smoothing && combination.flat_gain == 1);
    const int steps =
        stays_premultiplied && filter->combine == GF_COMBINE_NONE ? filter->iterations : 1;

    const gf_repeat repeat = gf_begin_repeat(planner, from, filter->iterations / steps, GF_F32);
    const gf_value source = gf_plan_premultiply(planner, repeat.input, combination.smoothing);
    const gf_value first = plan_term(planner, &terms[0], rate, steps, source);
    if (!has_alpha && filter->combine == GF_COMBINE_NONE)
        return first;

    const gf_value second = count == 2 ? plan_term(planner, &terms[1], rate, steps, source) : first;
    const gf_stage combine = {&gf_combine_operation,
                              &combination,
                              {first, second, repeat.input},
                              .layout = gf_floats_like(planner, from)};
    const gf_value result = gf_add_stage(planner, combine, sizeof combination);
    gf_keep_frame(planner, result, repeat.input,
                  reach_of_both(gf_term_reach(&terms[0]), gf_term_reach(&terms[count - 1])));
    return gf_end_repeat(planner, repeat, result);
}
