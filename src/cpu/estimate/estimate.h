/* Large dense kernels from bytes to bytes. A Fourier transform estimates each sum to within a
 * proven bound, which nearly always decides its level. Where it does not, the sum is computed. */
#ifndef GF_CPU_ESTIMATE_H
#define GF_CPU_ESTIMATE_H

#include "cpu/estimate/choice.h"
#include "cpu/source.h"

bool gf_estimate(gf_cpu_lane *lane, const gf_estimate_plan *plan, const gf_bordered *source,
                 int first_row, const gf_surface *to);

#endif
