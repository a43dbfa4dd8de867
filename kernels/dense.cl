/* A dense kernel of WIDTH x HEIGHT weights, anchored at ANCHOR_X, on a surface whose margins hold
 * the border. A work-item computes ROWS x SAMPLES results in registers. It walks down the source,
 * converts each line once, and adds it to every sum that it belongs to. Channels need no care,
 * since a pixel's neighbour is simply CHANNELS samples away. BY_ROWS sums each row of weights
 * apart.
 *
 * There are two versions: one with the WEIGHTS compiled in, and one that reads them from a buffer.
 */

/* Samples in one vector load. */
#define UNIT (SAMPLES * FROM_SIZE % 16 == 0 ? 16 / FROM_SIZE : SAMPLES)
#define LEAD ROUND_UP((ANCHOR_X * CHANNELS), UNIT)
#define SKIPPED (LEAD - ANCHOR_X * CHANNELS)
#define WINDOW(taps) (SAMPLES + ((taps)-1) * CHANNELS)
#define WORDS(taps) (ROUND_UP(SKIPPED + WINDOW(taps), UNIT) * FROM_SIZE / 4)

INLINE void load_window(uint *words, __global const uchar *address, int taps)
{
    load_words(words, address, WORDS(taps), UNIT * FROM_SIZE / 4);
}

#ifdef WEIGHTS

/* With AS_DENORMALS, integers are not converted at all. Masked out of its word, a level n read as a
 * float is n * 2^-149, times 2^8 for each byte below it. Scaling the compiled weights and the
 * result by powers of two makes up for that, and changes no rounding while the weights are of
 * ordinary size, which the host checks. */
INLINE int bits_below(int index)
{
    return FROM_SIZE == 1 && index % 4 < 3 ? index % 4 * 8 : 0;
}

INLINE float scaled_sample(const uint *words, int index)
{
    return AS_DENORMALS ? as_float(level_in(words, index) << bits_below(index))
                        : sample_in(words, index);
}

INLINE float scaled_weight(float weight, int index)
{
    /* A float's exponent starts at bit 23, so this is 2^(80 - bits_below). */
    return AS_DENORMALS ? weight * as_float(as_int(0x1p80f) - (bits_below(index) << 23)) : weight;
}

/* sums[r] has been through rows 0 to r of the weights. Each line moves every sum on by one row, so
 * one copy of the code serves all lines. Unless `steady`, sums outside the outputs are skipped. */
INLINE void add_line(float sums[HEIGHT][SAMPLES], const float *window, int line, int outputs,
                     bool steady)
{
    const float weights[HEIGHT * WIDTH] = {WEIGHTS};
    UNROLL
    for (int r = HEIGHT - 1; r >= 0; r--) {
        /* Unsigned, a negative difference is huge, so one test serves both ends. */
        if (!steady && (uint)(line - r) >= (uint)outputs)
            continue;
        UNROLL
        for (int i = 0; i < SAMPLES; i++) {
            float run = BY_ROWS || r == 0 ? 0.0f : sums[r - 1][i];
            UNROLL
            for (int tap = 0; tap < WIDTH; tap++) {
                const float weight = weights[r * WIDTH + tap];
                const int index = i + tap * CHANNELS;
                if (weight != 0)
                    run = fma(scaled_weight(weight, SKIPPED + index), window[index], run);
            }
            sums[r][i] = BY_ROWS && r > 0 ? sums[r - 1][i] + run : run;
        }
    }
}

__kernel void dense(SOURCE(from), TARGET(to), int row_samples, int rows)
{
    const int x = get_global_id(0) * SAMPLES;
    const int y = get_global_id(1) * ROWS;
    if (x >= row_samples || y >= rows)
        return;

    const int outputs = UNROLLED ? ROWS : min(ROWS, rows - y);
    __global const uchar *source = ROW(from, y) + (x - LEAD) * FROM_SIZE;
    __global uchar *target = ROW(to, y) + x * TO_SIZE;
    float sums[HEIGHT][SAMPLES] = {{0}};
    uint next[WORDS(WIDTH)];
    load_window(next, source, WIDTH);
#if UNROLLED
    UNROLL
#else
#pragma unroll 1
#endif
    for (int line = 0; line < outputs + HEIGHT - 1; line++) {
        float window[WINDOW(WIDTH)];
        UNROLL
        for (int i = 0; i < WINDOW(WIDTH); i++)
            window[i] = scaled_sample(next, SKIPPED + i);
        source += from_pitch;
        load_window(next, source, WIDTH);
        if (!UNROLLED && line >= HEIGHT - 1 && line < outputs)
            add_line(sums, window, line, outputs, true);
        else
            add_line(sums, window, line, outputs, false);
        if (line < HEIGHT - 1)
            continue;
        float results[SAMPLES];
        UNROLL
        for (int i = 0; i < SAMPLES; i++)
            results[i] = sums[HEIGHT - 1][i] * (AS_DENORMALS ? 0x1p69f : 1.0f);
        store_samples(target, results, SAMPLES);
        target += to_pitch;
    }
}

#else

/* A row of weights is taken a chunk at a time, so that its samples fit in registers. */
#define CHUNK (WIDTH <= 20 ? WIDTH : 16)

/* Adds `taps` weights, from weight `first` on, of one source line to the rows that it touches. */
INLINE void add_chunk(float runs[ROWS][SAMPLES], float sums[ROWS][SAMPLES],
                      __global const uchar *source, __global const float4 *weights, int line,
                      int first, int taps, bool ends_row)
{
    uint words[WORDS(CHUNK)];
    float window[WINDOW(CHUNK)];
    load_window(words, source + first * CHANNELS * FROM_SIZE, taps);
    UNROLL
    for (int i = 0; i < WINDOW(taps); i++)
        window[i] = sample_in(words, SKIPPED + i);
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        if (line < r || line - r >= HEIGHT)
            continue;
        float chunk[ROUND_UP(CHUNK, 4)];
        UNROLL
        for (int i = 0; i < (taps + 3) / 4; i++)
            vstore4(weights[((line - r) * WEIGHTS_PITCH + first) / 4 + i], i, chunk);
        float *run = BY_ROWS ? runs[r] : sums[r];
        UNROLL
        for (int tap = 0; tap < taps; tap++) {
            if (SKIP_ZEROS && chunk[tap] == 0)
                continue;
            UNROLL
            for (int i = 0; i < SAMPLES; i++)
                run[i] = fma(chunk[tap], window[i + tap * CHANNELS], run[i]);
        }
        if (BY_ROWS && ends_row) {
            UNROLL
            for (int i = 0; i < SAMPLES; i++)
                sums[r][i] += run[i];
        }
    }
}

__kernel void dense(SOURCE(from), TARGET(to), int row_samples, int rows,
                    __global const float4 *restrict weights)
{
    const int x = get_global_id(0) * SAMPLES;
    const int y = get_global_id(1) * ROWS;
    if (x >= row_samples || y >= rows)
        return;

    const int last_chunk = (WIDTH - 1) / CHUNK * CHUNK;
    __global const uchar *source = ROW(from, y) + (x - LEAD) * FROM_SIZE;
    float sums[ROWS][SAMPLES] = {{0}};
#pragma unroll 1
    for (int line = 0; line < ROWS + HEIGHT - 1; line++, source += from_pitch) {
        float runs[ROWS][SAMPLES] = {{0}};
#pragma unroll 1
        for (int first = 0; first < last_chunk; first += CHUNK)
            add_chunk(runs, sums, source, weights, line, first, CHUNK, false);
        add_chunk(runs, sums, source, weights, line, last_chunk, WIDTH - last_chunk, true);
    }
    UNROLL
    for (int r = 0; r < ROWS; r++)
        store_samples(ROW(to, y + r) + x * TO_SIZE, sums[r], SAMPLES);
}

#endif
