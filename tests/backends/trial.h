/* Runs one job on every back end, and holds them to the same bits. */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include "pipeline/engine.h"

typedef struct {
    const char *spec;
    gf_filter_options options;
} trial_filter;

/* All zeros but for a filter is an ordinary 8-bit job. */
typedef struct {
    trial_filter filters[4]; /* up to the first without a spec */
    gf_border border;
    gf_orientation orientation;
    gf_top_request top;
    gf_sample output;
    bool linear;
    bool keep_nan;
    const gf_sample_losses *losses; /* if not NULL, every back end must count these */

    /* None of these may change a pixel. */
    size_t memory_budget;
    int band_rows;
    int threads;
    bool streamed; /* through a source and a sink */

    /* Each new kernel costs OpenCL a compilation, so it sits these out unless rounds are raised. */
    bool spare_opencl;
} trial;

/* Reads GFILTER_TEST_DEVICE and GFILTER_TEST_ROUNDS. False, after saying why, if it cannot. */
bool open_back_ends(void);

/* False if no trial was run. */
bool close_back_ends(void);

/* `rounds`, times GFILTER_TEST_ROUNDS. */
int scaled_rounds(int rounds);

/* Returns what portable C makes of the input in one piece, once every back end has made the same
 * in the trial's bands. The caller frees it. */
gf_image run_trial(const trial *job, const gf_image *input);

/* Chooses bands, threads, a budget and streaming. */
void cut_at_random(uint64_t *seed, trial *job, int height);

void describe_trial(const trial *job, const gf_image *input);

/* Fails unless the images have the same bits. */
void assert_same_image(const trial *job, const gf_image *input, const char *who,
                       const gf_image *expected, const gf_image *actual);

#endif
