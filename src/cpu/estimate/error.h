/* How far a Fourier transform's estimate can lie from the float that the direct sum gives. */
#ifndef GF_CPU_ESTIMATE_ERROR_H
#define GF_CPU_ESTIMATE_ERROR_H

#include "ops/correlate.h"

/* At most `fixed + per_spread * spread` levels, for the spread that the estimators report. */
typedef struct {
    double fixed;
    double per_spread;
} gf_estimate_error;

/* What the bound needs to know of a kernel. A column's length is the root of the sum of its squared
 * weights. "Chained" totals count each column once for every column from it to the last. */
typedef struct {
    int nonzero_count;
    double total;
    double mass;      /* the total of the weights' magnitudes */
    double sum_error; /* of the direct sum of bytes, at most */
    double lengths;   /* of the columns */
    double chained_lengths;
    double sums; /* of the columns, as magnitudes */
    double chained_sums;
} gf_weight_sizes;

gf_weight_sizes gf_measure_weights(const gf_taps *taps);

gf_estimate_error gf_bound_estimate(const gf_weight_sizes *sizes, int transform_length);

#endif
