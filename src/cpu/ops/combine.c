#include "cpu/ops/operation.h"
#include "cpu/pointwise.h"

static void unpremultiply(const gf_pass *pass, float flat_gain, const float *input,
                          const float *term, int count, float *to)
{
    const ints is_alpha = alpha_elements(pass);
    const int channels = pass->channels;
    const float white = pass->white;
    for (ptrdiff_t at = 0; at < count; at += ELEMENTS) {
        const floats sums = load(term + at);
        const floats a = spread_alpha(sums, channels) / flat_gain;
        const floats alpha = choose(a < 0, splat(0), a * white);
        store(to + at, choose(is_alpha, alpha, choose(a > 0, sums / a, load(input + at))));
    }
}

/* Lets the centre's colour stand in for what alpha hid of its neighbours. */
INLINE floats fill_hidden(floats sums, floats centre, int channels)
{
    const floats hidden = spread_alpha(sums, channels);
    return choose(hidden == 0, sums, multiply_add(centre, hidden, sums));
}

INLINE floats combined(const gf_combination *how, floats centre, floats first, floats second)
{
    if (how->combine == GF_COMBINE_SUM)
        return first + second;
    if (how->combine == GF_COMBINE_MAGNITUDE)
        return square_root(multiply_add(first, first, second * second));
    if (how->combine == GF_COMBINE_NONE)
        return first;
    const floats detail = centre - first;
    floats sharp = multiply_add(splat(how->amount), detail, centre);
    if (how->has_limit) {
        const floats least = centre - how->limit;
        const floats most = centre + how->limit;
        sharp = choose(sharp < least, least, choose(sharp > most, most, sharp));
    }
    return choose(magnitude(detail) >= how->threshold, sharp, centre);
}

static void combine(const gf_pointwise *job, const float *const *from, int count, float *to)
{
    const gf_pass *pass = job->pass;
    const gf_combination *how = job->parameters;
    const float *const input = from[2];
    if (pass->has_alpha && how->smoothing) {
        unpremultiply(pass, how->flat_gain, input, from[0], count, to);
        return;
    }
    const gf_combination local = *how; /* which no store can alias */
    const ints is_alpha = alpha_elements(pass);
    const int alpha_channels = pass->has_alpha ? pass->channels : 0;
    const float *const firsts = from[0];
    const float *const seconds = from[1];
    for (ptrdiff_t at = 0; at < count; at += ELEMENTS) {
        const floats centre = load(input + at);
        floats first = load(firsts + at);
        floats second = load(seconds + at);
        if (alpha_channels) {
            first = fill_hidden(first, centre, alpha_channels);
            second = fill_hidden(second, centre, alpha_channels);
        }
        const floats result = combined(&local, centre, first, second);
        store(to + at, alpha_channels ? choose(is_alpha, centre, result) : result);
    }
}

bool GF_FOR_ISA(gf_cpu_combine)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                                const gf_surface *from, const gf_surface *to)
{
    return gf_run_pointwise(lane,
                            &(gf_pointwise){pass, parameters, from, 3, to, .compute = combine});
}
