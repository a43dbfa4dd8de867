#include "cpu/ops/operation.h"
#include "cpu/pointwise.h"

/* The ends are exact, and let nothing of the other side through, not even a NaN. */
INLINE floats mix(floats before, floats after, floats share)
{
    return choose(share == 0, before,
                  choose(share == 1, after, multiply_add(share, after - before, before)));
}

static void blend(const gf_pointwise *job, const float *const *from, int count, float *to)
{
    const ints is_alpha = alpha_elements(job->pass);
    const int alpha_channels = job->pass->has_alpha ? job->pass->channels : 0;
    const float *const results = from[0];
    const float *const inputs = from[1];
    const float *const levels = from[2];
    for (ptrdiff_t at = 0; at < count; at += ELEMENTS) {
        const floats after = load(results + at);
        const floats before = load(inputs + at);
        floats share = load(levels + at) * (1.0F / UINT16_MAX);
        if (alpha_channels) {
            const floats alpha_after = spread_alpha(after, alpha_channels);
            const floats alpha_before = spread_alpha(before, alpha_channels);
            const floats alpha = mix(alpha_before, alpha_after, share);
            const ints by_alpha = ~is_alpha & (alpha_after != alpha_before) & (alpha > 0);
            share = choose(by_alpha, share * alpha_after / alpha, share);
        }
        store(to + at, mix(before, after, share));
    }
}

bool GF_FOR_ISA(gf_cpu_blend)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                              const gf_surface *from, const gf_surface *to)
{
    return gf_run_pointwise(lane, &(gf_pointwise){pass, parameters, from, 3, to, .compute = blend});
}
