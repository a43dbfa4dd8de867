#include "ops/term.h"

#include "ops/linear.h"
#include "ops/table.h"

enum {
    LONGEST_SINGLE_RUN = 121,
    LINE_RUN = 64,
    /* A box's runs can be shared between windows, and then short ones are cheaper. */
    BOX_RUN = 16,
    LEAST_IN_BOX_RUNS = 82,
    MOST_IN_BOX_RUNS = BOX_RUN * BOX_RUN,
};

static gf_taps make_taps(gf_planner *planner, const gf_kernel *kernel, bool flipped)
{
    float *weights = gf_planner_allocate(planner, gf_kernel_count(kernel) * sizeof *weights);
    gf_kernel stored = {0};
    if (!weights || !gf_kernel_turn(kernel, planner->plan->orientation, &stored, planner->error)) {
        planner->failed = true;
        return (gf_taps){0};
    }
    if (flipped)
        gf_kernel_flip(&stored);
    const int count = (int)gf_kernel_count(&stored);
    for (int i = 0; i < count; i++)
        weights[i] = (float)stored.weights[i] + 0.0F;
    gf_taps taps = {stored.width, stored.height, stored.anchor_x, stored.anchor_y, count, weights};
    if (gf_count_nonzero(&taps) > LONGEST_SINGLE_RUN)
        taps.run_length = taps.width == 1 || taps.height == 1 ? LINE_RUN : taps.width;
    gf_kernel_free(&stored);
    return taps;
}

static gf_term make_term(gf_planner *planner, const gf_linear *linear, bool flipped)
{
    gf_term term = {.separable = gf_linear_is_separable(linear),
                    .gain = (float)gf_linear_gain(linear),
                    .is_box = linear->is_box};
    if (!term.separable) {
        term.dense = make_taps(planner, &linear->whole, flipped);
        return term;
    }
    const bool swaps = gf_orientation_swaps_axes(planner->plan->orientation);
    term.column = make_taps(planner, swaps ? &linear->row : &linear->column, flipped);
    term.row = make_taps(planner, swaps ? &linear->column : &linear->row, flipped);
    if (term.is_box && term.row.width >= LEAST_IN_BOX_RUNS && term.row.width <= MOST_IN_BOX_RUNS)
        term.row.run_length = BOX_RUN;
    return term;
}

gf_planned_term gf_prepare_term(gf_planner *planner, const gf_linear *linear, bool by_fft,
                                bool flipped, gf_value like)
{
    gf_planned_term planned = {make_term(planner, linear, flipped), .by_fft = by_fft};
    if (by_fft)
        planned.fourier = gf_prepare_fourier(planner, &planned.term, like);
    return planned;
}

gf_value gf_plan_term(gf_planner *planner, const gf_planned_term *planned, gf_value from)
{
    if (planned->by_fft)
        return gf_plan_fourier(planner, &planned->fourier, from, 0);
    const gf_term *term = &planned->term;
    const gf_stage stage = {&gf_correlate_operation,
                            term,
                            {from},
                            gf_floats_like(planner, from),
                            .reach = gf_term_reach(term)};
    return gf_add_stage(planner, stage, sizeof *term);
}
