/* A work-item resamples SIDE columns to SIDE outputs. Their windows mostly overlap, so it loads and
 * converts each pixel once for all. */

#define SIDE 4
#define SAMPLES (SIDE * CHANNELS)

/* As gf_resampling. */
#define RESAMPLING(name)                                                                           \
    int name##_taps, __global const int *restrict name##_first,                                    \
        __global const float *restrict name##_weights

/* Adds to `sums`, by column, the outputs from `output` on, of which `last` is the last one. */
INLINE void resample_columns(float sums[SIDE][SAMPLES], __global const uchar *pixels, int pitch,
                             int output, int last, int taps, __global const int *first,
                             __global const float *weights)
{
    int starts[SIDE];
    __global const float *own_weights[SIDE];
    UNROLL
    for (int i = 0; i < SIDE; i++) {
        const int number = min(output + i, last);
        starts[i] = first[number];
        own_weights[i] = weights + (long)number * taps;
    }
#if IS_GPU
#pragma unroll 4
#endif
    for (int y = starts[0]; y < starts[SIDE - 1] + taps; y++) {
        uint words[SAMPLES * FROM_SIZE / 4];
        load_words(words, pixels + (long)y * pitch, SAMPLES * FROM_SIZE / 4, FROM_SIZE);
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
}

/* Stores the columns as rows, so that twice over the picture is the right way round again, and
 * neighbours always load neighbouring pixels. `from` is placed so that `line` counts its rows.
 * Column 0 of `to` is output `first_output`. */
__kernel void resample(SOURCE(from), TARGET(to), int width, int first_output, int outputs,
                       RESAMPLING(line))
{
    const int x = get_global_id(0) * SIDE;
    const int output = get_global_id(1) * SIDE;
    if (x >= width || output >= outputs)
        return;
    float sums[SIDE][SAMPLES] = {{0}};
    resample_columns(sums, ROW(from, 0) + x * (CHANNELS * FROM_SIZE), from_pitch,
                     first_output + output, first_output + outputs - 1, line_taps, line_first,
                     line_weights);
    UNROLL
    for (int column = 0; column < SIDE; column++)
        store_samples(ROW(to, x + column) + output * (CHANNELS * TO_SIZE), sums[column], SAMPLES);
}

#ifdef GROUP
/* Both directions at once, for windows that are narrow beside a group's SIDE * GROUP columns. A
 * group makes SIDE rows of `tile_width` pixels. Row 0 of `to` is output `top`. */
__kernel GROUP_SIZE(GROUP, 1) void resize(SOURCE(from), TARGET(to), int width, int rows, int top,
                                          int tile_width, RESAMPLING(down), RESAMPLING(across))
{
    /* An element is a sample of each row. One spare for each work-item spreads them over the banks.
     */
    __local float4 tile[GROUP * (SAMPLES + 1)];
    const int item = get_local_id(0), y = get_global_id(1) * SIDE;
    const int left = get_group_id(0) * tile_width, right = min(left + tile_width, width);
    const int origin = across_first[left] / SIDE * SIDE, column = origin + item * SIDE;
    if (column < across_first[right - 1] + across_taps) {
        float sums[SIDE][SAMPLES] = {{0}};
        resample_columns(sums, ROW(from, 0) + column * (CHANNELS * FROM_SIZE), from_pitch, top + y,
                         top + rows - 1, down_taps, down_first, down_weights);
        UNROLL
        for (int s = 0; s < SAMPLES; s++) {
            const float *sum = &sums[s / CHANNELS][s % CHANNELS];
            tile[item * (SAMPLES + 1) + s] =
                (float4)(sum[0], sum[CHANNELS], sum[2 * CHANNELS], sum[3 * CHANNELS]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int x = left + item; x < right; x += GROUP) {
        __global const float *weights = across_weights + (long)x * across_taps;
        const uint start = across_first[x] - origin;
        float4 sums[CHANNELS];
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            sums[c] = 0;
#if IS_GPU
#pragma unroll 4
#endif
        for (int tap = 0; tap < across_taps; tap++) {
            const uint pixel = start + tap;
            const float4 weight = weights[tap];
            UNROLL
            for (int c = 0; c < CHANNELS; c++)
                sums[c] = fma(weight, tile[pixel * CHANNELS + pixel / SIDE + c], sums[c]);
        }
        UNROLL
        for (int c = 0; c < CHANNELS; c++) {
            const float results[SIDE] = {sums[c].x, sums[c].y, sums[c].z, sums[c].w};
            UNROLL
            for (int i = 0; i < SIDE; i++)
                if (y + i < rows)
                    store_sample(ROW(to, y + i), x * CHANNELS + c, results[i]);
        }
    }
}
#endif
