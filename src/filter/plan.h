/* A chain made ready for one kind of image. The plan holds every decision that can change a pixel;
 * docs/arithmetic.md says what each field computes. Directions are those of the stored picture. */
#ifndef GF_PLAN_H
#define GF_PLAN_H

#include "base/orientation.h"
#include "filter/chain.h"

typedef struct {
    int width;
    int height;
    int anchor_x;
    int anchor_y;
    int run_length; /* positions, in row order, that share one chain of fma */
    float *weights; /* in row order */
} gf_taps;

/* One linear filter: `dense`, or else `column`, then `row`, then a multiplication by `gain`. */
typedef struct {
    bool separable;
    gf_taps dense;
    gf_taps column; /* one wide */
    gf_taps row;    /* one high */
    float gain;
    bool is_box; /* separable with every weight 1, so running sums serve where they are exact */
} gf_term;

/* How a stage's terms, t0 and t1, and its input, c, make its result. */
typedef enum {
    GF_COMBINE_NONE,      /* t0 */
    GF_COMBINE_SUM,       /* t0 + t1 */
    GF_COMBINE_MAGNITUDE, /* sqrt(fma(t0, t0, t1 * t1)) */
    GF_COMBINE_UNSHARP,   /* d = c - t0; |d| >= threshold ? fma(amount, d, c) : c */
} gf_combine;

/* How far the window extends from the pixel being computed. */
typedef struct {
    int left;
    int right;
    int up;
    int down;
} gf_reach;

typedef struct {
    int term_count; /* 0 for a stage that only takes absolute values or adds an offset */
    gf_term terms[2];
    /* Above zero, the stage is a diffusion step at this rate. terms[0] then holds the equivalent
     * 3 x 3 weights, which describe it but are not how it is computed. */
    float diffusion_rate;
    gf_combine combine;
    float amount;
    float threshold;
    gf_reach reach; /* of one iteration, over all terms */
    int iterations;
    bool smoothing;  /* filters alpha too; only with GF_COMBINE_NONE */
    float flat_gain; /* what one iteration makes of an image of ones, rounding included */
    bool absolute;
    float offset;
} gf_stage;

typedef struct {
    gf_border border;
    int stage_count; /* filters that change nothing are left out */
    gf_stage *stages;
    gf_sample input;
    gf_sample output;
    /* With --linear and integer input: the linear value of each input level. Else NULL. */
    float *to_linear;
    /* With --linear and integer output: white(output) ascending values in the input's range. A
     * result's level is the number of them that it reaches. Else NULL. */
    float *level_thresholds;
} gf_plan;

/* A NULL chain plans a plain copy or change of depth. A failed plan needs no gf_plan_free. */
bool gf_plan_create(gf_plan *plan, const gf_chain *chain, gf_sample input, gf_sample output,
                    gf_orientation orientation, gf_error *error);
void gf_plan_free(gf_plan *plan);

#endif
