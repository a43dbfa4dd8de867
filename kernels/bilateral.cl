/* A work-item makes PIXELS neighbours in a row. Their windows slide along each row of the disc
 * together, so each step loads one pixel for all of them. */

#define PIXELS 4

/* Adding 1.5 * 2^23 rounds the exponent to a whole number, and leaves that in the low bits. Moved
 * up to a float's exponent field, they scale the polynomial of what is left. */
INLINE float power_of_two(float exponent)
{
    const float coefficients[] = {COEFFICIENTS};
    const float bounded = fmax(exponent, LEAST_EXPONENT);
    const float shifted = bounded + 0x1.8p23f;
    const float fraction = bounded - (shifted - 0x1.8p23f);
    float power = coefficients[0];
    UNROLL
    for (int i = 1; i < sizeof coefficients / sizeof(float); i++)
        power = fma(power, fraction, coefficients[i]);
    return as_float(as_uint(power) + (as_uint(shifted) << 23));
}

/* `sums` has the weighted differences, and after them the total weight. */
INLINE void add_neighbour(float *sums, const float *centre, const float *neighbour, float by_place,
                          float by_difference, float per_white)
{
    const float alpha = HAS_ALPHA ? neighbour[CHANNELS - 1] * per_white : 1.0f;
    if (alpha == 0)
        return;
    float differences[COLORS];
    UNROLL
    for (int c = 0; c < COLORS; c++)
        differences[c] = neighbour[c] - centre[c];
    float unlike = fabs(differences[0]);
    UNROLL
    for (int c = 1; c < COLORS; c++)
        unlike += fabs(differences[c]);
    const float weight = power_of_two(fma(unlike * unlike, by_difference, by_place)) * alpha;
    UNROLL
    for (int c = 0; c < COLORS; c++)
        sums[c] = fma(weight, differences[c], sums[c]);
    sums[COLORS] += weight;
}

__kernel void bilateral(SOURCE(from), TARGET(to), int width, int rows, int radius,
                        float by_distance, float by_difference, float per_white)
{
    const int x = get_global_id(0) * PIXELS, y = get_global_id(1);
    if (x >= width || y >= rows)
        return;
    float centres[PIXELS * CHANNELS], window[PIXELS][CHANNELS];
    float sums[PIXELS][COLORS + 1] = {{0}};
    UNROLL
    for (int p = 0; p < PIXELS; p++)
        read_pixel(centres + p * CHANNELS, ROW(from, y), x + p, FROM_SIZE);

    for (int dy = -radius, reach = 0; dy <= radius; dy++) {
        while (reach * reach + dy * dy < radius * radius)
            reach++;
        while (reach * reach + dy * dy > radius * radius)
            reach--;
        __global const uchar *row = ROW(from, y + dy) + x * (CHANNELS * FROM_SIZE);
        UNROLL
        for (int p = 1; p < PIXELS; p++)
            read_pixel(window[p], row, p - 1 - reach, FROM_SIZE);
            /* Unrolled so far, sliding the window is only a change of names. */
#if IS_GPU
#pragma unroll 4
#endif
        for (int dx = -reach; dx <= reach; dx++) {
            UNROLL
            for (int i = 0; i < (PIXELS - 1) * CHANNELS; i++)
                window[i / CHANNELS][i % CHANNELS] = window[i / CHANNELS + 1][i % CHANNELS];
            read_pixel(window[PIXELS - 1], row, dx + PIXELS - 1, FROM_SIZE);
            const float by_place = (float)(dx * dx + dy * dy) * by_distance;
            UNROLL
            for (int p = 0; p < PIXELS; p++)
                add_neighbour(sums[p], centres + p * CHANNELS, window[p], by_place, by_difference,
                              per_white);
        }
    }
    UNROLL
    for (int i = 0; i < PIXELS * COLORS; i++) {
        const int p = i / COLORS, c = i % COLORS;
        if (sums[p][COLORS] > 0)
            centres[p * CHANNELS + c] += divide(sums[p][c], sums[p][COLORS]);
    }
    store_samples(ROW(to, y) + x * (CHANNELS * TO_SIZE), centres, PIXELS * CHANNELS);
}
