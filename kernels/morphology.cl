/* The least or the greatest sample of each window. The host defines GREATEST, and then:
 *
 *   for a square   BLOCK, the results that a work-item makes along a line; NEAR, the part of the
 *                  radius that it holds in registers; WRAPS, for that border
 *   for a disc     SPAN, the samples of a row that a work-group holds */

INLINE uint pick(uint a, uint b)
{
    return GREATEST ? max(a, b) : min(a, b);
}

#ifdef BLOCK

/* A radius is NEAR and `far` whole blocks. If there are any, NEAR is at least BLOCK - 1, so all of
 * a work-item's windows contain the blocks on either side of its first pixel. Those are cut out of
 * the line, and count as a single extreme. */
#define SIZE (2 * NEAR + 1)
#define LINE (BLOCK + 2 * NEAR)
#define NOTHING (GREATEST ? 0 : UINT_MAX)

/* Van Herk's method. The line is cut into pieces as long as the window, so that a window is the end
 * of one piece and the start of the next: two running extremes. */
INLINE void pick_along(const uint *line, uint cut_out, uint *results, int stride)
{
    uint starts[LINE];
    UNROLL
    for (int i = 0; i < LINE; i++)
        starts[i] = i % SIZE == 0 ? line[i] : pick(starts[i - 1], line[i]);
    uint end = cut_out;
    UNROLL
    for (int i = LINE - 1; i >= 0; i--) {
        end = pick(i % SIZE == SIZE - 1 ? cut_out : end, line[i]);
        if (i < BLOCK)
            results[i * stride] = i % SIZE == 0 ? end : pick(end, starts[i + SIZE - 1]);
    }
}

/* Reflecting shows a window only samples that it has anyway, so it can clamp instead. */
#define WORD_AT(y)                                                                                 \
    ((__global const uint *)ROW(from, WRAPS ? modulo(y, height) : clamp(y, 0, height - 1)))[word]

/* A work-item takes a word's columns, and writes the source's type. It needs no margins, which
 * could dwarf the image. `to` starts at the source's row `top`. */
__kernel void pick_in_columns(SOURCE(from), TARGET(to), int words, int rows, int top, int height,
                              int far, int border)
{
    const int word = get_global_id(0), first = get_global_id(1) * BLOCK;
    if (word >= words || first >= rows)
        return;
    const int y = top + first, reach = far * BLOCK;
    uint loaded[LINE], cut_out[PER_WORD], results[BLOCK * PER_WORD];
    UNROLL
    for (int i = 0; i < LINE; i++)
        loaded[i] = WORD_AT(y + i - NEAR + (i < NEAR ? -reach : reach));
    UNROLL
    for (int s = 0; s < PER_WORD; s++)
        cut_out[s] = NOTHING;
    for (int row = y - reach; row < y + reach; row++) {
        const uint middle = WORD_AT(row);
        UNROLL
        for (int s = 0; s < PER_WORD; s++)
            cut_out[s] = pick(cut_out[s], sample_key(&middle, s));
    }
    UNROLL
    for (int s = 0; s < PER_WORD; s++) {
        uint line[LINE];
        UNROLL
        for (int i = 0; i < LINE; i++)
            line[i] = sample_key(&loaded[i], s);
        pick_along(line, cut_out[s], results + s, PER_WORD);
    }
    if (border == ZERO) {
        const uint zero = 0;
        UNROLL
        for (int i = 0; i < BLOCK * PER_WORD; i++) {
            const int row = y + i / PER_WORD, channel = (word * PER_WORD + i % PER_WORD) % CHANNELS;
            if (channel < COLORS && min(row, height - 1 - row) < NEAR + reach)
                results[i] = pick(results[i], sample_key(&zero, 0));
        }
    }
    UNROLL
    for (int i = 0; i < BLOCK; i++)
        ((__global uint *)ROW(to, first + i))[word] = source_word(results, i);
}

/* In whole vectors, of which a block has a whole number. */
#define WORDS_BEFORE (ROUND_UP(NEAR * PIXEL_SIZE, 16) / 4)
#define WORDS_IN_BLOCK (BLOCK * PIXEL_SIZE / 4)

/* A work-item takes a block of a row whose margins hold the border. */
__kernel void pick_in_rows(SOURCE(from), TARGET(to), int width, int rows, int far)
{
    const int x = get_global_id(0) * BLOCK, y = get_global_id(1);
    if (x >= width || y >= rows)
        return;
    __global const uchar *left = ROW(from, y) + (long)(x - far * BLOCK) * PIXEL_SIZE;
    __global const uchar *right = ROW(from, y) + (long)(x + far * BLOCK) * PIXEL_SIZE;
    uint loaded[2 * WORDS_BEFORE + WORDS_IN_BLOCK], cut_out[CHANNELS], results[BLOCK * CHANNELS];
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        cut_out[c] = NOTHING;
    for (__global const uchar *block = left; block < right; block += 4 * WORDS_IN_BLOCK) {
        load_words(loaded, block, WORDS_IN_BLOCK, 4);
        UNROLL
        for (int i = 0; i < BLOCK * CHANNELS; i++)
            cut_out[i % CHANNELS] = pick(cut_out[i % CHANNELS], sample_key(loaded, i));
    }
    load_words(loaded, left - 4 * WORDS_BEFORE, WORDS_BEFORE, 4);
    load_words(loaded + WORDS_BEFORE, right, WORDS_IN_BLOCK + WORDS_BEFORE, 4);
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        uint line[LINE];
        UNROLL
        for (int i = 0; i < LINE; i++)
            line[i] = sample_key(loaded, WORDS_BEFORE * PER_WORD + (i - NEAR) * CHANNELS + c);
        pick_along(line, cut_out[c], results + c, CHANNELS);
    }
    store_keys(ROW(to, y), x, results, BLOCK);
}

#else

INLINE uint load_key(__global const uchar *row, int index)
{
    if (FROM_SIZE == 4)
        return key_of_float(((__global const float *)row)[index]);
    return (uint)(FROM_SIZE == 1 ? row[index] : ((__global const ushort *)row)[index])
           << SPARE_BITS;
}

/* A disc's rows narrow from the middle outwards. So, as in Horner's rule, the rows taken so far are
 * widened together by what the next pair lacks, and no row needs a window of its own. A work-group
 * takes part of one row. The source's margins hold the border. */
__kernel void pick_in_disc(SOURCE(from), TARGET(to), int samples, int radius)
{
    __local uint extremes[2][SPAN];
    const int item = get_local_id(0), items = get_local_size(0), y = get_global_id(1);
    const int halo = radius * CHANNELS;
    const int first = (int)get_group_id(0) * (SPAN - 2 * halo) - halo;
    const int count = min(SPAN, samples + halo - first);
    for (int i = item; i < count; i += items)
        extremes[0][i] = load_key(ROW(from, y), first + i);
    int half_width = radius;
    for (int dy = 1; dy <= radius; dy++) {
        const int before = half_width;
        while (half_width * half_width + dy * dy > radius * radius)
            half_width--;
        const int gain = (before - half_width) * CHANNELS, edge = halo - half_width * CHANNELS;
        __global const uchar *above = ROW(from, y - dy), *below = ROW(from, y + dy);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = edge + item; i < count - edge; i += items) {
            __local const uint *old = &extremes[(dy - 1) % 2][i];
            uint key = pick(*old, pick(load_key(above, first + i), load_key(below, first + i)));
            _Pragma("nounroll") for (int away = gain; away > 0; away -= CHANNELS) key =
                pick(key, pick(old[-away], old[away]));
            extremes[dy % 2][i] = key;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = halo + item; i < count - halo; i += items)
        store_sample(ROW(to, y), first + i, sample_of_key(extremes[radius % 2][i]));
}

#endif
