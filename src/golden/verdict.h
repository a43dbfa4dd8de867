/* Whether a result passes against its golden. */
#ifndef GF_VERDICT_H
#define GF_VERDICT_H

#include "golden/compare.h"

/* All zeros asks for equal pixels. */
typedef struct {
    double tolerance;     /* in 8-bit levels */
    double max_differing; /* pixels, or per cent of them */
    bool max_differing_is_percent;
} gf_criteria;

typedef enum {
    GF_VERDICT_MATCH,
    GF_VERDICT_DIFFERENT,
    GF_VERDICT_OTHER_SIZE,
    GF_VERDICT_MISSING, /* there is no golden */
} gf_verdict;

typedef struct {
    gf_verdict verdict;
    gf_layout expected; /* zeros without a golden */
    gf_layout actual;
    gf_difference difference;
} gf_judgement;

/* `golden` may be NULL. */
gf_judgement gf_judge(const gf_image *golden, const gf_image *actual, const gf_criteria *criteria);

#endif
