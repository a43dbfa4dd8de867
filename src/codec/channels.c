#include "codec/channels.h"

#include <math.h>
#include <string.h>

#include "base/inline.h"
#include "codec/samples.h"

static bool is_same(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

GF_ALWAYS_INLINE unsigned convert_row(gf_layout from, const uint8_t *source, gf_layout to,
                                      uint8_t *target, gf_sample sample)
{
    const double white = gf_sample_white(sample);
    const size_t step = gf_colour_channels(&from) >= 3;
    const size_t colours = (size_t)gf_colour_channels(&to);
    unsigned lost = 0;
    for (size_t x = 0; x < (size_t)from.width; x++) {
        const size_t in = x * (size_t)from.channels;
        const size_t out = x * (size_t)to.channels;
        const double last = gf_sample_at(source, sample, in + (size_t)from.channels - 1);
        const bool shows_paper = from.has_alpha && !to.has_alpha && last != white;
        double rgb[3];
        for (size_t c = 0; c < 3; c++) {
            rgb[c] = gf_sample_at(source, sample, in + c * step);
            if (gf_is_cmyk(&from))
                rgb[c] = rgb[c] * last / white;
            else if (shows_paper)
                rgb[c] = rgb[c] * last / white + (white - last);
        }
        if (shows_paper)
            lost |= GF_LOST_ALPHA;
        if (colours == 1 && step && !(is_same(rgb[0], rgb[1]) && is_same(rgb[1], rgb[2]))) {
            rgb[0] = (2126 * rgb[0] + 7152 * rgb[1] + 722 * rgb[2]) / 10000;
            lost |= GF_LOST_COLOUR;
        }
        for (size_t c = 0; c < 3 && c < colours; c++)
            gf_store_sample(target, sample, out + c, rgb[c]);
        if (to.has_alpha)
            gf_store_sample(target, sample, out + colours, last);
    }
    return lost;
}

unsigned gf_convert_channels(const gf_image *from, const gf_image *to)
{
    const gf_sample sample = from->layout.sample;
    unsigned lost = 0;
    for (int y = 0; y < from->layout.height; y++) {
        const uint8_t *source = gf_image_row(from, y);
        uint8_t *target = gf_image_row(to, y);
        lost |= sample == GF_U8 ? convert_row(from->layout, source, to->layout, target, GF_U8)
                                : convert_row(from->layout, source, to->layout, target, sample);
    }
    return lost;
}

void gf_copy_big_endian(const gf_layout *layout, const uint8_t *from, uint8_t *to)
{
    const size_t size = gf_row_size(layout);
    if (layout->sample == GF_U8 || __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) {
        memcpy(to, from, size);
        return;
    }
    for (size_t i = 0; i < size; i += 2) {
        uint16_t value;
        memcpy(&value, from + i, 2);
        value = (uint16_t)(value << 8 | value >> 8);
        memcpy(to + i, &value, 2);
    }
}

void gf_swap_byte_order(const gf_layout *layout, uint8_t *row)
{
    const size_t count = (size_t)layout->width * (size_t)layout->channels;
    for (size_t i = 0; layout->sample == GF_U16 && i < count; i++)
        ((uint16_t *)row)[i] = __builtin_bswap16(((uint16_t *)row)[i]);
    for (size_t i = 0; layout->sample == GF_F32 && i < count; i++) {
        uint32_t bits;
        memcpy(&bits, row + 4 * i, sizeof bits);
        memcpy(row + 4 * i, &(uint32_t){__builtin_bswap32(bits)}, sizeof bits);
    }
}

void gf_invert_colours(const gf_layout *layout, uint8_t *row)
{
    const gf_sample sample = layout->sample;
    const size_t channels = (size_t)layout->channels, colours = (size_t)gf_colour_channels(layout);
    for (size_t at = 0; at < (size_t)layout->width * channels; at += channels)
        for (size_t i = at; i < at + colours; i++)
            gf_store_sample(row, sample, i, gf_sample_white(sample) - gf_sample_at(row, sample, i));
}
