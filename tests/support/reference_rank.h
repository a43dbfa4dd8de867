/* Medians, despeckle and morphology, by looking at every sample of every window. */
#ifndef TESTS_REFERENCE_RANK_H
#define TESTS_REFERENCE_RANK_H

#include "support/reference.h"

/* It takes arguments by position only. A NaN is ranked, not taken for an unknown value. */
reference_operation reference_rank;

#endif
