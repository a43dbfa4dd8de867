/* The operations that look at one pixel at a time. With alpha there are two or four channels, so a
 * vector holds whole pixels. */
#ifndef GF_SIMD_PIXELS_H
#define GF_SIMD_PIXELS_H

#include "vector.h"

INLINE ints alpha_lanes(const gf_pass *pass)
{
    ints mask = {0};
    for (int i = 0; pass->has_alpha && i < LANES; i++)
        mask[i] = (i + 1) & (pass->channels - 1) ? 0 : -1;
    return mask;
}

static void weigh(const gf_pass *pass, bool smoothing, const float *from, int count, float *to)
{
    const ints is_alpha = alpha_lanes(pass);
    const int channels = pass->channels;
    const float reciprocal = 1 / pass->white;
    for (ptrdiff_t at = 0; at < count; at += LANES) {
        const floats pixels = load(from + at);
        const floats a = spread_alpha(pixels, channels) * reciprocal;
        const floats weighted = choose(a == 0, splat(0), a * pixels);
        store(to + at, choose(is_alpha, smoothing ? a : 1 - a, weighted));
    }
}

static void finish_smoothing(const gf_pass *pass, float flat_gain, const float *input,
                             const float *term, int count, float *to)
{
    const ints is_alpha = alpha_lanes(pass);
    const int channels = pass->channels;
    const float white = pass->white;
    for (ptrdiff_t at = 0; at < count; at += LANES) {
        const floats sums = load(term + at);
        const floats a = spread_alpha(sums, channels) / flat_gain;
        store(to + at, choose(is_alpha, a * white, choose(a > 0, sums / a, load(input + at))));
    }
}

/* Lets the centre's colour stand in for what alpha hid of its neighbours. */
INLINE floats fill_hidden(floats sums, floats centre, int channels)
{
    const floats hidden = spread_alpha(sums, channels);
    return choose(hidden == 0, sums, multiply_add(centre, hidden, sums));
}

INLINE floats combine(const gf_stage *stage, floats centre, floats first, floats second)
{
    if (stage->combine == GF_COMBINE_SUM)
        return first + second;
    if (stage->combine == GF_COMBINE_MAGNITUDE)
        return square_root(multiply_add(first, first, second * second));
    if (stage->combine == GF_COMBINE_NONE)
        return first;
    const floats detail = centre - first;
    return choose(magnitude(detail) >= stage->threshold,
                  multiply_add(splat(stage->amount), detail, centre), centre);
}

static void finish(const gf_pass *pass, const gf_stage *stage, const float *input,
                   const float *const terms[2], int count, float *to)
{
    if (pass->has_alpha && stage->smoothing) {
        finish_smoothing(pass, stage->flat_gain, input, terms[0], count, to);
        return;
    }
    const gf_stage local = *stage; /* which no store can alias */
    const ints is_alpha = alpha_lanes(pass);
    const int alpha_channels = pass->has_alpha ? pass->channels : 0;
    const float *const firsts = terms[0];
    const float *const seconds = terms[1];
    for (ptrdiff_t at = 0; at < count; at += LANES) {
        const floats centre = load(input + at);
        floats first = load(firsts + at);
        floats second = load(seconds + at);
        if (alpha_channels) {
            first = fill_hidden(first, centre, alpha_channels);
            second = fill_hidden(second, centre, alpha_channels);
        }
        const floats result = combine(&local, centre, first, second);
        store(to + at, alpha_channels ? choose(is_alpha, centre, result) : result);
    }
}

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
    for (ptrdiff_t at = 0; at < count; at += LANES)
        store(scratch + at, square_root(square_root(clamp(load(values + at) * scale, 1))));
    for (ptrdiff_t at = 0; at < count; at += LANES) {
        const floats estimate = estimate_encoding(load(values + at) * scale, load(scratch + at));
        const ints level =
            __builtin_convertvector(clamp(estimate * (float)levels, (float)levels - 1), ints);
        memcpy(nearest + at, &level, sizeof level);
    }
    for (ptrdiff_t at = 0; at < count; at += LANES) {
        floats threshold = {0};
        UNROLLED
        for (int i = 0; i < LANES; i++)
            threshold[i] = thresholds[nearest[at + i]];
        ints level;
        memcpy(&level, nearest + at, sizeof level);
        store(reached + at, to_floats(level - (load(values + at) >= threshold)));
    }
}

static void convert(const gf_pass *pass, const gf_conversion *conversion, int levels,
                    const float *from, int count, float *to)
{
    const gf_conversion local = *conversion; /* which no store can alias */
    const ints is_alpha = alpha_lanes(pass);
    if (local.absolute || local.offset != 0) {
        const ints kept_bits = local.absolute ? is_alpha | INT32_MAX : ~(ints){0};
        const floats offset = choose(is_alpha, splat(0), splat(local.offset));
        for (ptrdiff_t at = 0; at < count; at += LANES)
            store(to + at, (floats)((ints)load(from + at) & kept_bits) + offset);
        from = to;
    }
    _Alignas(VECTOR_BYTES) float reached[GF_PIECE];
    if (local.level_thresholds)
        count_thresholds(from, pass->white, local.level_thresholds, levels, count, reached);
    const float multiplier = local.multiplier != 0 ? local.multiplier : 1;
    for (ptrdiff_t at = 0; at < count; at += LANES) {
        floats result = load(from + at) * multiplier;
        if (local.divisor != 0)
            result /= local.divisor;
        if (local.level_thresholds)
            result = choose(is_alpha, result, load(reached + at));
        if (local.canonical)
            result = choose(magnitude(result) > 0, result, splat(0));
        store(to + at, result);
    }
}

#endif
