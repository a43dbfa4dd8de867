/* Floats, under the names that src/ops/multigrid_steps.h asks for. */

typedef float real;
typedef int truth;
typedef __local uint *peak_store;

#define GLOBAL __global
#define uniform(value) ((float)(value))
#define fused fma

INLINE float pick(int condition, float if_true, float if_false)
{
    return condition ? if_true : if_false;
}

INLINE int below(int first, int stride, int limit)
{
    return first < limit;
}

INLINE float fetch(const __global float *from)
{
    return *from;
}

INLINE void keep(__global float *to, float value)
{
    *to = value;
}

INLINE float fetch_pairs(const __global float *even, const __global float *odd)
{
    return *even;
}

INLINE void keep_pairs(__global float *even, __global float *odd, float value)
{
    *even = value;
}

/* As a key that orders like the float, and is above 0. */
INLINE void note(peak_store *peaks, int number, float value)
{
    const uint bits = as_uint(value);
    if (value > -INFINITY)
        atomic_max(*peaks + number, as_int(bits) < 0 ? ~bits : bits | 0x80000000U);
}
