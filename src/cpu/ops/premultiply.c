#include "ops/premultiply.h"
#include "cpu/ops/operation.h"
#include "cpu/pointwise.h"

static void premultiply(const gf_pointwise *job, const float *const *from, int count, float *to)
{
    const gf_pass *pass = job->pass;
    const bool smoothing = ((const gf_premultiplication *)job->parameters)->smoothing;
    const float *const source = from[0];
    const ints is_alpha = alpha_elements(pass);
    const int channels = pass->channels;
    const float reciprocal = 1 / pass->white;
    for (ptrdiff_t at = 0; at < count; at += ELEMENTS) {
        const floats pixels = load(source + at);
        const floats a = spread_alpha(pixels, channels) * reciprocal;
        const floats colour = choose(a == 0, splat(0), a * pixels);
        store(to + at, choose(is_alpha, smoothing ? a : 1 - a, colour));
    }
}

bool GF_FOR_ISA(gf_cpu_premultiply)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                                    const gf_surface *from, const gf_surface *to)
{
    return gf_run_pointwise(lane,
                            &(gf_pointwise){pass, parameters, from, 1, to, .compute = premultiply});
}
