/* Holds results to the double-precision reference. */
#ifndef TESTS_TOLERANCE_H
#define TESTS_TOLERANCE_H

#include "backends/trial.h"

typedef enum {
    GENERAL_BOUND, /* the manual's rule for any chain */
    TIGHT_BOUND,   /* also within 0.51 of a level, or 0.75 at 16 bits */
} error_bound;

/* Runs the trial on every back end, and fails if the result strays from the reference. */
void check_trial(const trial *job, const gf_image *input, error_bound bound);

#endif
