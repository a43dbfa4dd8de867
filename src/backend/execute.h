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
    int first_row; /* of the output */
    int rows;

    /* At least the rows of the source that gf_plan_footprint names: on the host, from `window_top`
     * on, or else in the lane's own memory. */
    gf_image window;
    int window_top;
    const gf_surface *device_input;

    /* If the plan has an output, it goes to one of these. */
    gf_image output;
    const gf_surface *device_output;

    /* Each is optional, and needs a plan that leaves its result unrounded. */
    gf_image ranked;
    const gf_top_request *top;
    gf_hits *hits;
    gf_peak_search *peaks; /* and a plan whose bands overlap */
    gf_tally *tally;

    gf_convergence *convergence; /* optional */
    gf_progress progress;
} gf_band;

/* Between surfaces of a device it only enqueues work, so the host waits for nothing but hits, an
 * operation that the device lacks, or room in a long queue. */
bool gf_execute(gf_lane *lane, const gf_band *band, gf_error *error);

#endif
