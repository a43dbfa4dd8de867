/* The pictures that a report shows of one image, as PNG or JPEG files in memory.
 *
 * A page must stay small enough to open however many images fail. So the first failures get exact
 * pictures if those fit, or else large ones, later ones get small pictures, and in the end there
 * are none. Images finish in any order, yet the page must not depend on that: every size that might
 * be needed is made, and one is chosen in input order. */
#ifndef GF_REPORT_PICTURES_H
#define GF_REPORT_PICTURES_H

#include <stdatomic.h>

#include "codec/codec.h"
#include "golden/picture.h"
#include "golden/verdict.h"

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
    size_t until;            /* this size is for a page that has fewer bytes of pictures so far */
    struct gf_report_pictures *smaller; /* until one size is chosen */
} gf_report_pictures;

typedef struct {
    const gf_image *golden; /* or NULL */
    const gf_image *result;
    const gf_image *marks;
    const gf_judgement *judgement;
    gf_stretch stretch;
} gf_picture_subject;

/* About the most that making them takes. */
size_t gf_report_pictures_memory(const gf_layout *result);

/* What they hold, in all their sizes. */
size_t gf_report_pictures_size(const gf_report_pictures *pictures);

/* The bytes of the pictures chosen so far. A match has pictures only to show what was ignored or
 * excused, and has an allowance of its own, so that it takes nothing from a failure. */
typedef struct {
    atomic_size_t on_failures;
    atomic_size_t on_matches;
} gf_page_budget;

/* `*pictures` starts as NULL, may stay so, and must be freed even after a failure. */
bool gf_report_pictures_make(const gf_picture_subject *subject, const gf_page_budget *budget,
                             gf_report_pictures **pictures, gf_error *error);

/* Keeps the size that the page can still afford, if any, and charges it. */
void gf_report_pictures_settle(gf_report_pictures **pictures, gf_verdict verdict,
                               gf_page_budget *budget);

void gf_report_pictures_free(gf_report_pictures *pictures);

#endif
