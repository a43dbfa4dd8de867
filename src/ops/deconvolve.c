#include "ops/deconvolve.h"

#include "ops/linear.h"
#include "ops/premultiply.h"
#include "ops/table.h"
#include "ops/term.h"

bool gf_check_deconvolvable(const gf_filter *filter, gf_error *error)
{
    if (filter->term_count != 1 || filter->combine != GF_COMBINE_NONE)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "only a blur by one kernel can be deconvolved, such as blur, disc, motion "
                       "or a kernel from a file");
    const gf_kernel *kernel = &filter->terms[0].whole;
    if (!gf_kernel_check_weights(kernel, error))
        return false;
    for (int y = 0; y < kernel->height; y++)
        for (int x = 0; x < kernel->width; x++)
            if (*gf_kernel_at(kernel, x, y) < 0)
                return gf_fail(error, GF_ERROR_ARGUMENT,
                               "weight %d of row %d is negative (%g), and only a blur can be "
                               "deconvolved; if this is noise, raise such weights to 0",
                               x + 1, y + 1, *gf_kernel_at(kernel, x, y));
    return gf_linear_sum(&filter->terms[0]) > 0 ||
           gf_fail(error, GF_ERROR_ARGUMENT, "every weight is 0, so there is no blur to undo");
}

static gf_value plan_part(gf_planner *planner, gf_deconvolution part, gf_value x, gf_value y)
{
    const gf_stage stage = {
        &gf_deconvolve_operation, &part, {x, y}, .layout = gf_floats_like(planner, y)};
    return gf_add_stage(planner, stage, sizeof part);
}

/* A part whose x is `from`, blurred as by a filter that leaves alpha alone: what alpha hides counts
 * as the centre's own value. */
static gf_value plan_blurred_part(gf_planner *planner, gf_deconvolution part, gf_planned_term blur,
                                  gf_value from, gf_value y)
{
    const gf_layout layout = gf_floats_like(planner, from);
    const bool fused = blur.by_fft && !layout.has_alpha;
    blur.fourier.deconvolves = fused;
    blur.fourier.part = part;
    gf_value x = fused ? gf_plan_fourier(planner, &blur.fourier, from, y)
                       : gf_plan_term(planner, &blur, gf_plan_premultiply(planner, from, false));
    /* Nothing was observed outside the picture, so no correction comes from there. One repeated by
     * the border would reach pixels that have no part in its ratio, and these would grow at every
     * step without ever lowering it. */
    if (part == GF_DECONVOLVE_UPDATE && !planner->failed)
        gf_stage_of(planner, x)->zero_border = planner->plan->border != GF_BORDER_WRAP;
    if (fused)
        return x;
    if (layout.has_alpha) {
        const gf_combination plain = {.combine = GF_COMBINE_NONE};
        const gf_stage combine = {&gf_combine_operation, &plain, {x, x, from}, .layout = layout};
        x = gf_add_stage(planner, combine, sizeof plain);
    }
    return plan_part(planner, part, x, y);
}

gf_value gf_plan_deconvolution(gf_planner *planner, const gf_filter *filter, gf_value from)
{
    const gf_linear *kernel = &filter->terms[0];
    const gf_planned_term blur = gf_prepare_term(planner, kernel, filter->by_fft, false, from);
    const gf_planned_term adjoint = gf_prepare_term(planner, kernel, filter->by_fft, true, from);
    /* Repeats do not nest, so iterations follow one another. */
    for (int i = 0; i < filter->iterations && !planner->failed; i++) {
        const gf_value start = plan_part(planner, GF_DECONVOLVE_START, from, from);
        const gf_repeat repeat = gf_begin_repeat(planner, start, filter->deconvolve, GF_F32);
        const gf_value ratio =
            plan_blurred_part(planner, GF_DECONVOLVE_RATIO, blur, repeat.input, from);
        const gf_value estimate =
            plan_blurred_part(planner, GF_DECONVOLVE_UPDATE, adjoint, ratio, repeat.input);
        gf_keep_frame(planner, estimate, repeat.input, gf_term_reach(&blur.term));
        from = gf_end_repeat(planner, repeat, estimate);
    }
    return from;
}

static const gf_example examples[] = {
    {"deconvolution",
     {"blur:0.6"},
     {.deconvolve = 3},
     .channels = 2,
     .input = GF_F32,
     .output = GF_F32},
    {"the same by transforms", {"disc:8"}, {.deconvolve = 1}, .channels = 1, .output = GF_F32},
    {0},
};

const gf_operation gf_deconvolve_operation = {
    .name = "deconvolve",
    .examples = examples,
    .cost = gf_cost_of_a_pass,
    .in_place = true,
};
