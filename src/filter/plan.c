/* Plans a chain: each filter's own stages, and around them what all filters share. */
#include <math.h>
#include <stdlib.h>

#include "filter/arguments.h"
#include "filter/chain.h"
#include "ops/convert.h"
#include "ops/luma.h"
#include "ops/srgb.h"
#include "ops/table.h"

typedef struct {
    const gf_chain *chain;
    const gf_plan_request *request;
    const float *to_linear;
    gf_conversion output;
    gf_planner planner;
    bool opaque;

    gf_value value;
    /* A filter's adjustments wait, since the output's conversion can do them too. */
    bool adjusts;
    gf_conversion adjustment;
} progress;

static void adjust(progress *self)
{
    if (self->adjusts)
        self->value = gf_plan_convert(&self->planner, self->value, &self->adjustment, GF_F32);
    self->adjusts = false;
    self->adjustment = (gf_conversion){0};
}

static gf_value plan_operation(progress *self, const gf_filter *filter)
{
    gf_planner *planner = &self->planner;
    planner->alpha_as_colour = self->opaque && filter->operation->channelwise &&
                               gf_layout_of(planner, self->value).has_alpha;
    const gf_value result = filter->operation->plan(planner, filter, self->value);
    if (planner->alpha_as_colour && result != self->value) {
        gf_stage_of(planner, result)->layout.has_alpha = true;
        gf_stage_of(planner, result)->restores_alpha = true;
    }
    planner->alpha_as_colour = false;
    return result;
}

/* Operations know only 8-bit levels, so they get a twin of a filter that has raw ones. Turning
 * those back is good to a few bits of a double, which rounding to a float hides. */
static const gf_filter *without_raw_levels(gf_planner *planner, const gf_filter *filter)
{
    gf_filter *twin = filter->raw_arguments ? gf_planner_allocate(planner, sizeof *twin) : NULL;
    if (!twin)
        return filter;
    *twin = *filter;
    gf_convert_raw_arguments(twin, planner->plan->input.sample);
    return twin;
}

static void note_adjustment(progress *self, const gf_filter *filter)
{
    self->adjusts = gf_filter_adjusts(filter);
    self->adjustment = (gf_conversion){
        .absolute = filter->absolute,
        .scales = filter->has_scale,
        .scale = (float)filter->scale,
        .offset = (float)(gf_planner_levels(&self->planner, filter->offset) + filter->raw_offset),
    };
}

static void plan_filter(progress *self, const gf_filter *filter)
{
    gf_planner *planner = &self->planner;
    adjust(self);
    const gf_value input = self->value;
    const gf_layout picture = gf_layout_of(planner, input);
    const bool by_luma = filter->luma && picture.channels > 1;
    if (by_luma)
        self->value = gf_plan_luma(planner, input, picture.has_alpha && !self->opaque);
    if (!gf_filter_is_identity(filter))
        self->value = plan_operation(self, without_raw_levels(planner, filter));
    note_adjustment(self, filter);
    if (by_luma) {
        adjust(self);
        self->value = gf_plan_luma_change(planner, input, self->value);
    }
    if (gf_selects_all(&filter->selection) ||
        (filter->selection.is_hole && !by_luma && !self->adjusts))
        return;

    adjust(self);
    const gf_value mask = gf_plan_mask(planner, &filter->selection, input);
    const gf_stage blend = {&gf_blend_operation,
                            NULL,
                            {self->value, input, mask},
                            .layout = gf_floats_like(planner, input)};
    self->value = gf_add_stage(planner, blend, 0);
}

/* Every operation can round its results, so the last one may write the output itself. */
static bool only_rounds(const progress *self)
{
    const gf_plan_request *request = self->request;
    return request->output == request->input.sample && request->output != GF_F32 &&
           !self->output.level_thresholds && !self->adjusts;
}

static bool finish(progress *self)
{
    const gf_plan_request *request = self->request;
    gf_planner *planner = &self->planner;
    if (request->unrounded || !request->has_output)
        adjust(self);
    if (!request->has_output)
        return gf_planner_end(planner, self->value, 0);
    if (!request->unrounded && self->value != GF_SOURCE && only_rounds(self))
        return gf_planner_end(planner, self->value, self->value);

    gf_conversion conversion = self->output;
    conversion.absolute = self->adjustment.absolute;
    conversion.scales = self->adjustment.scales;
    conversion.scale = self->adjustment.scale;
    conversion.offset = self->adjustment.offset;
    const gf_value output = gf_plan_convert(planner, self->value, &conversion, request->output);
    return gf_planner_end(planner, request->unrounded ? self->value : output, output);
}

static bool plan_sequence(progress self)
{
    self.value = GF_SOURCE;
    if (self.to_linear)
        self.value = gf_plan_convert(&self.planner, self.value,
                                     &(gf_conversion){.to_linear = self.to_linear}, GF_F32);
    for (int i = 0; self.chain && i < self.chain->count; i++)
        if (gf_filter_changes_pixels(&self.chain->filters[i]))
            plan_filter(&self, &self.chain->filters[i]);
    return finish(&self);
}

static void plan_conversions(progress *self)
{
    const gf_plan_request *request = self->request;
    const bool linear = self->chain && self->chain->linear;
    const float from = gf_sample_white(request->input.sample);
    const float to = gf_sample_white(request->output);
    self->output = (gf_conversion){.multiplier = to > from ? to / from : 0,
                                   .divisor = to < from ? from / to : 0,
                                   .canonical = request->output == GF_F32,
                                   .nan = request->keep_nan ? NAN : 0};
    if (linear && request->input.sample != GF_F32)
        self->to_linear = gf_srgb_levels(&self->planner);
    if (linear && request->has_output && request->output != GF_F32)
        self->output.level_thresholds = gf_srgb_thresholds(&self->planner, request->output);
}

static bool any_filter(const gf_chain *chain, bool (*property)(const gf_filter *))
{
    for (int i = 0; chain && i < chain->count; i++)
        if (property(&chain->filters[i]))
            return true;
    return false;
}

static bool gains_from_opacity(const gf_filter *filter)
{
    return filter->operation->channelwise && !gf_filter_is_identity(filter);
}

static bool fill_plan(gf_plan *plan, const gf_chain *chain, const gf_plan_request *request,
                      gf_error *error)
{
    progress self = {chain, request, .planner = gf_planner_begin(plan, &plan->general, error)};
    plan_conversions(&self);
    if (self.planner.failed || !plan_sequence(self))
        return false;
    const gf_stage *result = &plan->general.stages[plan->general.result];
    plan->output = result->layout;
    plan->output.sample = request->has_output ? request->output : result->layout.sample;
    plan->ranked = result->layout.sample;
    plan->view = result->view;
    plan->copies = !any_filter(chain, gf_filter_changes_pixels) && request->has_output &&
                   request->output == request->input.sample && request->output != GF_F32;

    if (!request->input.has_alpha || !any_filter(chain, gains_from_opacity))
        return true;
    self.opaque = true;
    self.planner = gf_planner_begin(plan, &plan->opaque, error);
    return !self.planner.failed && plan_sequence(self);
}

gf_plan *gf_chain_plan(const gf_chain *chain, const gf_plan_request *request, gf_error *error)
{
    gf_layout upright = gf_upright_layout(&request->input, request->orientation);
    if (!gf_check_image_size(upright.width, upright.height, error) ||
        !gf_chain_output_size(chain, &upright.width, &upright.height, error))
        return NULL;
    gf_plan *plan = malloc(sizeof *plan);
    if (!plan) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    *plan = (gf_plan){.input = request->input,
                      .orientation = request->orientation,
                      .border = chain ? chain->border : GF_BORDER_CLAMP};
    if (fill_plan(plan, chain, request, error))
        return plan;
    gf_plan_free(plan);
    return NULL;
}
