/* Resamples the columns and stores them as rows, so that twice over the picture is the right way
 * round again, and neighbours always load neighbouring pixels. A work-item makes SIDE outputs of
 * SIDE columns. Their windows mostly overlap, so it loads and converts each pixel once for all. */

#define SIDE 4
#define SAMPLES (SIDE * CHANNELS)

/* `from` is placed so that `first` counts its rows. Column 0 of `to` is output `first_output`. */
__kernel void resample(SOURCE(from), TARGET(to), int width, int first_output, int outputs, int taps,
                       __global const int *restrict first, __global const float *restrict weights)
{
    const int x = get_global_id(0) * SIDE;
    const int output = get_global_id(1) * SIDE;
    if (x >= width || output >= outputs)
        return;
    int starts[SIDE];
    __global const float *own_weights[SIDE];
    UNROLL
    for (int i = 0; i < SIDE; i++) {
        const int number = first_output + min(output + i, outputs - 1);
        starts[i] = first[number];
        own_weights[i] = weights + (long)number * taps;
    }

    float sums[SIDE][SAMPLES] = {{0}}; /* by column */
#if IS_GPU
#pragma unroll 4
#endif
    for (int y = starts[0]; y < starts[SIDE - 1] + taps; y++) {
        uint words[SAMPLES * FROM_SIZE / 4];
        load_words(words, ROW(from, y) + x * (CHANNELS * FROM_SIZE), SAMPLES * FROM_SIZE / 4,
                   FROM_SIZE);
        float samples[SAMPLES];
        UNROLL
        for (int s = 0; s < SAMPLES; s++)
            samples[s] = sample_in(words, s);
        UNROLL
        for (int i = 0; i < SIDE; i++) {
            /* Unsigned, a row above the window is far below it. */
            const uint tap = y - starts[i];
            const bool counts = tap < (uint)taps;
            const float weight = counts ? own_weights[i][tap] : 0.0f;
            /* A weight of zero changes no sum of integers, which spares them the branch. */
            if (FROM_SIZE < 4 || counts) {
                UNROLL
                for (int s = 0; s < SAMPLES; s++) {
                    float *sum = &sums[s / CHANNELS][i * CHANNELS + s % CHANNELS];
                    *sum = fma(weight, samples[s], *sum);
                }
            }
        }
    }
    UNROLL
    for (int column = 0; column < SIDE; column++)
        store_samples(ROW(to, x + column) + output * (CHANNELS * TO_SIZE), sums[column], SAMPLES);
}
