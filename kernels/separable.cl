/* A short separable kernel in one launch, on a surface whose margins hold the border. The weights,
 * COLUMN_WEIGHTS and ROW_WEIGHTS, are compiled in.
 *
 * A group computes ROWS rows of SEGMENTS * SEGMENT samples. The column pass wants each work-item
 * to own a few columns and the row pass a long piece of one row, so the tile changes hands through
 * local memory, and once more so that neighbours store neighbouring bytes. */

#define SEGMENTS (GROUP / ROWS)
#define LEAD ROUND_UP((ANCHOR_X * CHANNELS), 4)
#define SKIPPED (LEAD - ANCHOR_X * CHANNELS)
#define WINDOW ROUND_UP(SKIPPED + SEGMENT + (ROW_TAPS - 1) * CHANNELS, 4)

/* An odd pitch spreads the rows over the banks. */
typedef float4 tile_row[GROUP + 1];

INLINE void filter_columns(__local tile_row *tile, int item, __global const uchar *address,
                           int pitch)
{
    const float weights[COLUMN_TAPS] = {COLUMN_WEIGHTS};
    float4 sums[ROWS] = {0};
    UNROLL
    for (int line = 0; line < ROWS + COLUMN_TAPS - 1; line++) {
        uint words[FROM_SIZE];
        load_words(words, address + (long)line * pitch, FROM_SIZE, FROM_SIZE);
        const float4 samples = (float4)(sample_in(words, 0), sample_in(words, 1),
                                        sample_in(words, 2), sample_in(words, 3));
        UNROLL
        for (int r = 0; r < ROWS; r++) {
            if (line >= r && line - r < COLUMN_TAPS && weights[line - r] != 0)
                sums[r] = fma((float4)weights[line - r], samples, sums[r]);
            if (line - r == COLUMN_TAPS - 1)
                tile[r][item] = sums[r];
        }
    }
}

/* Samples are loaded as the taps reach them, so that only a few more than SEGMENT are live. */
INLINE void filter_row(float *sums, __local const float4 *segment)
{
    const float weights[ROW_TAPS] = {ROW_WEIGHTS};
    float window[WINDOW];
    UNROLL
    for (int i = 0; i < SEGMENT / 4; i++) {
        vstore4(segment[i], i, window);
        vstore4((float4)0, i, sums);
    }
    UNROLL
    for (int tap = 0; tap < ROW_TAPS; tap++) {
        const int first = SKIPPED + tap * CHANNELS, newest = (first + SEGMENT - 1) / 4;
        vstore4(segment[newest], newest, window);
        UNROLL
        for (int i = 0; i < SEGMENT; i++)
            if (weights[tap] != 0)
                sums[i] = fma(weights[tap], window[first + i], sums[i]);
    }
    UNROLL
    for (int i = 0; i < SEGMENT; i++)
        sums[i] *= GAIN;
}

__kernel GROUP_SIZE(GROUP, 1) void separable(SOURCE(from), TARGET(to), int row_samples)
{
    __local tile_row tile[ROWS];
    const int item = get_local_id(0);
    const int x = get_group_id(0) * (SEGMENTS * SEGMENT) + item * 4;
    const int y = get_global_id(1) * ROWS;

    /* Work-items past the right margin repeat its last columns, which no stored sample uses. */
    const int last = ROUND_UP(row_samples + (ROW_TAPS - 1 - ANCHOR_X) * CHANNELS, 4);
    filter_columns(tile, item, ROW(from, y) + min(x - LEAD, last) * FROM_SIZE, from_pitch);
    barrier(CLK_LOCAL_MEM_FENCE);

    __local float4 *segment = tile[item % ROWS] + item / ROWS * (SEGMENT / 4);
    float sums[SEGMENT];
    filter_row(sums, segment);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int i = 0; i < SEGMENT / 4; i++)
        segment[i] = vload4(i, sums);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item * 4 < SEGMENTS * SEGMENT && x < row_samples) {
        UNROLL
        for (int r = 0; r < ROWS; r++) {
            float results[4];
            vstore4(tile[r][item], 0, results);
            store_samples(ROW(to, y + r) + x * TO_SIZE, results, 4);
        }
    }
}
