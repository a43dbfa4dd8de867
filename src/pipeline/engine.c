#include "pipeline/engine.h"

#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/parallel.h"
#include "pipeline/devices.h"
#include "pipeline/losses.h"
#include "pipeline/resident.h"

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

bool gf_engine_abandon(gf_engine *engine)
{
    return engine->accelerator && gf_accelerator_abandon(engine->accelerator);
}

void gf_engine_expect(gf_engine *engine, size_t jobs)
{
    gf_scheduler_expect(&engine->scheduler, jobs);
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

static bool is_named(const gf_engine *engine)
{
    return engine->accelerator && engine->options.device.kind != GF_DEVICE_AUTO;
}

static gf_residence find_residence(const gf_engine *engine, const gf_job *job,
                                   const gf_cl_info *device)
{
    return gf_accelerator_codes(engine->accelerator) ? gf_find_residence(job, device)
                                                     : (gf_residence){0};
}

/* Fills in the route's cost, and `residence` for GF_PLACE_DEVICE. */
static gf_placement place_job(gf_engine *engine, gf_flow *flow, gf_residence *residence)
{
    const gf_job *job = flow->job;
    gf_route *route = &flow->route;
    gf_accelerator *accelerator = engine->accelerator;
    const gf_cl_info *known = accelerator ? gf_accelerator_ready(accelerator) : NULL;
    const bool usable = accelerator && !gf_accelerator_is_inherited(accelerator) &&
                        (!known || gf_route_suits_device(route, job->plan));
    *residence = usable ? find_residence(engine, job, known) : (gf_residence){0};
    route->cost = gf_estimate_cost(job, residence->coding, engine->options.isa);
    if (!usable || !(gf_codes(residence->coding) || job->chain))
        return GF_PLACE_ONLY_CPU;
    if (is_named(engine))
        return gf_codes(residence->coding) ? GF_PLACE_DEVICE : GF_PLACE_BANDS;
    const gf_placement placement =
        gf_scheduler_place(&engine->scheduler, &route->cost, gf_job_threads(job, &engine->options));
    if (placement != GF_PLACE_DEVICE || known)
        return placement;
    /* The device has become ready in the meantime, and only now are its limits known. */
    if (!gf_route_suits_device(route, job->plan))
        return GF_PLACE_ONLY_CPU;
    *residence = find_residence(engine, job, gf_accelerator_info(accelerator));
    return gf_codes(residence->coding) ? GF_PLACE_DEVICE : GF_PLACE_CPU;
}

static bool run_planned(gf_engine *engine, const gf_job *job, gf_outcome *outcome, gf_error *error)
{
    if (is_named(engine) && !(gf_check_not_forked(error) &&
                              gf_accelerator_can_run(engine->accelerator, job->plan, error)))
        return false;
    _Atomic gf_suitability suitability = is_named(engine) ? GF_SUITED : GF_UNDECIDED;
    gf_flow flow = {.job = job,
                    .route = {.accelerator = engine->accelerator, .suitability = &suitability},
                    .tracer = &engine->options.tracer};
    gf_residence residence;
    const gf_placement placement = place_job(engine, &flow, &residence);
    gf_scheduler *scheduler = &engine->scheduler;
    const bool ok =
        placement == GF_PLACE_DEVICE
            ? gf_run_resident(scheduler, &engine->crew, &flow, &residence, outcome, error)
            : gf_run_in_bands(scheduler, &engine->crew, &flow, placement, outcome, error);
    if (ok && engine->accelerator &&
        outcome->device == gf_accelerator_info(engine->accelerator)->name)
        gf_scheduler_record(scheduler, &flow.route.cost);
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

/* The job may not have its sink yet, so a GPU is credited with encoding any output. */
static bool may_use_device(gf_engine *engine, const gf_job *job, bool decodes)
{
    if (!engine->accelerator || !gf_accelerator_is_untouched(engine->accelerator))
        return engine->accelerator && gf_accelerator_is_expected(engine->accelerator);
    const gf_coding coding = {decodes, job->plan->general.output != 0};
    const gf_cost cost = gf_estimate_cost(job, coding, engine->options.isa);
    return gf_scheduler_would_start(&engine->scheduler, &cost,
                                    gf_job_threads(job, &engine->options));
}

size_t gf_engine_memory(gf_engine *engine, const gf_job *job)
{
    const bool for_opencl = engine->accelerator && gf_accelerator_is_expected(engine->accelerator);
    size_t bytes = gf_banded_memory(job, &engine->options, for_opencl);
    const bool decodes = gf_cl_jpeg_can_decode(&job->source.scan);
    /* It is not known yet what a device will code. Either end takes less if it does. */
    if (!job->verify && may_use_device(engine, job, decodes)) {
        const size_t resident = gf_resident_memory(job, (gf_coding){decodes, false},
                                                   gf_accelerator_ready(engine->accelerator));
        bytes = gf_max_size(bytes, job->memory_budget ? gf_min_size(resident, job->memory_budget)
                                                      : resident);
    }
    return bytes;
}
