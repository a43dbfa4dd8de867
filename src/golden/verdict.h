/* Whether a result passes against its golden. */
#ifndef GF_VERDICT_H
#define GF_VERDICT_H

#include "golden/compare.h"
#include "golden/regions.h"

typedef enum {
    GF_VERDICT_ERROR, /* first, so that an image which never reached a verdict cannot pass */
    GF_VERDICT_MATCH,
    GF_VERDICT_DIFFERENT,
    GF_VERDICT_OTHER_SIZE,
    GF_VERDICT_MISSING, /* there is no golden */
    /* Only one who checks many images gives these two. */
    GF_VERDICT_EXTRA, /* a golden without an image */
    GF_VERDICT_SKIPPED,
} gf_verdict;

/* The caller frees `regions.largest`. */
typedef struct {
    gf_verdict verdict;
    gf_layout expected; /* zeros without a golden */
    gf_layout actual;
    gf_difference difference;
    gf_regions regions; /* last: all before it is plain data */
} gf_judgement;

/* `golden` may be NULL. Unless `marks` is NULL, it gets those of gf_compare_and_mark for the caller
 * to free, even after a failure, and the regions are found. */
bool gf_judge(const gf_image *golden, const gf_image *actual, const gf_criteria *criteria,
              gf_judgement *judgement, gf_image *marks, gf_error *error);

#endif
