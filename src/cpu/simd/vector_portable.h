/* Any processor. Compilers turn these loops into NEON, or whatever else the target always has. */
#ifndef GF_VECTOR_PORTABLE_H
#define GF_VECTOR_PORTABLE_H

#include <math.h>

#define VECTOR_BYTES 16
#include "vector.h"

INLINE floats multiply_add(floats a, floats b, floats c)
{
    floats result = {0};
    for (int i = 0; i < ELEMENTS; i++)
        result[i] = fmaf(a[i], b[i], c[i]);
    return result;
}

INLINE floats multiply_subtract(floats a, floats b, floats c)
{
    return multiply_add(-a, b, c);
}

INLINE quad multiply_add_quad(quad a, quad b, quad c)
{
    return multiply_add(a, b, c);
}

INLINE floats at_least(floats value, floats least)
{
    return choose(value > least, value, least);
}

INLINE floats square_root(floats value)
{
    for (int i = 0; i < ELEMENTS; i++)
        value[i] = sqrtf(value[i]);
    return value;
}

INLINE floats in_register(floats value)
{
    return value;
}

INLINE ints widen_bytes(const uint8_t *from)
{
    ints value = {0};
    for (int i = 0; i < ELEMENTS; i++)
        value[i] = from[i];
    return value;
}

INLINE ints widen_words(const uint16_t *from)
{
    ints value = {0};
    for (int i = 0; i < ELEMENTS; i++)
        value[i] = from[i];
    return value;
}

/* Adding 2^23 rounds to a whole number, and leaves it in the low bits. */
INLINE void round_to_levels(const floats values[4], float white, int32_t levels[4 * ELEMENTS])
{
    for (int v = 0; v < 4; v++) {
        const floats shifted = clamp(values[v], white) + 0x1p23F;
        memcpy(levels + v * ELEMENTS, &shifted, sizeof shifted);
    }
}

INLINE void narrow_bytes(const floats values[4], uint8_t *to)
{
    int32_t levels[4 * ELEMENTS];
    round_to_levels(values, UINT8_MAX, levels);
    for (int i = 0; i < 4 * ELEMENTS; i++)
        to[i] = (uint8_t)levels[i];
}

INLINE void narrow_words(const floats values[4], uint16_t *to)
{
    int32_t levels[4 * ELEMENTS];
    round_to_levels(values, UINT16_MAX, levels);
    for (int i = 0; i < 4 * ELEMENTS; i++)
        to[i] = (uint16_t)levels[i];
}

/* A comparison gives all ones: the first clears negative numbers, the second fills large ones. */
INLINE shorts clamp_bytes(shorts value)
{
    return ((value & (value > 0)) | (value > UINT8_MAX)) & UINT8_MAX;
}

INLINE floats spread_alpha(floats pixels, int channels)
{
    floats alpha = {0};
    for (int i = 0; i < ELEMENTS; i++)
        alpha[i] = channels == 2 ? pixels[i | 1] : pixels[i | 3];
    return alpha;
}

INLINE void transpose(floats rows[ELEMENTS])
{
    const floats a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    UNROLLED
    for (int i = 0; i < ELEMENTS; i++)
        rows[i] = (floats){a[i], b[i], c[i], d[i]};
}

#endif
