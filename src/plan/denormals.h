/* Proves of a plan that a device which flushes denormals to zero computes the same bits. */
#ifndef GF_DENORMALS_H
#define GF_DENORMALS_H

#include "plan/bounds.h"
#include "plan/plan.h"

/* Holds for every picture of the input's type. Otherwise the error says where the proof fails. */
bool gf_prove_no_denormals(const gf_plan *plan, gf_error *error);

/* The same for one sequence. `values` has room for all of its, and receives their bounds: in the
 * last round, for those within a repeat. */
bool gf_bound_values(const gf_sequence *sequence, gf_pixel_bounds *values, gf_error *error);

#endif
