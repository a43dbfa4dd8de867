#include "codec/jpeg/colour.h"

#if __has_include(<jpegint.h>) && defined(__x86_64__)
#include <immintrin.h>
#include <jpegint.h>

#define WITH_AVX2 __attribute__((target("avx2")))
#define INLINE static inline __attribute__((always_inline)) WITH_AVX2

/* Pixels at once. Each half of a vector takes 16 of them. */
enum {
    STEP = 32
};

/* JFIF's factors, in 65536ths. */
enum {
    HALF = 32768,
    Y_OF_RED = 19595,
    Y_OF_BLUE = 7471,
    CB_OF_RED = -11059,
    CR_OF_BLUE = -5329,
    RED_OF_CR = 91881,
    GREEN_OF_CB = -22554,
    GREEN_OF_CR = -46802,
    BLUE_OF_CB = 116130,
};

INLINE __m256i in_both_halves(const int8_t bytes[16])
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)bytes));
}

/* Of each two 16-bit numbers, plus `bias`, over 65536. */
INLINE __m256i weigh_pairs(__m256i pairs, int first, int second, __m256i bias)
{
    const __m256i factors = _mm256_set1_epi32((int)((unsigned)second << 16 | (uint16_t)first));
    return _mm256_srai_epi32(_mm256_add_epi32(_mm256_madd_epi16(pairs, factors), bias), 16);
}

/* Y's factors sum to 1 and the others' to 0, so green's own is not needed. */
INLINE void convert_from_rgb(const uint8_t *rgb, uint8_t *const planes[3], size_t x)
{
    const __m256i order = _mm256_setr_epi8(1, 0, 1, 2, 4, 3, 4, 5, 7, 6, 7, 8, 10, 9, 10, 11, //
                                           5, 4, 5, 6, 8, 7, 8, 9, 11, 10, 11, 12, 14, 13, 14, 15);
    const __m256i chroma_bias = _mm256_set1_epi32((CENTERJSAMPLE << 16) + HALF - 1);
    __m256i levels[3][4];
    for (size_t i = 0; i < 4; i++) {
        /* The upper half starts four bytes early, so as not to read past the last pixel. */
        const uint8_t *four = rgb + 3 * x + 12 * i;
        const __m256i grgb = _mm256_shuffle_epi8(
            _mm256_loadu2_m128i((const void *)(four + 44), (const void *)four), order);
        const __m256i under_green = _mm256_maddubs_epi16(grgb, _mm256_set1_epi16(1 - 256));
        const __m256i green = (grgb & _mm256_set1_epi32(0xFF0000)) | _mm256_set1_epi32(HALF);
        levels[0][i] = weigh_pairs(under_green, -Y_OF_RED, -Y_OF_BLUE, green);
        levels[1][i] = weigh_pairs(under_green, -CB_OF_RED, -HALF, chroma_bias);
        levels[2][i] = weigh_pairs(under_green, -HALF, -CR_OF_BLUE, chroma_bias);
    }
    for (int c = 0; c < 3; c++)
        _mm256_storeu_si256((void *)(planes[c] + x),
                            _mm256_packus_epi16(_mm256_packs_epi32(levels[c][0], levels[c][1]),
                                                _mm256_packs_epi32(levels[c][2], levels[c][3])));
}

static WITH_AVX2 void from_rgb(j_compress_ptr codec, JSAMPARRAY rows, JSAMPIMAGE components,
                               JDIMENSION first, int count)
{
    const size_t last = codec->image_width - STEP;
    for (JDIMENSION y = first; count > 0; count--, y++) {
        const uint8_t *rgb = *rows++;
        uint8_t *const planes[3] = {components[0][y], components[1][y], components[2][y]};
        for (size_t x = 0; x < last; x += STEP)
            convert_from_rgb(rgb, planes, x);
        convert_from_rgb(rgb, planes, last);
    }
}

/* Dropping the factor's last bit changes no product of a byte. */
INLINE __m256i times_fraction(__m256i chroma, int factor)
{
    return _mm256_mulhrs_epi16(chroma, _mm256_set1_epi16((short)(factor / 2)));
}

/* 16-bit numbers, with the chroma centred. Each factor is a whole number and a fraction. */
INLINE void find_colours(__m256i luma, __m256i cb, __m256i cr, __m256i colours[3])
{
    const __m256i half = _mm256_set1_epi32(HALF);
    const int green_of_cr = GREEN_OF_CR + 65536;
    const __m256i green = _mm256_packs_epi32(
        weigh_pairs(_mm256_unpacklo_epi16(cb, cr), GREEN_OF_CB, green_of_cr, half),
        weigh_pairs(_mm256_unpackhi_epi16(cb, cr), GREEN_OF_CB, green_of_cr, half));
    colours[0] =
        _mm256_add_epi16(_mm256_add_epi16(luma, cr), times_fraction(cr, RED_OF_CR - 65536));
    colours[1] = _mm256_add_epi16(_mm256_sub_epi16(luma, cr), green);
    colours[2] =
        _mm256_add_epi16(_mm256_add_epi16(luma, cb), times_fraction(cb, BLUE_OF_CB - 65536));
}

/* Pixel p's sample c belongs at byte (3p + c) % 16 of one of three pieces. So one shuffle of each
 * colour serves all three, and a piece then takes every third byte from each. */
INLINE void store_interleaved(const __m256i colours[3], uint8_t *rgb)
{
    static const int8_t orders[3][16] = {{0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5},
                                         {5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10},
                                         {10, 5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15}};
    static const int8_t every_third[18] = {0, 0, -1, 0, 0, -1, 0, 0, -1,
                                           0, 0, -1, 0, 0, -1, 0, 0, -1};
    __m256i spread[3];
    for (int c = 0; c < 3; c++)
        spread[c] = _mm256_shuffle_epi8(colours[c], in_both_halves(orders[c]));
    for (size_t piece = 0; piece < 3; piece++) {
        __m256i bytes = _mm256_setzero_si256();
        for (size_t c = 0; c < 3; c++)
            bytes |= spread[c] & in_both_halves(every_third + (piece + 2 - c) % 3);
        _mm256_storeu2_m128i((void *)(rgb + 48 + 16 * piece), (void *)(rgb + 16 * piece), bytes);
    }
}

INLINE void convert_to_rgb(const uint8_t *const planes[3], size_t x, uint8_t *rgb)
{
    const __m256i zero = _mm256_setzero_si256(), centre = _mm256_set1_epi16(CENTERJSAMPLE);
    const __m256i luma = _mm256_loadu_si256((const void *)(planes[0] + x));
    const __m256i cb = _mm256_loadu_si256((const void *)(planes[1] + x));
    const __m256i cr = _mm256_loadu_si256((const void *)(planes[2] + x));
    __m256i low[3], high[3], colours[3];
    find_colours(_mm256_unpacklo_epi8(luma, zero),
                 _mm256_sub_epi16(_mm256_unpacklo_epi8(cb, zero), centre),
                 _mm256_sub_epi16(_mm256_unpacklo_epi8(cr, zero), centre), low);
    find_colours(_mm256_unpackhi_epi8(luma, zero),
                 _mm256_sub_epi16(_mm256_unpackhi_epi8(cb, zero), centre),
                 _mm256_sub_epi16(_mm256_unpackhi_epi8(cr, zero), centre), high);
    for (int c = 0; c < 3; c++)
        colours[c] = _mm256_packus_epi16(low[c], high[c]);
    store_interleaved(colours, rgb + 3 * x);
}

static WITH_AVX2 void to_rgb(j_decompress_ptr codec, JSAMPIMAGE components, JDIMENSION first,
                             JSAMPARRAY rows, int count)
{
    const size_t last = codec->output_width - STEP;
    for (JDIMENSION y = first; count > 0; count--, y++) {
        uint8_t *rgb = *rows++;
        const uint8_t *const planes[3] = {components[0][y], components[1][y], components[2][y]};
        for (size_t x = 0; x < last; x += STEP)
            convert_to_rgb(planes, x, rgb);
        convert_to_rgb(planes, last, rgb);
    }
}

static bool can_convert(J_COLOR_SPACE stored, J_COLOR_SPACE shown, JDIMENSION width)
{
    return stored == JCS_YCbCr && shown == JCS_RGB && width >= STEP &&
           __builtin_cpu_supports("avx2");
}

void gf_jpeg_speed_up_to_rgb(struct jpeg_decompress_struct *codec)
{
    if (codec->cconvert &&
        can_convert(codec->jpeg_color_space, codec->out_color_space, codec->output_width))
        codec->cconvert->color_convert = to_rgb;
}

void gf_jpeg_speed_up_from_rgb(struct jpeg_compress_struct *codec)
{
    if (can_convert(codec->jpeg_color_space, codec->in_color_space, codec->image_width))
        codec->cconvert->color_convert = from_rgb;
}
#else
void gf_jpeg_speed_up_to_rgb(struct jpeg_decompress_struct *codec)
{
    (void)codec;
}

void gf_jpeg_speed_up_from_rgb(struct jpeg_compress_struct *codec)
{
    (void)codec;
}
#endif
