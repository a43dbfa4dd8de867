/* AVX2 with FMA. */
#ifndef GF_VECTOR_AVX2_H
#define GF_VECTOR_AVX2_H

#include <immintrin.h>

#define VECTOR_BYTES 32
#define VECTOR_ESTIMATES
#include "vector.h"

INLINE floats multiply_add(floats a, floats b, floats c)
{
    return _mm256_fmadd_ps(a, b, c);
}

INLINE quad multiply_add_quad(quad a, quad b, quad c)
{
    return _mm_fmadd_ps(a, b, c);
}

INLINE floats at_least(floats value, floats least)
{
    return _mm256_max_ps(value, least);
}

INLINE floats square_root(floats value)
{
    return _mm256_sqrt_ps(value);
}

INLINE floats in_register(floats value)
{
    __asm__("" : "+v"(value));
    return value;
}

INLINE ints widen_bytes(const uint8_t *from)
{
    return (ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from));
}

INLINE ints widen_words(const uint16_t *from)
{
    return (ints)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from));
}

/* NaN passes the minimum and converts to INT32_MIN, which packing raises to 0. */
INLINE __m256i round_level(floats value)
{
    return _mm256_cvtps_epi32(_mm256_min_ps(splat(UINT16_MAX), value));
}

/* Packing works within each half of a register, so this and narrow_words restore the order. */
INLINE void narrow_levels(const ints levels[4], uint8_t *to)
{
    const __m256i low = _mm256_packs_epi32((__m256i)levels[0], (__m256i)levels[1]);
    const __m256i high = _mm256_packs_epi32((__m256i)levels[2], (__m256i)levels[3]);
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    _mm256_storeu_si256((void *)to,
                        _mm256_permutevar8x32_epi32(_mm256_packus_epi16(low, high), order));
}

INLINE void narrow_bytes(const floats values[4], uint8_t *to)
{
    ints levels[4];
    UNROLLED
    for (int v = 0; v < 4; v++)
        levels[v] = (ints)round_level(values[v]);
    narrow_levels(levels, to);
}

INLINE void narrow_words(const floats values[4], uint16_t *to)
{
    for (int v = 0; v < 4; v += 2) {
        const __m256i both =
            _mm256_packus_epi32(round_level(values[v]), round_level(values[v + 1]));
        _mm256_storeu_si256((void *)(to + v * ELEMENTS), _mm256_permute4x64_epi64(both, 0xD8));
    }
}

INLINE shorts clamp_bytes(shorts value)
{
    return (shorts)_mm256_min_epi16(_mm256_max_epi16((__m256i)value, _mm256_setzero_si256()),
                                    _mm256_set1_epi16(UINT8_MAX));
}

/* Of each four elements, 0xF5 picks 1, 1, 3, 3 and 0xFF picks 3 throughout. */
INLINE floats spread_alpha(floats pixels, int channels)
{
    return channels == 2 ? _mm256_permute_ps(pixels, 0xF5) : _mm256_permute_ps(pixels, 0xFF);
}

/* Transposes the 4 x 4 blocks of four vectors. 0x44 picks the lower pairs, and 0xEE the upper. */
INLINE void transpose_fours(floats rows[4])
{
    const floats low = _mm256_unpacklo_ps(rows[0], rows[1]),
                 high = _mm256_unpackhi_ps(rows[0], rows[1]);
    const floats next_low = _mm256_unpacklo_ps(rows[2], rows[3]);
    const floats next_high = _mm256_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm256_shuffle_ps(low, next_low, 0x44);
    rows[1] = _mm256_shuffle_ps(low, next_low, 0xEE);
    rows[2] = _mm256_shuffle_ps(high, next_high, 0x44);
    rows[3] = _mm256_shuffle_ps(high, next_high, 0xEE);
}

/* 0x20 picks the lower halves, and 0x31 the upper. */
INLINE void transpose(floats rows[ELEMENTS])
{
    transpose_fours(rows);
    transpose_fours(rows + 4);
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const floats first = rows[i], second = rows[4 + i];
        rows[i] = _mm256_permute2f128_ps(first, second, 0x20);
        rows[4 + i] = _mm256_permute2f128_ps(first, second, 0x31);
    }
}

INLINE floats multiply_subtract(floats a, floats b, floats c)
{
    return _mm256_fnmadd_ps(a, b, c);
}

INLINE bool any_set(ints mask)
{
    return _mm256_movemask_ps((__m256)mask) != 0;
}

INLINE words lesser_words(words a, words b)
{
    return (words)_mm256_min_epu16((__m256i)a, (__m256i)b);
}

#endif
