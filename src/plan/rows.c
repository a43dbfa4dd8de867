#include "plan/rows.h"

#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "plan/operation.h"

static gf_rows widen(gf_rows rows, int64_t halo, int height)
{
    const int by = gf_at_most_an_image(halo);
    return (gf_rows){gf_max(rows.top - by, 0), gf_min(rows.bottom + by, height)};
}

static void demand(gf_needs *needs, gf_value value, gf_rows rows, int64_t halo)
{
    if (!value)
        return;
    const gf_rows more = widen(rows, halo, needs->sequence->stages[value].layout.height);
    gf_rows *all = &needs->rows[value];
    *all = gf_row_count(*all) == 0
               ? more
               : (gf_rows){gf_min(all->top, more.top), gf_max(all->bottom, more.bottom)};
}

/* A value from before a repeat must serve its first round, which has the most rows. */
static void demand_for(gf_needs *needs, gf_value user, gf_value used, gf_rows rows, int halo)
{
    const gf_stage *stages = needs->sequence->stages;
    const gf_value head = stages[user].rounds > 0 ? user : stages[user].head;
    const int64_t earlier =
        used < head ? (int64_t)(stages[head].rounds - 1) * stages[head].growth : 0;
    demand(needs, used, rows, halo + earlier);
}

void gf_find_needs(gf_needs *needs, const gf_sequence *sequence, gf_rows output)
{
    needs->sequence = sequence;
    memset(needs->rows, 0, (size_t)sequence->end * sizeof *needs->rows);
    demand(needs, sequence->result, output, sequence->overlap);
    demand(needs, sequence->output, output, 0);
    for (gf_value value = sequence->end - 1; value > GF_SOURCE; value--) {
        const gf_stage *stage = &sequence->stages[value];
        const gf_rows rows = needs->rows[value];
        const bool moves = stage->operation && stage->operation->rows_needed;
        for (int i = 0; i < GF_MAX_INPUTS; i++)
            demand_for(needs, value, stage->inputs[i],
                       moves ? stage->operation->rows_needed(stage, rows) : rows,
                       moves ? 0 : stage->halo);
        demand_for(needs, value, stage->kept, rows, 0);
    }
}

gf_rows gf_rows_needed(const gf_needs *needs, gf_value value, int rounds_left)
{
    const gf_stage *stages = needs->sequence->stages;
    return widen(needs->rows[value], (int64_t)rounds_left * stages[stages[value].head].growth,
                 stages[value].layout.height);
}

static int rounds_of(const gf_needs *needs, gf_value value)
{
    const gf_stage *stages = needs->sequence->stages;
    return gf_max(stages[stages[value].head].rounds, 1);
}

double gf_work_needed(const gf_needs *needs, gf_value value)
{
    const gf_stage *stage = &needs->sequence->stages[value];
    return stage->cost * stage->layout.width * stage->layout.channels *
           gf_row_count(needs->rows[value]) * rounds_of(needs, value);
}

double gf_total_work(const gf_needs *needs)
{
    double work = 0;
    for (gf_value value = GF_SOURCE; value < needs->sequence->end; value++)
        work += gf_work_needed(needs, value);
    return work;
}

/* The most of a value that is ever held. */
static gf_layout held_layout(const gf_needs *needs, gf_value value)
{
    const gf_stage *stage = &needs->sequence->stages[value];
    const gf_value sized_as = stage->rounds > 0 ? stage->last : value;
    gf_layout layout = stage->layout;
    layout.height = gf_row_count(gf_rows_needed(needs, sized_as, rounds_of(needs, sized_as) - 1));
    return layout;
}

size_t gf_workspace_of(const gf_stage *stage)
{
    return stage->operation && stage->operation->workspace ? stage->operation->workspace(stage) : 0;
}

static size_t temporary_size(const gf_needs *needs, const gf_stage *stage)
{
    if (!stage->operation)
        return 0;
    gf_layout copy = held_layout(needs, stage->inputs[0]);
    copy.sample = GF_F32;
    return (size_t)stage->operation->temporaries * gf_image_size(&copy) + gf_workspace_of(stage);
}

gf_footprint gf_plan_footprint(const gf_plan *plan, gf_rows output)
{
    const gf_sequence *sequence = &plan->general;
    gf_needs needs;
    gf_find_needs(&needs, sequence, output);
    gf_footprint footprint = {needs.rows[GF_SOURCE], 0, held_layout(&needs, GF_SOURCE)};
    size_t slots[GF_SLOTS] = {0};
    size_t temporaries = 0;
    for (gf_value value = GF_SOURCE + 1; value < sequence->end; value++) {
        const gf_stage *stage = &sequence->stages[value];
        const gf_layout held = held_layout(&needs, value);
        slots[stage->slot] = gf_max_size(slots[stage->slot], gf_image_size(&held));
        temporaries = gf_max_size(temporaries, temporary_size(&needs, stage));
        footprint.largest.width = gf_max(footprint.largest.width, held.width);
        footprint.largest.height = gf_max(footprint.largest.height, held.height);
    }
    footprint.scratch = temporaries;
    for (int slot = 0; slot < GF_SCRATCH_SLOTS; slot++)
        footprint.scratch += slots[slot];
    return footprint;
}

int gf_plan_halo(const gf_plan *plan)
{
    const double spread = plan->general.stages[plan->general.result].spread;
    return spread >= GF_MAX_SIDE ? GF_MAX_SIDE
                                 : (int)fmin(ceil(spread / gf_plan_zoom(plan)), GF_MAX_SIDE);
}
