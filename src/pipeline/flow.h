/* Moves one image's bands from its source to its sink. Every thread does the same: it reads the
 * next band when its turn comes, computes and packs it beside the others, and writes it in order.
 * So a band stays in one core's cache, and memory is one band a thread. */
#ifndef GF_FLOW_H
#define GF_FLOW_H

#include "pipeline/bands.h"
#include "pipeline/worker.h"

typedef struct {
    const gf_job *job; /* planned */
    gf_cut cut;
    gf_route route;
    const gf_tracer *tracer;
    gf_worker **workers; /* cut.workers of them, which are left holding the hits */
} gf_flow;

bool gf_flow_run(const gf_flow *flow, gf_error *error);

#endif
