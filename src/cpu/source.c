#include "cpu/source.h"

#include <string.h>

#include "base/inline.h"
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

/* Each caller gives `as` as a constant, which then chooses the code at compile time. */
GF_ALWAYS_INLINE void clear_outside(const gf_pass *pass, gf_sample as, void *pixels, int width)
{
    if (as == GF_F32)
        gf_clear_colour(pass, pixels, width);
    else
        memset(pixels, 0, (size_t)width * (size_t)pass->channels);
}

/* Writes pixels `first` to `end`, all outside the image, from a row of it. */
GF_ALWAYS_INLINE void copy_outside(const gf_pass *pass, const void *row, gf_sample sample,
                                   int first, int end, gf_sample as, void *to)
{
    const size_t channels = (size_t)pass->channels;
    size_t next = 0;
    for (int x = first; x < end; x++) {
        const size_t inside = (size_t)gf_border_fold(pass->border, x, pass->width) * channels;
        for (size_t c = 0; c < channels; c++, next++)
            if (as == GF_F32)
                ((float *)to)[next] = gf_sample_at(row, sample, inside + c);
            else
                ((uint8_t *)to)[next] = ((const uint8_t *)row)[inside + c];
    }
    if (pass->border == GF_BORDER_ZERO)
        clear_outside(pass, as, to, end - first);
}

void gf_pad_row(const gf_pass *pass, float *row, int left, int right)
{
    const ptrdiff_t channels = pass->channels;
    if (left > 0)
        copy_outside(pass, row, GF_F32, -left, 0, GF_F32, row - left * channels);
    if (right > 0)
        copy_outside(pass, row, GF_F32, pass->width, pass->width + right, GF_F32,
                     row + pass->width * channels);
}

GF_ALWAYS_INLINE void load_as(const gf_bordered *source, int x, int y, int width, gf_sample as,
                              uint8_t *to)
{
    const gf_pass *pass = source->pass;
    const gf_surface *surface = source->surface;
    const ptrdiff_t pixel = pass->channels * (ptrdiff_t)gf_sample_size(as);
    const int inside_y = gf_border_position(pass->border, y, surface->rows);
    const uint8_t *row = gf_surface_at(surface, 0, inside_y);
    const int end = x + width;
    const int first_inside = gf_min(gf_max(x, 0), end);
    const int end_inside = gf_max(gf_min(end, pass->width), first_inside);
    if (x < first_inside)
        copy_outside(pass, row, surface->sample, x, first_inside, as, to);
    if (first_inside < end_inside) {
        const uint8_t *inside = gf_surface_at(surface, first_inside, inside_y);
        const int count = (end_inside - first_inside) * pass->channels;
        void *target = to + (first_inside - x) * pixel;
        if (as == GF_F32)
            source->loops->load(inside, surface->sample, count, target);
        else
            memcpy(target, inside, (size_t)count);
    }
    if (end_inside < end)
        copy_outside(pass, row, surface->sample, end_inside, end, as,
                     to + (end_inside - x) * pixel);
    if (pass->border == GF_BORDER_ZERO && inside_y != y)
        clear_outside(pass, as, to, width);
}

void gf_bordered_load(const gf_bordered *source, int x, int y, int width, gf_sample as, void *to)
{
    if (as == GF_F32)
        load_as(source, x, y, width, GF_F32, to);
    else
        load_as(source, x, y, width, GF_U8, to);
}
