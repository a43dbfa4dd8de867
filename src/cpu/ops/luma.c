/* Plain loops, one for each layout, which the compiler vectorises. */
#include <math.h>

#include "cpu/ops/operation.h"
#include "cpu/tiles.h"
#include "ops/luma.h"

enum {
    PIXELS = GF_PIECE / 4, /* at once */
    COST = 10,
};

typedef struct {
    const gf_loops *loops;
    bool adds_change;
    const gf_surface *from;
    const gf_surface *to;
} luma;

INLINE float brightness(const float *pixel, int channels)
{
    return channels < 3 ? pixel[0]
                        : fmaf(722, pixel[2], fmaf(7152, pixel[1], 2126 * pixel[0])) / 10000;
}

INLINE void take(const float *restrict pixels, int channels, int count, int greys,
                 float *restrict grey)
{
    for (ptrdiff_t x = 0; x < count; x++) {
        grey[x * greys] = brightness(pixels + x * channels, channels);
        if (greys == 2)
            grey[x * greys + 1] = pixels[x * channels + channels - 1];
    }
}

INLINE void add_change(float *restrict pixels, int channels, int count, int greys,
                       const float *restrict grey)
{
    for (ptrdiff_t x = 0; x < count; x++) {
        const float change = grey[x * greys] - brightness(pixels + x * channels, channels);
        for (int c = 0; c < (channels < 3 ? 1 : 3); c++)
            pixels[x * channels + c] += change;
    }
}

INLINE void run_piece(const luma *job, int channels, int greys, gf_rectangle piece, float *pixels)
{
    const gf_surface *from = job->from;
    float *grey = pixels + GF_PIECE;
    job->loops->load(gf_surface_at(from, piece.x, piece.y), from->sample, piece.width * channels,
                     pixels);
    if (job->adds_change) {
        job->loops->load(gf_surface_at(&from[1], piece.x, piece.y), from[1].sample,
                         piece.width * greys, grey);
        add_change(pixels, channels, piece.width, greys, grey);
    } else {
        take(pixels, channels, piece.width, greys, grey);
    }
    job->loops->store(job->adds_change ? pixels : grey, 1, piece.width * job->to->channels,
                      job->to->sample, gf_surface_at(job->to, piece.x, piece.y));
}

static void run_tile(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const luma *job = context;
    const int channels = job->from->channels;
    const int greys = job->adds_change ? job->from[1].channels : job->to->channels;
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        for (int x = 0; x < tile.width; x += PIXELS) {
            const gf_rectangle piece = {x, y, gf_min(PIXELS, tile.width - x), 1};
            if (channels == 3)
                run_piece(job, 3, 1, piece, workspace.floats);
            else if (channels == 2)
                run_piece(job, 2, greys, piece, workspace.floats);
            else if (greys == 1)
                run_piece(job, 4, 1, piece, workspace.floats);
            else
                run_piece(job, 4, 2, piece, workspace.floats);
        }
    }
}

bool GF_FOR_ISA(gf_cpu_luma)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                             const gf_surface *from, const gf_surface *to)
{
    gf_cpu_lane *self = gf_cpu_lane_of(lane);
    const gf_luma_direction *direction = parameters;
    const gf_tiling tiling = {
        .area = {0, 0, to->width, to->rows},
        .tile_width = to->width,
        .cost = COST,
        .floats = (size_t)2 * GF_PIECE,
        .run = run_tile,
        .job = &(luma){self->loops, direction->adds_change, from, to},
    };
    return gf_run_tiles(self, pass, &tiling);
}
