/* The median of each square of SIZE. The host chooses the method by what it defines:
 *
 *   TILE_ROWS   a selection network, select_medians, for a tile 4 pixels wide; it writes any but 3
 *   GROUP       a sliding histogram of bytes for each of that many work-items
 *   KEY_SIZE    bit planes of keys with that many bytes
 *
 * The source's margins hold the border. */

#define RADIUS (SIZE / 2)

#ifdef TILE_ROWS

#define ACROSS (4 + 2 * RADIUS)
#define DOWN (TILE_ROWS + 2 * RADIUS)
#define WORDS_BEFORE (ROUND_UP(RADIUS * PIXEL_SIZE, 4) / 4)
#define ROW_WORDS (2 * WORDS_BEFORE + PIXEL_SIZE)

#if SIZE == 3
/* The compiler does once what neighbours repeat, so the pair that they share comes first. */
INLINE uint middle_of(uint shared, uint also_shared, uint own)
{
    return max(min(shared, also_shared), min(max(shared, also_shared), own));
}

/* Of three sorted rows, the median is that of their greatest low, their middle middle and their
 * least high. That takes an eighth fewer steps than merging them. */
INLINE void select_medians(const uint *keys, uint *medians)
{
    UNROLL
    for (int x = 0; x < 4; x++) {
        uint low[DOWN], middle[DOWN], high[DOWN];
        UNROLL
        for (int y = 0; y < DOWN; y++) {
            const uint *row = keys + y * ACROSS;
            const uint a = row[x | 1], b = row[(x | 1) + 1], c = row[x % 2 ? x + 2 : x];
            low[y] = min(min(a, b), c);
            middle[y] = middle_of(a, b, c);
            high[y] = max(max(a, b), c);
        }
        UNROLL
        for (int y = 0; y < TILE_ROWS; y++) {
            const int a = y | 1, b = a + 1, c = y % 2 ? y + 2 : y;
            medians[y * 4 + x] = middle_of(max(max(low[a], low[b]), low[c]),
                                           middle_of(middle[a], middle[b], middle[c]),
                                           min(min(high[a], high[b]), high[c]));
        }
    }
}
#endif

/* A work-item takes a tile, in registers. */
__kernel void median_by_network(SOURCE(from), TARGET(to), int width, int rows)
{
    const int x = get_global_id(0) * 4, y = get_global_id(1) * TILE_ROWS;
    if (x >= width || y >= rows)
        return;
    uint loaded[DOWN][ROW_WORDS], results[TILE_ROWS][4 * CHANNELS];
    UNROLL
    for (int j = 0; j < DOWN; j++)
        load_words(loaded[j], ROW(from, y + j - RADIUS) + (long)x * PIXEL_SIZE - 4 * WORDS_BEFORE,
                   ROW_WORDS, 1);
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        uint keys[DOWN * ACROSS], medians[TILE_ROWS * 4];
        UNROLL
        for (int i = 0; i < DOWN * ACROSS; i++)
            keys[i] = sample_key(loaded[i / ACROSS],
                                 WORDS_BEFORE * PER_WORD + (i % ACROSS - RADIUS) * CHANNELS + c);
        select_medians(keys, medians);
        UNROLL
        for (int i = 0; i < TILE_ROWS * 4; i++)
            results[i / 4][i % 4 * CHANNELS + c] = medians[i];
    }
    UNROLL
    for (int j = 0; j < TILE_ROWS; j++)
        store_keys(ROW(to, y + j), x, results[j], 4);
}

#elif defined GROUP

INLINE int level_at(__global const uchar *row, int index)
{
    return FROM_SIZE == 1 ? row[index] : convert_uchar_sat_rte(load_sample(row, index, FROM_SIZE));
}

/* Two bins share a word, and each work-item has a bank of local memory to itself. Nothing else
 * touches its words, but an atomic addition does not wait for the one before it. */
#define BIN_WORD(level) bins[(level) / 2 * GROUP]
#define BIN_SHIFT(level) (((level)&1) * 16)
#define COUNT_OF(level) (int)(BIN_WORD(level) >> BIN_SHIFT(level) & 0xFFFF)

/* Adds a row of the window to the histogram, or takes it out. Returns how many lie below `median`.
 */
INLINE int count_row(__local uint *bins, __global const uchar *row, int first, uint change,
                     int median)
{
    int below = 0;
    for (int i = 0; i < SIZE; i++) {
        const int level = level_at(row, first + i * CHANNELS);
        atomic_add(&BIN_WORD(level), change << BIN_SHIFT(level));
        below += level < median;
    }
    return below;
}

/* Huang's method. A work-item goes down `run` rows of a column of samples, and moves the median
 * from where it was. */
__kernel GROUP_SIZE(GROUP, 1) void median_by_histogram(SOURCE(from), TARGET(to), int samples,
                                                       int rows, int run)
{
    __local uint histograms[128 * GROUP];
    __local uint *bins = histograms + get_local_id(0);
    const int index = get_global_id(0), top = get_global_id(1) * run;
    if (index >= samples)
        return;
    const int first = index - RADIUS * CHANNELS;
    for (int level = 0; level < 256; level += 2)
        BIN_WORD(level) = 0;
    int median = 0, below = 0;
    for (int y = top - 2 * RADIUS; y < min(top + run, rows); y++) {
        below += count_row(bins, ROW(from, y + RADIUS), first, 1, median);
        if (y < top)
            continue;
        while (below > SIZE * SIZE / 2) {
            median--;
            below -= COUNT_OF(median);
        }
        for (; below + COUNT_OF(median) <= SIZE * SIZE / 2; median++)
            below += COUNT_OF(median);
        store_sample(ROW(to, y), index, median);
        below -= count_row(bins, ROW(from, y - RADIUS), first, -1, median);
    }
}

#else

/* Radix selection on bit planes. A plane holds one bit of every key, 32 pixels to a word, so one
 * instruction counts the ones in a row of the window. The median is found from its top bit down,
 * among the candidates that agree with it so far. The work is the same for any picture, and needs
 * neither sorting nor local memory. */
#define BITS (8 * KEY_SIZE)
#define ROW_WORDS ((SIZE + 31) / 32)

/* The planes cover the results and their border: `words` across and `height` down. Rows come last,
 * so that those of a window are at constant offsets. */
#define PLANE(c, word, bit) (planes + (((long)(c)*words + (word)) * BITS + (bit)) * height)

/* A work-item takes 32 pixels of one channel. */
__kernel void slice_planes(SOURCE(from), __global uint *restrict planes, int words, int height,
                           int width)
{
    const int y = get_global_id(0), word = get_global_id(1) / CHANNELS;
    const int c = get_global_id(1) % CHANNELS;
    if (y >= height || word >= words)
        return;
    uint slices[BITS] = {0};
    _Pragma("nounroll") for (int i = 31; i >= 0; i--)
    {
        const int x = min(32 * word + i - RADIUS, width + RADIUS - 1);
        const float value = load_sample(ROW(from, y - RADIUS), x * CHANNELS + c, FROM_SIZE);
        const uint key = KEY_SIZE == 1   ? convert_uchar_sat_rte(value)
                         : KEY_SIZE == 2 ? convert_ushort_sat_rte(value)
                                         : key_of_float(value);
        UNROLL
        for (int bit = 0; bit < BITS; bit++)
            slices[bit] = 2 * slices[bit] + (key >> bit & 1);
    }
    UNROLL
    for (int bit = 0; bit < BITS; bit++)
        PLANE(c, word, bit)[y] = slices[bit];
}

/* Larger windows outgrow the registers. */
#if SIZE < 64
#define UNROLL_WINDOW UNROLL
#else
#define UNROLL_WINDOW
#endif

/* The bits of word `i` in the window's row `j`. `next` leads from one word of a row to the next. */
INLINE uint window_bits(__global const uint *plane, long next, int shift, int i, int j)
{
    return (uint)(upsample(plane[(i + 1) * next + j], plane[i * next + j]) >> shift);
}

/* A work-item takes a sample. */
__kernel void median_by_planes(__global const uint *restrict planes, int words, int height,
                               TARGET(to), int width, int rows)
{
    const int x = get_global_id(0), y = get_global_id(1) % rows, c = get_global_id(1) / rows;
    if (x >= width || c >= CHANNELS)
        return;
    const long next = (long)BITS * height;
    uint candidates[ROW_WORDS * SIZE];
    UNROLL_WINDOW
    for (int k = 0; k < ROW_WORDS * SIZE; k++)
        candidates[k] = k / SIZE < SIZE / 32 ? UINT_MAX : (1U << SIZE % 32) - 1;
    uint key = 0;
    int above = SIZE * SIZE / 2; /* candidates that come after the median */
    _Pragma("nounroll") for (int bit = BITS - 1; bit >= 0; bit--)
    {
        __global const uint *plane = PLANE(c, x / 32, bit) + y;
        int ones = 0;
        UNROLL_WINDOW
        for (int k = 0; k < ROW_WORDS * SIZE; k++)
            ones += popcount(candidates[k] & window_bits(plane, next, x & 31, k / SIZE, k % SIZE));
        const bool is_set = ones > above;
        key = 2 * key + is_set;
        above -= is_set ? 0 : ones;
        const uint flip = is_set ? 0 : UINT_MAX;
        UNROLL_WINDOW
        for (int k = 0; k < ROW_WORDS * SIZE; k++)
            candidates[k] &= window_bits(plane, next, x & 31, k / SIZE, k % SIZE) ^ flip;
    }
    store_sample(ROW(to, y), x * CHANNELS + c, KEY_SIZE == 4 ? float_of_key(key) : (float)key);
}

#endif
