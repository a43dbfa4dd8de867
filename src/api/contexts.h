/* What the calls that run on a context share. */
#ifndef GF_CONTEXTS_H
#define GF_CONTEXTS_H

#include "api/chains.h"
#include "pipeline/engine.h"

struct gfilter_context {
    gf_engine *engine;
    int threads;
    size_t max_memory; /* 0 for no limit */
    gf_warnings warnings;
};

/* `progress` points into it, so it must stay where it was read. */
typedef struct {
    gfilter_run_options given;
    gf_progress progress;
} gf_run;

bool gf_read_run_options(const gfilter_run_options *options, gf_run *run, gf_error *error);

/* Fills in what the options ask to be told of a job that has run. */
void gf_report_run(const gf_run *run, const gf_outcome *outcome);

/* For a job with pixels in memory. `context` may be NULL, which is an error. */
bool gf_run_on(gfilter_context *context, gf_job job, const gfilter_run_options *options,
               gf_outcome *outcome, gf_error *error);

#endif
