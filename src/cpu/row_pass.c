#include "cpu/row_pass.h"

#include <string.h>

static int weights_in_stretches(const gf_taps *taps, int channels, int stretch)
{
    if (channels % 2 == 0 || taps->run_length < taps->width)
        return 0;
    int nonzero = 0;
    while (nonzero < taps->width && taps->weights[nonzero] != 0)
        nonzero++;
    return nonzero == taps->width ? taps->width / stretch * stretch : 0;
}

bool gf_row_pass_prepare(gf_row_pass *row_pass, const gf_loops *loops, const gf_taps *taps,
                         const gf_pass *pass, gf_buffer *buffer)
{
    const int taken = weights_in_stretches(taps, pass->channels, 2 * loops->elements);
    *row_pass = (gf_row_pass){loops, taps, pass->channels, taken, .rest = *taps};
    if (taken > 0) {
        const int left = taps->width - taken;
        row_pass->rest_weights[0] = 1;
        memcpy(row_pass->rest_weights + 1, taps->weights + taken, (size_t)left * sizeof(float));
        row_pass->rest.width = 1 + left;
        row_pass->rest.weights = row_pass->rest_weights;
    }
    return gf_schedule_taps(&row_pass->schedule, &row_pass->rest, false, pass, buffer);
}

void gf_row_pass_run(const gf_row_pass *row_pass, float *row, int count, const float **sources,
                     const gf_destination *to)
{
    const gf_loops *loops = row_pass->loops;
    const ptrdiff_t channels = row_pass->channels;
    const int taken = row_pass->in_stretches;
    for (int first = 0; first < taken; first += 2 * loops->elements)
        loops->correlate_stretch(row_pass->taps->weights + first, row + first * channels,
                                 row_pass->channels, count, first == 0, to->floats);
    gf_schedule_aim(&row_pass->schedule, &row, taken > 0 ? (taken - 1) * channels : 0, sources);
    if (taken > 0)
        sources[0] = to->floats;
    gf_schedule_run(&row_pass->schedule, loops, sources, count, to, &(gf_patch){0});
}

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
static void add_up(const gf_loops *loops, const gf_taps *taps, const float *const *sources,
                   int terms, int count, const gf_destination *to)
{
    const gf_segment all = {.steps = terms, .feeds = 1};
    const gf_schedule schedule = {.rows = 1, .program = {&all, 1, taps->weights, false}};
    gf_schedule_run(&schedule, loops, sources, count, to, &(gf_patch){0});
}

void gf_box_row_run(const gf_loops *loops, const gf_taps *taps, int channels, const float *row,
                    int count, float *run_sums, const gf_destination *to)
{
    const int runs = taps->width / taps->run_length, rest = taps->width % taps->run_length;
    const int run_samples = taps->run_length * channels;
    const float *sources[MOST_TERMS];
    space_evenly(row, channels, taps->run_length, sources);
    add_up(loops, taps, sources, taps->run_length, count + (runs - 1) * run_samples,
           &(gf_destination){.floats = run_sums});
    if (rest > 0) {
        space_evenly(row + (ptrdiff_t)runs * run_samples, channels, rest, sources);
        add_up(loops, taps, sources, rest, count, &(gf_destination){.floats = to->floats});
    }
    space_evenly(run_sums, run_samples, runs, sources);
    sources[runs] = to->floats;
    add_up(loops, taps, sources, runs + (rest > 0), count, to);
}
