/* The second pass of a box whose row is cut into runs. A run's sum serves every window that has a
 * run in that place, so each is computed once. */
#ifndef GF_CPU_BOX_ROW_H
#define GF_CPU_BOX_ROW_H

#include "cpu/program.h"

bool gf_box_row_shares_runs(const gf_term *term);

/* `run_sums` has room for as much as `row` holds, and the destination's floats for `count`. */
void gf_box_row_run(const gf_kernels *kernels, const gf_taps *taps, int channels, const float *row,
                    int count, float *run_sums, const gf_destination *to);

#endif
