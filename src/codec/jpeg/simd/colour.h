/* Between RGB and YCbCr, and colour back to its full size, for any width of vector. */
#ifndef GF_JPEG_COLOUR_H
#define GF_JPEG_COLOUR_H

#include "codec/jpeg/simd/vector.h"

enum {
    WHOLE = 1 << 16, /* the factors' unit */
    HALF = WHOLE / 2,
    NO_COLOUR = 128,
};

INLINE vec weigh_pairs(vec pairs, int first, int second, vec bias)
{
    return shift_down(V(add_epi32)(dot_pairs(pairs, first, second), bias), 16);
}

/* Y's factors sum to 1 and the others' to 0. So green minus red and green minus blue, which are one
 * multiplication of bytes, leave only two products for each. */
static TARGET void from_rgb(const uint8_t *rgb, size_t count, uint8_t *const planes[3])
{
    uint8_t *const to[3] = {planes[0], planes[1], planes[2]};
    const vec chroma_bias = V(set1_epi32)(NO_COLOUR * WHOLE + HALF - 1);
    for (size_t x = 0; x < count; x += sizeof(vec)) {
        vec levels[3][4];
        UNROLLED
        for (size_t i = 0; i < 4; i++) {
            const vec grgb = load_quarter(rgb + 3 * x, i);
            const vec under_green = V(maddubs_epi16)(grgb, V(set1_epi16)(1 - 256));
            const vec green = (grgb & V(set1_epi32)(0xFF * WHOLE)) | V(set1_epi32)(HALF);
            levels[0][i] = weigh_pairs(under_green, -GF_Y_PER_R, -GF_Y_PER_B, green);
            levels[1][i] = weigh_pairs(under_green, -GF_CB_PER_R, -GF_CB_PER_B, chroma_bias);
            levels[2][i] = weigh_pairs(under_green, -GF_CR_PER_R, -GF_CR_PER_B, chroma_bias);
        }
        UNROLLED
        for (int c = 0; c < 3; c++)
            store(to[c] + x,
                  sort_quarters(V(packus_epi16)(V(packs_epi32)(levels[c][0], levels[c][1]),
                                                V(packs_epi32)(levels[c][2], levels[c][3]))));
    }
}

/* Dropping the factor's last bit changes no product of a byte. */
INLINE vec times_fraction(vec chroma, int factor)
{
    return V(mulhrs_epi16)(chroma, V(set1_epi16)((short)(factor / 2)));
}

/* 16-bit numbers. Each factor is split into a whole number and a fraction that fits in 16 bits. */
INLINE void find_colours(vec luma, vec cb, vec cr, vec colours[3])
{
    cb = V(sub_epi16)(cb, V(set1_epi16)(NO_COLOUR));
    cr = V(sub_epi16)(cr, V(set1_epi16)(NO_COLOUR));
    const vec half = V(set1_epi32)(HALF);
    const vec green = V(packs_epi32)(
        weigh_pairs(V(unpacklo_epi16)(cb, cr), GF_G_PER_CB, GF_G_PER_CR + WHOLE, half),
        weigh_pairs(V(unpackhi_epi16)(cb, cr), GF_G_PER_CB, GF_G_PER_CR + WHOLE, half));
    colours[0] = V(add_epi16)(V(add_epi16)(luma, cr), times_fraction(cr, GF_R_PER_CR - WHOLE));
    colours[1] = V(add_epi16)(V(sub_epi16)(luma, cr), green);
    colours[2] = V(add_epi16)(V(add_epi16)(luma, cb), times_fraction(cb, GF_B_PER_CB - WHOLE));
}

INLINE void convert_to_rgb(const uint8_t *const planes[3], size_t x, uint8_t *rgb)
{
    const vec zero = {0};
    const vec luma = load(planes[0] + x), cb = load(planes[1] + x), cr = load(planes[2] + x);
    vec low[3], high[3], colours[3];
    find_colours(V(unpacklo_epi8)(luma, zero), V(unpacklo_epi8)(cb, zero),
                 V(unpacklo_epi8)(cr, zero), low);
    find_colours(V(unpackhi_epi8)(luma, zero), V(unpackhi_epi8)(cb, zero),
                 V(unpackhi_epi8)(cr, zero), high);
    UNROLLED
    for (int c = 0; c < 3; c++)
        colours[c] = V(packus_epi16)(low[c], high[c]);
    store_rgb(rgb, colours);
}

static TARGET void to_rgb(const uint8_t *const planes[3], size_t count, uint8_t *rgb)
{
    const uint8_t *const from[3] = {planes[0], planes[1], planes[2]};
    size_t x = 0;
    for (; x + sizeof(vec) <= count; x += sizeof(vec))
        convert_to_rgb(from, x, rgb + 3 * x);
    if (x < count) {
        uint8_t last[3 * sizeof(vec)];
        convert_to_rgb(from, x, last);
        memcpy(rgb + 3 * x, last, 3 * (count - x));
    }
}

INLINE vec dot_bytes(vec pairs, int first, int second)
{
    return V(maddubs_epi16)(pairs, V(set1_epi16)((short)(second << 8 | first)));
}

/* Of every second two neighbours, with three parts of the near row to one of the far. */
INLINE vec interpolate(const uint8_t *near, const uint8_t *far, int left, int right, vec bias)
{
    const vec sum =
        V(add_epi16)(dot_bytes(load(near), 3 * left, 3 * right), dot_bytes(load(far), left, right));
    return V(srli_epi16)(V(add_epi16)(sum, bias), 4);
}

/* A sample is three parts of the nearest stored one to one of the next, each way that was halved.
 * The biases alternate as libjpeg's do. */
static TARGET void upsample(const gf_jpeg_frame *frame, int y, const uint8_t *near,
                            const uint8_t *far, size_t count, uint8_t *samples)
{
    if (frame->blocks_across == 1) {
        const vec bias = V(set1_epi16)((short)(1 + y % 2));
        for (size_t x = 0; x < count; x += sizeof(vec)) {
            const vec low = dot_bytes(V(unpacklo_epi8)(load(near + x), load(far + x)), 3, 1);
            const vec high = dot_bytes(V(unpackhi_epi8)(load(near + x), load(far + x)), 3, 1);
            store(samples + x, V(packus_epi16)(V(srli_epi16)(V(add_epi16)(low, bias), 2),
                                               V(srli_epi16)(V(add_epi16)(high, bias), 2)));
        }
        return;
    }
    const vec even_bias = V(set1_epi16)(frame->blocks_down == 1 ? 4 : 8);
    const vec odd_bias = V(set1_epi16)(frame->blocks_down == 1 ? 8 : 7);
    for (size_t x = 0; 2 * x < count; x += sizeof(vec)) {
        const uint8_t *a = near + x, *b = far + x;
        /* The two samples that each even stored one covers, and then each odd one. */
        const vec even = interpolate(a - 1, b - 1, 1, 3, even_bias) |
                         V(slli_epi16)(interpolate(a, b, 3, 1, odd_bias), 8);
        const vec odd = interpolate(a, b, 1, 3, even_bias) |
                        V(slli_epi16)(interpolate(a + 1, b + 1, 3, 1, odd_bias), 8);
        store_alternating(samples + 2 * x, V(unpacklo_epi16)(even, odd),
                          V(unpackhi_epi16)(even, odd));
    }
}

#endif
