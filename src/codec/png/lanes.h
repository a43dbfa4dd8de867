/* Sixteen bytes at once, for the filters in both directions. */
#ifndef GF_PNG_LANES_H
#define GF_PNG_LANES_H

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef uint8_t gf_lanes __attribute__((vector_size(16)));

static inline gf_lanes gf_load_lanes(const uint8_t *bytes)
{
    gf_lanes lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

/* By how much `a` is the greater, or 0. */
static inline gf_lanes gf_excess(gf_lanes a, gf_lanes b)
{
#ifdef __SSE2__
    return (gf_lanes)_mm_subs_epu8((__m128i)a, (__m128i)b);
#else
    return (a - b) & (gf_lanes)(a > b);
#endif
}

/* The nearest of the three to left + up - corner. That is the greater neighbour if the corner lies
 * in or below the lowest third of the way between them, the lesser if in or above the highest
 * third, and else the corner. This form needs no more than a byte. */
static inline gf_lanes gf_paeth(gf_lanes left, gf_lanes up, gf_lanes corner)
{
    const gf_lanes low = left - gf_excess(left, up), high = up + gf_excess(left, up);
    const gf_lanes from_low = gf_excess(corner, low), to_high = gf_excess(high, corner);
    const gf_lanes take_high = (gf_lanes)(gf_excess(from_low, gf_excess(to_high, from_low)) == 0);
    const gf_lanes take_low = (gf_lanes)(gf_excess(to_high, gf_excess(from_low, to_high)) == 0);
    return (high & take_high) | (low & take_low) | (corner & ~(take_high | take_low));
}

static inline uint8_t gf_paeth_of_one(uint8_t left, uint8_t up, uint8_t corner)
{
    return gf_paeth((gf_lanes){left}, (gf_lanes){up}, (gf_lanes){corner})[0];
}

#endif
