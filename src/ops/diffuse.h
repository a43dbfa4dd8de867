/* `diffuse` takes a few steps of Perona and Malik's diffusion, which stops at edges, in one pass
 * over memory. It applies the border `keep` itself. */
#ifndef GF_DIFFUSE_H
#define GF_DIFFUSE_H

#include "plan/plan.h"

enum {
    /* In a stage. Each costs a tile one more pixel of halo on every side. */
    GF_MOST_DIFFUSION_STEPS = 4
};

typedef struct {
    int steps;
    float rate;
    float per_square; /* turns the sum of the colours' squared differences into (d / contrast)^2 */
    /* To load a tile's halo with. A step is symmetric, so a mirrored or wrapped halo stays one, and
     * next to the edge reflecting is clamping. So the border is loaded once, and then evolves with
     * the picture, but for `zero` and `keep`, whose pixels are held. */
    gf_border halo_border;
} gf_diffusion;

#endif
