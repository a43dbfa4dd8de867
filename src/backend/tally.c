#include "backend/tally.h"

#include <math.h>

#include "backend/hits.h"

enum {
    LEAST_FLOAT_EXPONENT = -149,
    BASE = 1 << GF_BITS_PER_BIN,
    /* A sum is below 2^63 units of the last bin. */
    SUM_DIGITS = GF_BINS + 8,
};

/* A whole number, least digit first, so that bin b starts at digit b. Digits may be of any size and
 * sign until they are carried. */
typedef struct {
    int64_t digits[2 * SUM_DIGITS];
} whole;

void gf_tally_merge(gf_tally *all, const gf_tally *more)
{
    for (int b = 0; b < GF_BINS; b++) {
        all->bins[b].sum += more->bins[b].sum;
        all->bins[b].squares_low += more->bins[b].squares_low;
        all->bins[b].squares_high += more->bins[b].squares_high;
    }
    all->count += more->count;
    all->nans += more->nans;
    if (more->highest > all->highest)
        all->highest = more->highest;
    if (more->lowest_negated > all->lowest_negated)
        all->lowest_negated = more->lowest_negated;
}

static void add_product(whole *number, int digit, uint64_t value, int64_t factor)
{
    for (; value > 0; value /= BASE)
        number->digits[digit++] += (int64_t)(value % BASE) * factor;
}

/* Returns false if the number is negative. */
static bool carry(whole *number)
{
    int64_t carried = 0;
    for (int i = 0; i < 2 * SUM_DIGITS; i++) {
        carried += number->digits[i];
        number->digits[i] = (int64_t)((uint64_t)carried % BASE);
        carried = (carried - number->digits[i]) / BASE;
    }
    return carried == 0;
}

static double value_of(const whole *number)
{
    double value = 0;
    for (int i = 2 * SUM_DIGITS - 1; i >= 0; i--)
        value = value * BASE + (double)number->digits[i];
    return value;
}

/* Returns false if the sum times `sign` is negative. */
static bool add_up(const gf_tally *tally, int sign, whole *sum)
{
    *sum = (whole){0};
    for (int b = 0; b < GF_BINS; b++) {
        const int64_t part = sign * tally->bins[b].sum;
        add_product(sum, b, (uint64_t)(part < 0 ? -part : part), part < 0 ? -1 : 1);
    }
    return carry(sum);
}

/* The count times the sum of squares, less the square of the sum: the variance times count^2. */
static double spread_of(const gf_tally *tally, const whole *sum)
{
    whole spread = {0};
    for (int b = 0; b < GF_BINS; b++) {
        add_product(&spread, 2 * b, tally->bins[b].squares_low, tally->count);
        add_product(&spread, 2 * b + 32 / GF_BITS_PER_BIN, tally->bins[b].squares_high,
                    tally->count);
    }
    for (int i = 0; i < SUM_DIGITS; i++)
        for (int j = 0; j < SUM_DIGITS; j++)
            spread.digits[i + j] -= sum->digits[i] * sum->digits[j];
    carry(&spread);
    return value_of(&spread);
}

gf_statistics gf_tally_statistics(const gf_tally *tally, const gf_layout *ranked)
{
    gf_statistics found = {NAN, NAN, NAN, NAN, tally->count, tally->nans};
    if (tally->count == 0)
        return found;
    const uint32_t bias = gf_score_bias(ranked->sample, false);
    found.min = gf_key_brightness(-tally->lowest_negated - bias, ranked, false);
    found.max = gf_key_brightness(tally->highest - bias, ranked, false);
    if (isinf(found.min) || isinf(found.max)) {
        found.mean = found.min + found.max;
        return found;
    }

    whole sum;
    const bool negative = !add_up(tally, 1, &sum);
    if (negative)
        add_up(tally, -1, &sum);
    const int exponent = ranked->sample == GF_F32 ? LEAST_FLOAT_EXPONENT : 0;
    const double divisor = tally->count * gf_key_divisor(ranked);
    const double mean = ldexp(value_of(&sum), exponent) / (negative ? -divisor : divisor);
    /* These last roundings must not take the mean of a flat picture off its one value. */
    found.mean = fmin(fmax(mean, found.min), found.max);
    found.stddev = ldexp(sqrt(spread_of(tally, &sum)), exponent) / divisor;
    return found;
}
