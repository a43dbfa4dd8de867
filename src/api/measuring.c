/* The brightest pixels, peaks and statistics. */
#include <math.h>
#include <stdlib.h>

#include "api/buffer.h"
#include "api/call.h"
#include "api/contexts.h"

static bool measure(gfilter_context *context, gf_job job, const gfilter_image *input,
                    const gfilter_run_options *options, gf_outcome *outcome, gf_error *error)
{
    gf_buffer from = {0};
    bool ok = gf_buffer_for_reading(&from, input, "input", error);
    job.input = from.usable;
    job.output_sample = from.usable.layout.sample;
    ok = ok && (!gf_job_measures(&job) || gf_run_on(context, job, options, outcome, error));
    gf_buffer_release(&from);
    return ok;
}

static bool read_request(const gfilter_top_options *given, size_t capacity, gf_top_request *request,
                         gf_error *error)
{
    if (capacity > GF_MAX_TOP)
        return gf_fail(error, GF_ERROR_LIMIT, "too many hits: the limit is %d", GF_MAX_TOP);
    if (!isfinite(given->peak_distance) || given->peak_distance < 0)
        return gf_fail(error, GF_ERROR_ARGUMENT, "peak_distance must be finite and not negative");
    if (isnan(given->threshold))
        return gf_fail(error, GF_ERROR_ARGUMENT, "the threshold must be a number");
    if (given->positions && !(given->flags & GFILTER_PEAKS))
        return gf_fail(error, GF_ERROR_ARGUMENT, "only peaks have positions between pixels");
    *request =
        (gf_top_request){.count = capacity,
                         .darkest = given->flags & GFILTER_DARKEST,
                         .distinct = given->flags & GFILTER_DISTINCT,
                         .peaks = given->flags & GFILTER_PEAKS,
                         .peak_distance = given->peak_distance,
                         .subpixel = given->positions != NULL,
                         .has_threshold = given->threshold != 0 || given->flags & GFILTER_THRESHOLD,
                         .threshold = given->threshold,
                         .threshold_is_raw = given->flags & GFILTER_RAW_THRESHOLD};
    return gf_check_flags(given->flags,
                          GFILTER_DARKEST | GFILTER_DISTINCT | GFILTER_PEAKS | GFILTER_THRESHOLD |
                              GFILTER_RAW_THRESHOLD,
                          error);
}

gfilter_status gfilter_top(gfilter_context *context, const gfilter_chain *chain,
                           const gfilter_image *input, const gfilter_top_options *options,
                           gfilter_hit *hits, size_t capacity, size_t *count, gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    gfilter_top_options given;
    gf_job job = {.chain = gf_filters_of(chain)};
    gf_outcome outcome = {0};
    const bool listed =
        gf_require(count, &call.error) && (capacity == 0 || gf_require(hits, &call.error)) &&
        gf_read_structure_grown_at(threshold, options, &given, gfilter_top_options, &call.error) &&
        read_request(&given, capacity, &job.top, &call.error) &&
        measure(context, job, input, given.run, &outcome, &call.error);
    for (size_t i = 0; listed && i < outcome.top_count; i++) {
        const gf_top_pixel *hit = &outcome.top[i];
        hits[i] = (gfilter_hit){
            hit->x, hit->y, hit->brightness, {hit->color[0], hit->color[1], hit->color[2]}};
        if (given.positions)
            given.positions[i] =
                (gfilter_point){hit->x + (double)hit->shift[0], hit->y + (double)hit->shift[1]};
    }
    if (count)
        *count = listed ? outcome.top_count : 0;
    free(outcome.top);
    return gf_call_end(&call, listed, error);
}

gfilter_status gfilter_stats(gfilter_context *context, const gfilter_chain *chain,
                             const gfilter_image *input, const gfilter_run_options *options,
                             gfilter_statistics *statistics, gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    const gf_job job = {.chain = gf_filters_of(chain), .stats = true};
    gf_outcome outcome = {0};
    const bool measured = gf_require(statistics, &call.error) &&
                          gf_check_structure_size(statistics->size, sizeof *statistics,
                                                  "gfilter_statistics", &call.error) &&
                          measure(context, job, input, options, &outcome, &call.error);
    const gf_statistics *found = &outcome.stats;
    if (measured)
        *statistics = (gfilter_statistics){statistics->size, found->min,   found->max, found->mean,
                                           found->stddev,    found->count, found->nans};
    return gf_call_end(&call, measured, error);
}
