#include "pipeline/engine.h"

#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/parallel.h"
#include "pipeline/crew.h"
#include "pipeline/devices.h"
#include "pipeline/losses.h"
#include "pipeline/outcome.h"
#include "pipeline/resident.h"
#include "pipeline/scheduler.h"

struct gf_engine {
    gf_engine_options options;
    gf_accelerator *accelerator; /* NULL for the device `cpu` */
    gf_scheduler scheduler;
    gf_crew crew;
};

gf_engine *gf_engine_create(const gf_engine_options *options, gf_error *error)
{
    gf_engine *engine = malloc(sizeof *engine);
    if (!engine) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    *engine =
        (gf_engine){.options = *options,
                    .scheduler = {.options = &engine->options, .lock = PTHREAD_MUTEX_INITIALIZER},
                    .crew.lock = PTHREAD_MUTEX_INITIALIZER};
    if (options->threads <= 0)
        engine->options.threads = gf_available_cpus();
    if (!options->limit_isa || options->isa > gf_best_isa())
        engine->options.isa = gf_best_isa();
    engine->crew.isa = engine->options.isa;
    if (options->device.kind == GF_DEVICE_CPU) {
        gf_warn(&options->notes, "using the CPU (%s), as asked", gf_isa_name(engine->options.isa));
        return engine;
    }

    engine->accelerator = gf_accelerator_create(&engine->options, error);
    engine->scheduler.accelerator = engine->accelerator;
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
    gf_crew_free(&engine->crew);
    gf_accelerator_free(engine->accelerator);
    free(engine);
}

void gf_engine_expect(gf_engine *engine, size_t jobs)
{
    gf_scheduler_expect(&engine->scheduler, jobs);
}

static int job_threads(const gf_engine *engine, const gf_job *job)
{
    return job->threads > 0 ? job->threads : engine->options.threads;
}

static void choose_route(gf_engine *engine, gf_flow *flow, gf_placement placement)
{
    const gf_job *job = flow->job;
    gf_route *route = &flow->route;
    route->engine_threads = engine->options.threads;
    route->required = engine->accelerator && engine->options.device.kind != GF_DEVICE_AUTO;
    const bool may_move = job->chain && placement != GF_PLACE_ONLY_CPU;
    route->accelerator = route->required || may_move ? engine->accelerator : NULL;
    const bool for_opencl = route->required || (may_move && placement == GF_PLACE_BANDS);
    const gf_cl_info *device = for_opencl ? gf_accelerator_ready(route->accelerator) : NULL;
    const gf_layout widest = gf_plan_footprint(job->plan, (gf_rows){0, 1}).largest;
    const gf_cut_limits limits = {job_threads(engine, job), for_opencl,
                                  device ? gf_cl_max_rows(device, &widest) : INT_MAX,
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

gf_plan *gf_job_plan(const gf_job *job, bool has_output, gf_error *error)
{
    const gf_plan_request request = {
        .input = job->input.layout,
        .orientation = job->orientation,
        .has_output = has_output,
        .output = job->output_sample,
        .keep_nan = job->keep_nan,
        .unrounded = gf_job_measures(job) || gf_job_counts_losses(job, has_output),
    };
    /* Weights are rounded while planning, so the caller's rounding mode must not apply. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    gf_plan *plan = gf_chain_plan(job->chain, &request, error);
    fesetenv(&callers);
    /* A peak is known by its neighbours. */
    if (plan && job->top.count > 0 && job->top.peaks)
        plan->general.overlap = plan->opaque.overlap = 1;
    return plan;
}

/* A job of one band would be compressed by one thread. This hands its finished picture to the sink
 * in bands instead. */
static bool run_whole_then_pack(gf_engine *engine, const gf_flow *whole, gf_outcome *outcome,
                                gf_error *error)
{
    gf_job filtering = *whole->job;
    if (!gf_image_allocate(&filtering.output, &filtering.plan->output, error))
        return false;
    gf_flow first = *whole;
    first.job = &filtering;
    const bool ok = gf_crew_run(&engine->crew, &first, outcome, error) &&
                    gf_crew_pack(&engine->crew, whole, &filtering.output, error);
    gf_image_free(&filtering.output);
    return ok;
}

static bool run_in_bands(gf_engine *engine, gf_flow *flow, gf_placement placement,
                         gf_outcome *outcome, gf_error *error)
{
    const gf_job *job = flow->job;
    choose_route(engine, flow, placement);
    const bool packs_alone = is_one_wide_band(&flow->cut) && job->sink.pack && !job->output.pixels;
    engine->scheduler.in_bands++;
    const bool ok = packs_alone ? run_whole_then_pack(engine, flow, outcome, error)
                                : gf_crew_run(&engine->crew, flow, outcome, error);
    engine->scheduler.in_bands--;
    return ok;
}

/* Where the device codes only one end, the other is a whole picture in the worker's memory. */
static bool hold_pixels(gf_job *job, gf_resident_job *resident, gf_worker *worker, gf_error *error)
{
    const gf_layout input = job->input.layout;
    if (!resident->coding.encodes && job->sink.write && !job->output.pixels &&
        !gf_pixel_store_hold(&worker->output, &job->plan->output, &resident->output, error))
        return false;
    if (resident->coding.decodes || job->input.pixels)
        return true;
    const double start = gf_now();
    const bool ok = gf_pixel_store_hold(&worker->window, &input, &job->input, error) &&
                    job->source.read(job->source.context, &job->input, error);
    gf_trace_since(resident->tracer, "decode", start);
    return ok;
}

/* What the device declines goes through in bands, so the CPU's codecs have the last word. */
static bool run_resident(gf_engine *engine, const gf_flow *planned, gf_coding coding,
                         gf_outcome *outcome, gf_error *error)
{
    gf_worker *worker = gf_crew_hire(&engine->crew, error);
    if (!worker)
        return false;
    gf_job job = *planned->job;
    gf_flow flow = *planned;
    flow.job = &job;
    flow.cut = (gf_cut){.workers = 1, .lane_threads = job_threads(engine, &job)};
    flow.workers = &worker;
    const gf_cl_info *device = gf_accelerator_info(engine->accelerator);
    worker->opencl_device = device->name;
    gf_resident_job resident = {.job = &job,
                                .coding = coding,
                                .scan_budget = gf_resident_scan_budget(&job, coding, device),
                                .accelerator = engine->accelerator,
                                .tracer = flow.tracer,
                                .output = job.output,
                                .ranked = flow.ranked,
                                .worker = worker};
    bool ok = hold_pixels(&job, &resident, worker, error);
    gf_scheduler_enter(&engine->scheduler);
    ok = ok && gf_resident_run(&resident, error);
    gf_scheduler_leave(&engine->scheduler, &flow.route.cost);
    if (resident.declined) {
        if (error->kind == GF_ERROR_INPUT)
            snprintf(outcome->declined, sizeof outcome->declined, "%.79s", error->message);
        gf_flow bands = flow;
        ok = run_in_bands(engine, &bands, GF_PLACE_CPU, outcome, error);
    } else if (ok) {
        outcome->coding = coding;
        ok = gf_gather_outcome(&flow, outcome, error) &&
             (resident.output.pixels == job.output.pixels ||
              gf_crew_pack(&engine->crew, &flow, &resident.output, error));
    }
    gf_crew_dismiss(&engine->crew, &flow, worker);
    return ok;
}

static gf_coding coding_for(const gf_engine *engine, const gf_job *job)
{
    return gf_accelerator_codes(engine->accelerator)
               ? gf_resident_coding(job, gf_accelerator_ready(engine->accelerator))
               : (gf_coding){0};
}

static gf_placement place_job(gf_engine *engine, gf_flow *flow)
{
    const gf_job *job = flow->job;
    const bool usable = engine->accelerator && !gf_accelerator_is_inherited(engine->accelerator);
    const gf_coding coding = usable ? coding_for(engine, job) : (gf_coding){0};
    flow->route.cost = gf_estimate_cost(job, coding, engine->options.isa);
    if (!usable || !(gf_codes(coding) || job->chain))
        return GF_PLACE_ONLY_CPU;
    if (engine->options.device.kind != GF_DEVICE_AUTO)
        return gf_codes(coding) ? GF_PLACE_DEVICE : GF_PLACE_BANDS;
    return gf_scheduler_place(&engine->scheduler, &flow->route.cost, job_threads(engine, job));
}

static bool run_planned(gf_engine *engine, const gf_job *job, gf_outcome *outcome, gf_error *error)
{
    if (engine->accelerator && engine->options.device.kind != GF_DEVICE_AUTO &&
        !gf_check_not_forked(error))
        return false;
    if (engine->accelerator && engine->options.device.kind != GF_DEVICE_AUTO &&
        !gf_accelerator_can_run(engine->accelerator, job->plan, error))
        return false;
    gf_flow flow = {.job = job, .tracer = &engine->options.tracer};
    const gf_layout ranked = gf_plan_ranked_layout(job->plan);
    if (job->top.count > 0 && job->top.peaks && !gf_image_allocate(&flow.ranked, &ranked, error))
        return false;
    const gf_placement placement = place_job(engine, &flow);
    /* Asked again: the device may have become ready, and its size known, in the meantime. */
    const gf_coding coding =
        placement == GF_PLACE_DEVICE ? coding_for(engine, job) : (gf_coding){0};
    const bool ok = gf_codes(coding) ? run_resident(engine, &flow, coding, outcome, error)
                                     : run_in_bands(engine, &flow, placement, outcome, error);
    gf_image_free(&flow.ranked);
    return ok;
}

static bool check_output(const gf_job *job, bool has_output, gf_error *error)
{
    const gf_layout *given = &job->output.layout;
    const gf_layout *planned = &job->plan->output;
    if (has_output != (job->plan->general.output != 0))
        return gf_fail(error, GF_ERROR_ARGUMENT, "the job was planned %s an output",
                       has_output ? "without" : "with");
    return !job->output.pixels ||
           (given->width == planned->width && given->height == planned->height) ||
           gf_fail(error, GF_ERROR_ARGUMENT,
                   "the output is %d x %d pixels, but the result is %d x %d", given->width,
                   given->height, planned->width, planned->height);
}

bool gf_engine_run(gf_engine *engine, const gf_job *job, gf_outcome *outcome, gf_error *error)
{
    /* The calling thread computes too. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);

    *outcome = (gf_outcome){.device = "cpu"};
    const bool has_output = job->output.pixels || job->sink.write;
    gf_plan *own_plan = job->plan ? NULL : gf_job_plan(job, has_output, error);
    gf_job planned = *job;
    planned.plan = job->plan ? job->plan : own_plan;
    const bool ok = planned.plan && check_output(&planned, has_output, error) &&
                    run_planned(engine, &planned, outcome, error);
    gf_plan_free(own_plan);
    if (!ok) {
        free(outcome->top);
        *outcome = (gf_outcome){.device = outcome->device};
    }
    fesetenv(&callers);
    return ok;
}

size_t gf_engine_memory(const gf_engine *engine, const gf_job *job)
{
    const gf_plan *plan = job->plan;
    const bool for_opencl = engine->accelerator && gf_accelerator_is_expected(engine->accelerator);
    const gf_cut_limits limits = {job_threads(engine, job), for_opencl, INT_MAX,
                                  gf_cpu_forecast_plan(plan, engine->options.isa).block_rows};
    const gf_cut cut = gf_cut_job(job, limits);
    size_t bytes = (size_t)cut.workers * gf_cut_worker_memory(&cut, job);
    /* For run_whole_then_pack. The job may not have its sink yet. */
    if (is_one_wide_band(&cut) && plan->general.output && !job->output.pixels)
        bytes += gf_image_size(&plan->output);
    /* Nor is it known yet what a device will code. Either end takes less if it does. */
    if (engine->accelerator && !job->verify) {
        const size_t resident =
            gf_resident_memory(job, (gf_coding){gf_cl_jpeg_can_decode(&job->source.scan), false},
                               gf_accelerator_ready(engine->accelerator));
        bytes = gf_max_size(bytes, job->memory_budget ? gf_min_size(resident, job->memory_budget)
                                                      : resident);
    }
    if (job->top.count > 0 && job->top.peaks) {
        const gf_layout ranked = gf_plan_ranked_layout(plan);
        bytes += (gf_row_size(&ranked) + (size_t)ranked.width * sizeof(uint32_t)) *
                 (size_t)ranked.height;
    }
    return bytes;
}
