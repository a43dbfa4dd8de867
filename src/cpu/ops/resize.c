/* Goes down a strip a few rows at a time: their columns in whole vectors, straight from the source,
 * and then along them a pixel at a time, where the rows share each weight. */
#include <math.h>

#include "cpu/ops/operation.h"
#include "cpu/tiles.h"
#include "ops/resize.h"

enum {
    ROWS = 8, /* chains of fma that keep a core busy */
    VECTORS = 8,
    STRIP = 8 * GF_GRAIN, /* samples of the source */
};

typedef struct {
    const gf_loops *loops;
    const gf_resizing *resizing;
    const gf_surface *from;
    const gf_surface *to;
    size_t pitch; /* of the scratch rows */
} resize;

/* `taps` rows, from `top` down. */
typedef struct {
    const uint8_t *top;
    ptrdiff_t pitch;
    const float *weights;
    int taps;
} window;

INLINE floats load_as_floats(const void *row, gf_sample sample, ptrdiff_t at)
{
    if (sample == GF_F32)
        return load((const float *)row + at);
    return to_floats(sample == GF_U8 ? widen_bytes((const uint8_t *)row + at)
                                     : widen_words((const uint16_t *)row + at));
}

INLINE void sum_vectors(window rows, gf_sample sample, ptrdiff_t at, float *to)
{
    floats sums[VECTORS] = {0};
    for (int tap = 0; tap < rows.taps; tap++) {
        const floats weight = splat(rows.weights[tap]);
        const uint8_t *row = rows.top + tap * rows.pitch;
        UNROLLED
        for (int v = 0; v < VECTORS; v++)
            sums[v] = multiply_add(weight, load_as_floats(row, sample, at + v * ELEMENTS), sums[v]);
    }
    UNROLLED
    for (int v = 0; v < VECTORS; v++)
        store(to + at + v * ELEMENTS, sums[v]);
}

/* A last block that overlaps the one before it keeps within the row. */
INLINE void sum_columns(window rows, gf_sample sample, int count, float *to)
{
    const ptrdiff_t block = VECTORS * ELEMENTS;
    for (ptrdiff_t at = 0; count >= block && at < count; at += block)
        sum_vectors(rows, sample, at < count - block ? at : count - block, to);
    for (int i = 0; count < block && i < count; i++) {
        float sum = 0;
        for (int tap = 0; tap < rows.taps; tap++)
            sum = fmaf(rows.weights[tap],
                       gf_sample_at(rows.top + tap * rows.pitch, sample, (size_t)i), sum);
        to[i] = sum;
    }
}

static void resample_down(const resize *job, int left, int count, int y, float *to)
{
    const gf_resampling *down = &job->resizing->down;
    const gf_surface *from = job->from;
    const ptrdiff_t output = job->to->top + y;
    const window rows = {gf_surface_at(from, left, down->first[output] - from->top), from->pitch,
                         down->weights + output * down->taps, down->taps};
    if (from->sample == GF_U8)
        sum_columns(rows, GF_U8, count, to);
    else if (from->sample == GF_U16)
        sum_columns(rows, GF_U16, count, to);
    else
        sum_columns(rows, GF_F32, count, to);
}

/* Each pixel computes four samples, of which the next overwrites any that are too many. */
static void resample_across(const resize *job, gf_rectangle tile, const float *columns, float *to)
{
    const gf_resampling across = job->resizing->across;
    const ptrdiff_t channels = job->to->channels;
    const size_t pitch = job->pitch;
    for (ptrdiff_t x = tile.x; x < tile.x + tile.width; x++, to += channels) {
        const float *pixel = columns + (across.first[x] - across.first[tile.x]) * channels;
        const float *weights = across.weights + x * across.taps;
        quad sums[ROWS] = {0};
        for (int tap = 0; tap < across.taps; tap++, pixel += channels) {
            UNROLLED
            for (size_t row = 0; row < ROWS; row++) {
                quad samples;
                memcpy(&samples, pixel + row * pitch, sizeof samples);
                sums[row] = multiply_add_quad(weights[tap] - (quad){0}, samples, sums[row]);
            }
        }
        UNROLLED
        for (size_t row = 0; row < ROWS; row++)
            memcpy(to + row * pitch, &sums[row], sizeof *sums);
    }
}

static int source_width(const gf_resampling *across, int x, int width)
{
    return across->first[x + width - 1] + across->taps - across->first[x];
}

static void run_tile(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const resize *job = context;
    const gf_resampling *across = &job->resizing->across;
    const int channels = job->to->channels;
    const int count = source_width(across, tile.x, tile.width) * channels;
    float *columns = workspace.floats;
    float *results = columns + ROWS * job->pitch;
    for (int top = tile.y; top < tile.y + tile.height; top += ROWS) {
        const int rows = gf_min(ROWS, tile.y + tile.height - top);
        for (int row = 0; row < rows; row++)
            resample_down(job, across->first[tile.x], count, top + row,
                          columns + (size_t)row * job->pitch);
        resample_across(job, tile, columns, results);
        for (int row = 0; row < rows; row++)
            job->loops->store(results + (size_t)row * job->pitch, 1, tile.width * channels,
                              job->to->sample, gf_surface_at(job->to, tile.x, top + row));
    }
}

bool GF_FOR_ISA(gf_cpu_resize)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                               const gf_surface *from, const gf_surface *to)
{
    gf_cpu_lane *self = gf_cpu_lane_of(lane);
    const gf_resizing *resizing = parameters;
    const gf_resampling *across = &resizing->across;
    /* A strip spans at least eight windows, so that neighbouring strips repeat little. */
    const double shrink = fmax((double)source_width(across, 0, to->width) / to->width, 1);
    const double span = fmax((double)STRIP / to->channels, 8.0 * across->taps);
    const int width = (int)fmin(ceil(span / shrink), to->width);
    int widest = width;
    for (int x = 0; x < to->width; x += width)
        widest = gf_max(widest, source_width(across, x, gf_min(width, to->width - x)));
    const resize job = {self->loops, resizing, from, to, gf_scratch_pitch(widest * to->channels)};
    const gf_tiling tiling = {
        .area = {0, 0, to->width, to->rows},
        .tile_width = width,
        .row_multiple = ROWS,
        .cost = 2 * resizing->down.taps * shrink + 4 * across->taps,
        .floats = (size_t)2 * ROWS * job.pitch,
        .run = run_tile,
        .job = &job,
    };
    return gf_run_tiles(self, pass, &tiling);
}
