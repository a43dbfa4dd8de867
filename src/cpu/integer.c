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

/* Pixel `x` of a row whose taps are aimed at the first column inside. */
static void correlate_at_side(const gf_integer_job *job, const gf_integer_taps *taps, int x,
                              uint8_t *to)
{
    const gf_pass *pass = job->source->pass;
    const ptrdiff_t channels = pass->channels;
    int sums[4] = {0};
    for (int i = 0; i < taps->count; i++) {
        const int wanted = x + job->across[i];
        const int inside = gf_border_position(pass->border, wanted, pass->width);
        if (pass->border == GF_BORDER_ZERO && inside != wanted)
            continue;
        const uint8_t *pixel =
            taps->sources[i] + (inside - job->across[i] - job->first_inside) * channels;
        for (int c = 0; c < channels; c++)
            sums[c] += taps->weights[i] * pixel[c];
    }
    /* Adding just under a half rounds ties down. One more, for an odd quotient, makes them even. */
    const int rounding = ((1 << taps->shift) - 1) / 2;
    for (int c = 0; c < channels; c++) {
        const int sum = gf_max(sums[c], 0);
        const int odd = taps->shift > 0 ? sum >> taps->shift & 1 : 0;
        to[x * channels + c] = (uint8_t)gf_min((sum + rounding + odd) >> taps->shift, UINT8_MAX);
    }
}

static void run_rows(const void *context, gf_rectangle tile, gf_workspace workspace)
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
            taps.sources[i] = gf_surface_at(from, job->first_inside + job->across[i], inside);
            taps.weights[i] = job->taps.weights[i];
            if (pass->border == GF_BORDER_ZERO && inside != wanted)
                taps.weights[i] = 0;
        }
        job->source->loops->correlate_bytes(&taps,
                                            (job->end_inside - job->first_inside) * pass->channels,
                                            gf_surface_at(job->to, job->first_inside, y));
        uint8_t *row = gf_surface_at(job->to, 0, y);
        for (int x = 0; x < job->first_inside; x++)
            correlate_at_side(job, &taps, x, row);
        for (int x = job->end_inside; x < pass->width; x++)
            correlate_at_side(job, &taps, x, row);
    }
}

bool gf_integer_tiling(gf_integer_job *job, const gf_term *term, gf_tiling *tiling)
{
    const gf_pass *pass = job->source->pass;
    const gf_taps *wide = term->separable ? &term->row : &term->dense;
    const int inside = pass->width - (wide->width - 1);
    if (job->source->surface->sample != GF_U8 || job->to->sample != GF_U8 ||
        gf_border_splits_channels(pass) || inside * pass->channels < GF_MIN_INTEGER_COUNT ||
        !find_taps(job, term))
        return false;
    job->first_inside = wide->anchor_x;
    job->end_inside = wide->anchor_x + inside;
    *tiling = (gf_tiling){
        .area = {0, 0, pass->width, job->to->rows},
        .tile_width = pass->width,
        .cost = 2 + job->taps.count,
        .run = run_rows,
        .job = job,
    };
    return true;
}
