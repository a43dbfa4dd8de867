/* weigh, finish and convert: a piece of a row at a time, as floats that stay in the first cache. */
#include <string.h>

#include "base/integers.h"
#include "cpu/tiles.h"

enum {
    MOST_SOURCES = 3,
    COST = 10,
};

typedef struct pointwise pointwise;

struct pointwise {
    /* NULL copies. */
    void (*compute)(const pointwise *job, const float *const *sources, int count, float *to);
    const gf_surface *sources[MOST_SOURCES];
    int source_count;
    const gf_surface *to;
    const gf_kernels *kernels;
    const gf_pass *pass;
    bool smoothing;
    const gf_stage *stage;
    const gf_conversion *conversion;
    const float *to_linear;
};

static void look_up(const pointwise *job, const void *from, gf_sample sample, int count, float *to)
{
    const float *table = job->to_linear;
    if (sample == GF_U8)
        for (int i = 0; i < count; i++)
            to[i] = table[((const uint8_t *)from)[i]];
    else
        for (int i = 0; i < count; i++)
            to[i] = table[((const uint16_t *)from)[i]];
    const int channels = job->pass->channels;
    for (int i = channels - 1; job->pass->has_alpha && i < count; i += channels)
        to[i] = gf_sample_at(from, sample, (size_t)i);
}

/* Kernels work on whole vectors, so only then may they be given a surface's own floats. */
static bool is_usable(const gf_surface *surface, int count)
{
    return surface->sample == GF_F32 && count % GF_MAX_LANES == 0;
}

static void run_piece(const pointwise *job, int x, int y, int count, float *scratch)
{
    uint8_t *target = gf_surface_at(job->to, job->pass, x, y);
    const float *sources[MOST_SOURCES] = {NULL};
    float *piece = scratch;
    for (int i = 0; i < job->source_count; i++, piece += GF_PIECE) {
        const gf_surface *surface = job->sources[i];
        const void *from = gf_surface_at(surface, job->pass, x, y);
        sources[i] = piece;
        if (job->to_linear)
            look_up(job, from, surface->sample, count, piece);
        else if (is_usable(surface, count))
            sources[i] = from;
        else
            job->kernels->load(from, surface->sample, count, piece);
    }
    if (!job->compute) {
        job->kernels->store(sources[0], 1, count, job->to->sample, target);
    } else if (is_usable(job->to, count)) {
        job->compute(job, sources, count, (float *)target);
    } else {
        job->compute(job, sources, count, scratch);
        job->kernels->store(scratch, 1, count, job->to->sample, target);
    }
}

static void run_tile(const void *context, gf_tile tile, gf_workspace workspace)
{
    const pointwise *job = context;
    const int channels = job->pass->channels;
    const int end = tile.x + tile.width;
    const gf_surface *from = job->sources[0];
    const bool copies = !job->compute && !job->to_linear && from->sample == job->to->sample;
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        if (copies)
            memmove(gf_surface_at(job->to, job->pass, tile.x, y),
                    gf_surface_at(from, job->pass, tile.x, y),
                    (size_t)tile.width * (size_t)channels * gf_sample_size(from->sample));
        else
            for (int x = tile.x; x < end; x += GF_PIECE / channels)
                run_piece(job, x, y, gf_min(GF_PIECE, (end - x) * channels), workspace.floats);
    }
}

static bool run(gf_lane *lane, const gf_pass *pass, pointwise *job, int first_column, int columns)
{
    gf_cpu_lane *self = gf_cpu_lane_of(lane);
    job->kernels = self->kernels;
    job->pass = pass;
    const gf_tiling tiling = {
        .area = {first_column, 0, columns, job->to->rows},
        .tile_width = columns,
        .cost = COST,
        .floats = (size_t)MOST_SOURCES * GF_PIECE,
        .run = run_tile,
        .job = job,
    };
    return gf_run_tiles(self, pass, &tiling);
}

static void weigh(const pointwise *job, const float *const *sources, int count, float *to)
{
    job->kernels->weigh(job->pass, job->smoothing, sources[0], count, to);
}

bool gf_cpu_weigh(gf_lane *lane, const gf_pass *pass, bool smoothing, const gf_surface *from,
                  const gf_surface *to)
{
    pointwise job = {weigh, {from}, 1, to, .smoothing = smoothing};
    return run(lane, pass, &job, 0, pass->width);
}

static void finish(const pointwise *job, const float *const *sources, int count, float *to)
{
    const float *const terms[2] = {sources[1], sources[job->source_count - 1]};
    job->kernels->finish(job->pass, job->stage, sources[0], terms, count, to);
}

bool gf_cpu_finish(gf_lane *lane, const gf_pass *pass, const gf_stage *stage,
                   const gf_surface *input, const gf_surface terms[2], const gf_surface *to)
{
    pointwise job = {
        finish, {input, &terms[0], &terms[1]}, stage->term_count == 2 ? 3 : 2, to, .stage = stage};
    return run(lane, pass, &job, 0, pass->width);
}

static void convert(const pointwise *job, const float *const *sources, int count, float *to)
{
    const int levels = (int)gf_sample_white(job->to->sample);
    job->kernels->convert(job->pass, job->conversion, levels, sources[0], count, to);
}

bool gf_cpu_convert(gf_lane *lane, const gf_pass *pass, const gf_conversion *conversion,
                    const gf_surface *from, int first_column, int columns, const gf_surface *to)
{
    const bool computes = conversion->absolute || conversion->offset != 0 ||
                          conversion->level_thresholds || conversion->multiplier != 0 ||
                          conversion->divisor != 0 || conversion->canonical;
    pointwise job = {computes ? convert : NULL,         {from}, 1, to, .conversion = conversion,
                     .to_linear = conversion->to_linear};
    return run(lane, pass, &job, first_column, columns);
}
