/* What both ways to write Huffman codes begin with. Neither has a branch for each coefficient or
 * block: those that get a code are gathered into one list, which is then coded as a whole. */
#ifndef GF_JPEG_PLACES_H
#define GF_JPEG_PLACES_H

#include "codec/jpeg/simd/vector.h"

enum {
    LAST_PLACE = GF_DCT_AREA - 1,
    IN_COLOUR = GF_DCT_AREA, /* added to a place */
    MOST_BLOCKS = GF_MCUS_AT_ONCE * GF_MOST_MCU_BLOCKS,
    MOST_LISTED = MOST_BLOCKS * GF_DCT_AREA,
    LONGEST_PUT = 56,
};

/* Which places get a code: the DC, the values, every sixteenth zero of a run before a value, and
 * the last place, where a zero stands for the end of the block. */
INLINE uint64_t places_to_code(uint64_t nonzero)
{
    uint64_t places = nonzero | 1;
    const uint64_t before_last_value = ~(uint64_t)0 >> __builtin_clzll(places);
    for (;;) {
        uint64_t within_15 = places | places << 1;
        within_15 |= within_15 << 2;
        within_15 |= within_15 << 4;
        within_15 |= within_15 << 8;
        const uint64_t too_far = ~within_15 & before_last_value;
        if (__builtin_expect(!too_far, 1))
            return places | (uint64_t)1 << LAST_PLACE;
        places |= too_far & -too_far;
    }
}

#endif
