/* A box over bytes, at much the same cost for any size whose sums stay exact in floats. A group
 * walks down a strip of GROUP * PIXELS columns with a running sum for each. In every row it adds
 * those up from the left, and a box is then the difference of two such totals. */

#define SAMPLES (PIXELS * CHANNELS)
#define WORDS (SAMPLES / 4)

/* A work-item's PIXELS columns. */
typedef struct {
    __global const uchar *top; /* row 0 of the image */
    int pitch;
    int x;
    int width;
    int rows;
    int border;
} strip;

INLINE bool lies_inside(strip source)
{
    return source.x >= 0 && source.x + PIXELS <= source.width;
}

INLINE void load_inside(uint *words, strip source, int y)
{
    load_words(words, source.top + (long)y * source.pitch + source.x * CHANNELS, WORDS, 2);
}

INLINE void load_row(uint *words, strip source, int y)
{
    const int inside_y = map_to_inside(y, source.rows, source.border);
    if (lies_inside(source) && (inside_y == y || source.border != ZERO)) {
        load_inside(words, source, inside_y);
        return;
    }
    UNROLL
    for (int i = 0; i < SAMPLES; i++) {
        const uint level =
            (uint)bordered_sample(source.top, source.pitch, source.width, source.rows,
                                  source.border, source.x + i / CHANNELS, y, i % CHANNELS);
        words[i / 4] = (i % 4 ? words[i / 4] : 0) | level << (i % 4 * 8);
    }
}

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
 * and the first box `skipped` columns into that. Output row 0's box starts at `first_row`. */
__kernel GROUP_SIZE(GROUP, 1) void box(SOURCE(from), TARGET(to), int width, int rows, int first_row,
                                       int target_rows, int border, int size, float gain, int lead,
                                       int skipped, int outputs, int span)
{
    __local uint shared[2][CHANNELS][GROUP];
    __local uint before[CHANNELS][PIXELS][GROUP]; /* the total to the left of each column */
    const int item = get_local_id(0);
    const int x = get_group_id(0) * outputs + item * PIXELS;
    const int top = get_global_id(1) * span;
    const strip source = {ROW(from, 0), from_pitch, x - lead, width, rows, border};
    /* Columns that no box reaches would only take the slow way to load. */
    const bool needed = source.x < width + size - (lead - skipped);

    uint pairs[WORDS][2] = {{0}};
    uint entering[WORDS] = {0}, leaving[WORDS] = {0};
    if (lies_inside(source) && first_row + top >= 0 && first_row + top + size <= rows) {
        /* Without a test in the loop, many loads are in flight at once. */
#pragma unroll 8
        for (int y = 0; y < size; y++) {
            load_inside(entering, source, first_row + top + y);
            add_row(pairs, entering, 1);
        }
    } else if (needed) {
        for (int y = 0; y < size; y++) {
            load_row(entering, source, first_row + top + y);
            add_row(pairs, entering, 1);
        }
    }
#pragma unroll 1
    for (int y = top; y < min(top + span, target_rows); y++) {
        if (needed) {
            load_row(entering, source, first_row + y + size);
            load_row(leaving, source, first_row + y);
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
