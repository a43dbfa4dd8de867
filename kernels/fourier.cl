/* Correlation by Fourier transforms of pairs of tiles, as src/ops/fourier.h describes it. Three
 * launches transform the columns; transform, multiply and restore the rows; and restore the
 * columns. Between them a pair is a field: DOWN bins for each sample of a tile's row.
 *
 * A work-group of GROUP items takes COLUMN_LINES or ROW_LINES neighbouring lines through local
 * memory, and an item takes up to four radix-2 steps at a time in registers. The host also defines
 * ACROSS_BITS and DOWN_BITS, the logarithms of a tile's sides, DECONVOLVES and IN_LOCAL_MEMORY. */

#define ACROSS (1 << ACROSS_BITS)
#define DOWN (1 << DOWN_BITS)
#define MOST_STEPS 4
#define MOST_POINTS (1 << MOST_STEPS)
#define BINS_TOGETHER 16

/* From one point of a line to the next. Being odd, it keeps a line's points in different banks. */
#define PITCH(lines) ((lines) | 1)

/* Where even one line is too long for local memory, each group has a part of `spare` instead. */
#if IN_LOCAL_MEMORY
#define WORK_SPACE __local
#define WORK_FENCE CLK_LOCAL_MEM_FENCE
#define DECLARE_POINTS(count) __local float2 points[count]
#else
#define WORK_SPACE __global
#define WORK_FENCE CLK_GLOBAL_MEM_FENCE
#define DECLARE_POINTS(count)                                                                      \
    __global float2 *points =                                                                      \
        spare + (get_global_id(1) * get_num_groups(0) + get_group_id(0)) * (count)
#endif

/* A gf_tile_axis, without its length, is three arguments. */
#define AXIS(name) int name##_step, int name##_anchor, int name##_last

INLINE void butterfly(float2 *a, float2 *b, float2 w)
{
    const float2 sum =
        (float2)(fma(w.x, b->x, fma(-w.y, b->y, a->x)), fma(w.x, b->y, fma(w.y, b->x, a->y)));
    *b = (float2)(fma(2.0f, a->x, -sum.x), fma(2.0f, a->y, -sum.y));
    *a = sum;
}

/* For a twiddle factor of 1, i or -i in the first four steps. */
INLINE void plain_butterfly(float2 *a, float2 *b, float2 turned_b)
{
    *b = *a - turned_b;
    *a += turned_b;
}

/* Takes `steps` on one of the blocks that `done` steps have made. */
INLINE void forward_steps(float2 *v, int done, int steps, int block,
                          __global const float2 *twiddles)
{
    UNROLL
    for (int step = 0; step < steps; step++) {
        const int apart = 1 << (steps - 1 - step);
        UNROLL
        for (int i = 0; i < 1 << (steps - 1); i++) {
            const int part = i >> (steps - 1 - step);
            float2 *a = &v[i + part * apart], *b = a + apart;
            if (done == 0 && part < 2)
                plain_butterfly(a, b, part ? (float2)(b->y, -b->x) : *b);
            else
                butterfly(a, b, twiddles[(block << step) + part]);
        }
    }
}

/* Takes `steps` on point k of the blocks that `done` steps have joined. */
INLINE void backward_steps(float2 *v, int done, int steps, int k, __global const float2 *twiddles)
{
    UNROLL
    for (int step = 0; step < steps; step++) {
        const int apart = 1 << step;
        UNROLL
        for (int i = 0; i < 1 << (steps - 1); i++) {
            const int within = i & (apart - 1);
            float2 *a = &v[2 * i - within], *b = a + apart;
            if (done == 0 && (within == 0 || 2 * within == apart))
                plain_butterfly(a, b, within ? (float2)(-b->y, b->x) : *b);
            else
                butterfly(a, b, twiddles[((apart + within) << done) + k]);
        }
    }
}

typedef struct {
    WORK_SPACE float2 *points;
    int lines;
    int bits;
    __global const float2 *twiddles;
    bool forward;
    __global const float *bins; /* of the first line, to multiply by first; or 0 */
} transform;

INLINE float2 times_bin(float2 a, __global const float *bins, int line, int x)
{
    bins += (line / BINS_TOGETHER * ACROSS + x) * 2 * BINS_TOGETHER + line % BINS_TOGETHER;
    const float re = bins[0], im = bins[BINS_TOGETHER];
    return (float2)(fma(a.x, re, -(a.y * im)), fma(a.x, im, a.y * re));
}

INLINE void take_steps(transform t, int done, int steps, bool multiplies)
{
    const int line = get_local_id(0) % t.lines;
    const int stride_bits = t.forward ? t.bits - done - steps : done;
    const int stride = PITCH(t.lines) << stride_bits;
    barrier(WORK_FENCE);
    for (int n = get_local_id(0) / t.lines; n < 1 << (t.bits - steps); n += GROUP / t.lines) {
        const int block = n >> stride_bits, k = n & ((1 << stride_bits) - 1);
        const int first = (block << (stride_bits + steps)) + k;
        WORK_SPACE float2 *at = t.points + first * PITCH(t.lines) + line;
        float2 v[MOST_POINTS];
        UNROLL
        for (int i = 0; i < 1 << steps; i++)
            v[i] = multiplies ? times_bin(at[i * stride], t.bins, line, first + i) : at[i * stride];
        if (t.forward)
            forward_steps(v, done, steps, block, t.twiddles);
        else
            backward_steps(v, done, steps, k, t.twiddles);
        UNROLL
        for (int i = 0; i < 1 << steps; i++)
            at[i * stride] = v[i];
    }
}

INLINE void take_all_steps(transform t, bool multiplies)
{
    const int left = t.bits - MOST_STEPS;
    const int second = left <= MOST_STEPS ? left : (left + 1) / 2;
    take_steps(t, 0, MOST_STEPS, multiplies);
    take_steps(t, MOST_STEPS, second, false);
    if (second < left)
        take_steps(t, MOST_STEPS + second, left - second, false);
    barrier(WORK_FENCE);
}

/* A launch takes pairs from `first_pair` on, in row order, and has a field for each. */
INLINE __global float2 *column_of_field(__global float2 *fields, int sample)
{
    return fields + ((long)get_global_id(1) * (ACROSS * CHANNELS) + sample) * DOWN;
}

INLINE int2 corner_of_pair(int first_pair, int width, int across_step, int down_step)
{
    const int pair = first_pair + get_global_id(1);
    const int in_a_row = (width + 2 * across_step - 1) / (2 * across_step);
    return (int2)(pair % in_a_row * 2 * across_step, pair / in_a_row * down_step);
}

/* `from` holds `rows` from row `top` of the picture on. */
__kernel GROUP_SIZE(GROUP, 1) void transform_columns(SOURCE(from), int top, int rows, int border,
                                                     int width, AXIS(across), AXIS(down),
                                                     int first_pair,
                                                     __global const float2 *restrict twiddles,
                                                     __global float2 *restrict fields,
                                                     __global float2 *spare)
{
    DECLARE_POINTS(DOWN * PITCH(COLUMN_LINES));
    const int item = get_local_id(0), line = item % COLUMN_LINES;
    const int first = get_group_id(0) * COLUMN_LINES;
    const int c = (first + line) % CHANNELS;
    const int2 corner = corner_of_pair(first_pair, width, across_step, down_step);
    const int x = corner.x - across_anchor + (first + line) / CHANNELS;
    const int2 xs = min((int2)(x, x + across_step), (int2)across_last);
    const int2 inside =
        (int2)(map_to_inside(xs.x, width, border), map_to_inside(xs.y, width, border));
    const int2 samples = inside * CHANNELS + c;
    const bool zeroes = border == ZERO && c < COLORS;
    const int first_row = corner.y - down_anchor - top;

    /* Without the border's tests, the compiler can issue all the loads at once. */
    if (border != ZERO && first_row >= 0 && first_row + DOWN <= rows) {
        UNROLL
        for (int i = 0; i < DOWN; i += GROUP / COLUMN_LINES) {
            const int y = i + item / COLUMN_LINES;
            __global const uchar *row = ROW(from, first_row + y);
            points[y * PITCH(COLUMN_LINES) + line] =
                (float2)(load_sample(row, samples.x, FROM_SIZE),
                         load_sample(row, samples.y, FROM_SIZE));
        }
    } else {
        for (int y = item / COLUMN_LINES; y < DOWN; y += GROUP / COLUMN_LINES) {
            const int wanted = min(first_row + y, down_last - top);
            const int found = map_to_inside(wanted, rows, border);
            __global const uchar *row = ROW(from, found);
            const float re = load_sample(row, samples.x, FROM_SIZE);
            const float im = load_sample(row, samples.y, FROM_SIZE);
            points[y * PITCH(COLUMN_LINES) + line] =
                (float2)(zeroes && (found != wanted || inside.x != xs.x) ? 0.0f : re,
                         zeroes && (found != wanted || inside.y != xs.y) ? 0.0f : im);
        }
    }
    const transform there = {points, COLUMN_LINES, DOWN_BITS, twiddles, true, 0};
    take_all_steps(there, false);
    __global float2 *field = column_of_field(fields, first);
    UNROLL
    for (int i = 0; i < COLUMN_LINES * DOWN; i += GROUP) {
        const uint at = i + item;
        field[at] = points[at % DOWN * PITCH(COLUMN_LINES) + at / DOWN];
    }
}

/* Only the first `wanted` points of a row are stored again. */
__kernel GROUP_SIZE(GROUP, 1) void filter_rows(int wanted, __global const float2 *restrict forward,
                                               __global const float2 *restrict backward,
                                               __global const float *restrict bins,
                                               __global float2 *restrict fields,
                                               __global float2 *spare)
{
    DECLARE_POINTS(ACROSS * PITCH(ROW_LINES));
    const int line = get_local_id(0) % ROW_LINES, start = get_local_id(0) / ROW_LINES;
    const int first = get_group_id(0) / CHANNELS * ROW_LINES;
    __global float2 *row = column_of_field(fields, get_group_id(0) % CHANNELS) + first + line;
    UNROLL
    for (int i = 0; i < ACROSS; i += GROUP / ROW_LINES)
        points[(start + i) * PITCH(ROW_LINES) + line] = row[(start + i) * (CHANNELS * DOWN)];

    bins += first / BINS_TOGETHER * ACROSS * 2 * BINS_TOGETHER + first % BINS_TOGETHER;
    const transform there = {points, ROW_LINES, ACROSS_BITS, forward, true, 0};
    const transform back = {points, ROW_LINES, ACROSS_BITS, backward, false, bins};
    take_all_steps(there, false);
    take_all_steps(back, true);
    UNROLL
    for (int i = 0; i < ACROSS; i += GROUP / ROW_LINES)
        if (start + i < wanted)
            row[(start + i) * (CHANNELS * DOWN)] = points[(start + i) * PITCH(ROW_LINES) + line];
}

#define POINTS_OF_AN_ITEM (DOWN * COLUMN_LINES / GROUP)

/* Loads an item's share of a second input, all at once. It is only the samples that the item will
 * store, since other items may be overwriting the rest. */
INLINE void load_others(float2 *others, __global const uchar *other, int pitch, int size,
                        int first_row, int last_row, int2 samples, int end)
{
    UNROLL
    for (int i = 0; i < POINTS_OF_AN_ITEM; i++) {
        const int y = first_row + i * (GROUP / COLUMN_LINES);
        const bool wanted = y >= 0 && y <= last_row;
        __global const uchar *row = other + (long)y * pitch;
        others[i] = (float2)(wanted && samples.x < end ? load_sample(row, samples.x, size) : 0.0f,
                             wanted && samples.y < end ? load_sample(row, samples.y, size) : 0.0f);
    }
}

INLINE float finished(float sum, float least, int part, float other)
{
    return DECONVOLVES                      ? deconvolved(part, sum, other)
           : HAS_ALPHA && fabs(sum) < least ? 0.0f
                                            : sum;
}

/* `to` holds `rows` from row `top` of the picture on, and so does `other` if it DECONVOLVES.
 * They may be the same. */
__kernel GROUP_SIZE(GROUP, 1) void restore_columns(
    SURFACE(to), int top, int rows, float least_alpha, int width, AXIS(across), AXIS(down),
    int first_pair, __global const float2 *restrict twiddles, __global float2 *restrict fields,
    __global float2 *spare, SURFACE(other), int other_size, int part)
{
    DECLARE_POINTS(DOWN * PITCH(COLUMN_LINES));
    const int item = get_local_id(0), line = item % COLUMN_LINES, start = item / COLUMN_LINES;
    const int first = get_group_id(0) * COLUMN_LINES;
    __global const float2 *field = column_of_field(fields, first);
    UNROLL
    for (int i = 0; i < COLUMN_LINES * DOWN; i += GROUP) {
        const uint at = i + item;
        points[at % DOWN * PITCH(COLUMN_LINES) + at / DOWN] = field[at];
    }
    const transform back = {points, COLUMN_LINES, DOWN_BITS, twiddles, false, 0};
    take_all_steps(back, false);

    const int2 corner = corner_of_pair(first_pair, width, across_step, down_step);
    const int apart = across_step * CHANNELS, end = width * CHANNELS;
    if (first + line >= apart)
        return;
    const int2 samples = corner.x * CHANNELS + first + line + (int2)(0, apart);
    const int first_row = corner.y - top + start;
    const int last_row = min(corner.y - top + down_step, rows) - 1;
    float2 others[POINTS_OF_AN_ITEM] = {0};
    if (DECONVOLVES && other_size == 1)
        load_others(others, ROW(other, 0), other_pitch, 1, first_row, last_row, samples, end);
    else if (DECONVOLVES && other_size == 2)
        load_others(others, ROW(other, 0), other_pitch, 2, first_row, last_row, samples, end);
    else if (DECONVOLVES)
        load_others(others, ROW(other, 0), other_pitch, 4, first_row, last_row, samples, end);

    const float least = (first + line) % CHANNELS == COLORS ? least_alpha : 0.0f;
    UNROLL
    for (int i = 0; i < POINTS_OF_AN_ITEM; i++) {
        const int lower = i * (GROUP / COLUMN_LINES), row = first_row + lower;
        if (row < 0 || row > last_row)
            continue;
        const float2 sums = points[(start + lower) * PITCH(COLUMN_LINES) + line];
        if (samples.x < end)
            store_sample(ROW(to, row), samples.x, finished(sums.x, least, part, others[i].x));
        if (samples.y < end)
            store_sample(ROW(to, row), samples.y, finished(sums.y, least, part, others[i].y));
    }
}
