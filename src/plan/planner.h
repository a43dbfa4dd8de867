/* Builds a plan, stage by stage. After a failure the calls do nothing and return harmless values,
 * so that a composition reads like its formula, and only the end is checked. */
#ifndef GF_PLANNER_H
#define GF_PLANNER_H

#include "plan/operation.h"

struct gf_planner {
    gf_plan *plan;
    gf_sequence *sequence;
    gf_value open_head;   /* of the repeat that is being built */
    bool alpha_as_colour; /* stages are planned as if there were no alpha */
    bool failed;
    gf_error *error;
};

/* Starts one of the plan's sequences with its source. Check `failed` before any other call. */
gf_planner gf_planner_begin(gf_plan *plan, gf_sequence *sequence, gf_error *error);

/* Gives each value a slot for as long as it lives. `output` may be 0. */
bool gf_planner_end(gf_planner *planner, gf_value result, gf_value output);

/* Zeroed memory that lasts as long as the plan, or NULL after a failure. */
void *gf_planner_allocate(gf_planner *planner, size_t size);

/* Valid until the next stage is added. */
static inline gf_stage *gf_stage_of(const gf_planner *planner, gf_value value)
{
    return &planner->sequence->stages[value];
}

gf_layout gf_layout_of(const gf_planner *planner, gf_value value);
gf_layout gf_floats_like(const gf_planner *planner, gf_value value);

/* Turns 8-bit levels into the range of the plan's values. */
float gf_planner_levels(const gf_planner *planner, double levels);

/* Takes the members of `stage` down to `steps`, and a copy of its parameters. */
gf_value gf_add_stage(gf_planner *planner, gf_stage stage, size_t parameters_size);

/* For a stage that moves or scales the picture: its result shows this part of its first input. */
void gf_set_view(gf_planner *planner, gf_value value, gf_area part);

/* With the border `keep`, gives `value` the pixels of `original` whose window leaves the image. */
void gf_keep_frame(gf_planner *planner, gf_value value, gf_value original, gf_reach reach);

typedef struct {
    gf_value input; /* of each round */
    bool loops;
} gf_repeat;

/* The stages from here to gf_end_repeat run `rounds` times. They keep the picture's size, and only
 * the last may be used afterwards. `sample` is that one's. Repeats do not nest, but one round is no
 * repeat. */
gf_repeat gf_begin_repeat(gf_planner *planner, gf_value start, int rounds, gf_sample sample);
gf_value gf_end_repeat(gf_planner *planner, gf_repeat repeat, gf_value last);

#endif
