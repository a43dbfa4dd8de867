/* The pictures that a report shows of one image, as PNG or JPEG files in memory.
 *
 * A page must stay small enough to open however many images fail. So the first failures get large
 * pictures, later ones small pictures, and in the end there are none. Images finish in any order,
 * yet the page must not depend on that: both sizes are made, and one is chosen in input order. */
#ifndef GF_REPORT_PICTURES_H
#define GF_REPORT_PICTURES_H

#include "codec/codec.h"
#include "golden/compare.h"
#include "golden/picture.h"

typedef enum {
    GF_LAYER_GOLDEN,
    GF_LAYER_RESULT,
    GF_LAYER_DIFFERENCE,
    GF_LAYER_COUNT,
} gf_picture_layer;

typedef struct {
    gf_format format;
    gf_bytes file; /* empty if there is no such picture */
} gf_encoded_picture;

typedef struct {
    gf_view view;
    gf_encoded_picture layers[GF_LAYER_COUNT];
} gf_picture_set;

typedef struct gf_report_pictures {
    gf_picture_set whole;
    gf_picture_set close_up; /* exact pixels around the worst one; empty if `whole` is exact */
    struct gf_report_pictures *smaller; /* until one size is chosen */
} gf_report_pictures;

typedef struct {
    const gf_image *golden; /* or NULL */
    const gf_image *result;
    double tolerance;
    const gf_difference *difference;
} gf_picture_subject;

/* About the most that making them takes. */
size_t gf_report_pictures_memory(void);

/* `spent` is the bytes of the pictures chosen so far. `*pictures` starts as NULL, may stay so, and
 * must be freed even after a failure. */
bool gf_report_pictures_make(const gf_picture_subject *subject, size_t spent,
                             gf_report_pictures **pictures, gf_error *error);

/* Keeps the size that the page can still afford, if any, and returns its bytes. */
size_t gf_report_pictures_settle(gf_report_pictures **pictures, size_t spent);

void gf_report_pictures_free(gf_report_pictures *pictures);

#endif
