/* A dense kernel of WIDTH x HEIGHT weights, anchored at ANCHOR_X, on a surface whose margins hold
 * the border. A work-item keeps ROWS x SAMPLES sums in registers and walks down the source: it
 * converts each row once and adds it to every sum that it belongs to. Channels need no care, since
 * a pixel's neighbour is simply CHANNELS samples away.
 *
 * With WEIGHTS defined they are compiled in and every loop is unrolled. Otherwise they come from a
 * buffer with rows of WEIGHTS_PITCH; BY_ROWS sums each row apart, and SKIP_ZEROS tests each one. */

/* Samples in one vector load. */
#define UNIT (SAMPLES * FROM_SIZE % 16 == 0 ? 16 / FROM_SIZE : SAMPLES)
#define LEAD ROUND_UP(ANCHOR_X *CHANNELS, UNIT)
#define SKIPPED (LEAD - ANCHOR_X * CHANNELS)

/* Rows of weights are taken a chunk at a time, so that their samples fit in registers. */
#define CHUNK (WIDTH <= 20 ? WIDTH : 16)
#define WINDOW(taps) (SAMPLES + ((taps)-1) * CHANNELS)
#define WORDS(taps) (ROUND_UP(SKIPPED + WINDOW(taps), UNIT) * FROM_SIZE / 4)

INLINE void load_window(float *window, __global const uchar *address, int taps)
{
    uint words[WORDS(CHUNK)];
    load_words(words, address, WORDS(taps), UNIT * FROM_SIZE / 4);
    UNROLL
    for (int i = 0; i < WINDOW(taps); i++)
        window[i] = sample_in(words, SKIPPED + i);
}

INLINE void add_tap(float *sums, const float *window, int tap, float weight)
{
    UNROLL
    for (int i = 0; i < SAMPLES; i++)
        sums[i] = fma(weight, window[i + tap * CHANNELS], sums[i]);
}

#ifdef WEIGHTS

__kernel void dense(SOURCE(from), TARGET(to), int row_samples, int rows)
{
    const int x = get_global_id(0) * SAMPLES;
    const int y = get_global_id(1) * ROWS;
    if (x >= row_samples || y >= rows)
        return;

    const float weights[HEIGHT * WIDTH] = {WEIGHTS};
    float sums[ROWS][SAMPLES] = {{0}};
    UNROLL
    for (int line = 0; line < ROWS + HEIGHT - 1; line++) {
        float window[WINDOW(WIDTH)];
        load_window(window, ROW(from, y + line) + (x - LEAD) * FROM_SIZE, WIDTH);
        UNROLL
        for (int r = 0; r < ROWS; r++) {
            if (line < r || line - r >= HEIGHT)
                continue;
            UNROLL
            for (int tap = 0; tap < WIDTH; tap++)
                if (weights[(line - r) * WIDTH + tap] != 0)
                    add_tap(sums[r], window, tap, weights[(line - r) * WIDTH + tap]);
            if (line - r == HEIGHT - 1)
                store_samples(ROW(to, y + r) + x * TO_SIZE, sums[r], SAMPLES);
        }
    }
}

#else

/* Adds `taps` weights of one source line, from weight `first` on, to the rows that it touches. */
INLINE void add_chunk(float runs[ROWS][SAMPLES], float sums[ROWS][SAMPLES],
                      __global const uchar *address, __global const float *weights, int line,
                      int first, int taps, bool ends_row)
{
    float window[WINDOW(CHUNK)];
    load_window(window, address + first * CHANNELS * FROM_SIZE, taps);
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        if (line < r || line - r >= HEIGHT)
            continue;
        uint bits[ROUND_UP(CHUNK, 4)];
        load_words(bits, (__global const uchar *)(weights + (line - r) * WEIGHTS_PITCH + first),
                   ROUND_UP(taps, 4), 4);
        float *run = BY_ROWS ? runs[r] : sums[r];
        UNROLL
        for (int tap = 0; tap < taps; tap++)
            if (!SKIP_ZEROS || as_float(bits[tap]) != 0)
                add_tap(run, window, tap, as_float(bits[tap]));
        if (BY_ROWS && ends_row)
            UNROLL
        for (int i = 0; i < SAMPLES; i++)
            sums[r][i] += run[i];
    }
}

__kernel void dense(SOURCE(from), TARGET(to), int row_samples, int rows,
                    __global const float *restrict weights)
{
    const int x = get_global_id(0) * SAMPLES;
    const int y = get_global_id(1) * ROWS;
    if (x >= row_samples || y >= rows)
        return;

    const int last_chunk = (WIDTH - 1) / CHUNK * CHUNK;
    float sums[ROWS][SAMPLES] = {{0}};
#pragma unroll 1
    for (int line = 0; line < ROWS + HEIGHT - 1; line++) {
        __global const uchar *address = ROW(from, y + line) + (x - LEAD) * FROM_SIZE;
        float runs[ROWS][SAMPLES] = {{0}};
#pragma unroll 1
        for (int first = 0; first < last_chunk; first += CHUNK)
            add_chunk(runs, sums, address, weights, line, first, CHUNK, false);
        add_chunk(runs, sums, address, weights, line, last_chunk, WIDTH - last_chunk, true);
    }
    UNROLL
    for (int r = 0; r < ROWS; r++)
        store_samples(ROW(to, y + r) + x * TO_SIZE, sums[r], SAMPLES);
}

#endif
