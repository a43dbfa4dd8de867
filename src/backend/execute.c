#include "backend/execute.h"

#include "base/integers.h"
#include "ops/convert.h"
#include "ops/table.h"
#include "plan/rows.h"

typedef struct {
    gf_lane *lane;
    const gf_band *band;
    const gf_sequence *sequence;
    gf_needs needs;
    gf_pass pass;
    gf_surface held[GF_SLOTS];
    gf_surface carried; /* the value of the running repeat's head */
    double work_done;
    double work_running;
    double work_total;
} execution;

static bool proceed(void *context, double done)
{
    const execution *self = context;
    const gf_progress *progress = &self->band->progress;
    const double share = (self->work_done + done * self->work_running) / self->work_total;
    if (progress->report && !progress->report(progress->context, share < 1 ? share : 1))
        return gf_fail(self->pass.error, GF_ERROR_CANCELLED, "cancelled");
    return true;
}

static gf_surface rows_of(const gf_surface *whole, gf_rows rows)
{
    return gf_surface_part(whole, (gf_rectangle){0, rows.top, whole->width, gf_row_count(rows)});
}

static const gf_surface *surface_of(const execution *self, gf_value value)
{
    const gf_stage *stage = &self->sequence->stages[value];
    return stage->rounds > 0 ? &self->carried : &self->held[stage->slot];
}

static bool reserve(gf_lane *lane, const gf_pass *pass, int slot, gf_layout layout, gf_rows rows,
                    gf_surface *surface)
{
    layout.height = gf_row_count(rows);
    if (!lane->operations->reserve(lane, pass, slot, &layout, surface))
        return false;
    surface->top = rows.top;
    return true;
}

/* The band's own surface, or its rows on the host where the lane can use those. */
static bool place_end(execution *self, int slot, const gf_surface *given, const gf_image *host,
                      int top)
{
    gf_surface *surface = &self->held[slot];
    if (!given && self->lane->operations->upload)
        return reserve(self->lane, &self->pass, slot, host->layout,
                       (gf_rows){top, top + host->layout.height}, surface);
    *surface = given ? *given : gf_host_surface(host, top);
    surface->top = top;
    return true;
}

/* Floats that are only tidied on their way out are computed where they end up. Waiting for that
 * memory then overlaps the arithmetic, and the band takes less of the cache. */
static bool is_tidied_in_place(const execution *self, gf_value value)
{
    const gf_sequence *sequence = self->sequence;
    const gf_stage *stage = &sequence->stages[value];
    const gf_stage *output = &sequence->stages[sequence->output];
    return !self->lane->operations->upload && output->operation == &gf_convert_operation &&
           value + 1 == sequence->output && output->inputs[0] == value &&
           sequence->result != value && !stage->head && !stage->in_place &&
           stage->layout.sample == GF_F32 && self->band->plan->output.sample == GF_F32;
}

/* Finds memory for a value, or returns NULL. */
static const gf_surface *place(execution *self, gf_value value, int rounds_left)
{
    const gf_band *band = self->band;
    if (value == self->sequence->output && rounds_left == 0)
        return place_end(self, GF_SLOT_OUTPUT, band->device_output, &band->output, band->first_row)
                   ? &self->held[GF_SLOT_OUTPUT]
                   : NULL;

    const gf_stage *stages = self->sequence->stages;
    const gf_stage *stage = &stages[value];
    const gf_rows rows = gf_rows_needed(&self->needs, value, rounds_left);
    const bool closes_repeat = stages[stage->head].last == value;
    const int slot = closes_repeat && rounds_left % 2 ? stages[stage->head].slot : stage->slot;
    gf_surface *surface = &self->held[slot];
    if (is_tidied_in_place(self, value))
        return place_end(self, slot, band->device_output, &band->output, band->first_row) ? surface
                                                                                          : NULL;
    if (stage->in_place)
        *surface = rows_of(surface, rows);
    else if (!reserve(self->lane, &self->pass, slot, stage->layout, rows, surface))
        return NULL;
    return surface;
}

static bool copy_on_host(gf_lane *host, const gf_pass *pass, int slot, const gf_surface *like,
                         gf_surface *copy)
{
    const gf_layout layout = {like->width, like->rows, like->channels, false, like->sample};
    return reserve(host, pass, slot, layout, (gf_rows){like->top, like->top + like->rows}, copy);
}

static bool run_on_stand_in(const execution *self, const gf_stage *stage, const gf_surface *from,
                            const gf_surface *to)
{
    gf_lane *lane = self->lane;
    gf_lane *host = lane->stand_in;
    const gf_pass *pass = &self->pass;
    gf_surface inputs[GF_MAX_INPUTS] = {0};
    for (int i = 0; i < GF_MAX_INPUTS && stage->inputs[i]; i++) {
        if (!copy_on_host(host, pass, i, &from[i], &inputs[i]))
            return false;
        const gf_image rows = gf_host_image(&inputs[i]);
        if (!lane->operations->download(lane, pass, &from[i], &rows))
            return false;
    }
    gf_surface result;
    if (!copy_on_host(host, pass, GF_MAX_INPUTS, to, &result) ||
        !host->operations->find(host, stage->operation)(host, pass, stage->parameters, inputs,
                                                        &result))
        return false;
    const gf_image rows = gf_host_image(&result);
    return lane->operations->upload(lane, pass, &rows, to);
}

static bool keep_frame(const execution *self, const gf_stage *stage, const gf_surface *to)
{
    const int width = stage->layout.width;
    const int height = stage->layout.height;
    const gf_reach frame = stage->frame;
    const gf_rectangle sides[] = {
        {0, 0, width, frame.up},
        {0, height - frame.down, width, frame.down},
        {0, 0, frame.left, height},
        {width - frame.right, 0, frame.right, height},
    };
    gf_implementation *convert = self->lane->operations->find(self->lane, &gf_convert_operation);
    for (size_t i = 0; i < GF_COUNT_OF(sides); i++) {
        gf_rectangle side = sides[i];
        side.y -= to->top;
        if (!gf_cut_rectangle(&side, width, to->rows))
            continue;
        side.y += to->top;
        const gf_surface source = gf_surface_part(surface_of(self, stage->kept), side);
        const gf_surface target = gf_surface_part(to, side);
        if (!convert(self->lane, &self->pass, &(gf_conversion){0}, &source, &target))
            return false;
    }
    return true;
}

static void describe(gf_pass *pass, const gf_surface *input, bool has_alpha)
{
    pass->width = input->width;
    pass->channels = input->channels;
    pass->has_alpha = has_alpha;
}

/* Returns the result, or NULL. */
static const gf_surface *run_stage(execution *self, gf_value value, int rounds_left)
{
    gf_lane *lane = self->lane;
    const gf_stage *stage = &self->sequence->stages[value];
    const gf_rows rows = gf_rows_needed(&self->needs, value, rounds_left);
    const bool aligned = stage->halo == 0 && !stage->operation->rows_needed;
    gf_surface from[GF_MAX_INPUTS] = {0};
    for (int i = 0; i < GF_MAX_INPUTS && stage->inputs[i]; i++) {
        const gf_surface *input = surface_of(self, stage->inputs[i]);
        from[i] = aligned ? rows_of(input, rows) : *input;
    }
    const gf_surface *to = place(self, value, rounds_left);
    if (!to)
        return NULL;

    describe(&self->pass, stage->inputs[0] ? from : to, stage->has_alpha);
    self->pass.border = stage->zero_border ? GF_BORDER_ZERO : self->band->plan->border;
    self->work_running =
        gf_work_needed(&self->needs, value) / gf_max(self->sequence->stages[stage->head].rounds, 1);
    gf_implementation *run = lane->operations->find(lane, stage->operation);
    if (!(run ? run(lane, &self->pass, stage->parameters, from, to)
              : run_on_stand_in(self, stage, from, to)))
        return NULL;
    self->work_done += self->work_running;
    self->work_running = 0;
    if (stage->kept && !keep_frame(self, stage, to))
        return NULL;
    if (stage->restores_alpha && rounds_left == 0)
        lane->operations->make_opaque(lane, &self->pass, to);
    return proceed(self, 0) ? to : NULL;
}

static bool run_repeat(execution *self, gf_value value)
{
    const gf_stage *head = &self->sequence->stages[value];
    const gf_surface *result = surface_of(self, head->inputs[0]);
    for (int left = head->rounds - 1; left >= 0; left--) {
        self->carried = *result;
        for (gf_value next = value + 1; next <= head->last; next++)
            if (!(result = run_stage(self, next, left)))
                return false;
    }
    return true;
}

static bool run_sequence(execution *self)
{
    const gf_sequence *sequence = self->sequence;
    const gf_band *band = self->band;
    gf_find_needs(&self->needs, sequence, (gf_rows){band->first_row, band->first_row + band->rows});
    self->work_total = gf_total_work(&self->needs) + 1;
    for (gf_value value = GF_SOURCE + 1; value < sequence->end; value++) {
        const gf_stage *stage = &sequence->stages[value];
        if (stage->rounds > 0 ? !run_repeat(self, value)
                              : !stage->head && !run_stage(self, value, 0))
            return false;
    }
    return true;
}

static bool receive(execution *self)
{
    const gf_band *band = self->band;
    const gf_plan *plan = band->plan;
    const gf_lane_operations *operations = self->lane->operations;
    const gf_surface *source = &self->held[GF_SLOT_SOURCE];
    if (!place_end(self, GF_SLOT_SOURCE, band->device_input, &band->window, band->window_top) ||
        (!band->device_input && operations->upload &&
         !operations->upload(self->lane, &self->pass, &band->window, source)))
        return false;
    describe(&self->pass, source, plan->input.has_alpha);
    const bool opaque = plan->opaque.stages && operations->is_opaque &&
                        operations->is_opaque(self->lane, &self->pass, source);
    self->sequence = opaque ? &plan->opaque : &plan->general;
    return true;
}

static bool select_hits(const execution *self, const gf_surface *ranked)
{
    const gf_band *band = self->band;
    const gf_plan *plan = band->plan;
    gf_index_map indices =
        gf_orientation_map(plan->orientation, plan->output.width, plan->output.height);
    indices.origin += band->first_row * indices.step_y;
    return self->lane->operations->select(self->lane, &self->pass, band->top, ranked, indices,
                                          band->hits);
}

static bool find_peaks(const execution *self)
{
    const gf_band *band = self->band;
    const gf_value result = self->sequence->result;
    const gf_surface around = rows_of(surface_of(self, result), self->needs.rows[result]);
    const gf_rows rows = {gf_max(band->first_row, band->peaks->next_row),
                          band->first_row + band->rows};
    if (band->peaks->failed)
        return gf_fail_memory(self->pass.error);
    return self->lane->operations->find_peaks(self->lane, &self->pass, &around, rows, band->peaks);
}

static bool deliver(execution *self)
{
    const gf_band *band = self->band;
    const gf_lane_operations *operations = self->lane->operations;
    if (band->output.pixels &&
        !operations->download(self->lane, &self->pass, &self->held[GF_SLOT_OUTPUT], &band->output))
        return false;
    if (!band->ranked.pixels && !band->top && !band->peaks && !band->tally)
        return true;

    const gf_surface ranked = rows_of(surface_of(self, self->sequence->result),
                                      (gf_rows){band->first_row, band->first_row + band->rows});
    describe(&self->pass, &ranked, band->plan->output.has_alpha);
    gf_tally tally;
    if ((band->ranked.pixels &&
         !operations->download(self->lane, &self->pass, &ranked, &band->ranked)) ||
        (band->tally && !operations->tally(self->lane, &self->pass, &ranked, &tally)))
        return false;
    /* Last, so that a band that fails can be run again without counting anything twice. */
    if ((band->top && !select_hits(self, &ranked)) || (band->peaks && !find_peaks(self)))
        return false;
    if (band->tally)
        gf_tally_merge(band->tally, &tally);
    return true;
}

bool gf_execute(gf_lane *lane, const gf_band *band, gf_error *error)
{
    const gf_plan *plan = band->plan;
    execution self = {.lane = lane, .band = band, .work_total = 1};
    self.pass = (gf_pass){.white = gf_sample_white(plan->input.sample),
                          .border = plan->border,
                          .plan = plan,
                          .proceed = proceed,
                          .context = &self,
                          .error = error,
                          .convergence = band->convergence};
    return receive(&self) && run_sequence(&self) && deliver(&self);
}
