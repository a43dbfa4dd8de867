/* The median of each square of SIZE. With TILE_ROWS, the host has also written select_medians, a
 * selection network for a tile of that many rows of four pixels. Otherwise it defines KEY_SIZE. */

#define RADIUS (SIZE / 2)

#ifdef TILE_ROWS

#define ACROSS (4 + 2 * RADIUS)
#define DOWN (TILE_ROWS + 2 * RADIUS)
#define WORDS_BEFORE (ROUND_UP(RADIUS * PIXEL_SIZE, 4) / 4)
#define ROW_WORDS (2 * WORDS_BEFORE + PIXEL_SIZE)

/* A work-item takes a tile, in registers. The source's margins hold the border. */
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
            keys[i] = key_in(loaded[i / ACROSS],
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

/* A work-item takes 32 pixels of one channel. The results start at the source's row `top`. */
__kernel void slice_planes(SOURCE(from), __global uint *restrict planes, int words, int height,
                           int width, int rows, int top, int border)
{
    const int y = get_global_id(0), word = get_global_id(1) / CHANNELS;
    const int c = get_global_id(1) % CHANNELS;
    if (y >= height || word >= words)
        return;
    uint slices[BITS] = {0};
    _Pragma("nounroll") for (int i = 31; i >= 0; i--)
    {
        const float value = bordered_sample(ROW(from, 0), from_pitch, width, rows, border,
                                            32 * word + i - RADIUS, top + y - RADIUS, c);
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
