#include "pipeline/route.h"

#include "plan/rows.h"

enum {
    MOST_HANDOVERS = 4 /* of one band, from the CPU to the device */
};

bool gf_route_suits_device(const gf_route *route, const gf_plan *plan)
{
    gf_suitability undecided = GF_UNDECIDED;
    if (*route->suitability == undecided) {
        gf_error cause;
        const bool suits = gf_accelerator_can_run(route->accelerator, plan, &cause);
        atomic_compare_exchange_strong(route->suitability, &undecided,
                                       suits ? GF_SUITED : GF_UNSUITED);
        if (!suits)
            gf_accelerator_pass_over(route->accelerator, &cause);
    }
    return *route->suitability == GF_SUITED;
}

/* Whether the device would compute a band from its start before the CPU does `share` of one. */
static bool device_is_sooner(const gf_route *route, const gf_plan *plan, double share)
{
    if (!route->accelerator)
        return false;
    const double on_cpu = share * route->cost.cpu;
    const gf_cl_info *device = gf_accelerator_ready(route->accelerator);
    /* Work that the CPU cannot finish in time would only slow the device's start. */
    if (!device && on_cpu / route->bands / route->lane_threads > GF_GPU_START_SECONDS)
        device = gf_accelerator_opening(route->accelerator);
    if (!device || gf_accelerator_is_compiling(route->accelerator))
        return false;
    /* At worst every thread queues for the device, so all of them together are its rival. */
    const gf_cl_rates rates = gf_accelerator_rates(route->accelerator);
    const double on_device = route->cost.fma / rates.fma;
    return on_device < on_cpu / route->engine_threads &&
           on_device + gf_seconds_moving(&route->cost, &rates) < on_cpu / route->lane_threads &&
           route->largest.height <= gf_cl_max_rows(device, plan) &&
           gf_route_suits_device(route, plan);
}

static bool execute(gf_lane *lane, void *band, gf_error *error)
{
    return gf_execute(lane, band, error);
}

static bool rehearse(gf_lane *lane, void *band, gf_error *error)
{
    return gf_cl_rehearse(lane, band, error);
}

static bool on_device(const gf_route *route, gf_lane_work *work, const gf_band *band,
                      gf_error *error)
{
    const gf_rows rows = {band->first_row, band->first_row + band->rows};
    const gf_layout largest = gf_plan_footprint(band->plan, rows).largest;
    return gf_accelerator_lend(route->accelerator, band->plan, &largest, work, (void *)band, error);
}

/* For `auto`, which goes on with the CPU: until the program is there, for this job, or for good. */
static bool try_device(const gf_route *route, gf_lane_work *work, const gf_band *band,
                       gf_error *error)
{
    gf_accelerator_await(route->accelerator);
    if (!gf_accelerator_ready(route->accelerator))
        return gf_fail(error, GF_ERROR_PENDING, "the device is not ready");
    if (on_device(route, work, band, error))
        return true;
    if (error->kind == GF_ERROR_UNSUITED) {
        *route->suitability = GF_UNSUITED;
        gf_accelerator_pass_over(route->accelerator, error);
    } else if (error->kind != GF_ERROR_PENDING && error->kind != GF_ERROR_CANCELLED) {
        gf_accelerator_give_up(route->accelerator, error);
    }
    return false;
}

/* The CPU's run of a band that a GPU may yet take over. */
typedef struct {
    const gf_route *route;
    const gf_band *band;
    double first_seen; /* when some of the band was first seen to be done */
    double first_done;
    bool may_be_overtaken;
    bool overtaken;
} head_start;

/* Estimates can be out by more than the margin between the devices, so a long band is timed. */
static bool outlasts_gpu_start(head_start *run, double done)
{
    const double shortest_measurement = 0.04;
    /* A start is slower beside busy threads, and cannot be called off. */
    const double late_start = 1.5 * GF_GPU_START_SECONDS;
    if (run->first_done == 0) {
        run->first_seen = gf_now();
        run->first_done = done;
    }
    const double elapsed = gf_now() - run->first_seen;
    return elapsed > shortest_measurement && done > run->first_done &&
           elapsed / (done - run->first_done) * (1 - done) > late_start;
}

static bool watch_for_device(void *context, double done)
{
    head_start *run = context;
    const gf_route *route = run->route;
    const gf_progress *progress = &run->band->progress;
    if (!progress->report(progress->context, done))
        return false;
    if (route->accelerator && outlasts_gpu_start(run, done))
        gf_accelerator_start_in_background(route->accelerator, &route->cost, false);
    /* The CPU's work is thrown away only once the device has all its programs. */
    gf_error ignored;
    run->overtaken = run->may_be_overtaken && device_is_sooner(route, run->band->plan, 1 - done) &&
                     try_device(route, rehearse, run->band, &ignored);
    return !run->overtaken;
}

bool gf_route_compute(const gf_route *route, gf_lane *cpu, const gf_band *band, const char **device,
                      gf_error *error)
{
    bool moves = route->required || device_is_sooner(route, band->plan, 1);
    /* A rehearsal does not see every program, so a band may come back more than once. */
    for (int handovers = 0;; handovers++) {
        if (moves) {
            if (route->required ? on_device(route, execute, band, error)
                                : try_device(route, execute, band, error))
                break;
            if (route->required || error->kind == GF_ERROR_CANCELLED)
                return false;
        }
        head_start run = {
            .route = route, .band = band, .may_be_overtaken = handovers < MOST_HANDOVERS};
        gf_band watched = *band;
        watched.progress = (gf_progress){watch_for_device, &run};
        if (gf_execute(cpu, &watched, error))
            return true;
        if (!run.overtaken)
            return false;
        moves = true;
    }
    *device = gf_accelerator_info(route->accelerator)->name;
    return true;
}
