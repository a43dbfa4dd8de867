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

bool gf_worker_compute(gf_worker *worker, const gf_route *route, const gf_band *band,
                       gf_error *error)
{
    gf_cpu_lane_set_threads(worker->cpu, route->lane_threads);
    return gf_route_compute(route, worker->cpu, band, &worker->opencl_device, error);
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
