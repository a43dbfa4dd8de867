/* Vectors, in the notation that GCC and Clang share. Each vector_<isa>.h sets the width and adds
 * the few operations that have no operator:
 *
 *   multiply_add, square_root    rounded once
 *   multiply_subtract            c - a * b, rounded once
 *   multiply_add_quad            multiply_add on four floats, whatever the width
 *   at_least                     the greater, or the second if the first is NaN
 *   in_register                  keeps a value that is used twice from being loaded twice
 *   widen_bytes, widen_words     load one vector's worth of small integers
 *   narrow_bytes, narrow_words   clamp, round and store four vectors; NaN becomes 0
 *   clamp_bytes                  limits 16-bit numbers to 0..255
 *   spread_alpha                 copies the last sample of each pixel to its others
 *   transpose                    exchanges the rows and columns of ELEMENTS vectors
 *
 * and, if it defines VECTOR_ESTIMATES:
 *
 *   any_set                      whether a comparison held in any element
 *   lesser_words                 the minimum of 16-bit numbers
 *   narrow_levels                clamps four vectors of integers, and stores them as bytes
 */
#ifndef GF_VECTOR_H
#define GF_VECTOR_H

#include <string.h>

#include "base/inline.h"
#include "cpu/loops.h"

/* Arguments that are constants at the call then choose code at compile time, and arrays of
 * vectors stay in registers. Without optimisation it would only make the build slow. */
#ifdef __OPTIMIZE__
#define INLINE GF_ALWAYS_INLINE
#else
#define INLINE static inline
#endif
#define UNROLLED _Pragma("GCC unroll 16")

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t ints __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t shorts __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef float quad __attribute__((vector_size(16)));

#define ELEMENTS ((ptrdiff_t)VECTOR_BYTES / 4)

INLINE floats load(const float *from)
{
    floats value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE void store(float *to, floats value)
{
    memcpy(to, &value, sizeof value);
}

INLINE floats splat(float value)
{
    return value - (floats){0};
}

INLINE floats to_floats(ints value)
{
    return __builtin_convertvector(value, floats);
}

/* Keeps the compiler from splitting an address into base and index, which on Intel's cores costs
 * an instruction its fused load. */
INLINE void *settled(const void *address)
{
    __asm__("" : "+r"(address));
    return (void *)address;
}

/* `mask` comes from a comparison. */
INLINE floats choose(ints mask, floats if_set, floats if_clear)
{
    return (floats)((mask & (ints)if_set) | (~mask & (ints)if_clear));
}

INLINE floats magnitude(floats value)
{
    return (floats)((ints)value & INT32_MAX);
}

/* With alpha there are two or four channels, so a vector holds whole pixels, and a sample is the
 * last of its pixel when the next one's number has its low bits clear. */
INLINE ints alpha_elements(const gf_pass *pass)
{
    ints mask = {0};
    for (int i = 0; pass->has_alpha && i < ELEMENTS; i++)
        mask[i] = (i + 1) & (pass->channels - 1) ? 0 : -1;
    return mask;
}

/* NaN becomes 0. */
INLINE floats clamp(floats value, float limit)
{
    return choose(value > 0, choose(value < limit, value, splat(limit)), splat(0));
}

#endif
