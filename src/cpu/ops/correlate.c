/* One term, dense or separable, from any samples to any others in a single sweep. */
#include <string.h>

#include "base/integers.h"
#include "cpu/estimate/estimate.h"
#include "cpu/integer.h"
#include "cpu/ops/operation.h"
#include "cpu/row_pass.h"
#include "cpu/window.h"

/* In floats. */
enum {
    STRIP = 24 * GF_GRAIN,
    CACHED = 64 << 10, /* what a window may take of the second-level cache */
};

enum {
    STRIP_PER_HALO = 16,
    DEEP_CHUNK = 16 * GF_BLOCK_ROWS,
    COST_OF_MOVING = 8, /* a sample in and out */
    LEAST_SLIDING_ROW = 7,
};

/* Floats hold every whole number up to here. */
#define EXACT_LIMIT 0x1p24F

typedef struct {
    gf_bordered source;
    int first_row;
    const gf_surface *to;
    const gf_term *term;
    gf_schedule first; /* the dense kernel, or the column */
    gf_row_pass second;
    bool slide_row;
    bool shares_runs;
    /* The first pass goes over `chunk_rows` of a tile in strips of `window_width`. */
    int chunk_rows;
    int window_width;
    size_t pitch; /* of its results */
} correlation;

/* For `rows` of the tile from its row `y` on. */
static gf_destination destination(const correlation *job, gf_rectangle tile, int y, int rows,
                                  float *scratch)
{
    const gf_rectangle part = {tile.x, tile.y + y, tile.width, rows};
    return (gf_destination){scratch, job->pitch, gf_patch_of(job->to, job->source.pass, part),
                            job->term->separable ? job->term->gain : 1};
}

static void run_dense(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const correlation *job = context;
    gf_window window = gf_window_take(&workspace, &job->source, &job->first, job->window_width);
    for (int y = 0; y < tile.height; y += job->chunk_rows) {
        const gf_rectangle chunk = {tile.x, job->first_row + tile.y + y, tile.width,
                                    gf_min(job->chunk_rows, tile.height - y)};
        gf_window_correlate(&window, chunk,
                            destination(job, tile, y, chunk.height, workspace.floats));
    }
}

/* The columns of a tile's first pass, and where the first of them goes in a row of its results.
 * A tile as wide as the image can copy its border from those results, and need not compute it. */
typedef struct {
    int x;
    int width;
    ptrdiff_t start;
} column_span;

static column_span columns_of(const correlation *job, gf_rectangle tile)
{
    const gf_taps *row = &job->term->row;
    if (tile.width == job->source.pass->width)
        return (column_span){0, tile.width, (ptrdiff_t)row->anchor_x * job->source.pass->channels};
    return (column_span){tile.x - row->anchor_x, tile.width + row->width - 1, 0};
}

/* The second pass on one row. The workspace has two rows and the schedule's pointers left. */
static void finish_row(const correlation *job, float *columns, gf_rectangle tile, int y,
                       gf_workspace workspace)
{
    const gf_pass *pass = job->source.pass;
    const gf_taps *row = &job->term->row;
    const int count = tile.width * pass->channels;
    if (tile.width == pass->width)
        gf_pad_row(pass, columns + columns_of(job, tile).start, row->anchor_x,
                   row->width - 1 - row->anchor_x);
    const gf_loops *loops = job->source.loops;
    const gf_destination to = destination(job, tile, y, 1, workspace.floats);
    if (job->slide_row) {
        loops->slide_row(columns, row->width, pass->channels, count, to.floats);
        loops->store(to.floats, to.gain, count, to.target.sample, to.target.first);
    } else if (job->shares_runs) {
        gf_box_row_run(loops, row, pass->channels, columns, count, to.floats + job->pitch, &to);
    } else {
        gf_row_pass_run(&job->second, columns, count, workspace.pointers, &to);
    }
}

static void run_separable(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const correlation *job = context;
    const ptrdiff_t channels = job->source.pass->channels;
    const column_span span = columns_of(job, tile);
    gf_window window = gf_window_take(&workspace, &job->source, &job->first, job->window_width);
    float *columns = workspace.floats;
    workspace.floats += (size_t)job->chunk_rows * job->pitch;
    for (int y = 0; y < tile.height; y += job->chunk_rows) {
        const int rows = gf_min(job->chunk_rows, tile.height - y);
        for (int x = 0; x < span.width; x += job->window_width) {
            const gf_rectangle chunk = {span.x + x, job->first_row + tile.y + y,
                                        gf_min(job->window_width, span.width - x), rows};
            const gf_destination to = {.floats = columns + span.start + x * channels,
                                       .pitch = job->pitch};
            gf_window_correlate(&window, chunk, to);
        }
        for (int row = 0; row < rows; row++)
            finish_row(job, columns + (size_t)row * job->pitch, tile, y + row, workspace);
    }
}

/* NULL for a row of zeros. */
static const void *source_row(const correlation *job, int y)
{
    const gf_pass *pass = job->source.pass;
    const int inside = gf_border_position(pass->border, y, job->source.surface->rows);
    if (pass->border == GF_BORDER_ZERO && inside != y)
        return NULL;
    return gf_surface_at(job->source.surface, 0, inside);
}

/* Whole rows, with running sums for the first pass. */
static void run_box(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const correlation *job = context;
    const int count = tile.width * job->source.pass->channels;
    const int size = job->term->column.height;
    const int top = job->first_row + tile.y - job->term->column.anchor_y;
    float *sums = workspace.floats + 2 * job->pitch;
    memset(sums, 0, job->pitch * sizeof *sums);
    for (int y = 0; y < tile.height + size - 1; y++) {
        job->source.loops->slide_columns(
            source_row(job, top + y), y >= size ? source_row(job, top + y - size) : NULL,
            job->source.surface->sample, count, sums + columns_of(job, tile).start);
        if (y >= size - 1)
            finish_row(job, sums, tile, y - (size - 1), workspace);
    }
}

/* The widest strip, in pixels, whose window stays in the cache. */
static int cached_width(const gf_taps *taps, int channels, int most)
{
    const int fitting = CACHED / (taps->height + GF_BLOCK_ROWS) / GF_GRAIN * GF_GRAIN;
    return gf_min(gf_max(fitting, GF_GRAIN), most) / channels;
}

static bool tile_dense(gf_cpu_lane *lane, correlation *job, gf_tiling *tiling)
{
    const gf_pass *pass = job->source.pass;
    const gf_taps *taps = &job->term->dense;
    if (!gf_schedule_taps(&job->first, taps, true, pass, &lane->buffers[GF_BUFFER_PROGRAM]))
        return false;
    job->window_width =
        gf_strip_width(pass, cached_width(taps, pass->channels, STRIP) * pass->channels);
    job->chunk_rows = job->first.rows;
    job->pitch = gf_scratch_pitch(job->window_width * pass->channels);
    tiling->run = run_dense;
    tiling->tile_width = job->window_width;
    tiling->least_rows = taps->height / taps->width;
    tiling->cost = COST_OF_MOVING + job->first.step_count;
    tiling->floats = (size_t)job->chunk_rows * job->pitch;
    gf_window_measure(&job->first, job->window_width, pass->channels, tiling);
    return true;
}

/* A short column kernel slides down the whole tile. The window of a long one would not fit the
 * cache, so it goes over many rows of one narrow strip before the next. */
static bool tile_columns(gf_cpu_lane *lane, correlation *job, int span, gf_tiling *tiling)
{
    const gf_pass *pass = job->source.pass;
    const gf_taps *taps = &job->term->column;
    if (!gf_schedule_taps(&job->first, taps, true, pass, &lane->buffers[GF_BUFFER_PROGRAM]))
        return false;
    const bool fits = cached_width(taps, pass->channels, CACHED) >= span;
    job->window_width = fits ? span : cached_width(taps, pass->channels, STRIP);
    job->chunk_rows = job->first.rows;
    if (!fits)
        job->chunk_rows =
            gf_min(DEEP_CHUNK, (int)gf_round_up((size_t)job->to->rows, GF_BLOCK_ROWS));
    tiling->run = run_separable;
    tiling->least_rows = fits ? taps->height : DEEP_CHUNK;
    tiling->cost += taps->height;
    tiling->floats += (size_t)job->chunk_rows * job->pitch;
    gf_window_measure(&job->first, job->window_width, pass->channels, tiling);
    return true;
}

static bool tile_separable(gf_cpu_lane *lane, correlation *job, gf_tiling *tiling)
{
    const gf_pass *pass = job->source.pass;
    const gf_term *term = job->term;
    const gf_sample sample = job->source.surface->sample;
    const float column_sum = gf_sample_white(sample) * (float)term->column.height;
    const bool slide_columns = term->is_box && sample != GF_F32 && column_sum < EXACT_LIMIT &&
                               !gf_border_splits_channels(pass);
    job->slide_row = slide_columns && term->row.width >= LEAST_SLIDING_ROW &&
                     column_sum * (float)term->row.width < EXACT_LIMIT;
    job->shares_runs = gf_box_row_shares_runs(term);
    if (!gf_row_pass_prepare(&job->second, lane->loops, &term->row, pass,
                             &lane->buffers[GF_BUFFER_PROGRAM + 1]))
        return false;

    const int halo = term->row.width - 1;
    const int strip = gf_max(STRIP, STRIP_PER_HALO * halo * pass->channels);
    tiling->tile_width = slide_columns ? pass->width : gf_strip_width(pass, strip);
    job->pitch = gf_scratch_pitch((tiling->tile_width + halo) * pass->channels);
    tiling->cost = COST_OF_MOVING + (job->slide_row     ? COST_OF_MOVING
                                     : job->shares_runs ? 3 * term->row.run_length
                                                        : term->row.width);
    tiling->floats = 2 * job->pitch;
    tiling->pointers = (size_t)job->second.schedule.step_count;
    if (!slide_columns)
        return tile_columns(lane, job, tiling->tile_width + halo, tiling);
    tiling->run = run_box;
    tiling->least_rows = term->column.height;
    tiling->floats += job->pitch;
    return true;
}

bool GF_FOR_ISA(gf_cpu_correlate)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                                  const gf_surface *from, const gf_surface *to)
{
    const gf_term *term = parameters;
    const int first_row = to->top - from->top;
    gf_cpu_lane *self = gf_cpu_lane_of(lane);
    correlation job = {
        .source = {self->loops, pass, from}, .first_row = first_row, .to = to, .term = term};
    gf_estimate_plan estimate;
    if (self->loops->estimators && from->sample == GF_U8 && to->sample == GF_U8 &&
        !gf_border_splits_channels(pass) &&
        gf_plan_estimate(&estimate, term, self->loops->elements,
                         (size_t)pass->width * (size_t)pass->channels, to->rows))
        return gf_estimate(self, &estimate, &job.source, first_row, to);
    gf_integer_job integer_job = {.source = &job.source, .first_row = first_row, .to = to};
    gf_tiling tiling = {.area = {0, 0, pass->width, to->rows}, .job = &job};
    if (!gf_integer_tiling(&integer_job, term, &tiling) &&
        !(term->separable ? tile_separable : tile_dense)(self, &job, &tiling))
        return false;
    return gf_run_tiles(self, pass, &tiling);
}
