#include "cpu/estimate/estimate.h"

#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "cpu/estimate/response.h"
#include "cpu/program.h"

enum {
    LEAST_TILE = 2 * GF_GRAIN,
    TILE_PER_HALO = 3,
    PAIRS_IN_A_STRIP = 8,
    /* In units of an estimate: the error is rounded down, and so are the estimate and its base. */
    SPARE_MARGIN = 3,
};

typedef struct {
    const gf_estimate_plan *plan;
    const gf_bordered *source;
    int first_row;
    const gf_surface *to;
    gf_transform transform;
    int halo;            /* in samples */
    gf_tile_pair widest; /* without its memory */
} estimate_job;

/* Part of a thread's workspace. */
typedef struct {
    uint8_t *window;
    uint8_t *results;
    gf_doubt *doubts;
} spare_rows;

/* The pixels of the source that `area` of the results depends on. */
static gf_rectangle window_of(const estimate_job *job, gf_rectangle area)
{
    const gf_taps *taps = job->plan->taps;
    return (gf_rectangle){area.x - taps->anchor_x, job->first_row + area.y - taps->anchor_y,
                          area.width + taps->width - 1, area.height + taps->height - 1};
}

/* Points the pair at the source if that holds all it will read, and else at a bordered copy. */
static void find_window(const estimate_job *job, gf_rectangle window, uint8_t *copy,
                        gf_tile_pair *pair)
{
    const gf_bordered *source = job->source;
    const int read = (2 * pair->count + job->halo + GF_MAX_ELEMENTS) / pair->channels + 1;
    if (window.x >= 0 && window.x + read <= source->pass->width && window.y >= 0 &&
        window.y + job->plan->length <= source->surface->rows) {
        pair->window = gf_surface_at(source->surface, window.x, window.y);
        pair->window_pitch = source->surface->pitch;
        return;
    }
    pair->window = copy;
    const size_t size = (size_t)window.width * (size_t)pair->channels;
    for (int y = 0; y < job->plan->length; y++, copy += pair->window_pitch) {
        /* Rows that no result needs repeat the last, which keeps the spread small. */
        const int row = window.y + gf_min(y, window.height - 1);
        gf_bordered_load(source, window.x, row, window.width, GF_U8, copy);
        memset(copy + size, 0, (size_t)pair->window_pitch - size);
    }
}

static void prefetch_row(const gf_patch *patch, int y)
{
    for (int at = 0; y < patch->rows && at < patch->row_size + GF_CACHE_LINE; at += GF_CACHE_LINE)
        __builtin_prefetch(patch->first + y * patch->pitch + at, 0, 2);
}

/* Meanwhile it asks the cache for the target and for the next window. */
static void correlate_bins(const estimate_job *job, gf_rectangle area, const gf_tile_pair *pair,
                           const gf_patch *target)
{
    gf_rectangle next = window_of(job, area);
    next.x += area.width;
    next.y = gf_max(next.y, 0);
    const gf_patch upcoming = gf_patch_of(job->source->surface, job->source->pass, next);
    for (int bin = 0; bin < job->plan->length; bin++) {
        prefetch_row(&upcoming, bin);
        prefetch_row(target, bin);
        job->source->loops->estimators->correlate(&job->transform, pair, bin);
    }
}

static void run_pair(const estimate_job *job, gf_rectangle area, gf_tile_pair pair,
                     spare_rows spare)
{
    const gf_loops *loops = job->source->loops;
    const gf_patch target = gf_patch_of(job->to, job->source->pass, area);
    pair.rows = area.height;
    pair.count = (int)gf_round_up(gf_divide_up((size_t)target.row_size, 2),
                                  (size_t)GF_TILE_VECTORS * (size_t)loops->elements);
    const bool fits = target.row_size == 2 * pair.count;
    pair.results = fits ? target.first : spare.results;
    pair.results_pitch = fits ? target.pitch : pair.results_pitch;
    find_window(job, window_of(job, area), spare.window, &pair);

    const float spread = loops->estimators->transform(&job->transform, &pair);
    correlate_bins(job, area, &pair, &target);
    const double error = job->plan->error.fixed + job->plan->error.per_spread * spread;
    const gf_rounding rounding = {
        .base = (int)(job->plan->weight_total * GF_MIDDLE_LEVEL * (1 << GF_ESTIMATE_BITS)),
        .margin = (int)(fmin(error, 1) * (1 << GF_ESTIMATE_BITS)) + SPARE_MARGIN};
    const int doubts = loops->estimators->restore(&job->transform, &pair, rounding, spare.doubts);
    loops->estimators->settle(job->plan->taps, &pair, spare.doubts, doubts);
    for (ptrdiff_t y = 0; !fits && y < target.rows; y++)
        memcpy(target.first + y * target.pitch, pair.results + y * pair.results_pitch,
               (size_t)target.row_size);
}

static size_t columns_floats(int length)
{
    return (size_t)length * 4 * 2 * GF_MAX_ELEMENTS;
}

static void run_tile(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const estimate_job *job = context;
    gf_tile_pair pair = job->widest;
    pair.columns = workspace.floats;
    pair.field = workspace.floats + columns_floats(job->plan->length);
    spare_rows spare = {.window = workspace.pointers};
    spare.results = spare.window + pair.window_pitch * job->plan->length;
    spare.doubts = (gf_doubt *)(spare.results + pair.results_pitch * pair.rows);

    const int width = 2 * pair.count / pair.channels;
    for (int y = 0; y < tile.height; y += pair.rows)
        for (int x = 0; x < tile.width; x += width) {
            const gf_rectangle area = {tile.x + x, tile.y + y, gf_min(width, tile.width - x),
                                       gf_min(pair.rows, tile.height - y)};
            run_pair(job, area, pair, spare);
        }
}

/* An odd number of cache lines spreads a column over all the sets of a cache. */
static int in_odd_lines(int bytes)
{
    return (int)gf_round_up((size_t)bytes, GF_CACHE_LINE) | GF_CACHE_LINE;
}

static gf_tile_pair widest_pair(const estimate_job *job)
{
    const int count =
        (int)gf_round_up((size_t)gf_max(TILE_PER_HALO * job->halo, LEAST_TILE), GF_GRAIN);
    return (gf_tile_pair){
        .channels = job->source->pass->channels,
        .count = count,
        .rows = job->plan->rows,
        .window_pitch = in_odd_lines(2 * count + job->halo + GF_MAX_ELEMENTS),
        .results_pitch = in_odd_lines(2 * count),
        .field_pitch = in_odd_lines((count + job->halo) * (int)sizeof(float)) / (int)sizeof(float),
    };
}

bool gf_estimate(gf_cpu_lane *lane, const gf_estimate_plan *plan, const gf_bordered *source,
                 int first_row, const gf_surface *to)
{
    const gf_pass *pass = source->pass;
    estimate_job job = {.plan = plan,
                        .source = source,
                        .first_row = first_row,
                        .to = to,
                        .halo = (plan->taps->width - 1) * pass->channels};
    if (!gf_transform_prepare(&job.transform, plan->taps, plan->length,
                              &lane->buffers[GF_BUFFER_PROGRAM], pass->error))
        return false;
    const gf_tile_pair pair = job.widest = widest_pair(&job);
    /* Doubts take less room than the results that they are about. */
    const ptrdiff_t spare = pair.window_pitch * plan->length + 2 * pair.results_pitch * pair.rows;
    const gf_tiling tiling = {
        .area = {0, 0, pass->width, to->rows},
        .tile_width = gf_min(PAIRS_IN_A_STRIP * 2 * pair.count / pass->channels, pass->width),
        .row_multiple = pair.rows,
        .cost = plan->cost,
        .floats =
            columns_floats(plan->length) + 2 * (size_t)plan->length * (size_t)pair.field_pitch,
        .pointers = (size_t)spare / sizeof(void *),
        .run = run_tile,
        .job = &job,
    };
    return gf_run_tiles(lane, pass, &tiling);
}
