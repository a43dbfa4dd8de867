/* The inner loops of estimate.c. They transform columns, sum along each row of bins, and transform
 * back, for two tiles at once: one is the real part and the other the imaginary. */
#ifndef GF_CPU_ESTIMATORS_H
#define GF_CPU_ESTIMATORS_H

#include "ops/spectrum.h"

enum {
    GF_RADIX = 8,
    GF_SHORTEST_TRANSFORM = GF_RADIX * GF_RADIX,
    GF_LONGEST_TRANSFORM = 256,
    GF_TILE_VECTORS = 12,
    GF_MIDDLE_LEVEL = 128, /* is taken from every sample, which halves the largest mean */
    GF_ESTIMATE_BITS = 16, /* estimates count in levels / 2^this */
};

/* What a kernel needs for transforms of one length. The twiddle factors go clockwise. */
typedef struct {
    const gf_taps *taps;
    int length;                                  /* a power of two */
    gf_complex eighths[GF_RADIX][GF_RADIX];      /* [i][j]: i * j / 64 of a turn */
    gf_complex halves[GF_LONGEST_TRANSFORM / 2]; /* [i]: i / length of a turn */
    gf_complex *response; /* a row of the kernel's width for each bin, scaled for the way back */
} gf_transform;

/* Two tiles side by side, and a thread's memory for them. Counts are in samples. */
typedef struct {
    int channels;
    int count; /* in a row of one tile's results: a multiple of GF_TILE_VECTORS vectors */
    int rows;  /* of results */
    /* A row for each point of the transform, each with a vector to spare. */
    const uint8_t *window;
    ptrdiff_t window_pitch;
    uint8_t *results;
    ptrdiff_t results_pitch;
    int field_pitch; /* holds a row of one tile's window, in whole cache lines */
    float *field;    /* for each bin, a row of real parts and one of imaginary */
    void *columns;   /* four transforms' worth of vectors */
} gf_tile_pair;

/* In the units of an estimate. */
typedef struct {
    int base;   /* the result for samples of GF_MIDDLE_LEVEL */
    int margin; /* the most that an estimate is out by */
} gf_rounding;

/* Where a vector of results starts. */
typedef struct {
    uint16_t sample;
    uint16_t row;
} gf_doubt;

typedef struct {
    /* Fills the field from the window. Returns the widest spread of a column: the root of the sum
     * of the squared distances of its samples from their mean, over both tiles. */
    float (*transform)(const gf_transform *transform, const gf_tile_pair *pair);
    /* Turns one bin's rows of the field into those of the results. */
    void (*correlate)(const gf_transform *transform, const gf_tile_pair *pair, int bin);
    /* Fills the results from the field. Lists each vector of them in which the margin leaves a
     * level in doubt, and returns how many there are. */
    int (*restore)(const gf_transform *transform, const gf_tile_pair *pair, gf_rounding rounding,
                   gf_doubt *doubts);
    /* Replaces those vectors by the direct sum, for a kernel whose runs all start a row. */
    void (*settle)(const gf_taps *taps, const gf_tile_pair *pair, const gf_doubt *doubts,
                   int count);
} gf_estimators;

#endif
