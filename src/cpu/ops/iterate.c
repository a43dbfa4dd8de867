/* Many steps of a 3 x 3 filter in each trip through memory.
 *
 * A burst of steps goes down a tile as a wave: load a few rows, then take each step as far as the
 * one before allows. All steps share one ring of rows, because a step writes each result over the
 * row above it, which nothing needs any more, and a vector to the left, so as not to overwrite its
 * own left neighbours. "Level n" is the image after n steps of the burst. */
#include <string.h>

#include "base/integers.h"
#include "cpu/ops/operation.h"
#include "cpu/window.h"
#include "ops/iterate.h"

enum {
    MOST_STEPS = 25, /* in a burst */
    WAVE_ROWS = 12,
    STRIP = 6 * GF_GRAIN,
    ROWS_PER_STEP = 8, /* in a tile, for its halo to cost little */
    COST_OF_DIFFUSING = 5,
};

typedef struct {
    gf_bordered source;
    gf_surface to;
    int to_row; /* of the image, at the top of `to` */
    int steps;
    float rate;           /* 0 for a dense kernel */
    gf_schedule schedule; /* of a dense kernel */
    size_t pitch;
} burst;

typedef struct {
    int first;
    int end;
} range;

typedef struct {
    const burst *job;
    const gf_pass *pass;
    gf_rectangle tile;
    gf_ring ring;
    int left; /* the first column of level 0 */
    int top;
} wave;

/* What `reach` more steps need of a side. A wrapped image is computed as an endless one; any other
 * ends, and gets its border anew at each level. */
static range widen(const gf_pass *pass, int first, int count, int reach, int size)
{
    const range wide = {first - reach, first + count + reach};
    if (pass->border == GF_BORDER_WRAP)
        return wide;
    return (range){gf_max(wide.first, 0), gf_min(wide.end, size)};
}

static range columns_at(const wave *self, int level)
{
    return widen(self->pass, self->tile.x, self->tile.width, self->job->steps - level,
                 self->pass->width);
}

static range rows_at(const wave *self, int level)
{
    return widen(self->pass, self->tile.y, self->tile.height, self->job->steps - level,
                 self->job->source.surface->rows);
}

static float *const *ring_rows(const wave *self, int level, int y)
{
    return gf_ring_rows(&self->ring, y - self->top + 1 + self->job->steps - level);
}

static int sample_at(const wave *self, int level, int x)
{
    return (self->job->steps - level + 2) * self->job->source.loops->elements +
           (x - self->left) * self->pass->channels;
}

static float *pixel_at(const wave *self, int level, int x, int y)
{
    return *ring_rows(self, level, y) + sample_at(self, level, x);
}

static void restore_column(const wave *self, int level, int x, range rows)
{
    const gf_surface *from = self->job->source.surface;
    const size_t channels = (size_t)self->pass->channels;
    const int at = sample_at(self, level, x);
    float *const *row = ring_rows(self, level, rows.first);
    for (int y = rows.first; y < rows.end; y++, row++) {
        const uint8_t *pixel = gf_surface_at(from, x, y);
        for (size_t c = 0; c < channels; c++)
            (*row + at)[c] = gf_sample_at(pixel, from->sample, c);
    }
}

/* From the burst's input. */
static void load_row(const wave *self, int level, int y)
{
    const range columns = columns_at(self, level);
    gf_bordered_load(&self->job->source, columns.first, y, columns.end - columns.first, GF_F32,
                     pixel_at(self, level, columns.first, y));
}

/* Puts back the pixels on the image's edge, which `keep` never changes. */
static void restore_edges(const wave *self, int level, range rows)
{
    const range columns = columns_at(self, level);
    if (columns.first == 0)
        restore_column(self, level, 0, rows);
    if (columns.end == self->pass->width)
        restore_column(self, level, columns.end - 1, rows);
    if (rows.first == 0)
        load_row(self, level, 0);
    if (rows.end == self->job->source.surface->rows)
        load_row(self, level, rows.end - 1);
}

/* Makes column `x`, just outside the image. */
static void add_border_column(const wave *self, int level, int x, range rows)
{
    const gf_pass *pass = self->pass;
    const int to = sample_at(self, level, x);
    const int from = sample_at(self, level, gf_border_position(pass->border, x, pass->width));
    const int zeros = pass->border == GF_BORDER_ZERO ? pass->channels - pass->has_alpha : 0;
    float *const *row = ring_rows(self, level, rows.first);
    for (int y = rows.first; y < rows.end; y++, row++)
        for (int c = 0; c < pass->channels; c++)
            (*row)[to + c] = c < zeros ? 0 : (*row)[from + c];
}

/* Makes row `y`, just outside the image, corners included. */
static void add_border_row(const wave *self, int level, int y)
{
    const gf_pass *pass = self->pass;
    const range columns = columns_at(self, level);
    const int width = columns.end - columns.first + 2;
    const int inside = gf_border_position(pass->border, y, self->job->source.surface->rows);
    float *row = pixel_at(self, level, columns.first - 1, y);
    memcpy(row, pixel_at(self, level, columns.first - 1, inside),
           (size_t)width * (size_t)pass->channels * sizeof *row);
    if (pass->border == GF_BORDER_ZERO)
        gf_clear_colour(pass, row, width);
}

/* Adds to a level what lies outside the image, for the next level's `rows`. */
static void add_border(const wave *self, int level, range rows)
{
    const int height = self->job->source.surface->rows;
    const range columns = columns_at(self, level + 1);
    const range read = {gf_max(rows.first - 1, 0), gf_min(rows.end + 1, height)};
    if (columns.first == 0)
        add_border_column(self, level, -1, read);
    if (columns.end == self->pass->width)
        add_border_column(self, level, self->pass->width, read);
    if (rows.first == 0)
        add_border_row(self, level, -1);
    if (rows.end == height)
        add_border_row(self, level, height);
}

/* One of the float rows that the wave will next load or store, or NULL. Each level fetches one into
 * the cache as it goes, so that memory works while the core computes. */
static const float *upcoming_row(const wave *self, int level, int loaded, int stored)
{
    const burst *job = self->job;
    const bool loads = level <= WAVE_ROWS;
    const gf_surface *surface = loads ? job->source.surface : &job->to;
    const int y = loads ? loaded + level - 1 : stored - job->to_row + level - 1 - WAVE_ROWS;
    if (surface->sample != GF_F32 || y < 0 || y >= surface->rows)
        return NULL;
    const int x = loads ? gf_max(self->left, 0) : self->tile.x;
    return (const float *)gf_surface_at(surface, x, y);
}

/* Computes `rows` of a level from the one before. */
static void step(const wave *self, int level, range rows, const float *upcoming)
{
    const burst *job = self->job;
    const gf_loops *loops = job->source.loops;
    const gf_border border = self->pass->border;
    const int channels = self->pass->channels;
    if (border != GF_BORDER_WRAP && border != GF_BORDER_KEEP)
        add_border(self, level - 1, rows);

    const range columns = columns_at(self, level);
    /* Rounds down to a whole vector, whose size is a power of two. */
    const int first = sample_at(self, level - 1, columns.first) & -loops->elements;
    const int count = sample_at(self, level - 1, columns.end) - first;
    float *const *above = ring_rows(self, level - 1, rows.first - 1);
    if (job->rate > 0) {
        loops->diffuse(above, rows.end - rows.first, first, count, channels, job->rate, upcoming);
    } else {
        const float *sources[9];
        for (int y = rows.first; y < rows.end; y++, above++) {
            gf_schedule_aim(&job->schedule, above, first - channels, sources);
            loops->correlate_row(&job->schedule.program, sources, 0, count,
                                 &(gf_results){.floats = *above + first - loops->elements});
        }
    }
    if (border == GF_BORDER_KEEP)
        restore_edges(self, level, rows);
}

static int ring_size(const burst *job)
{
    return 2 * job->steps + WAVE_ROWS + 2;
}

static void run_wave(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const burst *job = context;
    wave self = {.job = job, .pass = job->source.pass, .tile = tile};
    const int bottom = rows_at(&self, 0).end;
    self.ring = gf_ring_take(&workspace, ring_size(job), job->pitch);
    self.left = columns_at(&self, 0).first;
    self.top = rows_at(&self, 0).first;

    int next[MOST_STEPS + 1] = {0}; /* row, of each level */
    for (int level = 0; level <= job->steps; level++)
        next[level] = rows_at(&self, level).first;
    for (int stored = tile.y; stored < tile.y + tile.height;) {
        for (const int end = gf_min(next[0] + WAVE_ROWS, bottom); next[0] < end; next[0]++)
            load_row(&self, 0, next[0]);
        for (int level = 1; level <= job->steps; level++) {
            const int end = next[0] == bottom ? rows_at(&self, level).end : next[level - 1] - 1;
            if (end <= next[level])
                break;
            step(&self, level, (range){next[level], end},
                 upcoming_row(&self, level, next[0], stored));
            next[level] = end;
        }
        for (; stored < next[job->steps]; stored++)
            job->source.loops->store(pixel_at(&self, job->steps, tile.x, stored), 1,
                                     tile.width * self.pass->channels, job->to.sample,
                                     gf_surface_at(&job->to, tile.x, stored - job->to_row));
    }
}

static bool run_burst(gf_cpu_lane *lane, burst *job, double done_before, double left_after)
{
    const gf_pass *pass = job->source.pass;
    const int width = gf_strip_width(pass, STRIP);
    job->pitch = gf_scratch_pitch((job->steps + 3) * lane->loops->elements +
                                  (width + 2 * job->steps) * pass->channels);
    const gf_tiling tiling = {
        .area = {0, job->to_row, pass->width, job->to.rows},
        .tile_width = width,
        .least_rows = ROWS_PER_STEP * job->steps,
        .cost = job->steps * (job->rate > 0 ? COST_OF_DIFFUSING : job->schedule.step_count + 2),
        .floats = (size_t)ring_size(job) * job->pitch,
        .pointers = 2 * (size_t)ring_size(job),
        .run = run_wave,
        .job = job,
        .done_before = done_before,
        .left_after = left_after,
    };
    return gf_run_tiles(lane, pass, &tiling);
}

/* The rows that `steps` more steps need, to make those of `to`. */
static range rows_needed(const gf_pass *pass, int steps, const gf_surface *from, int first_row,
                         const gf_surface *to)
{
    const range rows = widen(pass, first_row, to->rows, steps, from->rows);
    return rows.first < 0 || rows.end > from->rows ? (range){0, from->rows} : rows;
}

/* A small wrapped image would be mostly halo in a long burst. */
static int longest_burst(const gf_pass *pass, int rows)
{
    if (pass->border != GF_BORDER_WRAP)
        return MOST_STEPS;
    return gf_min(MOST_STEPS, 2 + gf_min(pass->width, rows) / ROWS_PER_STEP);
}

bool GF_FOR_ISA(gf_cpu_iterate)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                                const gf_surface *from, const gf_surface *to)
{
    const gf_iteration *iteration = parameters;
    const int steps = iteration->steps;
    const int first_row = to->top - from->top;
    gf_cpu_lane *self = gf_cpu_lane_of(lane);
    gf_surface input = *from;
    burst job = {.source = {self->loops, pass, &input}, .rate = iteration->diffusion_rate};
    if (job.rate == 0 && !gf_schedule_taps(&job.schedule, &iteration->taps, false, pass,
                                           &self->buffers[GF_BUFFER_PROGRAM]))
        return false;

    int bursts = (int)gf_divide_up((size_t)steps, (size_t)longest_burst(pass, from->rows));
    for (int left = steps; bursts > 0; bursts--) {
        const double done_before = 1 - (double)left / steps;
        job.steps = left / bursts;
        left -= job.steps;
        const range rows = rows_needed(pass, left, from, first_row, to);
        job.to = *to;
        job.to_row = rows.first;
        const gf_layout between = {pass->width, rows.end - rows.first, pass->channels, false,
                                   GF_F32};
        if (left > 0 && !gf_buffer_surface(&self->buffers[GF_BUFFER_BETWEEN + bursts % 2], &between,
                                           &job.to, pass->error))
            return false;
        if (!run_burst(self, &job, done_before, (double)left / steps))
            return false;
        /* The next burst sees these rows at their place in the whole image. */
        input = job.to;
        input.offset -= rows.first * input.pitch;
        input.rows = from->rows;
    }
    return true;
}
