/* What the host can know of a float that it has not computed, and arithmetic on such knowledge.
 * Each function takes bounds of its operands, and returns bounds of the rounded result.
 *
 * The aim is to prove that nothing is denormal, which rests on two facts. Numbers of one sign add
 * up to no less than the least of them. And multiples of a power of two stay so, however they are
 * added and rounded, so that even cancellation leaves either zero or that much. */
#ifndef GF_BOUNDS_H
#define GF_BOUNDS_H

#include "base/image.h"

/* All zeros stands for a number that may be denormal, or come from one, or overflow. Any result of
 * it is the same, so that a formula needs checking only at its end. */
typedef struct {
    double low;
    double high;
    double least; /* magnitude, of those that are not zero */
    double grain; /* a power of two of which all are multiples */
} gf_bounds;

static inline bool gf_is_bounded(gf_bounds x)
{
    return x.least > 0;
}

static inline bool gf_same_bounds(gf_bounds a, gf_bounds b)
{
    return a.low == b.low && a.high == b.high && a.least == b.least && a.grain == b.grain;
}

gf_bounds gf_exactly(float value);
gf_bounds gf_any_of(const float *values, size_t count);
/* The samples of a picture of which only the type is known. */
gf_bounds gf_any_sample(gf_sample sample);
gf_bounds gf_either(gf_bounds a, gf_bounds b);

/* For what a formula ensures of a result before its rounding, but its steps do not show. */
gf_bounds gf_between(double low, double high); /* both above zero */
/* `result`, of a formula that also computes or compares `step`. */
gf_bounds gf_given(gf_bounds step, gf_bounds result);

gf_bounds gf_or_zero(gf_bounds x);
gf_bounds gf_absolute(gf_bounds x);
gf_bounds gf_plus(gf_bounds a, gf_bounds b);
gf_bounds gf_minus(gf_bounds a, gf_bounds b);
gf_bounds gf_times(gf_bounds a, gf_bounds b);
gf_bounds gf_fused(gf_bounds a, gf_bounds b, gf_bounds c); /* fma */
gf_bounds gf_over(gf_bounds a, gf_bounds b);               /* where b is not zero */
gf_bounds gf_root(gf_bounds x);

/* Any sum of up to `count` terms, in any order, and every partial sum. */
gf_bounds gf_sum_of(gf_bounds term, int count);
gf_bounds gf_sum_of_products(gf_bounds a, gf_bounds b, int count); /* by fma */
/* The same for `sums` lists of `count` weights each, and samples that they multiply. */
gf_bounds gf_weighted_sum(const float *weights, size_t sums, size_t count, gf_bounds sample);

/* Alpha as a share of white. */
gf_bounds gf_coverage_of(gf_bounds alpha, float white);
/* 2126 R + 7152 G + 722 B. */
gf_bounds gf_brightness_of(gf_bounds colour);

enum {
    /* Bounds that still change after so many rounds of a formula are given up. */
    GF_MOST_BOUNDED_ROUNDS = 1024
};

/* Without alpha, both are the same. */
typedef struct {
    gf_bounds colour;
    gf_bounds alpha;
} gf_pixel_bounds;

#endif
