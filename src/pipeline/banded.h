/* Runs a job as bands of rows, each on the CPU or on the device. */
#ifndef GF_BANDED_H
#define GF_BANDED_H

#include "pipeline/crew.h"
#include "pipeline/scheduler.h"

static inline int gf_job_threads(const gf_job *job, const gf_engine_options *options)
{
    return job->threads > 0 ? job->threads : options->threads;
}

/* Cuts and routes a flow that has its job, its tracer, and its route's cost and suitability. */
bool gf_run_in_bands(gf_scheduler *scheduler, gf_crew *crew, gf_flow *flow, gf_placement placement,
                     gf_outcome *outcome, gf_error *error);

/* About the host memory that a planned job then takes. */
size_t gf_banded_memory(const gf_job *job, const gf_engine_options *options, bool for_opencl);

#endif
