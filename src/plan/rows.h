/* Asks a plan backwards: what some rows of its output need of each value, and what that takes. */
#ifndef GF_ROWS_H
#define GF_ROWS_H

#include "plan/plan.h"

static inline int gf_row_count(gf_rows rows)
{
    return rows.bottom - rows.top;
}

static inline int gf_at_most_an_image(int64_t rows)
{
    return rows < GF_MAX_SIDE ? (int)rows : GF_MAX_SIDE;
}

typedef struct {
    const gf_sequence *sequence;
    gf_rows rows[GF_MAX_STAGES]; /* in the last round, for a value within a repeat */
} gf_needs;

void gf_find_needs(gf_needs *needs, const gf_sequence *sequence, gf_rows output);

/* The rows to compute of a value while `rounds_left` more of its repeat are to follow. */
gf_rows gf_rows_needed(const gf_needs *needs, gf_value value, int rounds_left);

/* Of all the stage's rounds, in multiplications. */
double gf_work_needed(const gf_needs *needs, gf_value value);
double gf_total_work(const gf_needs *needs);

size_t gf_workspace_of(const gf_stage *stage);

typedef struct {
    gf_rows window;    /* of the source */
    size_t scratch;    /* bytes in the CPU's slots and temporaries */
    gf_layout largest; /* as wide and as high as any rows that are held */
} gf_footprint;

gf_footprint gf_plan_footprint(const gf_plan *plan, gf_rows output);

/* Rows of the source in one row of the output. */
static inline double gf_plan_zoom(const gf_plan *plan)
{
    return plan->view.height / plan->output.height;
}

/* About how many rows of the output, above and below, share any source with one of them. */
int gf_plan_halo(const gf_plan *plan);

#endif
