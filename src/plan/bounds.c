#include "plan/bounds.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/integers.h"

static const gf_bounds unbounded = {0};
static const gf_bounds zero = {0, 0, INFINITY, INFINITY};

/* Twice what one rounding can do, which leaves room for the rounding of these doubles. */
static const double slack = FLT_EPSILON;

/* The value of the last bit in a significand of `digits` bits. */
static double last_place(double magnitude, int digits)
{
    return isinf(magnitude) ? magnitude : ldexp(1, ilogb(magnitude) - (digits - 1));
}

/* Volatile, as GCC 12 drops a pair of such conversions when it vectorises them. */
static double nearest_float(double value)
{
    const volatile float nearest = (float)value;
    return nearest;
}

/* From bounds of an exact result. Rounding keeps numbers in order, so it takes the ends to ends.
 * It also leaves a multiple of a power of two one, as it only ever drops low bits. */
static gf_bounds rounded(gf_bounds x)
{
    if (!gf_is_bounded(x) || !(fmax(-x.low, x.high) <= FLT_MAX))
        return unbounded;
    x.low = nearest_float(x.low);
    x.high = nearest_float(x.high);
    x.least = fmax(fmax(x.least * (1 - slack), x.grain), fmax(x.low, -x.high));
    x.grain = fmax(x.grain, last_place(x.least, FLT_MANT_DIG));
    return x.least >= FLT_MIN ? x : unbounded;
}

/* By its exponent and the zeros at the end of its significand. */
static int lowest_bit(float value)
{
    const int fraction_bits = FLT_MANT_DIG - 1;
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (int)(bits >> fraction_bits & 0xFF) - (FLT_MAX_EXP - 1) - fraction_bits +
           __builtin_ctz(bits | 1U << fraction_bits);
}

/* A photo's resampling has tens of thousands of weights, so this loop calls nothing. */
gf_bounds gf_any_of(const float *values, size_t count)
{
    gf_bounds all = {values[0], values[0], INFINITY, INFINITY};
    int grain = INT_MAX;
    for (size_t i = 0; i < count; i++) {
        const double value = values[i];
        all.low = value < all.low ? value : all.low;
        all.high = value > all.high ? value : all.high;
        if (value == 0)
            continue;
        if (!isnormal(values[i]))
            return unbounded;
        all.least = fabs(value) < all.least ? fabs(value) : all.least;
        grain = gf_min(grain, lowest_bit(values[i]));
    }
    all.grain = grain < INT_MAX ? ldexp(1, grain) : INFINITY;
    return all;
}

gf_bounds gf_exactly(float value)
{
    return gf_any_of(&value, 1);
}

gf_bounds gf_either(gf_bounds a, gf_bounds b)
{
    if (!gf_is_bounded(a) || !gf_is_bounded(b))
        return unbounded;
    return (gf_bounds){fmin(a.low, b.low), fmax(a.high, b.high), fmin(a.least, b.least),
                       fmin(a.grain, b.grain)};
}

gf_bounds gf_any_sample(gf_sample sample)
{
    return sample == GF_F32 ? unbounded : (gf_bounds){0, gf_sample_white(sample), 1, 1};
}

gf_bounds gf_between(double low, double high)
{
    return low <= high ? rounded((gf_bounds){low, high, low, 0}) : zero;
}

gf_bounds gf_given(gf_bounds step, gf_bounds result)
{
    return gf_is_bounded(step) ? result : unbounded;
}

gf_bounds gf_or_zero(gf_bounds x)
{
    return gf_either(x, zero);
}

gf_bounds gf_absolute(gf_bounds x)
{
    return (gf_bounds){fmax(fmax(x.low, -x.high), 0), fmax(-x.low, x.high), x.least, x.grain};
}

static bool may_be_zero(gf_bounds x)
{
    return x.low <= 0 && x.high >= 0;
}

/* If `a` is zero, the sum is `b`. If not, `b` is too small to take half of it away, or both are
 * so large that their last places bound what is left. */
static double least_after_cancelling(gf_bounds a, gf_bounds b, int digits)
{
    return fmin(may_be_zero(a) ? b.least : INFINITY, last_place(a.least / 2, digits));
}

/* Of two numbers whose significands have up to `digits` bits. */
static gf_bounds exact_sum(gf_bounds a, gf_bounds b, int digits)
{
    if (!gf_is_bounded(a) || !gf_is_bounded(b))
        return unbounded;
    const bool cancels = (a.low < 0 && b.high > 0) || (a.high > 0 && b.low < 0);
    const double least =
        cancels ? fmax(least_after_cancelling(a, b, digits), least_after_cancelling(b, a, digits))
                : fmin(a.least, b.least);
    const double low = a.low + b.low;
    const double high = a.high + b.high;
    return (gf_bounds){low - fabs(low) * DBL_EPSILON, high + fabs(high) * DBL_EPSILON, least,
                       fmin(a.grain, b.grain)};
}

/* Even the product within an fma is held to be normal, so as not to depend on how that is built. */
static gf_bounds exact_product(gf_bounds a, gf_bounds b)
{
    if (!gf_is_bounded(a) || !gf_is_bounded(b) || a.least * b.least < FLT_MIN)
        return unbounded;
    const double ends[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    return (gf_bounds){fmin(fmin(ends[0], ends[1]), fmin(ends[2], ends[3])),
                       fmax(fmax(ends[0], ends[1]), fmax(ends[2], ends[3])), a.least * b.least,
                       a.grain * b.grain};
}

gf_bounds gf_plus(gf_bounds a, gf_bounds b)
{
    return rounded(exact_sum(a, b, FLT_MANT_DIG));
}

gf_bounds gf_minus(gf_bounds a, gf_bounds b)
{
    return gf_plus(a, (gf_bounds){-b.high, -b.low, b.least, b.grain});
}

gf_bounds gf_times(gf_bounds a, gf_bounds b)
{
    return rounded(exact_product(a, b));
}

gf_bounds gf_fused(gf_bounds a, gf_bounds b, gf_bounds c)
{
    return rounded(exact_sum(exact_product(a, b), c, 2 * FLT_MANT_DIG));
}

gf_bounds gf_over(gf_bounds a, gf_bounds b)
{
    if (!gf_is_bounded(a) || !gf_is_bounded(b))
        return unbounded;
    const double most = gf_absolute(a).high / b.least;
    const bool positive = a.low >= 0 && b.low >= 0;
    /* A divisor that can only be one number, if that is a power of two, merely moves the point. */
    const bool is_exact = gf_absolute(b).high == b.grain;
    return rounded((gf_bounds){positive ? 0 : -most, most, a.least / gf_absolute(b).high,
                               is_exact ? a.grain / b.grain : 0});
}

gf_bounds gf_root(gf_bounds x)
{
    return x.low < 0 ? unbounded : rounded((gf_bounds){0, sqrt(x.high), sqrt(x.least), 0});
}

/* Terms that may be those of `term`, and that add up to between `low` and `high` if nothing is
 * rounded. */
static gf_bounds accumulated(gf_bounds term, double low, double high, size_t count)
{
    const double drift = pow(1 + slack, (double)count - 1);
    const bool cancels = low < 0 && high > 0;
    if (!gf_is_bounded(term) || (cancels && term.grain < FLT_MIN))
        return unbounded;
    return rounded(
        (gf_bounds){low * drift, high * drift, cancels ? term.grain : term.least, term.grain});
}

gf_bounds gf_sum_of(gf_bounds term, int count)
{
    return accumulated(term, fmin(term.low, 0) * count, fmax(term.high, 0) * count, (size_t)count);
}

gf_bounds gf_sum_of_products(gf_bounds a, gf_bounds b, int count)
{
    return gf_sum_of(exact_product(a, b), count);
}

gf_bounds gf_weighted_sum(const float *weights, size_t sums, size_t count, gf_bounds sample)
{
    const double below = fmin(sample.low, 0);
    const double above = fmax(sample.high, 0);
    double low = 0;
    double high = 0;
    for (const float *list = weights; list < weights + sums * count; list += count) {
        double positive = 0;
        double negative = 0;
        for (size_t i = 0; i < count; i++)
            *(list[i] > 0 ? &positive : &negative) += list[i];
        low = fmin(low, positive * below + negative * above);
        high = fmax(high, positive * above + negative * below);
    }
    return accumulated(exact_product(gf_any_of(weights, sums * count), sample), low, high, count);
}

gf_bounds gf_coverage_of(gf_bounds alpha, float white)
{
    return gf_times(alpha, gf_exactly(1 / white));
}

gf_bounds gf_brightness_of(gf_bounds colour)
{
    static const float weights[] = {2126, 7152, 722};
    return gf_weighted_sum(weights, 1, GF_COUNT_OF(weights), colour);
}
