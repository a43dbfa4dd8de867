/* `convert` maps each sample by itself: curves, absolute values, scales, offsets and changes of
 * depth. */
#ifndef GF_CONVERT_H
#define GF_CONVERT_H

#include "plan/planner.h"

/* In this order. All zeros is a plain copy. Alpha only changes its depth. */
typedef struct {
    const float *to_linear; /* the value of each level of integer input */
    bool absolute;
    bool scales;
    float scale;
    float offset;
    /* Ascending, and as many as the output's white. With them, a colour is not multiplied: its
     * level is the number of them that it reaches. */
    const float *level_thresholds;
    float multiplier; /* 0 for none */
    float divisor;    /* 0 for none */
    bool canonical;   /* for floats on their way out: -0 becomes 0, and NaN becomes `nan` */
    float nan;
} gf_conversion;

gf_value gf_plan_convert(gf_planner *planner, gf_value from, const gf_conversion *conversion,
                         gf_sample to);

#endif
