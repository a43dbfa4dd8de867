/* A thread takes a pair of tiles at a time, in all channels. Its field holds them as strips, each a
 * vector wide, so that the columns' transforms need not know which sample is of which channel. For
 * the rows' transforms, a vector's worth of rows is transposed into a line for each channel. */
#include "ops/fourier.h"

#include "cpu/ops/operation.h"
#include "cpu/simd/butterflies.h"
#include "cpu/simd/deconvolution.h"
#include "cpu/source.h"
#include "cpu/tiles.h"

enum {
    COST = 100,
    RUNS_PER_THREAD = 4, /* of pairs side by side */
};

typedef struct {
    floats least; /* in each element: a sum of less magnitude becomes 0 */
    const gf_fourier *fourier;
    gf_bordered source;
    const gf_surface *other; /* input, for a deconvolution; or NULL */
    const gf_surface *to;
    int channels;
    int strips;
    /* From one to the next. A point to spare spreads them over the sets of a cache. */
    ptrdiff_t strip_pitch;
    ptrdiff_t line_pitch;
    uint16_t places[4 * GF_LONGEST_TILE]; /* of each sample of a tile's row, among the lines */
} fourier_job;

typedef struct {
    gf_rectangle area; /* of its results, in the whole picture */
    points *field;
    points *lines;
    float *row; /* of both tiles */
} tile_pair;

/* Returns floats from (x, y) of the picture on: its own if it has them all, or else `copy`. */
static const float *read_row(const fourier_job *job, int x, int y, float *copy)
{
    const gf_tile_axis across = job->fourier->across;
    const gf_surface *from = job->source.surface;
    const int width = across.step + across.length, row = y - from->top;
    if (from->sample == GF_F32 && x >= 0 && x + width <= from->width && row >= 0 &&
        row < from->rows)
        return (const float *)gf_surface_at(from, x, row);

    const int loaded = gf_min(width, across.last + 1 - x);
    gf_bordered_load(&job->source, x, row, loaded, GF_F32, copy);
    /* Each copy doubles the pixels that repeat the last. */
    const ptrdiff_t channels = job->channels;
    float *last = copy + (loaded - 1) * channels;
    for (int have = 1, wanted = width - loaded + 1; have < wanted; have *= 2)
        memcpy(last + have * channels, last,
               (size_t)(gf_min(have, wanted - have) * channels) * sizeof *last);
    return copy;
}

static void load_pair(const fourier_job *job, const tile_pair *pair)
{
    const gf_tile_axis across = job->fourier->across, down = job->fourier->down;
    const ptrdiff_t apart = (ptrdiff_t)across.step * job->channels;
    const ptrdiff_t end = job->strips * ELEMENTS, pitch = job->strip_pitch;
    const int left = pair->area.x - across.anchor, top = pair->area.y - down.anchor;
    const float *row = read_row(job, left, top, pair->row);
    for (int y = 0; y < down.length; y++) {
        if (y > 0 && top + y <= down.last)
            row = read_row(job, left, top + y, pair->row);
        points *to = pair->field + y;
        for (ptrdiff_t at = 0; at < end; at += ELEMENTS, to += pitch)
            *to = (points){load(row + at), load(row + apart + at)};
    }
}

/* Part 0 is the real one. */
INLINE floats *part_of(points *point, int part)
{
    return part ? &point->im : &point->re;
}

INLINE void transpose_strips(const fourier_job *job, points *field, int strips, points *lines,
                             bool into_lines)
{
    const uint16_t *places = job->places;
    for (int strip = 0; strip < strips; strip++, field += job->strip_pitch, places += ELEMENTS) {
        UNROLLED
        for (int part = 0; part < 2; part++) {
            floats block[ELEMENTS];
            UNROLLED
            for (int i = 0; i < ELEMENTS; i++)
                block[i] = *part_of(into_lines ? &field[i] : &lines[places[i]], part);
            transpose(block);
            UNROLLED
            for (int i = 0; i < ELEMENTS; i++)
                *part_of(into_lines ? &lines[places[i]] : &field[i], part) = block[i];
        }
    }
}

/* Only the first `strips` are wanted back. */
static void filter_rows(const fourier_job *job, const tile_pair *pair, int strips, lookahead *ahead)
{
    const gf_spectrum *spectrum = &job->fourier->spectrum;
    const int length = job->fourier->across.length;
    for (int y = 0; y < job->fourier->down.length; y += ELEMENTS) {
        transpose_strips(job, pair->field + y, job->strips, pair->lines, true);
        for (int c = 0; c < job->channels; c++) {
            points *line = pair->lines + c * job->line_pitch;
            transform_forward(line, length, spectrum->forward, ahead);
            transform_backward(line, length, spectrum->backward,
                               spectrum->bins + gf_bin_index(length, 0, y), ahead);
        }
        transpose_strips(job, pair->field + y, strips, pair->lines, false);
    }
}

/* Gathers the results of both tiles for one row. `ys` is NULL unless it deconvolves. */
static void gather_row(const fourier_job *job, const points *from, int strips, const float *ys,
                       float *to)
{
    const gf_fourier *fourier = job->fourier;
    const bool deconvolves = job->other != NULL;
    const gf_deconvolution part = fourier->part;
    const ptrdiff_t apart = (ptrdiff_t)fourier->across.step * job->channels;
    const ptrdiff_t pitch = job->strip_pitch;
    const floats least = job->least;
    for (ptrdiff_t at = 0; at < strips * ELEMENTS; at += ELEMENTS, from += pitch) {
        const points sums = *from;
        if (deconvolves) {
            store(to + at, deconvolved(part, sums.re, load(ys + at)));
            store(to + apart + at, deconvolved(part, sums.im, load(ys + apart + at)));
        } else {
            store(to + at, choose(magnitude(sums.re) < least, splat(0), sums.re));
            store(to + apart + at, choose(magnitude(sums.im) < least, splat(0), sums.im));
        }
    }
}

static void store_pair(const fourier_job *job, const tile_pair *pair, int strips)
{
    const gf_loops *loops = job->source.loops;
    const gf_surface *to = job->to, *other = job->other;
    const gf_rectangle area = pair->area;
    const int count = area.width * job->channels;
    const bool whole = area.width == 2 * job->fourier->across.step;
    const int bottom = gf_min(area.y + area.height, to->top + to->rows);
    for (int y = gf_max(area.y, to->top); y < bottom; y++) {
        const void *ys = other ? gf_surface_at(other, area.x, y - other->top) : NULL;
        if (other && !(whole && other->sample == GF_F32)) {
            loops->load(ys, other->sample, count, pair->row);
            ys = pair->row;
        }
        void *target = gf_surface_at(to, area.x, y - to->top);
        const bool directly = whole && to->sample == GF_F32;
        gather_row(job, pair->field + (y - area.y), strips, ys, directly ? target : pair->row);
        if (!directly)
            loops->store(pair->row, 1, count, to->sample, target);
    }
}

/* `area` is in the whole picture. */
static gf_patch patch_of(const fourier_job *job, const gf_surface *surface, gf_rectangle area)
{
    area.y = gf_max(area.y - surface->top, 0);
    return gf_patch_of(surface, job->source.pass, area);
}

/* `next` is the area of the pair that follows, or all zeros. */
static void run_pair(const fourier_job *job, const tile_pair *pair, gf_rectangle next)
{
    const gf_fourier *fourier = job->fourier;
    const gf_tile_axis across = fourier->across, down = fourier->down;
    const gf_rectangle window = {next.x - across.anchor, next.y - down.anchor,
                                 next.width ? across.step + across.length : 0, down.length};
    gf_patch upcoming[] = {
        patch_of(job, job->to, pair->area),
        job->other ? patch_of(job, job->other, pair->area) : (gf_patch){0},
        patch_of(job, job->source.surface, window),
    };
    lookahead ahead = {upcoming, upcoming + GF_COUNT_OF(upcoming), 0};

    const int samples = gf_min(pair->area.width, across.step) * job->channels;
    const int wanted = (int)gf_divide_up((size_t)samples, ELEMENTS);
    load_pair(job, pair);
    for (int strip = 0; strip < job->strips; strip++)
        transform_forward(pair->field + strip * job->strip_pitch, down.length,
                          fourier->spectrum.forward, &ahead);
    filter_rows(job, pair, wanted, &ahead);
    for (int strip = 0; strip < wanted; strip++)
        transform_backward(pair->field + strip * job->strip_pitch, down.length,
                           fourier->spectrum.backward, NULL, &ahead);
    store_pair(job, pair, wanted);
}

/* The results of a run's pair of that number, in row order; all zeros after the last. */
static gf_rectangle area_of_pair(const gf_fourier *fourier, gf_rectangle run, int number)
{
    const int width = 2 * fourier->across.step, height = fourier->down.step;
    const int in_a_row = (run.width + width - 1) / width;
    const int x = number % in_a_row * width, y = number / in_a_row * height;
    return y < run.height
               ? (gf_rectangle){run.x + x, run.y + y, gf_min(width, run.width - x), height}
               : (gf_rectangle){0};
}

static void run_pairs(const void *context, gf_rectangle run, gf_workspace workspace)
{
    const fourier_job *job = context;
    tile_pair pair = {area_of_pair(job->fourier, run, 0), .field = (points *)workspace.floats};
    pair.lines = pair.field + job->strips * job->strip_pitch;
    pair.row = (float *)(pair.lines + job->channels * job->line_pitch);
    for (int number = 1; pair.area.width > 0; number++) {
        const gf_rectangle next = area_of_pair(job->fourier, run, number);
        run_pair(job, &pair, next);
        pair.area = next;
    }
}

bool GF_FOR_ISA(gf_cpu_fourier)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                                const gf_surface *from, const gf_surface *to)
{
    gf_cpu_lane *self = gf_cpu_lane_of(lane);
    const gf_fourier *fourier = parameters;
    const int channels = pass->channels, samples = fourier->across.length * channels;
    fourier_job job = {.least = choose(alpha_elements(pass), splat(fourier->least_alpha), splat(0)),
                       .fourier = fourier,
                       .source = {self->loops, pass, from},
                       .other = fourier->deconvolves ? &from[1] : NULL,
                       .to = to,
                       .channels = channels,
                       .strips = samples / (int)ELEMENTS,
                       .strip_pitch = fourier->down.length + 1,
                       .line_pitch = fourier->across.length + 1};
    for (int i = 0; i < samples; i++)
        job.places[i] = (uint16_t)(i % channels * job.line_pitch + i / channels);

    const gf_rows tiles = gf_tile_rows(fourier, (gf_rows){to->top, to->top + to->rows});
    const int step = fourier->down.step;
    const int pair_width = 2 * fourier->across.step;
    const int in_a_row = (to->width + pair_width - 1) / pair_width;
    const ptrdiff_t held = job.strips * job.strip_pitch + channels * job.line_pitch;
    const size_t floats_each = 2 * (size_t)(held * ELEMENTS + samples);
    /* The plan has room for one thread's pair, and for as much again as the input's floats. */
    const size_t input = (size_t)from->width * (size_t)from->rows * (size_t)channels;
    const int allowed = self->threads;
    const int threads = (int)gf_min_size((size_t)allowed, 1 + input / floats_each);
    const int in_a_run = in_a_row * (tiles.bottom - tiles.top) / (RUNS_PER_THREAD * threads);
    const gf_tiling tiling = {
        .area = {0, tiles.top * step, to->width, (tiles.bottom - tiles.top) * step},
        .tile_width = gf_min(gf_max(in_a_run, 1), in_a_row) * pair_width,
        .row_multiple = step,
        .cost = COST,
        .floats = floats_each,
        .run = run_pairs,
        .job = &job,
    };
    gf_cpu_lane_set_threads(lane, threads);
    const bool done = gf_run_tiles(self, pass, &tiling);
    gf_cpu_lane_set_threads(lane, allowed);
    return done;
}
