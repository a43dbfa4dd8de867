/* The inner loops, of which simd/ makes one table for each instruction set. They know nothing of
 * borders, tiles or threads. Counts are in samples unless stated.
 *
 * Those marked "exact" touch only the samples they are given, so they may work on a caller's rows.
 * The others run on to the next multiple of GF_GRAIN at most, and work on scratch memory. */
#ifndef GF_LOOPS_H
#define GF_LOOPS_H

#include "cpu/cpu.h"
#include "cpu/estimate/estimators.h"

enum {
    GF_GRAIN = 192,       /* whole pixels, cache lines and register blocks of every kind */
    GF_MAX_ELEMENTS = 16, /* floats in the widest vector */
    GF_CACHE_LINE = 64,
    GF_PIECE = 4 * GF_GRAIN,
    GF_BLOCK_ROWS = 3,
    GF_MAX_INTEGER_TAPS = 25,
    GF_MIN_INTEGER_COUNT = 64,
};

/* Steps in a row of a program that feed the same results. The masks have a bit per result row. */
typedef struct {
    int steps;
    uint8_t feeds;
    uint8_t ends_run; /* before the first step */
} gf_segment;

/* A kernel's weights in the order that computes one row, or GF_BLOCK_ROWS rows at once. Each step
 * loads from one place, and takes one weight for each row that it feeds. */
typedef struct {
    const gf_segment *segments;
    int segment_count;
    const float *weights;
    bool has_runs; /* more than one */
} gf_program;

/* Where a program's results go: to `floats`, or rounded to `bytes` if that is not NULL. Bytes are
 * for programs of one run, and for whole multiples of GF_GRAIN. */
typedef struct {
    float *floats;
    uint8_t *bytes;
    ptrdiff_t pitch; /* in samples */
} gf_results;

/* Weights that are whole numbers after `shift` doublings, and whose sums of bytes fit 16 bits. */
typedef struct {
    int count;
    int shift;
    const uint8_t *sources[GF_MAX_INTEGER_TAPS];
    int16_t weights[GF_MAX_INTEGER_TAPS];
} gf_integer_taps;

/* How pixels turn into scores: their keys plus `bias`, which frees 0 for those never listed. */
typedef struct {
    gf_sample sample;
    int channels;
    bool has_alpha;
    float hidden_alpha; /* and any below it */
    uint32_t inversion;
    uint32_t bias;
} gf_ranking;

typedef struct {
    int elements; /* floats in a vector */
    /* The operations of ops/, compiled for the same instruction set. */
    gf_implementation *(*find)(const gf_operation *operation);

    /* Exact. */
    void (*load)(const void *from, gf_sample sample, int count, float *to);
    void (*store)(const float *from, float gain, int count, gf_sample sample, void *to);

    /* Run a program for `count` samples from `first` on, given where each step loads from for
     * sample 0. `correlate_row` may write to a row that it reads, at least a vector to the left. */
    void (*correlate_row)(const gf_program *program, const float *const *sources, int first,
                          int count, const gf_results *to);
    void (*correlate_block)(const gf_program *program, const float *const *sources, int first,
                            int count, const gf_results *to);
    /* Adds the next 2 * `elements` weights of a row kernel to `sums`, or to zeros if it `begins`,
     * for one channel or three. It reads up to GF_GRAIN past `count`, even where that is a
     * multiple. */
    void (*correlate_stretch)(const float *weights, const float *from, int channels, int count,
                              bool begins, float *sums);
    /* Exact, for GF_MIN_INTEGER_COUNT samples or more. */
    void (*correlate_bytes)(const gf_integer_taps *taps, int count, uint8_t *to);

    /* NULL on the portable path, which `--verify` counts on to compute every sum. */
    const gf_estimators *estimators;

    /* Running sums of whole numbers down columns. Exact; NULL stands for a row of zeros. */
    void (*slide_columns)(const void *entering, const void *leaving, gf_sample sample, int count,
                          float *sums);
    /* And along a row. It reads and writes up to two pixels too many, four samples wide. */
    void (*slide_row)(const float *from, int size, int channels, int count, float *to);

    /* One step on rows 1 to `row_count`, from sample `first` on. Each result replaces the row
     * above its own, one vector to the left. `upcoming`, unless NULL, is fetched into the cache. */
    void (*diffuse)(float *const *rows, int row_count, int first, int count, int channels,
                    float rate, const float *upcoming);

    /* Exact; `count` is in pixels. Returns the highest score. */
    uint32_t (*score)(const gf_ranking *ranking, const void *pixels, int count, uint32_t *scores);
    /* Exact. Adds scores, ranked brightest first, to all of a tally but its count of NaN. */
    void (*tally)(gf_sample sample, const uint32_t *scores, int count, gf_tally *tally);
    /* Marks with 1 each score of the middle row that reaches `least` and all eight of its
     * neighbours, and the others with 0. It reads one score past each end of the rows. */
    void (*find_crests)(const uint32_t *const rows[3], int count, uint32_t least, uint8_t *marks);
} gf_loops;

extern const gf_loops gf_loops_portable;
extern const gf_loops gf_loops_avx2;
extern const gf_loops gf_loops_avx512;

/* Those of `isa`, or of the best that this processor runs if that is less. */
const gf_loops *gf_loops_for(gf_isa isa);

#endif
