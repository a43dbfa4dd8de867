/* A box over bytes, at much the same cost for any size whose sums stay exact in floats. A group
 * walks down a strip of GROUP * PIXELS columns with a running sum for each. In every row it adds
 * those up from the left, and a box is then the difference of two such totals. It reads
 * the border from the margins; what lies beyond them cancels in that difference. */

#define SAMPLES (PIXELS * CHANNELS)
#define WORDS (SAMPLES / 4)

/* A column's sum fits 16 bits, so a word holds those of two even samples, or of two odd ones. */
INLINE void add_row(uint pairs[WORDS][2], const uint *words, uint sign)
{
    UNROLL
    for (int i = 0; i < WORDS; i++) {
        pairs[i][0] += sign * (words[i] & 0x00FF00FF);
        pairs[i][1] += sign * (words[i] >> 8 & 0x00FF00FF);
    }
}

INLINE uint column_sum(const uint pairs[WORDS][2], int sample)
{
    return pairs[sample / 4][sample % 2] >> (sample / 2 % 2 * 16) & 0xFFFF;
}

/* Adds the totals of the work-items to the left of this one to its own. */
INLINE void add_from_left(uint totals[CHANNELS], __local uint shared[2][CHANNELS][GROUP], int item)
{
    int side = 0;
    UNROLL
    for (int distance = 1; distance < GROUP; distance *= 2, side = 1 - side) {
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            shared[side][c][item] = totals[c];
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            totals[c] += item >= distance ? shared[side][c][item - distance] : 0;
    }
}

/* A group stores `outputs` columns of `span` rows. Its strip starts `lead` columns to their left,
 * and the first box `skipped` columns into that. Output row 0's box starts at row 0. */
__kernel GROUP_SIZE(GROUP, 1) void box(SOURCE(from), TARGET(to), int width, int target_rows,
                                       int size, float gain, int lead, int skipped, int outputs,
                                       int span)
{
    __local uint shared[2][CHANNELS][GROUP];
    __local uint before[CHANNELS][PIXELS][GROUP]; /* the total to the left of each column */
    const int item = get_local_id(0);
    const int x = get_group_id(0) * outputs + item * PIXELS;
    const int top = get_global_id(1) * span;
    __global const uchar *strip = ROW(from, 0) + (x - lead) * CHANNELS;
    /* Columns that no box reaches may lie beyond the margin. */
    const bool needed = x - skipped < width + size;

    uint pairs[WORDS][2] = {{0}};
    uint entering[WORDS] = {0}, leaving[WORDS] = {0};
    if (needed) {
        /* So that many loads are in flight at once. */
#pragma unroll 8
        for (int y = top; y < top + size; y++) {
            load_words(entering, strip + (long)y * from_pitch, WORDS, 2);
            add_row(pairs, entering, 1);
        }
    }
#pragma unroll 1
    for (int y = top; y < min(top + span, target_rows); y++) {
        if (needed) {
            load_words(entering, strip + (long)(y + size) * from_pitch, WORDS, 2);
            load_words(leaving, strip + (long)y * from_pitch, WORDS, 2);
        }
        uint totals[CHANNELS] = {0};
        UNROLL
        for (int i = 0; i < SAMPLES; i++)
            totals[i % CHANNELS] += column_sum(pairs, i);
        add_from_left(totals, shared, item);
        UNROLL
        for (int i = SAMPLES - 1; i >= 0; i--) {
            totals[i % CHANNELS] -= column_sum(pairs, i);
            before[i % CHANNELS][i / CHANNELS][item] = totals[i % CHANNELS];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        if (item * PIXELS < outputs && x < width) {
            float results[SAMPLES];
            UNROLL
            for (int i = 0; i < SAMPLES; i++) {
                const uint start = skipped + i / CHANNELS, end = start + size;
                const uint sum = before[i % CHANNELS][end % PIXELS][item + end / PIXELS] -
                                 before[i % CHANNELS][start % PIXELS][item + start / PIXELS];
                results[i] = (float)sum * gain;
            }
            store_samples(ROW(to, y) + x * (CHANNELS * TO_SIZE), results, SAMPLES);
        }
        add_row(pairs, leaving, -1);
        add_row(pairs, entering, 1);
    }
}
