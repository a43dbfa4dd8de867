/* Runs a plan on one band, through any back end. */
#ifndef GF_EXECUTE_H
#define GF_EXECUTE_H

#include "backend/lane.h"

typedef struct {
    /* Returns false to cancel. May be NULL. `done` runs from 0 to 1. */
    bool (*report)(void *context, double done);
    void *context;
} gf_progress;

typedef struct {
    const gf_plan *plan;
    /* The rows wanted and gf_plan_halo more on each side, as far as the image has them. */
    gf_image window;
    int first_row; /* within the window */
    int rows;
    /* Each result is optional. */
    gf_image output; /* in the plan's output sample */
    gf_image ranked; /* unrounded, in gf_plan_ranked_sample */
    const gf_top_request *top;
    gf_index_map indices; /* with the first row wanted as y = 0 */
    gf_hits *hits;
    gf_progress progress;
} gf_band;

/* How many rows above and below a result can affect it, at most GF_MAX_SIDE. */
int gf_plan_halo(const gf_plan *plan);

/* What brightness is computed from: the input itself if the plan leaves it alone, else floats. */
gf_sample gf_plan_ranked_sample(const gf_plan *plan);

/* Whether `steps` iterations of the stage go through the lane's `iterate`, in one call. */
bool gf_stage_iterates(const gf_stage *stage, int steps);

bool gf_execute(gf_lane *lane, const gf_band *band, gf_error *error);

#endif
