#include "cpu/source.h"

#include <string.h>

#include "base/integers.h"

static int modulo(int value, int period)
{
    const int rest = value % period;
    return rest < 0 ? rest + period : rest;
}

int gf_border_fold(gf_border border, int outside, int size)
{
    if (border == GF_BORDER_WRAP)
        return modulo(outside, size);
    if (border == GF_BORDER_REFLECT) {
        const int phase = modulo(outside, 2 * size);
        return phase < size ? phase : 2 * size - 1 - phase;
    }
    if (border == GF_BORDER_MIRROR && size > 1) {
        const int phase = modulo(outside, 2 * size - 2);
        return phase < size ? phase : 2 * size - 2 - phase;
    }
    return outside < 0 ? 0 : size - 1;
}

void gf_clear_colour(const gf_pass *pass, float *pixels, int width)
{
    if (!pass->has_alpha) {
        memset(pixels, 0, (size_t)width * (size_t)pass->channels * sizeof *pixels);
        return;
    }
    for (int x = 0; x < width; x++, pixels += pass->channels)
        for (int c = 0; c < pass->channels - 1; c++)
            pixels[c] = 0;
}

/* Writes pixels `first` to `end`, all outside the image, from a row of it. */
static inline void copy_outside(const gf_pass *pass, const void *row, gf_sample sample, int first,
                                int end, float *to)
{
    const size_t channels = (size_t)pass->channels;
    float *pixel = to;
    for (int x = first; x < end; x++, pixel += channels) {
        const size_t inside = (size_t)gf_border_fold(pass->border, x, pass->width) * channels;
        for (size_t c = 0; c < channels; c++)
            pixel[c] = gf_sample_at(row, sample, inside + c);
    }
    if (pass->border == GF_BORDER_ZERO)
        gf_clear_colour(pass, to, end - first);
}

void gf_pad_row(const gf_pass *pass, float *row, int left, int right)
{
    const ptrdiff_t channels = pass->channels;
    if (left > 0)
        copy_outside(pass, row, GF_F32, -left, 0, row - left * channels);
    if (right > 0)
        copy_outside(pass, row, GF_F32, pass->width, pass->width + right,
                     row + pass->width * channels);
}

void gf_bordered_load(const gf_bordered *source, int x, int y, int width, float *to)
{
    const gf_pass *pass = source->pass;
    const gf_surface *surface = source->surface;
    const ptrdiff_t channels = pass->channels;
    const int inside_y = gf_border_position(pass->border, y, surface->rows);
    const uint8_t *row = gf_surface_at(surface, pass, 0, inside_y);
    const int end = x + width;
    const int first_inside = gf_min(gf_max(x, 0), end);
    const int end_inside = gf_max(gf_min(end, pass->width), first_inside);
    if (x < first_inside)
        copy_outside(pass, row, surface->sample, x, first_inside, to);
    if (first_inside < end_inside)
        source->kernels->load(gf_surface_at(surface, pass, first_inside, inside_y), surface->sample,
                              (end_inside - first_inside) * pass->channels,
                              to + (first_inside - x) * channels);
    if (end_inside < end)
        copy_outside(pass, row, surface->sample, end_inside, end, to + (end_inside - x) * channels);
    if (pass->border == GF_BORDER_ZERO && inside_y != y)
        gf_clear_colour(pass, to, width);
}

static void copy_outside_bytes(const gf_pass *pass, const uint8_t *row, int first, int end,
                               uint8_t *to)
{
    const size_t channels = (size_t)pass->channels;
    for (int x = first; x < end; x++) {
        const size_t inside = (size_t)gf_border_fold(pass->border, x, pass->width) * channels;
        for (size_t c = 0; c < channels; c++)
            *to++ = pass->border == GF_BORDER_ZERO ? 0 : row[inside + c];
    }
}

void gf_bordered_copy(const gf_bordered *source, int x, int y, int width, uint8_t *to)
{
    const gf_pass *pass = source->pass;
    const ptrdiff_t channels = pass->channels;
    const int inside_y = gf_border_position(pass->border, y, source->surface->rows);
    if (pass->border == GF_BORDER_ZERO && inside_y != y) {
        memset(to, 0, (size_t)(width * channels));
        return;
    }
    const uint8_t *row = gf_surface_at(source->surface, pass, 0, inside_y);
    const int end = x + width;
    const int first_inside = gf_min(gf_max(x, 0), end);
    const int end_inside = gf_max(gf_min(end, pass->width), first_inside);
    copy_outside_bytes(pass, row, x, first_inside, to);
    if (first_inside < end_inside)
        memcpy(to + (first_inside - x) * channels, row + first_inside * channels,
               (size_t)((end_inside - first_inside) * channels));
    copy_outside_bytes(pass, row, end_inside, end, to + (end_inside - x) * channels);
}
