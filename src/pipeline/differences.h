/* Counts where two computations of the same thing disagree, for --verify and the self-test. */
#ifndef GF_DIFFERENCES_H
#define GF_DIFFERENCES_H

#include "pipeline/engine.h"

/* Samples that differ. Any two NaNs are alike, as are the two zeros. */
uint64_t gf_count_sample_differences(const gf_image *a, const gf_image *b);

/* Ranks at which two trimmed lists differ. */
uint64_t gf_count_hit_differences(const gf_hits *a, const gf_hits *b);

/* In their hits and their statistics. */
uint64_t gf_count_outcome_differences(const gf_outcome *a, const gf_outcome *b);

#endif
