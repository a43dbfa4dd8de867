/* The sRGB decoding curve, as tables that last as long as the plan. Linear values are in the range
 * of the plan's input. */
#ifndef GF_SRGB_H
#define GF_SRGB_H

#include "plan/planner.h"

/* The linear value of each level of integer input. */
const float *gf_srgb_levels(gf_planner *planner);

/* The linear values halfway between the levels of an integer `output`. */
const float *gf_srgb_thresholds(gf_planner *planner, gf_sample output);

#endif
