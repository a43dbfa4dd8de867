#include "codec/samples.h"

#include <math.h>
#include <string.h>

#include "base/inline.h"

gf_sample gf_sample_for(gf_number_type type)
{
    return type.kind != 'u' || type.size > 2 ? GF_F32 : type.size == 2 ? GF_U16 : GF_U8;
}

/* A sign, five bits of exponent and ten of fraction. */
static float from_half(uint32_t bits)
{
    const int exponent = (int)(bits >> 10 & 31);
    const float fraction = (float)(bits & 1023);
    const float size = exponent == 31  ? (fraction != 0 ? NAN : INFINITY)
                       : exponent == 0 ? ldexpf(fraction, -24)
                                       : ldexpf(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

static inline uint64_t load_bits(const uint8_t *from, size_t size, bool big_endian)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (uint64_t)from[big_endian ? size - 1 - i : i] << 8 * i;
    return bits;
}

static inline float to_float(char kind, size_t size, uint64_t bits)
{
    if (kind == 'u')
        return (float)bits;
    if (kind == 'i') {
        /* Flipping the sign bit and taking its worth away again spreads it over the higher bits. */
        const uint64_t sign = UINT64_C(1) << (8 * size - 1);
        return (float)(int64_t)((bits ^ sign) - sign);
    }
    float single;
    double wide;
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    memcpy(&wide, &bits, sizeof wide);
    return size == 2 ? from_half((uint32_t)bits) : size == 4 ? single : (float)wide;
}

/* Inlined, so that each size gets a loop of its own. */
GF_ALWAYS_INLINE void convert(gf_number_type type, size_t size, const uint8_t *from,
                              size_t from_step, uint8_t *to, size_t to_step, size_t count)
{
    const bool big_endian = type.swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    for (size_t i = 0; i < count; i++, from += from_step, to += to_step) {
        const uint64_t bits =
            big_endian ? load_bits(from, size, true) : load_bits(from, size, false);
        if (type.kind != 'u' || size > 2)
            memcpy(to, &(float){to_float(type.kind, size, bits)}, sizeof(float));
        else if (size == 2)
            memcpy(to, &(uint16_t){(uint16_t)bits}, sizeof(uint16_t));
        else
            *to = (uint8_t)bits;
    }
}

void gf_convert_numbers(gf_number_type type, const uint8_t *from, size_t from_step, uint8_t *to,
                        size_t to_step, size_t count)
{
    if (type.size == 1)
        convert(type, 1, from, from_step, to, to_step, count);
    else if (type.size == 2)
        convert(type, 2, from, from_step, to, to_step, count);
    else if (type.size == 4)
        convert(type, 4, from, from_step, to, to_step, count);
    else
        convert(type, 8, from, from_step, to, to_step, count);
}

void gf_unpremultiply(const gf_image *image)
{
    const gf_sample sample = image->layout.sample;
    const size_t channels = (size_t)image->layout.channels;
    const double white = gf_sample_white(sample);
    for (int y = 0; y < image->layout.height; y++) {
        uint8_t *row = gf_image_row(image, y);
        for (size_t at = 0; at < (size_t)image->layout.width * channels; at += channels) {
            const double alpha = gf_sample_at(row, sample, at + channels - 1);
            for (size_t i = at; alpha != white && i < at + channels - 1; i++) {
                const double value = alpha > 0 ? gf_sample_at(row, sample, i) * white / alpha : 0;
                gf_store_sample(row, sample, i, sample == GF_F32 ? value : fmin(value, white));
            }
        }
    }
}
