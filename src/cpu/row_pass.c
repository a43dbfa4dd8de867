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

bool gf_row_pass_prepare(gf_row_pass *row_pass, const gf_kernels *kernels, const gf_taps *taps,
                         const gf_pass *pass, gf_buffer *buffer)
{
    const int taken = weights_in_stretches(taps, pass->channels, 2 * kernels->lanes);
    *row_pass = (gf_row_pass){kernels, taps, pass->channels, taken, .rest = *taps};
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
    const gf_kernels *kernels = row_pass->kernels;
    const ptrdiff_t channels = row_pass->channels;
    const int taken = row_pass->in_stretches;
    for (int first = 0; first < taken; first += 2 * kernels->lanes)
        kernels->correlate_stretch(row_pass->taps->weights + first, row + first * channels,
                                   row_pass->channels, count, first == 0, to->floats);
    gf_schedule_aim(&row_pass->schedule, &row, taken > 0 ? (taken - 1) * channels : 0, sources);
    if (taken > 0)
        sources[0] = to->floats;
    gf_schedule_run(&row_pass->schedule, kernels, sources, count, to, &(gf_patch){0});
}
