/* `iterate` takes many steps of one 3 x 3 stencil, several for each pass over memory. It applies
 * the border `keep` itself. */
#ifndef GF_ITERATE_H
#define GF_ITERATE_H

#include "ops/correlate.h"

typedef struct {
    int steps;
    float diffusion_rate; /* above zero, each step is a diffusion and `taps` only describes it */
    gf_taps taps;         /* anchored at the centre */
} gf_iteration;

#endif
