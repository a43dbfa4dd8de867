/* The baselines: what one writes first. One work-item a pixel, clamped borders, one step a launch.
 * They keep gfilter's order of operations, so their pixels can be checked in the same way. */

__kernel void plain_filter(SOURCE(from), TARGET(to), int width, int height,
                           __global const float *restrict weights, int side, int run_length)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float totals[CHANNELS] = {0}, sums[CHANNELS] = {0};
    for (int j = 0; j < side; j++) {
        __global const uchar *row = ROW(from, clamp(y + j - side / 2, 0, height - 1));
        for (int i = 0; i < side; i++) {
            const int first = clamp(x + i - side / 2, 0, width - 1) * CHANNELS;
            for (int c = 0; c < CHANNELS; c++)
                sums[c] =
                    fma(weights[j * side + i], load_sample(row, first + c, FROM_SIZE), sums[c]);
        }
        for (int c = 0; c < CHANNELS && run_length == side; c++) {
            totals[c] += sums[c];
            sums[c] = 0;
        }
    }
    for (int c = 0; c < CHANNELS; c++)
        store_sample(ROW(to, y), x * CHANNELS + c, totals[c] + sums[c]);
}

__kernel void plain_step(SOURCE(from), TARGET(to), int width, int height, float rate)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    const float centre = load_sample(ROW(from, y), x, 4);
    const float around = (load_sample(ROW(from, y), max(x - 1, 0), 4) +
                          load_sample(ROW(from, y), min(x + 1, width - 1), 4)) +
                         (load_sample(ROW(from, max(y - 1, 0)), x, 4) +
                          load_sample(ROW(from, min(y + 1, height - 1)), x, 4));
    store_sample(ROW(to, y), x, fma(rate, fma(-4.0f, centre, around), centre));
}
