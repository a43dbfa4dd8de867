#include "filter/plan.h"

#include <math.h>
#include <stdlib.h>

#include "base/integers.h"
#include "filter/filter.h"
#include "filter/srgb.h"

enum {
    LONGEST_SINGLE_RUN = 121,
    LINE_RUN = 64,
    /* A box's runs can be shared between windows, and then short ones are cheaper. */
    BOX_RUN = 16,
    LEAST_IN_BOX_RUNS = 82,
    MOST_IN_BOX_RUNS = BOX_RUN * BOX_RUN,
};

static bool make_taps(gf_taps *taps, const gf_kernel *kernel, gf_orientation orientation,
                      gf_error *error)
{
    gf_kernel stored = {0};
    if (!gf_kernel_turn(kernel, orientation, &stored, error))
        return false;
    const size_t count = gf_kernel_count(&stored);
    float *weights = malloc(count * sizeof *weights);
    int nonzero = 0;
    for (size_t i = 0; weights && i < count; i++) {
        weights[i] = (float)stored.weights[i] + 0.0F;
        nonzero += weights[i] != 0;
    }
    const bool is_line = stored.width == 1 || stored.height == 1;
    const int run = nonzero <= LONGEST_SINGLE_RUN ? (int)count : is_line ? LINE_RUN : stored.width;
    *taps = (gf_taps){stored.width, stored.height, stored.anchor_x, stored.anchor_y, run, weights};
    gf_kernel_free(&stored);
    return weights || gf_fail_memory(error);
}

static bool make_term(gf_term *term, const gf_linear *linear, gf_orientation orientation,
                      gf_error *error)
{
    term->separable = gf_linear_is_separable(linear);
    term->gain = (float)gf_linear_gain(linear);
    term->is_box = linear->is_box;
    if (!term->separable)
        return make_taps(&term->dense, &linear->whole, orientation, error);
    const bool swaps = gf_orientation_swaps_axes(orientation);
    if (!make_taps(&term->column, swaps ? &linear->row : &linear->column, orientation, error) ||
        !make_taps(&term->row, swaps ? &linear->column : &linear->row, orientation, error))
        return false;
    if (term->is_box && term->row.width >= LEAST_IN_BOX_RUNS && term->row.width <= MOST_IN_BOX_RUNS)
        term->row.run_length = BOX_RUN;
    return true;
}

static void widen_reach(gf_reach *reach, const gf_term *term)
{
    const gf_taps *across = term->separable ? &term->row : &term->dense;
    const gf_taps *down = term->separable ? &term->column : &term->dense;
    reach->left = gf_max(reach->left, across->anchor_x);
    reach->right = gf_max(reach->right, across->width - 1 - across->anchor_x);
    reach->up = gf_max(reach->up, down->anchor_y);
    reach->down = gf_max(reach->down, down->height - 1 - down->anchor_y);
}

static float taps_on_flat(const gf_taps *taps, float sample)
{
    const int count = taps->width * taps->height;
    float total = 0;
    for (int first = 0; first < count; first += taps->run_length) {
        float sum = 0;
        for (int i = first; i < gf_min(first + taps->run_length, count); i++)
            if (taps->weights[i] != 0)
                sum = fmaf(taps->weights[i], sample, sum);
        total += sum;
    }
    return total;
}

static float term_on_ones(const gf_term *term)
{
    if (!term->separable)
        return taps_on_flat(&term->dense, 1);
    return taps_on_flat(&term->row, taps_on_flat(&term->column, 1)) * term->gain;
}

static float stage_on_ones(const gf_stage *stage)
{
    if (stage->term_count == 0 || stage->diffusion_rate > 0)
        return 1;
    const float first = term_on_ones(&stage->terms[0]);
    const float second = stage->term_count == 2 ? term_on_ones(&stage->terms[1]) : 0;
    switch (stage->combine) {
    case GF_COMBINE_SUM:
        return first + second;
    case GF_COMBINE_MAGNITUDE:
        return sqrtf(fmaf(first, first, second * second));
    case GF_COMBINE_UNSHARP:
        return fabsf(1 - first) >= stage->threshold ? fmaf(stage->amount, 1 - first, 1) : 1;
    default:
        return first;
    }
}

static float from_levels(double levels, gf_sample input)
{
    return (float)(levels * gf_sample_white(input) / 255);
}

static bool make_stage(gf_stage *stage, const gf_filter *filter, gf_sample input,
                       gf_orientation orientation, gf_error *error)
{
    stage->iterations = 1;
    stage->absolute = filter->absolute;
    stage->offset = from_levels(filter->offset, input);
    if (gf_filter_convolves(filter)) {
        stage->term_count = filter->term_count;
        stage->diffusion_rate = (float)(filter->diffusion_weight / 4);
        stage->combine = filter->combine;
        stage->amount = (float)filter->amount;
        stage->threshold = from_levels(filter->threshold, input);
        stage->iterations = filter->iterations;
        stage->smoothing = gf_filter_is_smoothing(filter);
    }
    for (int i = 0; i < stage->term_count; i++) {
        if (!make_term(&stage->terms[i], &filter->terms[i], orientation, error))
            return false;
        widen_reach(&stage->reach, &stage->terms[i]);
    }
    stage->flat_gain = stage_on_ones(stage);
    return true;
}

static bool make_curves(gf_plan *plan, gf_error *error)
{
    if (plan->input != GF_F32) {
        plan->to_linear = gf_srgb_levels(plan->input, error);
        if (!plan->to_linear)
            return false;
    }
    if (plan->output == GF_F32)
        return true;
    plan->level_thresholds = gf_srgb_thresholds(plan->input, plan->output, error);
    return plan->level_thresholds != NULL;
}

static bool fill_plan(gf_plan *plan, const gf_chain *chain, gf_orientation orientation,
                      gf_error *error)
{
    plan->border = chain->border;
    plan->stages = calloc((size_t)gf_max(chain->count, 1), sizeof *plan->stages);
    if (!plan->stages)
        return gf_fail_memory(error);
    for (int i = 0; i < chain->count; i++)
        if (gf_filter_changes_pixels(&chain->filters[i]) &&
            !make_stage(&plan->stages[plan->stage_count++], &chain->filters[i], plan->input,
                        orientation, error))
            return false;
    return !chain->linear || make_curves(plan, error);
}

bool gf_plan_create(gf_plan *plan, const gf_chain *chain, gf_sample input, gf_sample output,
                    gf_orientation orientation, gf_error *error)
{
    *plan = (gf_plan){.input = input, .output = output};
    if (!chain || fill_plan(plan, chain, orientation, error))
        return true;
    gf_plan_free(plan);
    return false;
}

void gf_plan_free(gf_plan *plan)
{
    for (int i = 0; i < plan->stage_count; i++) {
        for (int t = 0; t < plan->stages[i].term_count; t++) {
            const gf_term *term = &plan->stages[i].terms[t];
            free(term->dense.weights);
            free(term->column.weights);
            free(term->row.weights);
        }
    }
    free(plan->stages);
    free(plan->to_linear);
    free(plan->level_thresholds);
    *plan = (gf_plan){0};
}
