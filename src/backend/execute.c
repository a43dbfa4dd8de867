#include "backend/execute.h"

#include "base/integers.h"

/* A surface and its place in the band's window. */
typedef struct {
    gf_surface surface;
    int top;
    unsigned slot_bit; /* 0 unless it is scratch */
} placed;

typedef struct {
    gf_lane *lane;
    const gf_lane_operations *run;
    const gf_band *band;
    gf_pass pass;
    placed current;
    int64_t halo_left; /* rows on each side that later steps still need */
    bool opaque;       /* has alpha, which is known to be white throughout */
    unsigned busy_slots;
    double steps_done;
    double steps_running;
    double steps_total;
} execution;

static int vertical_reach(const gf_stage *stage)
{
    return gf_max(stage->reach.up, stage->reach.down);
}

static int64_t total_halo(const gf_plan *plan)
{
    int64_t halo = 0;
    for (int i = 0; i < plan->stage_count; i++)
        halo += (int64_t)vertical_reach(&plan->stages[i]) * plan->stages[i].iterations;
    return halo;
}

static int at_most_an_image(int64_t rows)
{
    return rows < GF_MAX_SIDE ? (int)rows : GF_MAX_SIDE;
}

int gf_plan_halo(const gf_plan *plan)
{
    return at_most_an_image(total_halo(plan));
}

gf_sample gf_plan_ranked_sample(const gf_plan *plan)
{
    return plan->stage_count == 0 && !plan->to_linear ? plan->input : GF_F32;
}

bool gf_stage_iterates(const gf_stage *stage, int steps)
{
    const gf_term *term = &stage->terms[0];
    const bool centred_3x3 = !term->separable && term->dense.width == 3 &&
                             term->dense.height == 3 && term->dense.anchor_x == 1 &&
                             term->dense.anchor_y == 1;
    return stage->diffusion_rate > 0 || (steps > 1 && centred_3x3);
}

static bool proceed(void *context, double done)
{
    const execution *self = context;
    const gf_progress *progress = &self->band->progress;
    const double share = (self->steps_done + done * self->steps_running) / self->steps_total;
    if (progress->report && !progress->report(progress->context, share))
        return gf_fail(self->pass.error, GF_ERROR_CANCELLED, "cancelled");
    return true;
}

/* Finds a home for the rows that later steps need: the band's output if `final`, else scratch. */
static bool place(execution *self, int64_t halo, bool final, placed *result)
{
    const gf_band *band = self->band;
    const int reach = at_most_an_image(halo);
    const int bottom = gf_min(band->first_row + band->rows + reach, band->window.layout.height);
    *result = (placed){.top = gf_max(band->first_row - reach, 0)};
    if (final)
        return self->run->target(self->lane, &self->pass, &band->output, &result->surface);

    const int slot = __builtin_ctz(~self->busy_slots);
    result->slot_bit = 1U << slot;
    self->busy_slots |= result->slot_bit;
    return self->run->scratch(self->lane, &self->pass, slot, bottom - result->top,
                              &result->surface);
}

static void advance_to(execution *self, const placed *result)
{
    self->current = *result;
    self->busy_slots = result->slot_bit;
}

static gf_surface rows_of(const placed *whole, int top, int rows)
{
    gf_surface part = whole->surface;
    part.offset += (top - whole->top) * part.pitch;
    part.rows = rows;
    return part;
}

static bool convert_current(execution *self, const gf_conversion *conversion, bool final)
{
    placed result;
    if (!place(self, self->halo_left, final, &result))
        return false;
    const gf_surface from = rows_of(&self->current, result.top, result.surface.rows);
    if (!self->run->convert(self->lane, &self->pass, conversion, &from, 0, self->pass.width,
                            &result.surface))
        return false;
    advance_to(self, &result);
    return true;
}

/* With the border `keep`, copies back the pixels whose window leaves the image. */
static bool keep_frame(execution *self, const gf_reach *reach, const placed *from, const placed *to)
{
    if (self->pass.border != GF_BORDER_KEEP)
        return true;
    const int width = self->pass.width;
    const int height = self->band->window.layout.height;
    const struct {
        int left, right, top, bottom;
    } sides[] = {
        {0, width, 0, reach->up},
        {0, width, height - reach->down, height},
        {0, gf_min(reach->left, width), 0, height},
        {gf_max(width - reach->right, 0), width, 0, height},
    };
    for (size_t i = 0; i < GF_COUNT_OF(sides); i++) {
        const int top = gf_max(sides[i].top, to->top);
        const int rows = gf_min(sides[i].bottom, to->top + to->surface.rows) - top;
        const int columns = sides[i].right - sides[i].left;
        if (rows <= 0 || columns <= 0)
            continue;
        const gf_surface source = rows_of(from, top, rows);
        const gf_surface target = rows_of(to, top, rows);
        if (!self->run->convert(self->lane, &self->pass, &(gf_conversion){0}, &source,
                                sides[i].left, columns, &target))
            return false;
    }
    return true;
}

/* Applies one of the stage's terms `steps` times. */
static bool apply_term(execution *self, const gf_stage *stage, int index, int steps, placed from,
                       bool final, placed *result)
{
    const bool fused = gf_stage_iterates(stage, steps);
    const int at_once = fused ? steps : 1;
    self->steps_running = at_once;
    for (int done = at_once; done <= steps; done += at_once) {
        const int64_t halo = self->halo_left - (int64_t)done * vertical_reach(stage);
        if (!place(self, halo, final && done == steps, result))
            return false;
        const int first_row = result->top - from.top;
        const bool ok = fused ? self->run->iterate(self->lane, &self->pass, stage, steps,
                                                   &from.surface, first_row, &result->surface)
                              : self->run->correlate(self->lane, &self->pass, &stage->terms[index],
                                                     &from.surface, first_row, &result->surface) &&
                                    keep_frame(self, &stage->reach, &from, result);
        self->steps_done += at_once;
        if (!ok || !proceed(self, 0))
            return false;
        /* The first source may serve another term, or `finish`. */
        if (done > at_once)
            self->busy_slots &= ~from.slot_bit;
        from = *result;
    }
    return true;
}

static bool finish_terms(execution *self, const gf_stage *stage, const placed terms[2], bool final,
                         placed *result)
{
    *result = terms[0];
    if (final && !place(self, 0, true, result))
        return false;
    const gf_surface input = rows_of(&self->current, result->top, result->surface.rows);
    const gf_surface surfaces[2] = {terms[0].surface, terms[1].surface};
    return self->run->finish(self->lane, &self->pass, stage, &input, surfaces, &result->surface) &&
           keep_frame(self, &stage->reach, &self->current, result);
}

/* `steps` iterations between one weighing by alpha and the next. */
static bool run_round(execution *self, const gf_stage *stage, int steps, bool final)
{
    placed source = self->current;
    if (self->pass.has_alpha && !(place(self, self->halo_left, false, &source) &&
                                  self->run->weigh(self->lane, &self->pass, stage->smoothing,
                                                   &self->current.surface, &source.surface)))
        return false;

    const bool needs_finish = self->pass.has_alpha || stage->combine != GF_COMBINE_NONE;
    placed terms[2] = {0};
    for (int i = 0; i < stage->term_count; i++)
        if (!apply_term(self, stage, i, steps, source, final && !needs_finish, &terms[i]))
            return false;
    self->halo_left -= (int64_t)steps * vertical_reach(stage);

    placed result = terms[0];
    if (needs_finish && !finish_terms(self, stage, terms, final, &result))
        return false;
    advance_to(self, &result);
    return true;
}

static bool run_iterations(execution *self, const gf_stage *stage, bool final)
{
    const bool weighs_once = !self->pass.has_alpha || (stage->smoothing && stage->flat_gain == 1);
    const int steps = weighs_once && stage->combine == GF_COMBINE_NONE ? stage->iterations : 1;
    for (int done = steps; stage->term_count > 0 && done <= stage->iterations; done += steps)
        if (!run_round(self, stage, steps, final && done == stage->iterations))
            return false;
    return true;
}

/* Opaque pixels stay opaque and get the colours that they would without alpha. So alpha goes along
 * like a colour, which saves weighing by it, and is put right afterwards. */
static bool run_filter(execution *self, const gf_stage *stage, bool final)
{
    if (!self->opaque || stage->term_count == 0)
        return run_iterations(self, stage, final);
    self->pass.has_alpha = false;
    if (!run_iterations(self, stage, final))
        return false;
    self->pass.has_alpha = true;
    self->run->make_opaque(self->lane, &self->pass, &self->current.surface);
    return true;
}

static gf_conversion output_conversion(const gf_plan *plan)
{
    gf_conversion conversion = {.level_thresholds = plan->level_thresholds,
                                .canonical = plan->output == GF_F32};
    const float from = gf_sample_white(plan->input);
    const float to = gf_sample_white(plan->output);
    if (to > from)
        conversion.multiplier = to / from;
    else if (to < from)
        conversion.divisor = from / to;
    return conversion;
}

/* Runs every stage. Where nothing wants the floats, the last one writes the output itself. */
static bool run_stages(execution *self, bool *wrote_output)
{
    const gf_band *band = self->band;
    const gf_plan *plan = band->plan;
    const bool only_output = band->output.pixels && !band->ranked.pixels && !band->top;
    const bool only_rounds =
        plan->input == plan->output && plan->output != GF_F32 && !plan->level_thresholds;
    for (int i = 0; i < plan->stage_count; i++) {
        const gf_stage *stage = &plan->stages[i];
        const bool adjusts = stage->absolute || stage->offset != 0 || stage->term_count == 0;
        const bool last = only_output && i == plan->stage_count - 1;
        *wrote_output = last && (adjusts || only_rounds);
        if (!run_filter(self, stage, *wrote_output && !adjusts))
            return false;

        gf_conversion adjustment = last ? output_conversion(plan) : (gf_conversion){0};
        adjustment.absolute = stage->absolute;
        adjustment.offset = stage->offset;
        if (adjusts && !convert_current(self, &adjustment, last))
            return false;
    }
    return true;
}

static bool deliver(execution *self, bool wrote_output)
{
    const gf_band *band = self->band;
    const gf_surface ranked = rows_of(&self->current, band->first_row, band->rows);
    if (band->ranked.pixels &&
        !self->run->download(self->lane, &self->pass, &ranked, &band->ranked))
        return false;
    if (band->output.pixels) {
        const gf_conversion conversion = output_conversion(band->plan);
        if (!wrote_output && !convert_current(self, &conversion, true))
            return false;
        if (!self->run->download(self->lane, &self->pass, &self->current.surface, &band->output))
            return false;
    }
    /* Last, so that a band that fails can be run again without listing its hits twice. */
    return !band->top || self->run->select(self->lane, &self->pass, band->top, &ranked,
                                           band->indices, band->hits);
}

bool gf_execute(gf_lane *lane, const gf_band *band, gf_error *error)
{
    const gf_plan *plan = band->plan;
    const gf_layout *layout = &band->window.layout;
    execution self = {
        .lane = lane, .run = lane->operations, .band = band, .halo_left = total_halo(plan)};
    self.pass = (gf_pass){.width = layout->width,
                          .channels = layout->channels,
                          .has_alpha = layout->has_alpha,
                          .white = gf_sample_white(plan->input),
                          .border = plan->border,
                          .plan = plan,
                          .proceed = proceed,
                          .context = &self,
                          .error = error};
    for (int i = 0; i < plan->stage_count; i++)
        self.steps_total += (double)plan->stages[i].iterations * plan->stages[i].term_count;
    if (self.steps_total == 0)
        self.steps_total = 1;

    if (!self.run->upload(lane, &self.pass, &band->window, &self.current.surface))
        return false;
    self.opaque = layout->has_alpha && plan->stage_count > 0 && self.run->is_opaque &&
                  self.run->is_opaque(lane, &self.pass, &self.current.surface);
    if (plan->to_linear &&
        !convert_current(&self, &(gf_conversion){.to_linear = plan->to_linear}, false))
        return false;
    bool wrote_output = false;
    return run_stages(&self, &wrote_output) && deliver(&self, wrote_output);
}
