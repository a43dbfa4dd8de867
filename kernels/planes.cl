/* Between interleaved pixels and the float planes that iterate.cl works on. Plane c is rows
 * c * rows onward of its surface. A work-item moves four pixels. */

__kernel void split_planes(SOURCE(from), TARGET(planes), int width, int rows)
{
    const int x = get_global_id(0) * 4;
    const int y = get_global_id(1);
    if (x >= width || y >= rows)
        return;
    uint words[CHANNELS * FROM_SIZE];
    load_words(words, ROW(from, y) + x * (CHANNELS * FROM_SIZE), CHANNELS * FROM_SIZE, FROM_SIZE);
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        ((__global float4 *)ROW(planes, c * rows + y))[x / 4] =
            (float4)(sample_in(words, c), sample_in(words, CHANNELS + c),
                     sample_in(words, 2 * CHANNELS + c), sample_in(words, 3 * CHANNELS + c));
}

__kernel void merge_planes(SOURCE(planes), TARGET(to), int width, int rows, int plane_rows)
{
    const int x = get_global_id(0) * 4;
    const int y = get_global_id(1);
    if (x >= width || y >= rows)
        return;
    float pixels[4 * CHANNELS];
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const float4 samples = ((__global const float4 *)ROW(planes, c * plane_rows + y))[x / 4];
        pixels[c] = samples.x;
        pixels[CHANNELS + c] = samples.y;
        pixels[2 * CHANNELS + c] = samples.z;
        pixels[3 * CHANNELS + c] = samples.w;
    }
    store_samples(ROW(to, y) + x * (CHANNELS * TO_SIZE), pixels, 4 * CHANNELS);
}
