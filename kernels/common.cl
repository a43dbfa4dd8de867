/* Comes before every other file. The host defines:
 *   FROM_SIZE, TO_SIZE   bytes in a source and a target sample: 1, 2, or 4 for float
 *   CHANNELS, HAS_ALPHA
 *
 * Rows start on 16-byte boundaries, with slack around them (see surface.c), so kernels may load and
 * store whole vectors past the end of a row. */

#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define GROUP_SIZE(x, y) __attribute__((reqd_work_group_size(x, y, 1)))
#define ROUND_UP(value, multiple) (((value) + (multiple)-1) / (multiple) * (multiple))

/* A surface is three arguments. */
#define SURFACE(name) __global uchar *name, long name##_offset, int name##_pitch
#define SOURCE(name) __global const uchar *restrict name, long name##_offset, int name##_pitch
#define TARGET(name) __global uchar *restrict name, long name##_offset, int name##_pitch
#define ROW(name, y) (name + name##_offset + (long)(y)*name##_pitch)

#define COLORS (CHANNELS - HAS_ALPHA)

/* As gf_border. */
enum {
    CLAMP,
    REFLECT,
    MIRROR,
    WRAP,
    ZERO,
    KEEP
};

INLINE int modulo(int value, int period)
{
    const int rest = value % period;
    return rest < 0 ? rest + period : rest;
}

/* The position inside 0..size-1 that stands for `position`. ZERO clamps, as its alpha needs. */
INLINE int map_to_inside(int position, int size, int border)
{
    if (position >= 0 && position < size)
        return position;
    if (border == WRAP)
        return modulo(position, size);
    if ((border != REFLECT && border != MIRROR) || size == 1)
        return clamp(position, 0, size - 1);
    const int period = border == REFLECT ? 2 * size : 2 * size - 2;
    const int phase = modulo(position, period);
    return phase < size ? phase : period - phase - (border == REFLECT);
}

/* Adding 2^23 leaves a small number's nearest integer, ties to even, in the low bits of the float.
 * GPUs add eight times as fast as they convert. */
#define TWO_TO_23 8388608.0f
#define TWO_TO_23_BITS 0x4B000000u

INLINE uint rounded_bits(float value, int size)
{
    return as_uint(fmin(fmax(value, 0.0f), size == 1 ? 255.0f : 65535.0f) + TWO_TO_23);
}

INLINE float load_sample(__global const uchar *row, int index, int size)
{
    if (size == 1)
        return row[index];
    if (size == 2)
        return ((__global const ushort *)row)[index];
    return ((__global const float *)row)[index];
}

INLINE void store_sample(__global uchar *row, int index, float value)
{
    if (TO_SIZE == 1)
        row[index] = (uchar)rounded_bits(value, 1);
    else if (TO_SIZE == 2)
        ((__global ushort *)row)[index] = (ushort)rounded_bits(value, 2);
    else
        ((__global float *)row)[index] = value;
}

/* Loads `count` words, `unit` (1, 2 or 4) at a time. `address` is aligned to a unit. */
INLINE void load_words(uint *words, __global const uchar *address, int count, int unit)
{
    UNROLL
    for (int i = 0; i < count; i += unit) {
        if (unit == 4)
            vstore4(((__global const uint4 *)address)[i / 4], 0, words + i);
        else if (unit == 2)
            vstore2(((__global const uint2 *)address)[i / 2], 0, words + i);
        else
            words[i] = ((__global const uint *)address)[i];
    }
}

/* Source sample `index` of loaded words, where samples are integers. */
INLINE uint level_in(const uint *words, int index)
{
    if (FROM_SIZE == 1)
        return words[index / 4] >> (index % 4 * 8) & 0xFF;
    return words[index / 2] >> (index % 2 * 16) & 0xFFFF;
}

INLINE float sample_in(const uint *words, int index)
{
    if (FROM_SIZE == 4)
        return as_float(words[index]);
#if CONVERT_BY_ADDING
    return as_float(level_in(words, index) | TWO_TO_23_BITS) - TWO_TO_23;
#else
    return (float)level_in(words, index);
#endif
}

/* Word `index` of the target's bytes for `values`. Shifting pushes 2^23's own bits out. */
INLINE uint target_word(const float *values, int index)
{
    if (TO_SIZE == 4)
        return as_uint(values[index]);
    if (TO_SIZE == 2)
        return rounded_bits(values[2 * index], 2) + (rounded_bits(values[2 * index + 1], 2) << 16) -
               TWO_TO_23_BITS;
    return rounded_bits(values[4 * index], 1) + (rounded_bits(values[4 * index + 1], 1) << 8) +
           (rounded_bits(values[4 * index + 2], 1) << 16) +
           (rounded_bits(values[4 * index + 3], 1) << 24) - TWO_TO_23_BITS;
}

/* Stores `count` samples, a multiple of 4, at a multiple of `count` samples from a row's start. */
INLINE void store_samples(__global uchar *address, const float *values, int count)
{
    const int words = count * TO_SIZE / 4;
    const int unit = words % 4 == 0 ? 4 : words % 2 == 0 ? 2 : 1;
    UNROLL
    for (int i = 0; i < words; i += unit) {
        if (unit == 4)
            ((__global uint4 *)address)[i / 4] =
                (uint4)(target_word(values, i), target_word(values, i + 1),
                        target_word(values, i + 2), target_word(values, i + 3));
        else if (unit == 2)
            ((__global uint2 *)address)[i / 2] =
                (uint2)(target_word(values, i), target_word(values, i + 1));
        else
            ((__global uint *)address)[i] = target_word(values, i);
    }
}
