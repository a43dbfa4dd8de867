/* Compares two images by their pixels, not by how they are stored: grey equals the same RGB, opaque
 * alpha equals none, and a level equals what a change of depth makes of it. Everything else counts,
 * the colour under transparent pixels too, unless the criteria leave it out. No image in this
 * folder's interfaces may be CMYK. */
#ifndef GF_COMPARE_H
#define GF_COMPARE_H

#include "base/image.h"

/* All zeros asks for equal pixels. */
typedef struct {
    double tolerance;      /* in 8-bit levels, whatever the images' depth */
    bool tolerance_is_raw; /* so it is in the actual image's own range instead */
    double max_differing;  /* pixels, or per cent of them */
    bool max_differing_is_percent;
    bool ignore_antialiasing;
    bool ignore_hidden;          /* colour where both pixels are fully transparent */
    const gf_rectangle *ignored; /* they may reach past the image */
    size_t ignored_count;
    const gf_image *masks; /* of the actual image's size; pixels from half white up are ignored */
    size_t mask_count;
} gf_criteria;

/* Pixels that are ignored or excused count as equal in all but their own two counts. */
typedef struct {
    /* False if the sizes differ. The other fields are then zero. */
    bool comparable;
    uint64_t differing; /* pixels with a channel further off than the tolerance */
    uint64_t ignored;   /* those that would differ, but were left out */
    uint64_t excused;   /* or were taken for antialiasing */
    /* These take no account of the tolerance. */
    double max_difference; /* in the range of `actual`; infinite between NaN and a number */
    int worst_x;           /* the first pixel, in row order, that is off by so much */
    int worst_y;
    /* In decibels, over red, green, blue and, if it differs anywhere, alpha. Infinite if equal. */
    double psnr;
} gf_difference;

/* With nothing left out. */
gf_difference gf_compare(const gf_image *expected, const gf_image *actual, double tolerance);

/* The same with the tolerance of the criteria, which must leave nothing out. */
gf_difference gf_compare_within(const gf_image *expected, const gf_image *actual,
                                const gf_criteria *criteria);

/* What came of one pixel, in order of how much it deserves to be seen. */
enum {
    GF_MARK_EQUAL,
    GF_MARK_IGNORED,
    GF_MARK_TOLERATED,
    GF_MARK_EXCUSED,
    GF_MARK_SLIGHTEST,      /* from here up it differs, by the logarithm of the difference */
    GF_MARK_GREATEST = 255, /* also where only one image has a pixel */
};

/* `marks` becomes an image of those bytes, large enough for both. The caller frees it. */
bool gf_compare_and_mark(const gf_image *expected, const gf_image *actual,
                         const gf_criteria *criteria, gf_difference *difference, gf_image *marks,
                         gf_error *error);

#endif
