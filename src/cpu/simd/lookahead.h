/* Asks the cache for some rectangles a few lines at a time, from within a loop that only computes.
 * Asking for many lines at once would wait for memory just as loading them does. */
#ifndef GF_SIMD_LOOKAHEAD_H
#define GF_SIMD_LOOKAHEAD_H

#include "base/integers.h"
#include "cpu/program.h"
#include "vector.h"

typedef struct {
    gf_patch *patch; /* what is left of the one in hand */
    const gf_patch *end;
    int at; /* in its first row */
} lookahead;

INLINE void look_ahead(lookahead *ahead, int lines)
{
    gf_patch *patch = ahead->patch;
    if (patch == ahead->end)
        return;
    if (patch->rows == 0) {
        ahead->patch++;
        return;
    }
    const uint8_t *next = patch->first + ahead->at;
    ahead->at += lines * GF_CACHE_LINE;
    if (ahead->at >= patch->row_size) {
        /* The last lines end with the row. */
        next -= gf_min(ahead->at - patch->row_size, (int)(next - patch->first));
        ahead->at = 0;
        patch->first += --patch->rows ? patch->pitch : 0;
    }
    UNROLLED
    for (ptrdiff_t i = 0; i < lines; i++)
        __builtin_prefetch(next + i * GF_CACHE_LINE, 0, 2);
}

#endif
