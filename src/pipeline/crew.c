#include "pipeline/crew.h"

#include <limits.h>
#include <stdlib.h>

#include "pipeline/outcome.h"

/* A worker that needed more than this is not kept for the next job. */
static const size_t most_idle_memory = (size_t)256 << 20;

void gf_crew_free(gf_crew *crew)
{
    while (crew->idle) {
        gf_worker *worker = crew->idle;
        crew->idle = worker->next_idle;
        gf_worker_free(worker);
    }
}

gf_worker *gf_crew_hire(gf_crew *crew, gf_error *error)
{
    pthread_mutex_lock(&crew->lock);
    gf_worker *worker = crew->idle;
    if (worker)
        crew->idle = worker->next_idle;
    pthread_mutex_unlock(&crew->lock);
    if (!worker)
        return gf_worker_create(crew->isa, error);
    gf_worker_reset(worker);
    return worker;
}

void gf_crew_dismiss(gf_crew *crew, const gf_flow *flow, gf_worker *worker)
{
    const size_t held = worker->opencl_device ? worker->window.size + worker->output.size
                                              : gf_cut_worker_memory(&flow->cut, flow->job);
    const size_t share = flow->job->memory_budget / (size_t)flow->cut.workers;
    if (held > most_idle_memory || (share > 0 && held > share)) {
        gf_worker_free(worker);
        return;
    }
    pthread_mutex_lock(&crew->lock);
    worker->next_idle = crew->idle;
    crew->idle = worker;
    pthread_mutex_unlock(&crew->lock);
}

bool gf_crew_run(gf_crew *crew, gf_flow *flow, gf_outcome *outcome, gf_error *error)
{
    flow->workers = calloc((size_t)flow->cut.workers, sizeof(gf_worker *));
    if (!flow->workers)
        return gf_fail_memory(error);
    bool ok = true;
    for (int i = 0; ok && i < flow->cut.workers; i++) {
        flow->workers[i] = gf_crew_hire(crew, error);
        ok = flow->workers[i] != NULL;
    }
    ok = ok && gf_flow_run(flow, error) && (!outcome || gf_gather_outcome(flow, outcome, error));
    for (int i = 0; i < flow->cut.workers && flow->workers[i]; i++)
        gf_crew_dismiss(crew, flow, flow->workers[i]);
    free(flow->workers);
    return ok;
}

bool gf_crew_pack(gf_crew *crew, const gf_flow *whole, const gf_image *picture, gf_error *error)
{
    gf_job packing = {.input = *picture,
                      .output_sample = picture->layout.sample,
                      .sink = whole->job->sink,
                      .keep_nan = whole->job->keep_nan};
    gf_plan *copy = gf_job_plan(&packing, true, error);
    if (!copy)
        return false;
    packing.plan = copy;
    const gf_cut_limits limits = {whole->cut.lane_threads, false, INT_MAX, 0};
    gf_flow flow = {.job = &packing,
                    .cut = gf_cut_job(&packing, limits),
                    .route = {.lane_threads = 1},
                    .tracer = whole->tracer};
    const bool ok = gf_crew_run(crew, &flow, NULL, error);
    gf_plan_free(copy);
    return ok;
}
