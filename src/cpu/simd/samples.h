/* Rows of any sample type to floats and back. */
#ifndef GF_SIMD_SAMPLES_H
#define GF_SIMD_SAMPLES_H

#include "vector.h"

#define STORE_GROUP (4 * ELEMENTS)

INLINE ints widen(const void *from, gf_sample sample, ptrdiff_t at)
{
    return sample == GF_U8 ? widen_bytes((const uint8_t *)from + at)
                           : widen_words((const uint16_t *)from + at);
}

/* A last vector that overlaps the one before it keeps within the row. */
INLINE void load_integers(const void *from, gf_sample sample, int count, float *to)
{
#pragma GCC unroll 4
    for (ptrdiff_t at = 0; at < count - ELEMENTS; at += ELEMENTS)
        store(to + at, to_floats(widen(from, sample, at)));
    store(to + count - ELEMENTS, to_floats(widen(from, sample, count - ELEMENTS)));
}

static void load_samples(const void *from, gf_sample sample, int count, float *to)
{
    if (count < ELEMENTS)
        for (int i = 0; i < count; i++)
            to[i] = gf_sample_at(from, sample, (size_t)i);
    else if (sample == GF_U8)
        load_integers(from, GF_U8, count, to);
    else if (sample == GF_U16)
        load_integers(from, GF_U16, count, to);
    else
        memcpy(to, from, (size_t)count * sizeof *to);
}

INLINE void store_group(const float *from, float gain, ptrdiff_t at, gf_sample sample, void *to)
{
    floats values[4];
    UNROLLED
    for (int v = 0; v < 4; v++)
        values[v] = load(from + at + v * ELEMENTS) * gain;
    if (sample == GF_U8)
        narrow_bytes(values, (uint8_t *)to + at);
    else if (sample == GF_U16)
        narrow_words(values, (uint16_t *)to + at);
    else
        for (int v = 0; v < 4; v++)
            store((float *)to + at + v * ELEMENTS, values[v]);
}

INLINE void store_groups(const float *from, float gain, int count, gf_sample sample, void *to)
{
    for (ptrdiff_t at = 0; at < count - STORE_GROUP; at += STORE_GROUP)
        store_group(from, gain, at, sample, to);
    store_group(from, gain, count - STORE_GROUP, sample, to);
}

static void store_samples(const float *from, float gain, int count, gf_sample sample, void *to)
{
    if (count < STORE_GROUP) {
        float padded[STORE_GROUP] = {0};
        float stored[STORE_GROUP];
        memcpy(padded, from, (size_t)count * sizeof *from);
        store_group(padded, gain, 0, sample, stored);
        memcpy(to, stored, (size_t)count * gf_sample_size(sample));
    } else if (sample == GF_U8) {
        store_groups(from, gain, count, GF_U8, to);
    } else if (sample == GF_U16) {
        store_groups(from, gain, count, GF_U16, to);
    } else {
        store_groups(from, gain, count, GF_F32, to);
    }
}

#endif
