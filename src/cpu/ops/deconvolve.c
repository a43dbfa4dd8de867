#include "cpu/ops/operation.h"
#include "cpu/pointwise.h"
#include "cpu/simd/deconvolution.h"

static void deconvolve(const gf_pointwise *job, const float *const *from, int count, float *to)
{
    const gf_deconvolution part = *(const gf_deconvolution *)job->parameters;
    const ints is_alpha = alpha_elements(job->pass);
    const float *const xs = from[0];
    const float *const ys = from[1];
    for (ptrdiff_t at = 0; at < count; at += ELEMENTS) {
        const floats y = load(ys + at);
        store(to + at, choose(is_alpha, y, deconvolved(part, load(xs + at), y)));
    }
}

bool GF_FOR_ISA(gf_cpu_deconvolve)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                                   const gf_surface *from, const gf_surface *to)
{
    return gf_run_pointwise(lane,
                            &(gf_pointwise){pass, parameters, from, 2, to, .compute = deconvolve});
}
