#include "pipeline/engine.h"

#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/parallel.h"
#include "pipeline/outcome.h"

/* A worker that needed more than this is not kept for the next job. */
static const size_t most_idle_memory = (size_t)256 << 20;

struct gf_engine {
    gf_engine_options options;
    gf_accelerator *accelerator; /* NULL for the device `cpu` */

    pthread_mutex_t lock; /* for the rest */
    gf_worker *idle_workers;
    size_t jobs_expected;
    double gain_forgone; /* seconds that a running GPU would have saved so far */
    bool explained;
};

gf_engine *gf_engine_create(const gf_engine_options *options, gf_error *error)
{
    gf_engine *engine = malloc(sizeof *engine);
    if (!engine) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    *engine = (gf_engine){.options = *options, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (options->threads <= 0)
        engine->options.threads = gf_available_cpus();
    if (!options->limit_isa || options->isa > gf_best_isa())
        engine->options.isa = gf_best_isa();
    if (options->device.kind == GF_DEVICE_CPU) {
        gf_warn(&options->notes, "using the CPU (%s), as asked", gf_isa_name(engine->options.isa));
        return engine;
    }

    engine->accelerator = gf_accelerator_create(&engine->options, error);
    if (!engine->accelerator || (options->device.kind != GF_DEVICE_AUTO &&
                                 !gf_accelerator_start(engine->accelerator, error))) {
        gf_engine_free(engine);
        return NULL;
    }
    return engine;
}

void gf_engine_free(gf_engine *engine)
{
    if (!engine)
        return;
    while (engine->idle_workers) {
        gf_worker *worker = engine->idle_workers;
        engine->idle_workers = worker->next_idle;
        gf_worker_free(worker);
    }
    gf_accelerator_free(engine->accelerator);
    free(engine);
}

void gf_engine_expect(gf_engine *engine, size_t jobs)
{
    pthread_mutex_lock(&engine->lock);
    engine->jobs_expected = jobs;
    pthread_mutex_unlock(&engine->lock);
}

static int job_threads(const gf_engine *engine, const gf_job *job)
{
    return job->threads > 0 ? job->threads : engine->options.threads;
}

/* For `auto`: starts the GPU if this job and those expected would repay it. Jobs that nobody
 * announced count once they have run, so a long-lived program gets its GPU in the end. */
static bool gpu_would_pay(gf_engine *engine, const gf_job *job, const gf_cost *cost)
{
    const double gain = cost->cpu - cost->transfer;
    pthread_mutex_lock(&engine->lock);
    const bool announced = engine->jobs_expected > 0;
    const size_t jobs = announced ? engine->jobs_expected-- : 1;
    const int threads = jobs > 1 ? engine->options.threads : job_threads(engine, job);
    const double expected = gain * (double)jobs / threads;
    const bool pays = gain > 0 && expected + engine->gain_forgone > GF_GPU_START_SECONDS;
    if (gain > 0 && !announced)
        engine->gain_forgone += expected;
    const bool explain = !engine->explained;
    engine->explained = true;
    pthread_mutex_unlock(&engine->lock);

    if (explain)
        gf_warn(&engine->options.notes,
                "%s: the CPU (%s) needs about %.3f s, and a GPU %.1f s to start",
                pays ? "looking for a GPU" : "using the CPU", gf_isa_name(engine->options.isa),
                cost->cpu * (double)jobs / threads, GF_GPU_START_SECONDS);
    if (pays)
        gf_accelerator_start_in_background(engine->accelerator);
    return gain > 0 && gf_accelerator_is_expected(engine->accelerator);
}

static void choose_route(gf_engine *engine, gf_flow *flow)
{
    const gf_job *job = flow->job;
    gf_route *route = &flow->route;
    route->cost = gf_estimate_cost(flow->plan, &job->input.layout, engine->options.isa);
    route->engine_threads = engine->options.threads;
    route->required = engine->accelerator && engine->options.device.kind != GF_DEVICE_AUTO;
    route->accelerator = route->required || job->chain ? engine->accelerator : NULL;
    const bool for_opencl =
        route->required || (route->accelerator && gpu_would_pay(engine, job, &route->cost));
    const gf_cl_info *device = for_opencl ? gf_accelerator_ready(route->accelerator) : NULL;
    const gf_cut_limits limits = {job_threads(engine, job), for_opencl,
                                  device ? gf_cl_max_rows(device, &job->input.layout) : INT_MAX,
                                  route->cost.block_rows};
    flow->cut = gf_cut_job(job, flow->plan, limits);
    route->bands = flow->cut.count;
    route->lane_threads = flow->cut.lane_threads;
}

static gf_worker *hire_worker(gf_engine *engine, gf_error *error)
{
    pthread_mutex_lock(&engine->lock);
    gf_worker *worker = engine->idle_workers;
    if (worker)
        engine->idle_workers = worker->next_idle;
    pthread_mutex_unlock(&engine->lock);
    if (!worker)
        return gf_worker_create(engine->options.isa, error);
    gf_hits_free(&worker->hits);
    gf_hits_free(&worker->verified_hits);
    worker->unverified = 0;
    worker->opencl_device = NULL;
    return worker;
}

static void dismiss_worker(gf_engine *engine, const gf_flow *flow, gf_worker *worker)
{
    const size_t held = worker->opencl_device
                            ? worker->window.size + worker->output.size
                            : gf_cut_worker_memory(&flow->cut, flow->job, flow->plan);
    const size_t share = flow->job->memory_budget / (size_t)flow->cut.workers;
    if (held > most_idle_memory || (share > 0 && held > share)) {
        gf_worker_free(worker);
        return;
    }
    pthread_mutex_lock(&engine->lock);
    worker->next_idle = engine->idle_workers;
    engine->idle_workers = worker;
    pthread_mutex_unlock(&engine->lock);
}

static bool run_flow(gf_engine *engine, gf_flow *flow, gf_outcome *outcome, gf_error *error)
{
    flow->workers = calloc((size_t)flow->cut.workers, sizeof(gf_worker *));
    if (!flow->workers)
        return gf_fail_memory(error);
    bool ok = true;
    for (int i = 0; ok && i < flow->cut.workers; i++) {
        flow->workers[i] = hire_worker(engine, error);
        ok = flow->workers[i] != NULL;
    }
    ok = ok && gf_flow_run(flow, error) && (!outcome || gf_gather_outcome(flow, outcome, error));
    for (int i = 0; i < flow->cut.workers && flow->workers[i]; i++)
        dismiss_worker(engine, flow, flow->workers[i]);
    free(flow->workers);
    return ok;
}

static bool is_one_wide_band(const gf_cut *cut)
{
    return cut->count == 1 && cut->halo > 0 && cut->lane_threads > 1;
}

/* A job of one band would be compressed by one thread. This hands its finished picture to the sink
 * in bands instead. */
static bool run_whole_then_pack(gf_engine *engine, const gf_flow *whole, gf_outcome *outcome,
                                gf_error *error)
{
    gf_job filtering = *whole->job;
    gf_layout layout = filtering.input.layout;
    layout.sample = filtering.output_sample;
    if (!gf_image_allocate(&filtering.output, &layout, error))
        return false;
    gf_flow first = *whole;
    first.job = &filtering;

    const gf_plan copy = {.input = layout.sample, .output = layout.sample};
    const gf_job packing = {
        .input = filtering.output, .output_sample = layout.sample, .sink = filtering.sink};
    const gf_cut_limits limits = {whole->cut.lane_threads, false, INT_MAX, 0};
    gf_flow second = {.job = &packing,
                      .plan = &copy,
                      .cut = gf_cut_job(&packing, &copy, limits),
                      .route = {.lane_threads = 1},
                      .tracer = whole->tracer};
    const bool ok =
        run_flow(engine, &first, outcome, error) && run_flow(engine, &second, NULL, error);
    gf_image_free(&filtering.output);
    return ok;
}

static gf_layout ranked_layout(const gf_job *job, const gf_plan *plan)
{
    gf_layout layout = job->input.layout;
    layout.sample = gf_plan_ranked_sample(plan);
    return layout;
}

static bool run_plan(gf_engine *engine, const gf_job *job, const gf_plan *plan, gf_outcome *outcome,
                     gf_error *error)
{
    gf_flow flow = {.job = job, .plan = plan, .tracer = &engine->options.tracer};
    const gf_layout ranked = ranked_layout(job, plan);
    if (job->top.count > 0 && job->top.peaks && !gf_image_allocate(&flow.ranked, &ranked, error))
        return false;
    choose_route(engine, &flow);
    const bool packs_alone = is_one_wide_band(&flow.cut) && job->sink.pack && !job->output.pixels;
    const bool ok = packs_alone ? run_whole_then_pack(engine, &flow, outcome, error)
                                : run_flow(engine, &flow, outcome, error);
    gf_image_free(&flow.ranked);
    return ok;
}

static bool plan_job(const gf_job *job, gf_plan *plan, gf_error *error)
{
    const gf_layout *layout = &job->input.layout;
    if (layout->width < 1 || layout->height < 1 || layout->width > GF_MAX_SIDE ||
        layout->height > GF_MAX_SIDE ||
        (uint64_t)layout->width * (uint64_t)layout->height > GF_MAX_PIXELS)
        return gf_fail(error, GF_ERROR_LIMIT, "an image of %d x %d pixels cannot be filtered",
                       layout->width, layout->height);
    const bool has_output = job->output.pixels || job->sink.write;
    return gf_plan_create(plan, job->chain, layout->sample,
                          has_output ? job->output_sample : GF_F32, job->orientation, error);
}

bool gf_engine_run(gf_engine *engine, const gf_job *job, gf_outcome *outcome, gf_error *error)
{
    /* Weights are rounded while planning, so the caller's rounding mode must not apply. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);

    *outcome = (gf_outcome){.device = "cpu"};
    gf_plan plan;
    bool ok = plan_job(job, &plan, error);
    if (ok) {
        ok = run_plan(engine, job, &plan, outcome, error);
        gf_plan_free(&plan);
    }
    if (!ok) {
        free(outcome->top);
        *outcome = (gf_outcome){.device = outcome->device};
    }
    fesetenv(&callers);
    return ok;
}

size_t gf_engine_memory(const gf_engine *engine, const gf_job *job)
{
    gf_plan plan;
    gf_error error;
    if (!plan_job(job, &plan, &error))
        return 0;
    const bool for_opencl = engine->accelerator && gf_accelerator_is_expected(engine->accelerator);
    const gf_cpu_forecast forecast =
        gf_cpu_forecast_plan(&plan, &job->input.layout, engine->options.isa);
    const gf_cut_limits limits = {job_threads(engine, job), for_opencl, INT_MAX,
                                  forecast.block_rows};
    const gf_cut cut = gf_cut_job(job, &plan, limits);
    size_t bytes = (size_t)cut.workers * gf_cut_worker_memory(&cut, job, &plan);
    /* For run_whole_then_pack. The job may not have its sink yet. */
    if (is_one_wide_band(&cut) && !job->output.pixels) {
        gf_layout whole = job->input.layout;
        whole.sample = job->output_sample;
        bytes += gf_row_size(&whole) * (size_t)whole.height;
    }
    if (job->top.count > 0 && job->top.peaks) {
        const gf_layout ranked = ranked_layout(job, &plan);
        bytes += (gf_row_size(&ranked) + (size_t)ranked.width * sizeof(uint32_t)) *
                 (size_t)ranked.height;
    }
    gf_plan_free(&plan);
    return bytes;
}
