#include "golden/wide.h"

#include <string.h>

bool gf_stored_alike(const gf_image *a, const gf_image *b, int x, int y, int count)
{
    if (a->layout.channels != b->layout.channels || a->layout.sample != b->layout.sample)
        return false;
    const size_t pixel = gf_pixel_size(&a->layout);
    const size_t offset = (size_t)x * pixel;
    return memcmp(gf_image_row(a, y) + offset, gf_image_row(b, y) + offset,
                  (size_t)count * pixel) == 0;
}

static inline float scaled(const void *row, gf_sample sample, size_t index, gf_sample range)
{
    const float value = gf_sample_at(row, sample, index);
    if (sample == range)
        return value;
    /* The operations of a change of depth, so that a converted file equals its source. */
    return range == GF_F32 ? value / gf_sample_white(sample) : value * 257;
}

static inline void widen(const void *row, gf_sample sample, size_t channels, int count,
                         gf_sample range, gf_wide_pixel *out)
{
    const size_t colour_step = channels >= 3 ? 1 : 0;
    const bool has_alpha = channels % 2 == 0;
    for (size_t i = 0, first = 0; i < (size_t)count; i++, first += channels) {
        for (size_t c = 0; c < 3; c++)
            out[i].channel[c] = scaled(row, sample, first + c * colour_step, range);
        out[i].channel[3] =
            has_alpha ? scaled(row, sample, first + channels - 1, range) : gf_sample_white(range);
    }
}

void gf_widen(const gf_image *image, int x, int y, int count, gf_sample range, gf_wide_pixel *out)
{
    const gf_layout *layout = &image->layout;
    const uint8_t *start = gf_image_row(image, y) + (size_t)x * gf_pixel_size(layout);
    /* Constants take the branches out of the loop for the usual case. */
    if (layout->sample == GF_U8 && range == GF_U16)
        widen(start, GF_U8, (size_t)layout->channels, count, GF_U16, out);
    else
        widen(start, layout->sample, (size_t)layout->channels, count, range, out);
}
