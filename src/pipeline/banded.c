#include "pipeline/banded.h"

#include <limits.h>

static void choose_route(const gf_scheduler *scheduler, gf_flow *flow, gf_placement placement)
{
    const gf_job *job = flow->job;
    const gf_engine_options *options = scheduler->options;
    gf_route *route = &flow->route;
    route->engine_threads = options->threads;
    route->required = scheduler->accelerator && options->device.kind != GF_DEVICE_AUTO;
    const bool may_move = job->chain && placement != GF_PLACE_ONLY_CPU;
    route->accelerator = route->required || may_move ? scheduler->accelerator : NULL;
    const bool for_opencl = route->required || (may_move && placement == GF_PLACE_BANDS);
    const gf_cl_info *device = for_opencl ? gf_accelerator_ready(route->accelerator) : NULL;
    const gf_cut_limits limits = {gf_job_threads(job, options), for_opencl,
                                  device ? gf_cl_max_rows(device, job->plan) : INT_MAX,
                                  route->cost.block_rows};
    flow->cut = gf_cut_job(job, limits);
    route->largest = flow->cut.largest;
    route->bands = flow->cut.count;
    route->lane_threads = flow->cut.lane_threads;
}

static bool is_one_wide_band(const gf_cut *cut)
{
    return cut->count == 1 && cut->halo > 0 && cut->lane_threads > 1;
}

/* A job of one band would be compressed by one thread. This hands its finished picture to the sink
 * in bands instead. */
static bool run_whole_then_pack(gf_crew *crew, const gf_flow *whole, gf_outcome *outcome,
                                gf_error *error)
{
    gf_job filtering = *whole->job;
    if (!gf_image_allocate(&filtering.output, &filtering.plan->output, error))
        return false;
    gf_flow first = *whole;
    first.job = &filtering;
    const bool ok = gf_crew_run(crew, &first, outcome, error) &&
                    gf_crew_pack(crew, whole, &filtering.output, error);
    gf_image_free(&filtering.output);
    return ok;
}

bool gf_run_in_bands(gf_scheduler *scheduler, gf_crew *crew, gf_flow *flow, gf_placement placement,
                     gf_outcome *outcome, gf_error *error)
{
    const gf_job *job = flow->job;
    choose_route(scheduler, flow, placement);
    const bool packs_alone = is_one_wide_band(&flow->cut) && job->sink.pack && !job->output.pixels;
    scheduler->in_bands++;
    const bool ok = packs_alone ? run_whole_then_pack(crew, flow, outcome, error)
                                : gf_crew_run(crew, flow, outcome, error);
    scheduler->in_bands--;
    return ok;
}

size_t gf_banded_memory(const gf_job *job, const gf_engine_options *options, bool for_opencl)
{
    const gf_plan *plan = job->plan;
    const gf_cut_limits limits = {gf_job_threads(job, options), for_opencl, INT_MAX,
                                  gf_cpu_forecast_plan(plan, options->isa).block_rows};
    const gf_cut cut = gf_cut_job(job, limits);
    /* For run_whole_then_pack. The job may not have its sink yet. */
    const bool holds_output = is_one_wide_band(&cut) && plan->general.output && !job->output.pixels;
    return (size_t)cut.workers * gf_cut_worker_memory(&cut, job) +
           (holds_output ? gf_image_size(&plan->output) : 0);
}
