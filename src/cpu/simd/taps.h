/* Weighted sums: where most of the time goes. */
#ifndef GF_SIMD_TAPS_H
#define GF_SIMD_TAPS_H

#include "vector.h"

/* Twelve sums keep two fma units busy, and leave AVX2 four registers for their operands. */
enum {
    ROW_VECTORS = 12,
    BYTE_VECTORS = 4,
    BLOCK_VECTORS = ROW_VECTORS / GF_BLOCK_ROWS,
};

INLINE void clear_sums(floats *sums, int vectors)
{
    UNROLLED
    for (int v = 0; v < vectors; v++)
        sums[v] = splat(0);
}

INLINE void store_sums(const floats *sums, int vectors, float *to)
{
    UNROLLED
    for (int v = 0; v < vectors; v++)
        store(to + v * ELEMENTS, sums[v]);
}

INLINE void end_run(floats *sums, int vectors, float *totals)
{
    UNROLLED
    for (int v = 0; v < vectors; v++)
        store(totals + v * ELEMENTS, load(totals + v * ELEMENTS) + sums[v]);
    clear_sums(sums, vectors);
}

INLINE void deliver(const floats *sums, int vectors, gf_results to, ptrdiff_t at)
{
    if (!to.bytes) {
        store_sums(sums, vectors, to.floats + at);
        return;
    }
    UNROLLED
    for (int v = 0; v < vectors; v += 4)
        narrow_bytes(sums + v, to.bytes + at + v * ELEMENTS);
}

INLINE void correlate_vectors(const gf_program *program, const float *const *sources,
                              ptrdiff_t first, ptrdiff_t at, int vectors, gf_results to)
{
    floats sums[ROW_VECTORS];
    clear_sums(sums, vectors);
    if (program->has_runs)
        store_sums(sums, vectors, to.floats + at);
    const float *weights = program->weights;
    for (int s = 0; s < program->segment_count; s++) {
        for (int steps = program->segments[s].steps; steps > 0; steps--) {
            const floats weight = splat(*weights++);
            const float *samples = settled(*sources++ + first + at);
            UNROLLED
            for (int v = 0; v < vectors; v++)
                sums[v] = multiply_add(weight, load(samples + v * ELEMENTS), sums[v]);
        }
        if (program->has_runs)
            end_run(sums, vectors, to.floats + at);
    }
    if (!program->has_runs)
        deliver(sums, vectors, to, at);
}

static void correlate_row(const gf_program *program, const float *const *sources, int first,
                          int count, const gf_results *to)
{
    const gf_results results = *to;
    ptrdiff_t at = 0;
    for (; count - at > BLOCK_VECTORS * ELEMENTS; at += ROW_VECTORS * ELEMENTS)
        correlate_vectors(program, sources, first, at, ROW_VECTORS, results);
    if (at < count)
        correlate_vectors(program, sources, first, at, BLOCK_VECTORS, results);
}

/* Each load serves all the rows in `feeds`, since loads that straddle cache lines are what limits
 * correlate_row. Returns the weights that follow. */
INLINE const float *feed_rows(floats sums[GF_BLOCK_ROWS][BLOCK_VECTORS], int feeds,
                              const float *weights, const float *const *sources, int steps,
                              ptrdiff_t at)
{
#pragma GCC unroll 2
    do {
        floats row_weights[GF_BLOCK_ROWS] = {{0}};
        UNROLLED
        for (int row = 0; row < GF_BLOCK_ROWS; row++)
            if (feeds >> row & 1)
                row_weights[row] = splat(*weights++);
        const float *samples = settled(*sources++ + at);
        UNROLLED
        for (int v = 0; v < BLOCK_VECTORS; v++) {
            const floats sample = in_register(load(samples + v * ELEMENTS));
            UNROLLED
            for (int row = 0; row < GF_BLOCK_ROWS; row++)
                if (feeds >> row & 1)
                    sums[row][v] = multiply_add(row_weights[row], sample, sums[row][v]);
        }
    } while (--steps > 0);
    return weights;
}

/* Gives each set of rows a loop of its own. */
INLINE const float *feed_segment(floats sums[GF_BLOCK_ROWS][BLOCK_VECTORS], gf_segment segment,
                                 const float *weights, const float *const *sources, ptrdiff_t at)
{
    _Static_assert(GF_BLOCK_ROWS == 3, "a case for each set of rows");
    switch (segment.feeds) {
    case 1:
        return feed_rows(sums, 1, weights, sources, segment.steps, at);
    case 2:
        return feed_rows(sums, 2, weights, sources, segment.steps, at);
    case 3:
        return feed_rows(sums, 3, weights, sources, segment.steps, at);
    case 4:
        return feed_rows(sums, 4, weights, sources, segment.steps, at);
    case 5:
        return feed_rows(sums, 5, weights, sources, segment.steps, at);
    case 6:
        return feed_rows(sums, 6, weights, sources, segment.steps, at);
    default:
        return feed_rows(sums, 7, weights, sources, segment.steps, at);
    }
}

INLINE void correlate_block_at(const gf_program *program, const float *const *sources,
                               ptrdiff_t first, ptrdiff_t at, gf_results to)
{
    floats sums[GF_BLOCK_ROWS][BLOCK_VECTORS];
    UNROLLED
    for (int row = 0; row < GF_BLOCK_ROWS; row++) {
        clear_sums(sums[row], BLOCK_VECTORS);
        if (program->has_runs)
            store_sums(sums[row], BLOCK_VECTORS, to.floats + row * to.pitch + at);
    }
    const float *weights = program->weights;
    for (int s = 0; s < program->segment_count; s++) {
        const gf_segment segment = program->segments[s];
        if (segment.ends_run) {
            UNROLLED
            for (int row = 0; row < GF_BLOCK_ROWS; row++)
                if (segment.ends_run >> row & 1)
                    end_run(sums[row], BLOCK_VECTORS, to.floats + row * to.pitch + at);
        }
        weights = feed_segment(sums, segment, weights, sources, first + at);
        sources += segment.steps;
    }
    UNROLLED
    for (int row = 0; row < GF_BLOCK_ROWS; row++) {
        if (program->has_runs)
            end_run(sums[row], BLOCK_VECTORS, to.floats + row * to.pitch + at);
        else
            deliver(sums[row], BLOCK_VECTORS, to, row * to.pitch + at);
    }
}

static void correlate_block(const gf_program *program, const float *const *sources, int first,
                            int count, const gf_results *to)
{
    const gf_program local = *program; /* which no store can alias */
    const gf_results results = *to;
    for (ptrdiff_t at = 0; at < count; at += BLOCK_VECTORS * ELEMENTS)
        correlate_block_at(&local, sources, first, at, results);
}

/* The samples that one vector of sums wants for its second ELEMENTS weights are those that the
 * vector ELEMENTS pixels on wants for its first. Both are fed from one load, in six places along
 * the row. */
INLINE void stretch_along(const float *weights, const float *from, ptrdiff_t channels, int count,
                          bool begins, float *sums)
{
    enum {
        PLACES = ROW_VECTORS / 2
    };
    const ptrdiff_t stride = ELEMENTS * channels;
    const ptrdiff_t part = (count + PLACES * ELEMENTS - 1) / (PLACES * ELEMENTS) * stride;
    floats older[PLACES], newer[PLACES];
    clear_sums(older, PLACES);
    for (ptrdiff_t at = 0; at <= part; at += stride) {
        ptrdiff_t places[PLACES];
        UNROLLED
        for (int p = 0; p < PLACES; p++) {
            places[p] = p / channels * part + p % channels * ELEMENTS;
            newer[p] = begins ? splat(0) : load(sums + at + places[p]);
        }
/* Unrolled, the compiler keeps the weights in registers and the sums in memory. */
#pragma GCC unroll 1
        for (int i = 0; i < ELEMENTS; i++) {
            const floats early = splat(weights[i]), late = splat(weights[ELEMENTS + i]);
            const float *samples = settled(from + at + i * channels);
            UNROLLED
            for (int p = 0; p < PLACES; p++) {
                const floats sample = in_register(load(samples + places[p]));
                older[p] = multiply_add(late, sample, older[p]);
                newer[p] = multiply_add(early, sample, newer[p]);
            }
        }
        UNROLLED
        for (int p = 0; p < PLACES; p++) {
            if (at > 0)
                store(sums + at - stride + places[p], older[p]);
            older[p] = newer[p];
        }
    }
}

static void correlate_stretch(const float *weights, const float *from, int channels, int count,
                              bool begins, float *sums)
{
    if (channels == 1)
        stretch_along(weights, from, 1, count, begins, sums);
    else
        stretch_along(weights, from, 3, count, begins, sums);
}

/* Divides by 2^shift and clamps. Just under a half is added, and one more if the quotient is odd,
 * so that ties go to even. */
INLINE words sum_to_byte(words sum, int shift)
{
    if (shift > 0)
        sum += (sum >> shift & 1) + (uint16_t)((1 << (shift - 1)) - 1);
    return (words)clamp_bytes(shift > 0 ? (shorts)sum >> shift : (shorts)sum);
}

/* Bytes are never widened. Summing them in pairs, as they lie, gives low + 256 * high modulo 2^16,
 * and a second sum of the high bytes alone tells the two apart. */
INLINE void correlate_bytes_at(const gf_integer_taps *taps, ptrdiff_t at, ptrdiff_t size,
                               uint8_t *to)
{
    const ptrdiff_t vectors = size / VECTOR_BYTES;
    words pairs[BYTE_VECTORS] = {{0}};
    words highs[BYTE_VECTORS] = {{0}};
    for (int tap = 0; tap < taps->count; tap++) {
        const uint16_t weight = (uint16_t)taps->weights[tap];
        const uint8_t *samples = settled(taps->sources[tap] + at);
        UNROLLED
        for (ptrdiff_t v = 0; v < vectors; v++) {
            floats loaded;
            memcpy(&loaded, samples + v * VECTOR_BYTES, sizeof loaded);
            const words bytes = (words)in_register(loaded);
            pairs[v] += bytes * weight;
            highs[v] += (bytes >> 8) * weight;
        }
    }
    UNROLLED
    for (ptrdiff_t v = 0; v < vectors; v++) {
        const words bytes = sum_to_byte(pairs[v] - (highs[v] << 8), taps->shift) |
                            sum_to_byte(highs[v], taps->shift) << 8;
        memcpy(to + at + v * VECTOR_BYTES, &bytes, sizeof bytes);
    }
}

static void correlate_bytes(const gf_integer_taps *taps, int count, uint8_t *to)
{
    const ptrdiff_t most = (ptrdiff_t)BYTE_VECTORS * VECTOR_BYTES, least = GF_MIN_INTEGER_COUNT;
    ptrdiff_t at = 0;
    for (; at < count - most; at += most)
        correlate_bytes_at(taps, at, most, to);
    for (; at < count - least; at += least)
        correlate_bytes_at(taps, at, least, to);
    correlate_bytes_at(taps, count - least, least, to);
}

#endif
