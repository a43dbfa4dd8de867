#include "cpu/ops/operation.h"
#include "cpu/pointwise.h"
#include "ops/rank.h"

static void residue(const gf_pointwise *job, const float *const *from, int count, float *to)
{
    const gf_residue how = *(const gf_residue *)job->parameters;
    const ints is_alpha = alpha_elements(job->pass);
    const int alpha_channels = job->pass->has_alpha ? job->pass->channels : 0;
    const float *const smooth = from[0];
    const float *const originals = from[1];
    for (ptrdiff_t at = 0; at < count; at += ELEMENTS) {
        const floats original = load(originals + at);
        const floats smoothed = load(smooth + at);
        const floats detail = original - smoothed;
        if (!how.despeckles) {
            store(to + at, choose(is_alpha, original, detail));
            continue;
        }
        ints replaced = magnitude(detail) > how.threshold;
        /* A new alpha could uncover a hidden colour, so it brings its own. */
        if (alpha_channels)
            replaced |= magnitude(spread_alpha(detail, alpha_channels)) > how.threshold;
        store(to + at, choose(replaced, smoothed, original));
    }
}

bool GF_FOR_ISA(gf_cpu_residue)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                                const gf_surface *from, const gf_surface *to)
{
    return gf_run_pointwise(lane,
                            &(gf_pointwise){pass, parameters, from, 2, to, .compute = residue});
}
