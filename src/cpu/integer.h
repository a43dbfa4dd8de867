/* Small kernels such as `sharpen` from bytes to bytes in 16-bit integers, where floats would be
 * exact too, and so give the same. */
#ifndef GF_CPU_INTEGER_H
#define GF_CPU_INTEGER_H

#include "cpu/source.h"
#include "cpu/tiles.h"

typedef struct {
    const gf_bordered *source;
    int first_row;
    const gf_surface *to;
    gf_integer_taps taps;
    int across[GF_MAX_INTEGER_TAPS]; /* of each tap from the anchor, in pixels */
    int down[GF_MAX_INTEGER_TAPS];
    int first_inside; /* the columns whose window stays between the image's sides */
    int end_inside;
} gf_integer_job;

/* Completes the job, and makes a tiling of it. False if the term or the surfaces do not qualify. */
bool gf_integer_tiling(gf_integer_job *job, const gf_term *term, gf_tiling *tiling);

#endif
