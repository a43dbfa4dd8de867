#include "ops/convert.h"
#include "cpu/ops/operation.h"
#include "cpu/pointwise.h"

/* The sRGB encoding of 0..1, good to 3e-6, given also its fourth root. */
INLINE floats estimate_encoding(floats linear, floats root)
{
    static const float coefficients[] = {0.0617343075F, -0.294247637F, 0.621002284F,  -0.825280017F,
                                         1.35457265F,   0.141958263F,  -0.0597390114F};
    floats curve = splat(coefficients[0]);
    UNROLLED
    for (size_t i = 1; i < sizeof coefficients / sizeof *coefficients; i++)
        curve = multiply_add(curve, root, splat(coefficients[i]));
    return choose(linear < 0.0031308F, linear * 12.92F, curve);
}

/* An estimate within half a level leaves only the nearest threshold in doubt. In one loop, the
 * processor would wait out each of these slow steps in turn. */
static void count_thresholds(const float *values, float white, const float *thresholds, int levels,
                             int count, float *reached)
{
    _Alignas(VECTOR_BYTES) float scratch[GF_PIECE];
    _Alignas(VECTOR_BYTES) int32_t nearest[GF_PIECE];
    const float scale = 1 / white;
    for (ptrdiff_t at = 0; at < count; at += ELEMENTS)
        store(scratch + at, square_root(square_root(clamp(load(values + at) * scale, 1))));
    for (ptrdiff_t at = 0; at < count; at += ELEMENTS) {
        const floats estimate = estimate_encoding(load(values + at) * scale, load(scratch + at));
        const ints level =
            __builtin_convertvector(clamp(estimate * (float)levels, (float)levels - 1), ints);
        memcpy(nearest + at, &level, sizeof level);
    }
    for (ptrdiff_t at = 0; at < count; at += ELEMENTS) {
        floats threshold = {0};
        UNROLLED
        for (int i = 0; i < ELEMENTS; i++)
            threshold[i] = thresholds[nearest[at + i]];
        ints level;
        memcpy(&level, nearest + at, sizeof level);
        store(reached + at, to_floats(level - (load(values + at) >= threshold)));
    }
}

/* All but `to_linear`. */
static void convert(const gf_pointwise *job, const float *const *sources, int count, float *to)
{
    const gf_pass *pass = job->pass;
    const gf_conversion local =
        *(const gf_conversion *)job->parameters; /* which no store can alias */
    const int levels = (int)gf_sample_white(job->to->sample);
    const float *from = sources[0];
    const ints is_alpha = alpha_elements(pass);
    if (local.absolute || local.scales || local.offset != 0) {
        const ints kept_bits = local.absolute ? is_alpha | INT32_MAX : ~(ints){0};
        const floats scale = choose(is_alpha, splat(1), splat(local.scales ? local.scale : 1));
        const floats offset = choose(is_alpha, splat(0), splat(local.offset));
        for (ptrdiff_t at = 0; at < count; at += ELEMENTS)
            store(to + at, (floats)((ints)load(from + at) & kept_bits) * scale + offset);
        from = to;
    }
    _Alignas(VECTOR_BYTES) float reached[GF_PIECE];
    if (local.level_thresholds)
        count_thresholds(from, pass->white, local.level_thresholds, levels, count, reached);
    const floats nan = splat(local.nan);
    const float multiplier = local.multiplier != 0 ? local.multiplier : 1;
    for (ptrdiff_t at = 0; at < count; at += ELEMENTS) {
        floats result = load(from + at) * multiplier;
        if (local.divisor != 0)
            result /= local.divisor;
        if (local.level_thresholds)
            result = choose(is_alpha, result, load(reached + at));
        /* Only NaN is not at least 0 in size, and adding 0 turns -0 into 0. */
        if (local.canonical)
            result = choose(magnitude(result) >= 0, result + 0.0F, nan);
        store(to + at, result);
    }
}

bool GF_FOR_ISA(gf_cpu_convert)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                                const gf_surface *from, const gf_surface *to)
{
    const gf_conversion *conversion = parameters;
    const bool computes = conversion->absolute || conversion->scales || conversion->offset != 0 ||
                          conversion->level_thresholds || conversion->multiplier != 0 ||
                          conversion->divisor != 0 || conversion->canonical;
    const gf_pointwise job = {
        pass, parameters, from, 1, to, computes ? convert : NULL, conversion->to_linear};
    return gf_run_pointwise(lane, &job);
}
