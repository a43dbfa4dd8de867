#include "cpu/box_row.h"

enum {
    MOST_TERMS = 64
};

bool gf_box_row_shares_runs(const gf_term *term)
{
    const gf_taps *row = &term->row;
    return term->is_box && row->run_length < row->width && row->run_length <= MOST_TERMS &&
           row->width / row->run_length < MOST_TERMS;
}

static void space_evenly(const float *first, ptrdiff_t step, int count, const float **sources)
{
    for (int i = 0; i < count; i++)
        sources[i] = first + i * step;
}

/* Adds the sources in order. The box's own weights are the ones for that. */
static void add_up(const gf_kernels *kernels, const gf_taps *taps, const float *const *sources,
                   int terms, int count, const gf_destination *to)
{
    const gf_segment all = {.steps = terms, .feeds = 1};
    const gf_schedule schedule = {.rows = 1, .program = {&all, 1, taps->weights, false}};
    gf_schedule_run(&schedule, kernels, sources, count, to, &(gf_patch){0});
}

void gf_box_row_run(const gf_kernels *kernels, const gf_taps *taps, int channels, const float *row,
                    int count, float *run_sums, const gf_destination *to)
{
    const int runs = taps->width / taps->run_length, rest = taps->width % taps->run_length;
    const int run_samples = taps->run_length * channels;
    const float *sources[MOST_TERMS];
    space_evenly(row, channels, taps->run_length, sources);
    add_up(kernels, taps, sources, taps->run_length, count + (runs - 1) * run_samples,
           &(gf_destination){.floats = run_sums});
    if (rest > 0) {
        space_evenly(row + (ptrdiff_t)runs * run_samples, channels, rest, sources);
        add_up(kernels, taps, sources, rest, count, &(gf_destination){.floats = to->floats});
    }
    space_evenly(run_sums, run_samples, runs, sources);
    sources[runs] = to->floats;
    add_up(kernels, taps, sources, runs + (rest > 0), count, to);
}
