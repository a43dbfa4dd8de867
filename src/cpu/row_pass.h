/* The second pass of a separable term. With one channel or three, nearly all its loads straddle
 * cache lines, so whole stretches of weights go to a loop that needs half as many. */
#ifndef GF_CPU_ROW_PASS_H
#define GF_CPU_ROW_PASS_H

#include "cpu/program.h"

/* It points into itself, so it cannot be copied. */
typedef struct {
    const gf_loops *loops;
    const gf_taps *taps;
    int channels;
    int in_stretches; /* the first so many weights */
    /* What follows them: a weight of 1 for their sum, and the other weights. */
    gf_taps rest;
    float rest_weights[2 * GF_MAX_ELEMENTS];
    gf_schedule schedule;
} gf_row_pass;

/* The pass lasts until `buffer` is used again. */
bool gf_row_pass_prepare(gf_row_pass *row_pass, const gf_loops *loops, const gf_taps *taps,
                         const gf_pass *pass, gf_buffer *buffer);

/* `sources` has room for the schedule's steps, and the destination's floats for a whole row. */
void gf_row_pass_run(const gf_row_pass *row_pass, float *row, int count, const float **sources,
                     const gf_destination *to);

/* The same pass for a box whose row is cut into runs. A run's sum serves every window that has a
 * run in that place, so each is computed once. */
bool gf_box_row_shares_runs(const gf_term *term);

/* `run_sums` has room for as much as `row` holds, and the destination's floats for `count`. */
void gf_box_row_run(const gf_loops *loops, const gf_taps *taps, int channels, const float *row,
                    int count, float *run_sums, const gf_destination *to);

#endif
