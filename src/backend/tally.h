/* Statistics of brightness. Every sum is exact, so neither the order of the pixels nor how they are
 * shared out can change a digit, and a small deviation survives a large mean. */
#ifndef GF_TALLY_H
#define GF_TALLY_H

#include "base/image.h"

/* A finite float is a whole number of units, below 2^31, in one of the bins: bin b has the unit
 * 2^(8 b - 149). The keys of integer pixels all go into bin 0, with the unit 1. */
enum {
    GF_BITS_PER_BIN = 8,
    GF_BINS = 32,
};

/* An image has fewer than 2^32 pixels, so none of these can overflow. */
typedef struct {
    int64_t sum;
    uint64_t squares_low; /* the sum of each square's lower 32 bits */
    uint64_t squares_high;
} gf_bin;

/* All zeros is empty. kernels/tally.cl writes one. */
typedef struct {
    gf_bin bins[GF_BINS];
    uint32_t count; /* of pixels that are visible and not NaN */
    uint32_t nans;
    uint32_t highest;        /* score; see gf_score_bias */
    uint32_t lowest_negated; /* modulo 2^32, so that this too is a maximum that starts at 0 */
} gf_tally;

void gf_tally_merge(gf_tally *all, const gf_tally *more);

/* In the input's range. Without any pixel to count, the four figures are NaN. */
typedef struct {
    double min;
    double max;
    double mean;
    double stddev; /* of the population */
    uint64_t count;
    uint64_t nans;
} gf_statistics;

/* `ranked` is the layout of the pixels that were tallied. */
gf_statistics gf_tally_statistics(const gf_tally *tally, const gf_layout *ranked);

#endif
