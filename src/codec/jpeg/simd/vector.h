/* What the other headers here are written in. An instruction set's file first defines TARGET,
 * `vec`, its number of 128-bit LANES and V(), which names an operation as x86 does, and then the
 * functions here. */
#ifndef GF_JPEG_VECTOR_H
#define GF_JPEG_VECTOR_H

#include "base/inline.h"
#include "codec/jpeg/simd/routines.h"
#include "jpeg/arithmetic.h"

#define INLINE GF_ALWAYS_INLINE TARGET
/* Arrays of vectors stay in registers only then, and a distribution's -O2 would not do it. */
#define UNROLLED _Pragma("GCC unroll 8")

/* Of the second and the third lane. The fourth is at their sum. */
typedef struct {
    ptrdiff_t second, third;
} lane_offsets;

INLINE vec load(const void *from)
{
    vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE void store(void *to, vec value)
{
    memcpy(to, &value, sizeof value);
}

/* Of each two 16-bit numbers, in 32 bits. */
INLINE vec dot_pairs(vec pairs, int first, int second)
{
    return V(madd_epi16)(pairs, V(set1_epi32)((int)((unsigned)second << 16 | (uint16_t)first)));
}

/* Of 32-bit numbers, keeping the sign. */
INLINE vec shift_down(vec values, unsigned shift);
/* Of 16-bit numbers. */
INLINE vec with_sign_of(vec magnitudes, vec signs);
INLINE bool share_bits(vec a, vec b);

INLINE vec in_every_lane(const void *from);
INLINE vec load_lanes(const int16_t *from, lane_offsets offsets);
INLINE void store_lanes(int16_t *to, lane_offsets offsets, vec value);
/* Half a vector of bytes, as 16-bit numbers. */
INLINE vec load_widened(const uint8_t *from);
/* The first half of each lane goes to one row, and the second to the next. */
INLINE void store_two_rows(uint8_t *to, size_t stride, vec value);
/* Two vectors' worth: a lane of the one and of the other by turns. */
INLINE void store_alternating(uint8_t *to, vec first, vec second);

/* A quarter of a vector's worth of pixels, each as green, red, green, blue. Packing the four
 * quarters to bytes mixes them up, until `sort_quarters`. */
INLINE vec load_quarter(const uint8_t *rgb, size_t quarter);
INLINE vec sort_quarters(vec packed);
INLINE void store_rgb(uint8_t *rgb, const vec colours[3]);

#endif
