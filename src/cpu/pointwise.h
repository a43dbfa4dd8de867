/* Runs an operation that looks at one pixel at a time: on a piece of a row at once, as floats that
 * stay in the first cache. */
#ifndef GF_CPU_POINTWISE_H
#define GF_CPU_POINTWISE_H

#include "cpu/lane.h"

typedef struct gf_pointwise gf_pointwise;

struct gf_pointwise {
    const gf_pass *pass;
    const void *parameters;
    /* Each as large as `to`. One of a single channel is spread over all of its channels. */
    const gf_surface *from;
    int input_count;
    const gf_surface *to;
    /* On at most GF_PIECE floats, and on to the end of a vector. `to` may be any of the inputs.
     * NULL copies. */
    void (*compute)(const gf_pointwise *job, const float *const *from, int count, float *to);
    const float *colour_table; /* if not NULL, integer colours are looked up as they are read */
};

bool gf_run_pointwise(gf_lane *lane, const gf_pointwise *job);

#endif
