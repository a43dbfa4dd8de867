/* Filters the columns with a kernel of any length and stores them as rows. Twice over, that is a
 * separable filter with the picture the right way round again, and only ever the easy direction:
 * a work-item owns BLOCK pixels of one column, and neighbours load neighbouring pixels.
 *
 * RUN is the number of weights that share a chain of fma (a multiple of BLOCK), or 0 for all. */

typedef struct {
    __global const uchar *top; /* the work-item's pixel in row 0 */
    int pitch;
    int rows;
    int border;
} column;

/* `inside` promises that the row exists, which lets the compiler issue many loads ahead. */
INLINE void load_pixel(float *pixel, column source, int y, bool inside)
{
    const int row = inside ? y : map_to_inside(y, source.rows, source.border);
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const float sample = load_sample(source.top + (long)row * source.pitch, c, FROM_SIZE);
        pixel[c] = !inside && row != y && source.border == ZERO && c < COLORS ? 0.0f : sample;
    }
}

INLINE bool rows_exist(column source, int first, int count)
{
    return first >= 0 && first + count <= source.rows;
}

/* Applies `taps` weights, at most BLOCK. `ring` holds the BLOCK - 1 rows before row `next`. */
INLINE void add_block(float *sums, float ring[BLOCK][CHANNELS], column source, int next,
                      __global const float *weights, int taps, bool inside)
{
    UNROLL
    for (int tap = 0; tap < BLOCK; tap++) {
        if (tap >= taps)
            continue;
        load_pixel(ring[(tap + BLOCK - 1) % BLOCK], source, next + tap, inside);
        const float weight = weights[tap];
        if (!SKIP_ZEROS || weight != 0)
            UNROLL
        for (int i = 0; i < BLOCK * CHANNELS; i++)
            sums[i] = fma(weight, ring[(tap + i / CHANNELS) % BLOCK][i % CHANNELS], sums[i]);
    }
}

/* Output 0 starts at source row `first_row`. */
__kernel void columns(SOURCE(from), TARGET(to), int width, int rows, int first_row, int outputs,
                      int border, int taps, float gain, __global const float *restrict weights)
{
    const int x = get_global_id(0);
    const int output = get_global_id(1) * BLOCK;
    if (x >= width || output >= outputs)
        return;
    const column source = {ROW(from, 0) + x * (CHANNELS * FROM_SIZE), from_pitch, rows, border};
    const int y = first_row + output;

    float ring[BLOCK][CHANNELS];
    if (rows_exist(source, y, BLOCK))
        UNROLL
    for (int i = 0; i < BLOCK - 1; i++)
        load_pixel(ring[i], source, y + i, true);
    else UNROLL
    for (int i = 0; i < BLOCK - 1; i++)
        load_pixel(ring[i], source, y + i, false);

    float sums[BLOCK * CHANNELS] = {0};
    float totals[BLOCK * CHANNELS] = {0};
#pragma unroll 1
    for (int first = 0; first < taps; first += BLOCK) {
        const int next = y + first + BLOCK - 1;
        if (first + BLOCK <= taps && rows_exist(source, next, BLOCK))
            add_block(sums, ring, source, next, weights + first, BLOCK, true);
        else
            add_block(sums, ring, source, next, weights + first, taps - first, false);
#if RUN
        if ((first + BLOCK) % RUN == 0) {
            UNROLL
            for (int i = 0; i < BLOCK * CHANNELS; i++) {
                totals[i] += sums[i];
                sums[i] = 0;
            }
        }
#endif
    }
    UNROLL
    for (int i = 0; i < BLOCK * CHANNELS; i++)
        sums[i] = (RUN ? totals[i] + sums[i] : sums[i]) * gain;
    store_samples(ROW(to, x) + output * (CHANNELS * TO_SIZE), sums, BLOCK * CHANNELS);
}

INLINE void slide_block(float *results, float *sums, column source, int y, int taps, float gain,
                        bool inside)
{
    UNROLL
    for (int i = 0; i < BLOCK; i++) {
        float entering[CHANNELS], leaving[CHANNELS];
        load_pixel(entering, source, y + i + taps, inside);
        load_pixel(leaving, source, y + i, inside);
        UNROLL
        for (int c = 0; c < CHANNELS; c++) {
            results[i * CHANNELS + c] = sums[c] * gain;
            sums[c] += entering[c] - leaving[c];
        }
    }
}

/* The same for weights of 1, by a running sum over `span` outputs. Only for sums that are exact. */
__kernel void box_columns(SOURCE(from), TARGET(to), int width, int rows, int first_row, int outputs,
                          int border, int taps, float gain, int span)
{
    const int x = get_global_id(0);
    const int first = get_global_id(1) * span;
    if (x >= width || first >= outputs)
        return;
    const column source = {ROW(from, 0) + x * (CHANNELS * FROM_SIZE), from_pitch, rows, border};

    float sums[CHANNELS] = {0};
    const bool starts_inside = rows_exist(source, first_row + first, taps);
#pragma unroll 8
    for (int tap = 0; tap < taps; tap++) {
        float pixel[CHANNELS];
        load_pixel(pixel, source, first_row + first + tap, starts_inside);
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            sums[c] += pixel[c];
    }
    for (int output = first; output < min(first + span, outputs); output += BLOCK) {
        const int y = first_row + output;
        float results[BLOCK * CHANNELS];
        if (rows_exist(source, y, BLOCK + taps))
            slide_block(results, sums, source, y, taps, gain, true);
        else
            slide_block(results, sums, source, y, taps, gain, false);
        store_samples(ROW(to, x) + output * (CHANNELS * TO_SIZE), results, BLOCK * CHANNELS);
    }
}
