#include "cpu/integer.h"

#include <math.h>

#include "base/integers.h"

enum {
    MOST_SHIFT = 7,
    MOST_WEIGHT = 127, /* of either sign in all: 255 times it, and half a level, fit 16 bits */
};

static float weight_at(const gf_term *term, int x, int y)
{
    return term->separable ? term->column.weights[y] * term->row.weights[x]
                           : term->dense.weights[y * term->dense.width + x];
}

/* Whether each weight is a small multiple of 2^-MOST_SHIFT, which makes all sums exact. */
static bool is_dyadic(const gf_taps *taps)
{
    for (int i = 0; i < taps->width * taps->height; i++) {
        const float scaled = taps->weights[i] * (1 << MOST_SHIFT);
        if (fabsf(taps->weights[i]) > MOST_WEIGHT || scaled != (float)(int)scaled)
            return false;
    }
    return true;
}

static bool scale_taps(gf_integer_job *job, const gf_term *term, int shift)
{
    const gf_taps *wide = term->separable ? &term->row : &term->dense;
    const gf_taps *high = term->separable ? &term->column : &term->dense;
    gf_integer_taps *taps = &job->taps;
    *taps = (gf_integer_taps){.shift = shift};
    float totals[2] = {0, 0};
    for (int y = 0; y < high->height; y++)
        for (int x = 0; x < wide->width; x++) {
            const float weight = weight_at(term, x, y) * (float)(1 << shift);
            if (weight == 0)
                continue;
            totals[weight < 0] += fabsf(weight);
            if (totals[weight < 0] > MOST_WEIGHT || weight != (float)(int)weight ||
                taps->count == GF_MAX_INTEGER_TAPS)
                return false;
            job->across[taps->count] = x - wide->anchor_x;
            job->down[taps->count] = y - high->anchor_y;
            taps->weights[taps->count++] = (int16_t)weight;
        }
    return true;
}

static bool find_taps(gf_integer_job *job, const gf_term *term)
{
    if (term->separable ? term->gain != 1 || !is_dyadic(&term->column) || !is_dyadic(&term->row)
                        : !is_dyadic(&term->dense))
        return false;
    for (int shift = 0; shift <= MOST_SHIFT; shift++)
        if (scale_taps(job, term, shift))
            return true;
    return false;
}

static void run_tile(const void *context, gf_tile tile, gf_workspace workspace)
{
    (void)workspace;
    const gf_integer_job *job = context;
    const gf_pass *pass = job->source->pass;
    const gf_surface *from = job->source->surface;
    gf_integer_taps taps = job->taps;
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        for (int i = 0; i < taps.count; i++) {
            const int wanted = job->first_row + y + job->down[i];
            const int inside = gf_border_position(pass->border, wanted, from->rows);
            taps.sources[i] = gf_surface_at(from, pass, tile.x + job->across[i], inside);
            taps.weights[i] = job->taps.weights[i];
            if (pass->border == GF_BORDER_ZERO && inside != wanted)
                taps.weights[i] = 0;
        }
        job->source->kernels->correlate_bytes(&taps, tile.width * pass->channels,
                                              gf_surface_at(job->to, pass, tile.x, y));
    }
}

bool gf_integer_tiling(gf_integer_job *job, const gf_term *term, gf_tiling *tiling)
{
    const gf_pass *pass = job->source->pass;
    const gf_taps *wide = term->separable ? &term->row : &term->dense;
    const int width = pass->width - (wide->width - 1);
    if (job->source->surface->sample != GF_U8 || job->to->sample != GF_U8 ||
        (pass->has_alpha && pass->border == GF_BORDER_ZERO) ||
        width * pass->channels < GF_MIN_INTEGER_COUNT || !find_taps(job, term))
        return false;
    *tiling = (gf_tiling){
        .area = {wide->anchor_x, 0, width, job->to->rows},
        .tile_width = width,
        .cost = 2 + job->taps.count,
        .run = run_tile,
        .job = job,
    };
    return true;
}
