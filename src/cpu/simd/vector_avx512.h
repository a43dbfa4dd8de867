/* AVX-512 F, BW, DQ and VL. */
#ifndef GF_VECTOR_AVX512_H
#define GF_VECTOR_AVX512_H

#include <immintrin.h>

#define VECTOR_BYTES 64
#define VECTOR_ESTIMATES
#include "vector.h"

INLINE floats multiply_add(floats a, floats b, floats c)
{
    return _mm512_fmadd_ps(a, b, c);
}

INLINE quad multiply_add_quad(quad a, quad b, quad c)
{
    return _mm_fmadd_ps(a, b, c);
}

INLINE floats at_least(floats value, floats least)
{
    return _mm512_max_ps(value, least);
}

INLINE floats square_root(floats value)
{
    return _mm512_sqrt_ps(value);
}

INLINE floats in_register(floats value)
{
    __asm__("" : "+v"(value));
    return value;
}

INLINE ints widen_bytes(const uint8_t *from)
{
    return (ints)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
}

INLINE ints widen_words(const uint16_t *from)
{
    return (ints)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from));
}

/* Of NaN and 0, the maximum is its second operand. */
INLINE __m512i round_within(floats value, float white)
{
    return _mm512_cvtps_epi32(_mm512_min_ps(_mm512_max_ps(value, splat(0)), splat(white)));
}

INLINE void narrow_bytes(const floats values[4], uint8_t *to)
{
    for (int v = 0; v < 4; v++)
        _mm_storeu_si128((void *)(to + v * ELEMENTS),
                         _mm512_cvtepi32_epi8(round_within(values[v], UINT8_MAX)));
}

INLINE void narrow_words(const floats values[4], uint16_t *to)
{
    for (int v = 0; v < 4; v++)
        _mm256_storeu_si256((void *)(to + v * ELEMENTS),
                            _mm512_cvtepi32_epi16(round_within(values[v], UINT16_MAX)));
}

INLINE shorts clamp_bytes(shorts value)
{
    return (shorts)_mm512_min_epi16(_mm512_max_epi16((__m512i)value, _mm512_setzero_si512()),
                                    _mm512_set1_epi16(UINT8_MAX));
}

/* Of each four elements, 0xF5 picks 1, 1, 3, 3 and 0xFF picks 3 throughout. */
INLINE floats spread_alpha(floats pixels, int channels)
{
    return channels == 2 ? _mm512_permute_ps(pixels, 0xF5) : _mm512_permute_ps(pixels, 0xFF);
}

/* Transposes the 4 x 4 blocks of four vectors. 0x44 picks the lower pairs, and 0xEE the upper. */
INLINE void transpose_fours(floats rows[4])
{
    const floats low = _mm512_unpacklo_ps(rows[0], rows[1]),
                 high = _mm512_unpackhi_ps(rows[0], rows[1]);
    const floats next_low = _mm512_unpacklo_ps(rows[2], rows[3]);
    const floats next_high = _mm512_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm512_shuffle_ps(low, next_low, 0x44);
    rows[1] = _mm512_shuffle_ps(low, next_low, 0xEE);
    rows[2] = _mm512_shuffle_ps(high, next_high, 0x44);
    rows[3] = _mm512_shuffle_ps(high, next_high, 0xEE);
}

/* 0x88 picks the even quarters of two vectors, and 0xDD the odd. */
INLINE void transpose(floats rows[ELEMENTS])
{
    UNROLLED
    for (int i = 0; i < ELEMENTS; i += 4)
        transpose_fours(rows + i);
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const floats even = _mm512_shuffle_f32x4(rows[i], rows[4 + i], 0x88);
        const floats odd = _mm512_shuffle_f32x4(rows[i], rows[4 + i], 0xDD);
        const floats next_even = _mm512_shuffle_f32x4(rows[8 + i], rows[12 + i], 0x88);
        const floats next_odd = _mm512_shuffle_f32x4(rows[8 + i], rows[12 + i], 0xDD);
        rows[i] = _mm512_shuffle_f32x4(even, next_even, 0x88);
        rows[4 + i] = _mm512_shuffle_f32x4(odd, next_odd, 0x88);
        rows[8 + i] = _mm512_shuffle_f32x4(even, next_even, 0xDD);
        rows[12 + i] = _mm512_shuffle_f32x4(odd, next_odd, 0xDD);
    }
}

INLINE floats multiply_subtract(floats a, floats b, floats c)
{
    return _mm512_fnmadd_ps(a, b, c);
}

INLINE bool any_set(ints mask)
{
    return _mm512_movepi32_mask((__m512i)mask) != 0;
}

INLINE words lesser_words(words a, words b)
{
    return (words)_mm512_min_epu16((__m512i)a, (__m512i)b);
}

INLINE void narrow_levels(const ints levels[4], uint8_t *to)
{
    const __m512i low = _mm512_packs_epi32((__m512i)levels[0], (__m512i)levels[1]);
    const __m512i high = _mm512_packs_epi32((__m512i)levels[2], (__m512i)levels[3]);
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    _mm512_storeu_si512(to, _mm512_permutexvar_epi32(order, _mm512_packus_epi16(low, high)));
}

#endif
