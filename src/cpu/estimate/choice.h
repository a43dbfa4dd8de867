/* Whether estimating a kernel's sums is quicker than computing them, and with which transform. */
#ifndef GF_CPU_ESTIMATE_CHOICE_H
#define GF_CPU_ESTIMATE_CHOICE_H

#include "cpu/estimate/error.h"

typedef struct {
    const gf_taps *taps;
    int length; /* of the transform */
    int rows;   /* of results that it gives */
    gf_estimate_error error;
    double weight_total;
    double cost; /* of a sample, in multiplications */
} gf_estimate_plan;

/* For `rows` of `samples` bytes each; 0 rows leaves their number open. False if summing wins. */
bool gf_plan_estimate(gf_estimate_plan *plan, const gf_term *term, int elements, size_t samples,
                      int rows);

#endif
