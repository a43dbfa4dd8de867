/* Comes before every other file, with rounding.cl after it. The host defines:
 *   FROM_SIZE, TO_SIZE   bytes in a source and a target sample: 1, 2, or 4 for float
 *   CHANNELS, HAS_ALPHA, IS_GPU
 *
 * Rows start on 16-byte boundaries, with slack around them (see src/opencl/memory.c), so kernels
 * may load and store whole vectors past the end of a row. */

#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))
#if IS_GPU || !defined cl_intel_vec_len_hint
/* Unrolling puts a GPU's arrays in registers. A CPU device is only a stand-in, and compiles
 * sooner without. */
#if IS_GPU
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("nounroll")
#endif
#define GROUP_SIZE(x, y) __attribute__((reqd_work_group_size(x, y, 1)))
#else
/* Intel's CPU compiler vectorises two things wrongly: loops like `totals[i % 4] += ...`, and the
 * work-items of some kernels with barriers. */
#define UNROLL _Pragma("clang loop unroll(disable) vectorize(disable)")
#define GROUP_SIZE(x, y) __attribute__((reqd_work_group_size(x, y, 1), intel_vec_len_hint(1)))
#endif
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
        row[index] = convert_uchar_sat_rte(value);
    else if (TO_SIZE == 2)
        ((__global ushort *)row)[index] = convert_ushort_sat_rte(value);
    else
        ((__global float *)row)[index] = value;
}

INLINE void read_pixel(float *pixel, __global const uchar *row, int x, int size)
{
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        pixel[c] = load_sample(row, x * CHANNELS + c, size);
}

INLINE void write_pixel(__global uchar *row, int x, const float *pixel)
{
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        store_sample(row, x * CHANNELS + c, pixel[c]);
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
    return FROM_SIZE == 4 ? as_float(words[index]) : (float)level_in(words, index);
}

/* What pixels are ranked by; docs/arithmetic.md has the formulas. Grey comes as `red`. */
#define NO_KEY 0xFFFFFFFFu /* of NaN */

INLINE uint key_of_levels(uint red, uint green, uint blue)
{
    return COLORS < 3 ? red : 2126 * red + 7152 * green + 722 * blue;
}

INLINE uint key_of_floats(float red, float green, float blue)
{
    const float value = COLORS < 3 ? red : fma(722.0f, blue, fma(7152.0f, green, 2126.0f * red));
    /* Not `value == 0`, which a device may say of a denormal too. */
    const uint bits = as_uint(value) == 0x80000000u ? 0 : as_uint(value);
    /* Negative floats sort backwards as integers, and belong below the others. */
    return isnan(value) ? NO_KEY : bits >> 31 ? ~bits : bits | 0x80000000u;
}

/* Of the pixel that starts at source sample `first` of loaded words. */
INLINE uint key_in(const uint *words, int first)
{
    const int green = first + (COLORS < 3 ? 0 : 1), blue = first + (COLORS < 3 ? 0 : 2);
    return FROM_SIZE < 4 ? key_of_levels(level_in(words, first), level_in(words, green),
                                         level_in(words, blue))
                         : key_of_floats(sample_in(words, first), sample_in(words, green),
                                         sample_in(words, blue));
}

/* Word `index` of the target's bytes for `values`. */
INLINE uint target_word(const float *values, int index)
{
    if (TO_SIZE == 1)
        return as_uint(convert_uchar4_sat_rte(vload4(index, values)));
    if (TO_SIZE == 2)
        return as_uint(convert_ushort2_sat_rte(vload2(index, values)));
    return as_uint(values[index]);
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
