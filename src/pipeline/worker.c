#include "pipeline/worker.h"

#include <stdlib.h>

#include "pipeline/differences.h"

bool gf_pixel_store_hold(gf_pixel_store *store, const gf_layout *layout, gf_image *image,
                         gf_error *error)
{
    const size_t size = gf_row_size(layout) * (size_t)layout->height;
    if (size > store->size) {
        free(store->pixels);
        store->pixels = gf_allocate_pixels(size, error);
        store->size = store->pixels ? size : 0;
    }
    *image = (gf_image){*layout, store->pixels, (ptrdiff_t)gf_row_size(layout)};
    return store->pixels != NULL;
}

gf_worker *gf_worker_create(gf_isa isa, gf_error *error)
{
    gf_worker *worker = calloc(1, sizeof *worker);
    if (!worker) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    worker->cpu = gf_cpu_lane_create(isa, error);
    if (!worker->cpu) {
        free(worker);
        return NULL;
    }
    return worker;
}

void gf_worker_free(gf_worker *worker)
{
    worker->cpu->operations->destroy(worker->cpu);
    if (worker->portable)
        worker->portable->operations->destroy(worker->portable);
    free(worker->window.pixels);
    free(worker->output.pixels);
    free(worker->ranked.pixels);
    free(worker->verified_output.pixels);
    free(worker->verified_ranked.pixels);
    gf_bytes_free(&worker->packed);
    gf_worker_reset(worker);
    free(worker);
}

static void forget(gf_findings *findings)
{
    gf_hits_free(&findings->hits);
    gf_peaks_free(&findings->peaks);
    findings->tally = (gf_tally){0};
}

void gf_worker_reset(gf_worker *worker)
{
    forget(&worker->found);
    forget(&worker->verified);
    worker->unverified = 0;
    worker->losses = (gf_sample_losses){0};
    worker->convergence = (gf_convergence){0};
    worker->opencl_device = NULL;
}

gf_band gf_worker_band(gf_worker *worker, const gf_job *job)
{
    const bool peaks = job->top.count > 0 && job->top.peaks;
    if (peaks)
        worker->found.peaks = worker->verified.peaks = gf_peaks_begin(&job->top, job->plan);
    return (gf_band){.plan = job->plan,
                     .top = job->top.count > 0 && !peaks ? &job->top : NULL,
                     .hits = &worker->found.hits,
                     .peaks = peaks ? &worker->found.peaks : NULL,
                     .tally = job->stats ? &worker->found.tally : NULL,
                     .convergence = &worker->convergence};
}

/* Whether the device would compute a band from its start before the CPU does `share` of one. */
static bool device_is_sooner(const gf_route *route, double share)
{
    if (!route->accelerator || route->required)
        return route->required;
    const double on_cpu = share * route->cost.cpu;
    const gf_cl_info *device = gf_accelerator_ready(route->accelerator);
    /* Work that the CPU cannot finish in time would only slow the device's start. */
    if (!device && on_cpu / route->bands / route->lane_threads > GF_GPU_START_SECONDS)
        device = gf_accelerator_opening(route->accelerator);
    if (!device || route->largest.height > gf_cl_max_rows(device, &route->largest))
        return false;
    /* At worst every thread queues for the device, so all of them together are its rival. */
    const double on_device = route->cost.fma / device->fma_rate;
    return on_device < on_cpu / route->engine_threads &&
           on_device + route->cost.transfer < on_cpu / route->lane_threads;
}

/* The CPU's run of a band that a GPU may yet take over. */
typedef struct {
    const gf_route *route;
    const gf_band *band;
    double first_seen; /* when some of the band was first seen to be done */
    double first_done;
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
    const gf_progress *progress = &run->band->progress;
    if (!progress->report(progress->context, done))
        return false;
    if (run->route->accelerator && outlasts_gpu_start(run, done))
        gf_accelerator_start_in_background(run->route->accelerator, false);
    run->overtaken = device_is_sooner(run->route, 1 - done);
    return !run->overtaken;
}

bool gf_worker_compute(gf_worker *worker, const gf_route *route, const gf_band *band,
                       gf_error *error)
{
    gf_cpu_lane_set_threads(worker->cpu, route->lane_threads);
    if (!device_is_sooner(route, 1)) {
        head_start run = {.route = route, .band = band};
        gf_band watched = *band;
        watched.progress = (gf_progress){watch_for_device, &run};
        if (gf_execute(worker->cpu, &watched, error))
            return true;
        if (!run.overtaken)
            return false;
    }

    gf_accelerator_await(route->accelerator);
    const gf_cl_info *device = gf_accelerator_ready(route->accelerator);
    if (device) {
        if (gf_accelerator_execute(route->accelerator, band, error)) {
            worker->opencl_device = device->name;
            return true;
        }
        if (route->required || error->kind == GF_ERROR_CANCELLED)
            return false;
        gf_accelerator_give_up(route->accelerator, error);
    }
    return gf_execute(worker->cpu, band, error);
}

static bool hold_twin(gf_pixel_store *store, gf_image *image, gf_error *error)
{
    const gf_layout layout = image->layout;
    return !image->pixels || gf_pixel_store_hold(store, &layout, image, error);
}

bool gf_worker_verify(gf_worker *worker, const gf_route *route, const gf_band *band,
                      gf_error *error)
{
    if (!worker->portable)
        worker->portable = gf_cpu_lane_create(GF_ISA_PORTABLE, error);
    if (!worker->portable)
        return false;
    gf_cpu_lane_set_threads(worker->portable, route->lane_threads);

    gf_band twin = *band;
    twin.hits = &worker->verified.hits;
    twin.peaks = band->peaks ? &worker->verified.peaks : NULL;
    twin.tally = band->tally ? &worker->verified.tally : NULL;
    twin.convergence = NULL;
    if (!hold_twin(&worker->verified_output, &twin.output, error) ||
        !hold_twin(&worker->verified_ranked, &twin.ranked, error) ||
        !gf_execute(worker->portable, &twin, error))
        return false;
    if (band->output.pixels)
        worker->unverified += gf_count_sample_differences(&band->output, &twin.output);
    if (band->ranked.pixels)
        worker->unverified += gf_count_sample_differences(&band->ranked, &twin.ranked);
    return true;
}
