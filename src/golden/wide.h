/* Pixels of any layout in one form, which is what makes "equal, though stored differently" mean
 * the same to the comparison, the digest and the difference picture. */
#ifndef GF_WIDE_H
#define GF_WIDE_H

#include <math.h>

#include "base/image.h"

/* Rows are widened this many pixels at a time, on the stack. */
#define GF_WIDE_RUN 128

/* Red, green, blue and alpha. Grey is repeated, and absent alpha is opaque. */
typedef struct {
    float channel[4];
} gf_wide_pixel;

/* The range that holds both kinds of sample: 16-bit levels, or floats if either is. */
static inline gf_sample gf_wide_range(gf_sample a, gf_sample b)
{
    return a == GF_F32 || b == GF_F32 ? GF_F32 : GF_U16;
}

/* Whether `count` pixels from (x, y) on have the same bytes in both, and so need no widening. */
bool gf_stored_alike(const gf_image *a, const gf_image *b, int x, int y, int count);

/* Reads `count` pixels from (x, y) on, scaled to a `range` that gf_wide_range gave. */
void gf_widen(const gf_image *image, int x, int y, int count, gf_sample range, gf_wide_pixel *out);

/* NaN is equal to NaN, and infinitely far from every number. */
static inline double gf_sample_distance(float a, float b)
{
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return isnan(a) || isnan(b) ? INFINITY : fabs((double)a - b);
}

/* The largest distance that a tolerance in 8-bit levels allows in `range`. */
static inline double gf_wide_tolerance(double levels, gf_sample range)
{
    return range == GF_F32 ? levels / 255 : levels * 257;
}

#endif
