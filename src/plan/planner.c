#include "plan/planner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "plan/lifetimes.h"
#include "plan/rows.h"

enum {
    STAGES_AT_ONCE = 8
};

struct gf_plan_block {
    struct gf_plan_block *next;
    max_align_t contents[];
};

void gf_plan_free(gf_plan *plan)
{
    if (!plan)
        return;
    while (plan->blocks) {
        struct gf_plan_block *block = plan->blocks;
        plan->blocks = block->next;
        free(block);
    }
    free(plan->general.stages);
    free(plan->opaque.stages);
    free(plan);
}

void *gf_planner_allocate(gf_planner *planner, size_t size)
{
    if (planner->failed)
        return NULL;
    struct gf_plan_block *block = calloc(1, sizeof *block + size);
    if (!block) {
        planner->failed = !gf_fail_memory(planner->error);
        return NULL;
    }
    block->next = planner->plan->blocks;
    planner->plan->blocks = block;
    return block->contents;
}

static bool make_room(gf_sequence *sequence, gf_error *error)
{
    if (sequence->end == GF_MAX_STAGES)
        return gf_fail(error, GF_ERROR_LIMIT, "the chain needs more than %d stages", GF_MAX_STAGES);
    if (sequence->end % STAGES_AT_ONCE != 0)
        return true;
    gf_stage *stages =
        realloc(sequence->stages, ((size_t)sequence->end + STAGES_AT_ONCE) * sizeof *stages);
    if (!stages)
        return gf_fail_memory(error);
    sequence->stages = stages;
    return true;
}

static gf_value append(gf_planner *planner, const gf_stage *stage)
{
    gf_sequence *sequence = planner->sequence;
    planner->failed = planner->failed || !make_room(sequence, planner->error);
    if (planner->failed)
        return GF_SOURCE;
    sequence->stages[sequence->end] = *stage;
    return sequence->end++;
}

gf_planner gf_planner_begin(gf_plan *plan, gf_sequence *sequence, gf_error *error)
{
    gf_planner planner = {.plan = plan, .sequence = sequence, .error = error};
    const gf_stage source = {.layout = plan->input,
                             .view = {0, 0, plan->input.width, plan->input.height},
                             .slot = GF_SLOT_SOURCE};
    append(&planner, &(gf_stage){0});
    append(&planner, &source);
    return planner;
}

bool gf_planner_end(gf_planner *planner, gf_value result, gf_value output)
{
    planner->sequence->result = result;
    planner->sequence->output = output;
    return !planner->failed && gf_assign_slots(planner->sequence, planner->error);
}

gf_layout gf_layout_of(const gf_planner *planner, gf_value value)
{
    gf_layout layout = gf_stage_of(planner, value)->layout;
    layout.has_alpha = layout.has_alpha && !planner->alpha_as_colour;
    return layout;
}

gf_layout gf_floats_like(const gf_planner *planner, gf_value value)
{
    gf_layout layout = gf_layout_of(planner, value);
    layout.sample = GF_F32;
    return layout;
}

float gf_planner_levels(const gf_planner *planner, double levels)
{
    return (float)(levels * gf_sample_white(planner->plan->input.sample) / 255);
}

/* As far up as down, since a reflecting border turns the one into the other. A wrapping border
 * brings in the far edge, so it needs every row, unless the operation names its rows itself. */
static int halo_of(const gf_stage *stage, gf_border border)
{
    const int64_t rows =
        (int64_t)gf_max(stage->reach.up, stage->reach.down) * gf_max(stage->steps, 1);
    return rows > 0 && border == GF_BORDER_WRAP && !stage->operation->rows_needed
               ? GF_MAX_SIDE
               : gf_at_most_an_image(rows);
}

/* Rows of the source in one row of the stage's result. */
static double zoom_of(const gf_stage *stage)
{
    return stage->view.height / stage->layout.height;
}

gf_value gf_add_stage(gf_planner *planner, gf_stage stage, size_t parameters_size)
{
    void *parameters = gf_planner_allocate(planner, parameters_size);
    if (!parameters)
        return GF_SOURCE;
    if (parameters_size > 0)
        stage.parameters = memcpy(parameters, stage.parameters, parameters_size);
    const gf_layout from = stage.inputs[0] ? gf_layout_of(planner, stage.inputs[0]) : stage.layout;
    stage.has_alpha = from.has_alpha;
    stage.halo = halo_of(&stage, planner->plan->border);
    stage.cost = stage.operation->cost(&stage, &from);
    stage.view = gf_stage_of(planner, stage.inputs[0])->view;
    stage.head = planner->open_head;
    for (int i = 0; i < GF_MAX_INPUTS && stage.inputs[i]; i++) {
        const gf_stage *input = gf_stage_of(planner, stage.inputs[i]);
        stage.spread = fmax(stage.spread, input->spread + stage.halo * zoom_of(input));
    }
    return append(planner, &stage);
}

void gf_set_view(gf_planner *planner, gf_value value, gf_area part)
{
    if (planner->failed)
        return;
    gf_stage *stage = gf_stage_of(planner, value);
    const gf_stage *input = gf_stage_of(planner, stage->inputs[0]);
    const gf_area view = input->view;
    const int width = input->layout.width, height = input->layout.height;
    /* Dividing last keeps the whole picture exactly whole, which metadata tells from a part. */
    stage->view =
        (gf_area){view.x + part.x * view.width / width, view.y + part.y * view.height / height,
                  part.width * view.width / width, part.height * view.height / height};
}

void gf_keep_frame(gf_planner *planner, gf_value value, gf_value original, gf_reach reach)
{
    if (planner->failed || planner->plan->border != GF_BORDER_KEEP)
        return;
    gf_stage_of(planner, value)->kept = original;
    gf_stage_of(planner, value)->frame = reach;
}

gf_repeat gf_begin_repeat(gf_planner *planner, gf_value start, int rounds, gf_sample sample)
{
    if (rounds == 1)
        return (gf_repeat){start, false};
    gf_stage head = {.inputs = {start},
                     .layout = gf_layout_of(planner, start),
                     .view = gf_stage_of(planner, start)->view,
                     .spread = gf_stage_of(planner, start)->spread,
                     .rounds = rounds};
    head.layout.sample = sample;
    planner->open_head = append(planner, &head);
    return (gf_repeat){planner->open_head, true};
}

/* The greatest sum of halos along any path from the head to `last`. */
static int halo_of_round(const gf_planner *planner, gf_value head, gf_value last)
{
    int halos[GF_MAX_STAGES] = {0};
    for (gf_value value = head + 1; value <= last; value++) {
        const gf_stage *stage = gf_stage_of(planner, value);
        for (int i = 0; i < GF_MAX_INPUTS; i++)
            if (stage->inputs[i] >= head)
                halos[value] = gf_max(halos[value], halos[stage->inputs[i]] + stage->halo);
        halos[value] = gf_at_most_an_image(halos[value]);
    }
    return halos[last];
}

gf_value gf_end_repeat(gf_planner *planner, gf_repeat repeat, gf_value last)
{
    if (!repeat.loops || planner->failed)
        return last;
    gf_stage *head = gf_stage_of(planner, repeat.input);
    head->last = last;
    head->growth = halo_of_round(planner, repeat.input, last);
    gf_stage_of(planner, last)->spread += (head->rounds - 1.0) * head->growth * zoom_of(head);
    planner->open_head = 0;
    return last;
}
