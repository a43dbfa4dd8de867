/* Vectors, under the names that ops/multigrid_steps.h asks for. */
#ifndef GF_SIMD_REALS_H
#define GF_SIMD_REALS_H

#include "vector.h"

typedef floats real;
typedef ints truth;
typedef floats peak_store;

#define GLOBAL
#define UNROLL UNROLLED
#define uniform splat
#define fetch load
#define fused multiply_add
#define keep store
#define pick choose

INLINE floats divide(floats dividend, floats divisor)
{
    return dividend / divisor;
}

INLINE ints element_numbers(void)
{
    ints numbers = {0};
    UNROLLED
    for (int i = 0; i < ELEMENTS; i++)
        numbers[i] = i;
    return numbers;
}

INLINE ints below(int first, int stride, int limit)
{
    return element_numbers() * stride < limit - first;
}

INLINE void note(floats *peaks, int number, floats value)
{
    peaks[number] = at_least(value, peaks[number]);
}

/* Widening and narrowing integers interleave in a way that needs no table for each width. */
typedef uint32_t half_vector __attribute__((vector_size(VECTOR_BYTES / 2)));
typedef uint64_t pairs __attribute__((vector_size(VECTOR_BYTES)));
enum {
    EVEN_SHIFT = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : 32,
    ODD_SHIFT = 32 - EVEN_SHIFT,
};

INLINE floats fetch_pairs(const float *even, const float *odd)
{
    half_vector halves[2];
    memcpy(&halves[0], even, sizeof *halves);
    memcpy(&halves[1], odd, sizeof *halves);
    return (floats)(__builtin_convertvector(halves[0], pairs) << EVEN_SHIFT |
                    __builtin_convertvector(halves[1], pairs) << ODD_SHIFT);
}

INLINE void keep_pairs(float *even, float *odd, floats value)
{
    const half_vector halves[] = {__builtin_convertvector((pairs)value >> EVEN_SHIFT, half_vector),
                                  __builtin_convertvector((pairs)value >> ODD_SHIFT, half_vector)};
    memcpy(even, &halves[0], sizeof *halves);
    memcpy(odd, &halves[1], sizeof *halves);
}

#endif
