/* STEPS steps of diffusion. A group goes down a strip as a wave: each row that it loads lets every
 * step take one more row. "Level n" is the picture after n steps. Of each, a work-item keeps
 * COLUMNS pixels of one row in registers, and what flows into them from above. Each step spoils one
 * more pixel at the strip's sides and ends, which is just the halo. */

#define COLUMNS 4
#define HALO ROUND_UP(STEPS, COLUMNS)

typedef struct {
    float pixels[COLUMNS][CHANNELS];
} row;

/* The flow into `pixel`, before any alpha. That into `neighbour` is the same but for its sign. */
INLINE void find_flow(float *flow, const float *pixel, const float *neighbour, float per_square)
{
    UNROLL
    for (int c = 0; c < COLORS; c++)
        flow[c] = neighbour[c] - pixel[c];
    float squares = flow[0] * flow[0];
    UNROLL
    for (int c = 1; c < COLORS; c++)
        squares = fma(flow[c], flow[c], squares);
    /* The reciprocal of docs/arithmetic.md, which src/cpu/ops/diffuse.c explains. */
    const float resistance = fmin(fma(squares, per_square, 1.0f), 0x1p100f);
    float conductance = as_float(0x7EF311C7 - as_int(resistance));
    const float error = fma(-resistance, conductance, 1.0f);
    conductance = fma(conductance, fma(error, error, error), conductance);
    conductance = fma(conductance, fma(-resistance, conductance, 1.0f), conductance);
    UNROLL
    for (int c = 0; c < COLORS; c++)
        flow[c] *= conductance;
}

/* Counts a flow by the alpha of the neighbour that it comes from. */
INLINE float by_alpha(float flow, const float *neighbour, float per_white)
{
    const float alpha = neighbour[CHANNELS - 1] * per_white;
    return !HAS_ALPHA ? flow : alpha == 0 ? 0.0f : flow * alpha;
}

/* Makes `next` what `centre` is a step later, and `from_above` ready for the row below. Rows go by
 * pointer, as Oclgrind cannot run an inlined function that returns a struct. */
INLINE void step_row(row *next, const row *centre, const float *left, const float *right,
                     const row *below, row *from_above, float rate, float per_square,
                     float per_white)
{
    *next = *centre;
    float from_left[COLORS], from_right[COLORS], from_below[COLORS];
    find_flow(from_left, left, centre->pixels[0], per_square);
    UNROLL
    for (int i = 0; i < COLUMNS; i++) {
        const float *pixel = centre->pixels[i], *under = below->pixels[i];
        const float *before = i > 0 ? centre->pixels[i - 1] : left;
        const float *after = i + 1 < COLUMNS ? centre->pixels[i + 1] : right;
        find_flow(from_right, pixel, after, per_square);
        find_flow(from_below, pixel, under, per_square);
        UNROLL
        for (int c = 0; c < COLORS; c++) {
            const float across = by_alpha(from_right[c], after, per_white) -
                                 by_alpha(from_left[c], before, per_white);
            const float down = by_alpha(from_below[c], under, per_white) - from_above->pixels[i][c];
            next->pixels[i][c] = fma(rate, across + down, pixel[c]);
            from_above->pixels[i][c] = by_alpha(from_below[c], pixel, per_white);
            from_left[c] = from_right[c];
        }
    }
}

/* Whether the border holds that pixel, if it is ZERO or KEEP. */
INLINE bool is_held(int x, int y, int width, int rows, int border)
{
    const int frame = border == KEEP;
    return HOLDS && (x < frame || x >= width - frame || y < frame || y >= rows - frame);
}

INLINE void load_row(row *loaded, __global const uchar *line, int x, int y, int width, int rows,
                     int border)
{
    if (x >= 0 && x + COLUMNS <= width) {
        uint words[CHANNELS * FROM_SIZE];
        load_words(words, line + x * (CHANNELS * FROM_SIZE), CHANNELS * FROM_SIZE, FROM_SIZE);
        UNROLL
        for (int i = 0; i < COLUMNS * CHANNELS; i++)
            loaded->pixels[i / CHANNELS][i % CHANNELS] = sample_in(words, i);
    } else {
        UNROLL
        for (int i = 0; i < COLUMNS; i++)
            read_pixel(loaded->pixels[i], line, map_to_inside(x + i, width, border), FROM_SIZE);
    }
    UNROLL
    for (int i = 0; i < COLUMNS * COLORS; i++)
        if (border == ZERO && is_held(x + i / COLORS, y, width, rows, border))
            loaded->pixels[i / COLORS][i % COLORS] = 0;
}

/* Groups take `length` rows each. Row 0 of `to` is row `first_row` of `from`. */
__kernel GROUP_SIZE(GROUP_X, 1) void diffuse(SOURCE(from), TARGET(to), int width, int rows,
                                             int first_row, int target_rows, int length, int border,
                                             float rate, float per_square, float per_white)
{
    /* Even and odd rows take turns in these, which saves a second barrier. */
    __local float firsts[2][STEPS][CHANNELS][GROUP_X], lasts[2][STEPS][CHANNELS][GROUP_X];
    const int item = get_local_id(0), column = item * COLUMNS;
    const int x = (int)get_group_id(0) * (GROUP_X * COLUMNS - 2 * HALO) - HALO + column;
    const int top = first_row + (int)get_global_id(1) * length;
    const int bottom = min(top + length, first_row + target_rows);
    const bool stores = column >= HALO && column < GROUP_X * COLUMNS - HALO && x < width;

    row levels[STEPS] = {0}, from_above[STEPS] = {0}, ahead = {0};
#pragma unroll 1
    for (int y = top - STEPS - 1; y < bottom + STEPS; y++) {
        /* A row is loaded a turn before it is needed, so that nothing waits for it. */
        row newest = ahead;
        load_row(&ahead, ROW(from, map_to_inside(y + 1, rows, border)), x, y + 1, width, rows,
                 border);
        UNROLL
        for (int i = 0; i < STEPS * CHANNELS; i++) {
            const int n = i / CHANNELS, c = i % CHANNELS;
            firsts[y & 1][n][c][item] = levels[n].pixels[0][c];
            lasts[y & 1][n][c][item] = levels[n].pixels[COLUMNS - 1][c];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL
        for (int n = 0; n < STEPS; n++) {
            float left[CHANNELS], right[CHANNELS];
            UNROLL
            for (int c = 0; c < CHANNELS; c++) {
                left[c] = lasts[y & 1][n][c][max(item - 1, 0)];
                right[c] = firsts[y & 1][n][c][min(item + 1, GROUP_X - 1)];
            }
            row next;
            step_row(&next, &levels[n], left, right, &newest, &from_above[n], rate, per_square,
                     per_white);
            UNROLL
            for (int i = 0; i < COLUMNS * COLORS; i++)
                if (is_held(x + i / COLORS, y - 1 - n, width, rows, border))
                    next.pixels[i / COLORS][i % COLORS] = levels[n].pixels[i / COLORS][i % COLORS];
            levels[n] = newest;
            newest = next;
        }
        if (stores && y - STEPS >= top)
            store_samples(ROW(to, y - STEPS - first_row) + x * (CHANNELS * TO_SIZE),
                          (const float *)newest.pixels, COLUMNS * CHANNELS);
    }
}
