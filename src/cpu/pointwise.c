#include "cpu/pointwise.h"

#include <string.h>

#include "base/integers.h"
#include "cpu/tiles.h"

enum {
    COST = 10,
};

typedef struct {
    const gf_pointwise *job;
    const gf_loops *loops;
} pointwise_run;

static void look_up(const gf_pointwise *job, const void *from, gf_sample sample, int count,
                    float *to)
{
    const float *table = job->colour_table;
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

/* Each pixel stores four copies, of which the next overwrites any that are too many. */
static void spread(const float *from, int pixels, int channels, float *to)
{
    for (int x = 0; x < pixels; x++, to += channels) {
        const float copies[4] = {from[x], from[x], from[x], from[x]};
        memcpy(to, copies, sizeof copies);
    }
}

/* Operations work on whole vectors, so only then may they be given a surface's own floats. */
static bool is_usable(const gf_surface *surface, int count)
{
    return surface->sample == GF_F32 && count % GF_MAX_ELEMENTS == 0;
}

/* Returns the floats, which are in `piece` unless the surface's own will do. The piece after it is
 * overwritten. */
static const float *read_piece(const pointwise_run *run, const gf_surface *surface, int x, int y,
                               int count, float *piece)
{
    const void *from = gf_surface_at(surface, x, y);
    const int channels = run->job->to->channels;
    if (surface->channels != channels) {
        float *single = piece + GF_PIECE + GF_MAX_ELEMENTS;
        run->loops->load(from, surface->sample, count / channels, single);
        spread(single, count / channels, channels, piece);
    } else if (run->job->colour_table) {
        look_up(run->job, from, surface->sample, count, piece);
    } else if (is_usable(surface, count)) {
        return from;
    } else {
        run->loops->load(from, surface->sample, count, piece);
    }
    return piece;
}

static void run_piece(const pointwise_run *run, int x, int y, int count, float *scratch)
{
    const gf_pointwise *job = run->job;
    uint8_t *target = gf_surface_at(job->to, x, y);
    const float *sources[GF_MAX_INPUTS] = {NULL};
    for (int i = 0; i < job->input_count; i++)
        sources[i] = read_piece(run, &job->from[i], x, y, count, scratch + (ptrdiff_t)i * GF_PIECE);
    if (!job->compute) {
        run->loops->store(sources[0], 1, count, job->to->sample, target);
    } else if (is_usable(job->to, count)) {
        job->compute(job, sources, count, (float *)target);
    } else {
        job->compute(job, sources, count, scratch);
        run->loops->store(scratch, 1, count, job->to->sample, target);
    }
}

static void run_tile(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const pointwise_run *run = context;
    const gf_pointwise *job = run->job;
    const int channels = job->to->channels;
    const gf_surface *from = job->from;
    const bool copies = !job->compute && !job->colour_table && from->sample == job->to->sample;
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        if (copies)
            memmove(gf_surface_at(job->to, 0, y), gf_surface_at(from, 0, y),
                    (size_t)tile.width * (size_t)channels * gf_sample_size(from->sample));
        else
            for (int x = 0; x < tile.width; x += GF_PIECE / channels)
                run_piece(run, x, y, gf_min(GF_PIECE, (tile.width - x) * channels),
                          workspace.floats);
    }
}

bool gf_run_pointwise(gf_lane *lane, const gf_pointwise *job)
{
    gf_cpu_lane *self = gf_cpu_lane_of(lane);
    const gf_tiling tiling = {
        .area = {0, 0, job->to->width, job->to->rows},
        .tile_width = job->to->width,
        .cost = COST,
        .floats = (size_t)(GF_MAX_INPUTS + 1) * GF_PIECE,
        .run = run_tile,
        .job = &(pointwise_run){job, self->loops},
    };
    return gf_run_tiles(self, job->pass, &tiling);
}
