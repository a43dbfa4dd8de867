/* The pictures that --report shows of one image, as PNG or JPEG files in memory.
 *
 * A page must stay small enough to open however many images fail. So the first failures get large
 * pictures, later ones small pictures, and in the end there are none. Images finish in any order,
 * yet the page must not depend on that: both sizes are made, and one is chosen in input order. */
#ifndef CLI_CHECK_PICTURES_H
#define CLI_CHECK_PICTURES_H

#include "codec/codec.h"
#include "golden/compare.h"
#include "golden/picture.h"

typedef enum {
    LAYER_GOLDEN,
    LAYER_RESULT,
    LAYER_DIFFERENCE,
    LAYER_COUNT,
} picture_layer;

typedef struct {
    gf_format format;
    gf_bytes file; /* empty if there is no such picture */
} encoded_picture;

typedef struct {
    gf_view view;
    encoded_picture layers[LAYER_COUNT];
} picture_set;

typedef struct report_pictures {
    picture_set whole;
    picture_set close_up; /* exact pixels around the worst one; empty if `whole` is exact */
    struct report_pictures *smaller; /* until one size is chosen */
} report_pictures;

typedef struct {
    const gf_image *golden; /* or NULL */
    const gf_image *result;
    double tolerance;
    const gf_difference *difference;
} picture_subject;

/* `spent` is the bytes of the pictures chosen so far. `*pictures` starts as NULL, may stay so, and
 * must be freed even after a failure. */
bool report_pictures_make(const picture_subject *subject, size_t spent, report_pictures **pictures,
                          gf_error *error);

/* Keeps the size that the page can still afford, if any, and returns its bytes. */
size_t report_pictures_settle(report_pictures **pictures, size_t spent);

void report_pictures_free(report_pictures *pictures);

#endif
