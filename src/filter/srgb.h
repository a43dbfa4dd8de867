/* The sRGB decoding curve, as the tables behind --linear. */
#ifndef GF_SRGB_H
#define GF_SRGB_H

#include "base/image.h"

/* The linear value of each level of an integer sample, in that sample's range. The caller frees
 * the table. */
float *gf_srgb_levels(gf_sample sample, gf_error *error);

/* The linear values halfway between the levels of an integer `output`, in the range of `input`. */
float *gf_srgb_thresholds(gf_sample input, gf_sample output, gf_error *error);

#endif
