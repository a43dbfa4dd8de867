/* Compares two images by their pixels, not by how they are stored: grey equals the same RGB, opaque
 * alpha equals none, and a level equals what a change of depth makes of it. Everything else counts,
 * the colour under transparent pixels too. No image in this folder's interfaces may be CMYK. */
#ifndef GF_COMPARE_H
#define GF_COMPARE_H

#include "base/image.h"

typedef struct {
    /* False if the sizes differ. The other fields are then zero. */
    bool comparable;
    uint64_t differing; /* pixels with a channel further off than the tolerance */
    /* These take no account of the tolerance. */
    double max_difference; /* in the range of `actual`; infinite between NaN and a number */
    int worst_x;           /* the first pixel, in row order, that is off by so much */
    int worst_y;
    /* In decibels, over red, green, blue and, if it differs anywhere, alpha. Infinite if equal. */
    double psnr;
} gf_difference;

/* `tolerance` is in 8-bit levels, whatever the images' depth. */
gf_difference gf_compare(const gf_image *expected, const gf_image *actual, double tolerance);

#endif
