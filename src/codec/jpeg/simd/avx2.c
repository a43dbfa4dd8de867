#include <immintrin.h>

#define TARGET __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define V(name) _mm256_##name
#define LANES 2
typedef __m256i vec;

#include "codec/jpeg/simd/codes.h"
#include "codec/jpeg/simd/colour.h"
#include "codec/jpeg/simd/dct.h"

INLINE vec shift_down(vec values, unsigned shift)
{
    return _mm256_srai_epi32(values, (int)shift);
}

INLINE vec with_sign_of(vec magnitudes, vec signs)
{
    return _mm256_sign_epi16(magnitudes, signs);
}

INLINE bool share_bits(vec a, vec b)
{
    return !_mm256_testz_si256(a, b);
}

INLINE vec in_every_lane(const void *from)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(from));
}

INLINE vec load_lanes(const int16_t *from, lane_offsets offsets)
{
    return _mm256_loadu2_m128i((const void *)(from + offsets.second), (const void *)from);
}

INLINE void store_lanes(int16_t *to, lane_offsets offsets, vec value)
{
    _mm256_storeu2_m128i((void *)(to + offsets.second), (void *)to, value);
}

INLINE vec load_widened(const uint8_t *from)
{
    return _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from));
}

INLINE void store_two_rows(uint8_t *to, size_t stride, vec value)
{
    _mm256_storeu2_m128i((void *)(to + stride), (void *)to,
                         _mm256_permute4x64_epi64(value, _MM_SHUFFLE(3, 1, 2, 0)));
}

INLINE void store_alternating(uint8_t *to, vec first, vec second)
{
    _mm256_storeu2_m128i((void *)(to + 32), (void *)to, first);
    _mm256_storeu2_m128i((void *)(to + 48), (void *)(to + 16), second);
}

/* The upper lane starts four bytes early, so as not to read past the last pixel. */
INLINE vec load_quarter(const uint8_t *rgb, size_t quarter)
{
    const vec order = _mm256_setr_epi8(1, 0, 1, 2, 4, 3, 4, 5, 7, 6, 7, 8, 10, 9, 10, 11, //
                                       5, 4, 5, 6, 8, 7, 8, 9, 11, 10, 11, 12, 14, 13, 14, 15);
    const uint8_t *four = rgb + 12 * quarter;
    return _mm256_shuffle_epi8(_mm256_loadu2_m128i((const void *)(four + 44), (const void *)four),
                               order);
}

/* Each lane was given 16 neighbours. */
INLINE vec sort_quarters(vec packed)
{
    return packed;
}

/* Pixel p's sample c belongs at byte (3p + c) % 16 of one of three pieces. So one shuffle of each
 * colour serves all three, and a piece then takes every third byte from each. */
INLINE void store_rgb(uint8_t *rgb, const vec colours[3])
{
    static const int8_t ORDERS[3][16] = {{0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5},
                                         {5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10},
                                         {10, 5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15}};
    static const int8_t EVERY_THIRD[18] = {0, 0, -1, 0, 0, -1, 0, 0, -1,
                                           0, 0, -1, 0, 0, -1, 0, 0, -1};
    vec spread[3];
    UNROLLED
    for (int c = 0; c < 3; c++)
        spread[c] = _mm256_shuffle_epi8(colours[c], in_every_lane(ORDERS[c]));
    UNROLLED
    for (size_t piece = 0; piece < 3; piece++) {
        vec bytes = {0};
        UNROLLED
        for (size_t c = 0; c < 3; c++)
            bytes |= spread[c] & in_every_lane(EVERY_THIRD + (piece + 2 - c) % 3);
        _mm256_storeu2_m128i((void *)(rgb + 48 + 16 * piece), (void *)(rgb + 16 * piece), bytes);
    }
}

/* One for each two rows of a packed block, which are rows 0 and 2, 1 and 3, 4 and 6, 5 and 7. It
 * puts their bytes in zigzag order, and an index with its top bit set gives a zero. */
static void list_shuffles(uint8_t *shuffles)
{
    memset(shuffles, 0x80, (size_t)4 * GF_DCT_AREA);
    for (int i = 0; i < GF_DCT_AREA; i++) {
        const int row = ZIGZAG[i] / GF_DCT_SIDE, column = ZIGZAG[i] % GF_DCT_SIDE;
        shuffles[(row / 4 * 2 + row % 2) * GF_DCT_AREA + i] =
            (uint8_t)(row / 2 % 2 * GF_DCT_SIDE + column);
    }
}

INLINE uint64_t order_block(const uint8_t *shuffles, const int16_t *block, uint8_t *bytes)
{
    vec pairs[4];
    UNROLLED
    for (ptrdiff_t half = 0; half < 4; half += 2) {
        const vec packed =
            _mm256_packs_epi16(load(block + 16 * half), load(block + 16 * half + 16));
        pairs[half] = _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(1, 0, 1, 0));
        pairs[half + 1] = _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 2, 3, 2));
    }
    uint64_t zeros = 0;
    UNROLLED
    for (int first = 0; first < GF_DCT_AREA; first += 32) {
        vec ordered = {0};
        UNROLLED
        for (ptrdiff_t i = 0; i < 4; i++)
            ordered |= _mm256_shuffle_epi8(pairs[i], load(shuffles + i * GF_DCT_AREA + first));
        store(bytes + first, ordered);
        const vec is_zero = _mm256_cmpeq_epi8(ordered, (vec){0});
        zeros |= (uint64_t)(uint32_t)_mm256_movemask_epi8(is_zero) << first;
    }
    return ~zeros;
}

INLINE void shuffle_words(const uint16_t *from, const uint8_t *order, uint16_t *to)
{
    _mm_storeu_si128((void *)to, _mm_shuffle_epi8(_mm_loadu_si128((const void *)from),
                                                  _mm_loadu_si128((const void *)order)));
}

const gf_jpeg_routines gf_jpeg_avx2 = {inverse_dct, upsample,          to_rgb,        from_rgb,
                                       forward_dct, sizeof(code_book), prepare_codes, put_blocks};
