#include "ops/portable_math.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/integers.h"

enum {
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023,
};

/* ln 2 in two parts. The first is so short that its multiples are exact. */
static const double LN2_HIGH = 0x1.62e42feep-1;
static const double LN2_LOW = 0x1.a39ef35793c76p-33;

static double power_of_two(int exponent)
{
    const uint64_t bits = (uint64_t)(exponent + EXPONENT_BIAS) << FRACTION_BITS;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Takes an even number of coefficients, lowest first. The even and the odd ones go through two
 * chains, which the processor runs side by side. */
static inline double polynomial(const double *coefficients, size_t count, double x)
{
    const double square = x * x;
    double even = 0;
    double odd = 0;
    for (size_t i = count; i > 0; i -= 2) {
        even = even * square + coefficients[i - 2];
        odd = odd * square + coefficients[i - 1];
    }
    return even + odd * x;
}

double gf_exp(double x)
{
    static const double taylor[] = {
        1.0,
        1.0,
        1.0 / 2,
        1.0 / 6,
        1.0 / 24,
        1.0 / 120,
        1.0 / 720,
        1.0 / 5040,
        1.0 / 40320,
        1.0 / 362880,
        1.0 / 3628800,
        1.0 / 39916800,
        1.0 / 479001600,
        1.0 / 6227020800,
    };
    if (x < -700)
        return 0;
    const int doublings = (int)(x * M_LOG2E + (x < 0 ? -0.5 : 0.5));
    const double rest = (x - doublings * LN2_HIGH) - doublings * LN2_LOW;
    return polynomial(taylor, GF_COUNT_OF(taylor), rest) * power_of_two(doublings);
}

/* With x = m * 2^e and m near 1, ln m = 2 atanh((m - 1) / (m + 1)). */
static double logarithm(double x)
{
    static const double series[] = {2.0,      2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,
                                    2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19};
    const double raised = x * M_SQRT2;
    uint64_t bits = 0;
    memcpy(&bits, &raised, sizeof bits);
    const int exponent = (int)(bits >> FRACTION_BITS) - EXPONENT_BIAS;
    const double near_one = x * power_of_two(-exponent);
    const double ratio = (near_one - 1) / (near_one + 1);
    const double fraction = ratio * polynomial(series, GF_COUNT_OF(series), ratio * ratio);
    return exponent * LN2_HIGH + (exponent * LN2_LOW + fraction);
}

double gf_pow(double base, double exponent)
{
    return gf_exp(exponent * logarithm(base));
}

/* 1 - x^2 / (n (n + 1)) * (1 - x^2 / ((n + 2) (n + 3)) * ...), from n = `first`. */
static double alternating_series(double x, int first)
{
    double sum = 1;
    for (int n = first + 18; n >= first; n -= 2)
        sum = 1 - sum * x * x / (n * (n + 1));
    return sum;
}

void gf_sin_cos_degrees(double degrees, double *sine, double *cosine)
{
    /* fmod and floor are exact in every C library. */
    const double turn = fmod(degrees, 360);
    const int quarters = (int)floor(turn / 90 + 0.5);
    const double radians = (turn - 90 * quarters) * (M_PI / 180);
    const double s = radians * alternating_series(radians, 2);
    const double c = alternating_series(radians, 1);
    const double cycle[] = {s, c, -s, -c};
    *sine = cycle[(quarters + 4) % 4];
    *cosine = cycle[(quarters + 5) % 4];
}

gf_phase gf_root_of_unity(int index, int count)
{
    const int quarter = count / 4;
    gf_phase root;
    gf_sin_cos_degrees(360.0 * (index % quarter) / count, &root.sine, &root.cosine);
    for (int turns = index / quarter; turns > 0; turns--)
        root = (gf_phase){-root.sine, root.cosine};
    return root;
}
