#include "cpu/model.h"

#include <math.h>
#include <stdlib.h>

#include "support/testing.h"

typedef struct {
    const gf_pass *pass;
    int rows;
    float *samples;
} picture;

static size_t sample_count(const gf_pass *pass, int rows)
{
    return (size_t)pass->width * (size_t)pass->channels * (size_t)rows;
}

static picture blank(const gf_pass *pass, int rows)
{
    float *samples = calloc(sample_count(pass, rows), sizeof *samples);
    assert_non_null(samples);
    return (picture){pass, rows, samples};
}

static bool is_alpha(const gf_pass *pass, size_t index)
{
    return pass->has_alpha && (index + 1) % (size_t)pass->channels == 0;
}

static size_t alpha_of(const gf_pass *pass, size_t index)
{
    return index - index % (size_t)pass->channels + (size_t)pass->channels - 1;
}

float *model_read(const gf_pass *pass, const gf_surface *from)
{
    float *samples = blank(pass, from->rows).samples;
    float *next = samples;
    for (int y = 0; y < from->rows; y++)
        for (size_t i = 0; i < sample_count(pass, 1); i++)
            *next++ = gf_sample_at(gf_surface_at(from, 0, y), from->sample, i);
    return samples;
}

float model_written(float value, gf_sample sample)
{
    if (sample == GF_F32)
        return value;
    return value > 0 ? rintf(fminf(value, gf_sample_white(sample))) : 0;
}

/* Folds a position back, one crossing of the edge at a time. */
static int fold(gf_border border, int at, int size)
{
    while (at < 0 || at >= size) {
        if (border == GF_BORDER_WRAP)
            at += at < 0 ? size : -size;
        else if (border == GF_BORDER_REFLECT)
            at = at < 0 ? -1 - at : 2 * size - 1 - at;
        else if (border == GF_BORDER_MIRROR && size > 1)
            at = at < 0 ? -at : 2 * size - 2 - at;
        else
            at = at < 0 ? 0 : size - 1;
    }
    return at;
}

static float sample_at(const picture *image, int x, int y, int c)
{
    const gf_pass *pass = image->pass;
    const int inside_x = fold(pass->border, x, pass->width);
    const int inside_y = fold(pass->border, y, image->rows);
    if (pass->border == GF_BORDER_ZERO && (inside_x != x || inside_y != y) &&
        !is_alpha(pass, (size_t)c))
        return 0;
    return image->samples[(inside_y * pass->width + inside_x) * pass->channels + c];
}

static float weighted_sum(const picture *image, const gf_taps *taps, int x, int y, int c)
{
    float total = 0;
    float sum = 0;
    int position = 0;
    int left_in_run = taps->run_length;
    for (int dy = -taps->anchor_y; dy < taps->height - taps->anchor_y; dy++)
        for (int dx = -taps->anchor_x; dx < taps->width - taps->anchor_x; dx++) {
            const float weight = taps->weights[position++];
            if (weight != 0)
                sum = fmaf(weight, sample_at(image, x + dx, y + dy, c), sum);
            if (--left_in_run == 0) {
                total += sum;
                sum = 0;
                left_in_run = taps->run_length;
            }
        }
    return total + sum;
}

static float diffused(const picture *image, float rate, int x, int y, int c)
{
    const float centre = sample_at(image, x, y, c);
    const float beside = sample_at(image, x - 1, y, c) + sample_at(image, x + 1, y, c);
    const float upright = sample_at(image, x, y - 1, c) + sample_at(image, x, y + 1, c);
    return fmaf(rate, fmaf(-4, centre, beside + upright), centre);
}

/* Replaces the image by one pass over it: diffusion if there is a rate, else the taps. */
static void filter(picture *image, const gf_taps *taps, float rate, bool keep_edges)
{
    const gf_pass *pass = image->pass;
    const picture result = blank(pass, image->rows);
    float *next = result.samples;
    for (int y = 0; y < image->rows; y++)
        for (int x = 0; x < pass->width; x++)
            for (int c = 0; c < pass->channels; c++) {
                const bool edge = x == 0 || y == 0 || x == pass->width - 1 || y == image->rows - 1;
                *next++ = keep_edges && edge ? sample_at(image, x, y, c)
                          : rate > 0         ? diffused(image, rate, x, y, c)
                                             : weighted_sum(image, taps, x, y, c);
            }
    free(image->samples);
    *image = result;
}

float *model_correlate(const gf_pass *pass, const gf_term *term, const gf_surface *from)
{
    picture image = {pass, from->rows, model_read(pass, from)};
    filter(&image, term->separable ? &term->column : &term->dense, 0, false);
    if (term->separable) {
        filter(&image, &term->row, 0, false);
        for (size_t i = 0; i < sample_count(pass, from->rows); i++)
            image.samples[i] *= term->gain;
    }
    return image.samples;
}

float *model_iterate(const gf_pass *pass, const gf_iteration *iteration, const gf_surface *from)
{
    picture image = {pass, from->rows, model_read(pass, from)};
    for (int i = 0; i < iteration->steps; i++)
        filter(&image, &iteration->taps, iteration->diffusion_rate, pass->border == GF_BORDER_KEEP);
    return image.samples;
}

float *model_premultiply(const gf_pass *pass, bool smoothing, const gf_surface *from)
{
    float *samples = model_read(pass, from);
    for (size_t i = 0; i < sample_count(pass, from->rows); i++) {
        const float a = samples[alpha_of(pass, i)] * (1 / pass->white);
        if (is_alpha(pass, i))
            samples[i] = smoothing ? a : 1 - a;
        else
            samples[i] = a == 0 ? 0 : a * samples[i];
    }
    return samples;
}

static float combined(const gf_pass *pass, const gf_combination *how, float c,
                      float *const terms[2], size_t i)
{
    if (pass->has_alpha && how->smoothing) {
        const float a = terms[0][alpha_of(pass, i)] / how->flat_gain;
        if (is_alpha(pass, i))
            return a < 0 ? 0 : a * pass->white;
        return a > 0 ? terms[0][i] / a : c;
    }
    if (is_alpha(pass, i))
        return c;
    float t[2];
    for (int n = 0; n < 2; n++) {
        const float hidden = pass->has_alpha ? terms[n][alpha_of(pass, i)] : 0;
        t[n] = hidden == 0 ? terms[n][i] : fmaf(c, hidden, terms[n][i]);
    }
    if (how->combine == GF_COMBINE_SUM)
        return t[0] + t[1];
    if (how->combine == GF_COMBINE_MAGNITUDE)
        return sqrtf(fmaf(t[0], t[0], t[1] * t[1]));
    if (how->combine == GF_COMBINE_UNSHARP)
        return fabsf(c - t[0]) >= how->threshold ? fmaf(how->amount, c - t[0], c) : c;
    return t[0];
}

float *model_combine(const gf_pass *pass, const gf_combination *how, const gf_surface *input,
                     const gf_surface terms[2])
{
    float *samples = model_read(pass, input);
    float *const values[2] = {model_read(pass, &terms[0]), model_read(pass, &terms[1])};
    for (size_t i = 0; i < sample_count(pass, input->rows); i++)
        samples[i] = combined(pass, how, samples[i], values, i);
    free(values[0]);
    free(values[1]);
    return samples;
}

static float thresholds_reached(float value, const float *thresholds, int count)
{
    int reached = 0;
    for (int step = 1 << 15; step > 0; step /= 2)
        if (reached + step <= count && value >= thresholds[reached + step - 1])
            reached += step;
    return (float)reached;
}

float *model_convert(const gf_pass *pass, const gf_conversion *conversion, const gf_surface *from,
                     gf_sample output)
{
    float *samples = model_read(pass, from);
    for (size_t i = 0; i < sample_count(pass, from->rows); i++) {
        float value = samples[i];
        const bool colour = !is_alpha(pass, i);
        if (colour && conversion->to_linear)
            value = conversion->to_linear[(int)value];
        if (colour)
            value = (conversion->absolute ? fabsf(value) : value) + conversion->offset;
        if (colour && conversion->level_thresholds)
            value = thresholds_reached(value, conversion->level_thresholds,
                                       (int)gf_sample_white(output));
        else if (conversion->multiplier != 0)
            value *= conversion->multiplier;
        else if (conversion->divisor != 0)
            value /= conversion->divisor;
        samples[i] = conversion->canonical && isnan(value) ? conversion->nan : value;
    }
    return samples;
}
