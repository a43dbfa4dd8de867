/* The estimate and the direct sum each lie within a bound of the exact sum, and the two bounds add.
 * Both are worst cases, with every rounding at its largest and all in one direction.
 *
 * A column of samples is its mean plus a rest, whose length is the spread. The mean goes into the
 * first bin alone, by sums of whole numbers that are exact, so the two can be followed apart.
 *
 * The rest. On the way out, each step that rounds moves the vector of bins by at most a unit of its
 * length. On the way back, each bin reaches each result by one path, so a step moves a result by at
 * most a unit of the total of the bins' magnitudes. In between, a bin is a sum of products. By
 * Cauchy-Schwarz and Parseval, a unit in any of these places is worth at most
 * (the total length of the kernel's columns) * spread in a result. */
#include "cpu/estimate/error.h"

#include <math.h>

#include "cpu/estimate/estimators.h"

/* The most that one rounding changes a float, as a share of it. */
#define UNIT 0x1p-24
/* For errors of errors, which are some 10^-4 of them at most, and for the spread's own. */
#define SAFETY 1.01

/* The units that the steps of simd/fourier.h can cost. */
enum {
    ADDITION = 1,
    TWIDDLE = 3,                     /* two for a complex product by fma, one for the root */
    EIGHT_POINTS = 3 * ADDITION + 2, /* an eighth of a turn is an addition and a constant */
    SHORTEST = 2 * EIGHT_POINTS + TWIDDLE,
    DOUBLING = ADDITION + TWIDDLE,
};

/* Of the weights of each sign. */
typedef struct {
    double positive;
    double negative;
} totals;

/* Half the gap between floats, at the largest sum of bytes that the weights can make. */
static double rounding_of(totals weights)
{
    const double most = weights.positive > weights.negative ? weights.positive : weights.negative;
    union {
        double value;
        uint64_t bits;
    } power_of_two = {SAFETY * UINT8_MAX * most};
    /* Keeping only the exponent rounds down to a power of two. */
    power_of_two.bits &= (uint64_t)0x7FF << 52;
    return UNIT * power_of_two.value;
}

static void measure_direct_sum(const gf_taps *taps, gf_weight_sizes *sizes)
{
    const int count = taps->width * taps->height;
    totals all = {0, 0};
    for (int first = 0; first < count; first += taps->run_length) {
        totals run = {0, 0};
        for (int i = first; i < first + taps->run_length && i < count; i++) {
            const double weight = taps->weights[i];
            if (weight == 0)
                continue;
            run.positive += weight > 0 ? weight : 0;
            run.negative -= weight < 0 ? weight : 0;
            sizes->sum_error += rounding_of(run);
            sizes->nonzero_count++;
        }
        all = (totals){all.positive + run.positive, all.negative + run.negative};
        sizes->sum_error += rounding_of(all);
    }
    sizes->total = all.positive - all.negative;
    sizes->mass = all.positive + all.negative;
}

gf_weight_sizes gf_measure_weights(const gf_taps *taps)
{
    gf_weight_sizes sizes = {0};
    measure_direct_sum(taps, &sizes);
    for (int x = 0; x < taps->width; x++) {
        double sum = 0, squares = 0;
        for (int y = 0; y < taps->height; y++) {
            const double weight = taps->weights[y * taps->width + x];
            sum += weight;
            squares += weight * weight;
        }
        sizes.lengths += sqrt(squares);
        sizes.chained_lengths += sizes.lengths;
        sizes.sums += fabs(sum);
        sizes.chained_sums += sizes.sums;
    }
    return sizes;
}

gf_estimate_error gf_bound_estimate(const gf_weight_sizes *sizes, int transform_length)
{
    const double additions = log2(transform_length);
    const double one_way = SHORTEST + DOUBLING * (additions - log2(GF_SHORTEST_TRANSFORM));
    /* The response is rounded once. Each of its columns adds two roundings to a bin's sum. */
    const double of_rest = (2 * one_way + 1) * sizes->lengths + 2 * sizes->chained_lengths;
    /* The first bin's response is real, and nothing turns it on the way back. */
    const double of_mean = GF_MIDDLE_LEVEL * ((additions + 1) * sizes->sums + sizes->chained_sums);
    return (gf_estimate_error){SAFETY * (sizes->sum_error + UNIT * of_mean),
                               SAFETY * UNIT * of_rest};
}
