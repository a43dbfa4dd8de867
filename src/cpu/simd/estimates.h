/* cpu/estimators.h, for one instruction set. */
#ifndef GF_SIMD_ESTIMATES_H
#define GF_SIMD_ESTIMATES_H

#include <math.h>

#include "fourier.h"

enum {
    BIN_VECTORS = 6, /* twice as many sums keep two fma units busy */
};

INLINE points widen_pair(const uint8_t *first, ptrdiff_t to_second)
{
    return (points){to_floats(widen_bytes(first)), to_floats(widen_bytes(first + to_second))};
}

/* As begin_transform, from the window. */
INLINE void begin_column(const gf_transform *transform, const gf_tile_pair *pair, ptrdiff_t at)
{
    const uint8_t *window = pair->window + at;
    const ptrdiff_t pitch = pair->window_pitch, count = pair->count;
    points *column = pair->columns;
    if (transform->length > GF_SHORTEST_TRANSFORM) {
        for (int y = 0; y < transform->length; y++)
            column[y] = widen_pair(window + y * pitch, count);
        begin_transform(transform, column);
        return;
    }
    for (int i = 0; i < GF_RADIX; i++) {
        points eight[GF_RADIX];
        const uint8_t *row = window + i * pitch;
        UNROLLED
        for (int j = 0; j < GF_RADIX; j++, row = settled(row + GF_RADIX * pitch))
            eight[j] = widen_pair(row, count);
        transform_eight(eight);
        twiddle_eight(eight, transform->eighths[i]);
        store_eight(eight, GF_RADIX, column + i);
    }
}

/* Returns the sum of the squares of all bins but the first, which holds the mean. */
INLINE floats end_column(const points *column, int length, float *field, ptrdiff_t pitch)
{
    points energy = {{0}, {0}};
    for (int first = 0; first < length; first += GF_RADIX) {
        points eight[GF_RADIX];
        load_eight(column + first, 1, eight);
        transform_eight(eight);
        UNROLLED
        for (int i = 0; i < GF_RADIX; i++, field = settled(field + 2 * pitch)) {
            const points bin = eight[i];
            store(field, bin.re);
            store(field + pitch, bin.im);
            if (i > 0 || first > 0)
                energy = (points){multiply_add(bin.re, bin.re, energy.re),
                                  multiply_add(bin.im, bin.im, energy.im)};
        }
    }
    return energy.re + energy.im;
}

static float transform_pair(const gf_transform *transform, const gf_tile_pair *pair)
{
    const int width = pair->count + (transform->taps->width - 1) * pair->channels;
    floats most = splat(0);
    for (ptrdiff_t at = 0; at < width; at += ELEMENTS) {
        begin_column(transform, pair, at);
        const floats energy =
            end_column(pair->columns, transform->length, pair->field + at, pair->field_pitch);
        for (int part = 0; part < 2; part++) {
            float *first_bin = pair->field + part * (ptrdiff_t)pair->field_pitch + at;
            store(first_bin, load(first_bin) - (float)(GF_MIDDLE_LEVEL * transform->length));
        }
        most = choose(energy > most, energy, most);
    }
    float widest = 0;
    for (int i = 0; i < ELEMENTS; i++)
        widest = most[i] > widest ? most[i] : widest;
    return sqrtf(widest / (float)transform->length);
}

static void correlate_bin(const gf_transform *transform, const gf_tile_pair *pair, int bin)
{
    const ptrdiff_t width = transform->taps->width, channels = pair->channels;
    const ptrdiff_t pitch = pair->field_pitch;
    const gf_complex *response = transform->response + bin * width;
    float *row = pair->field + 2 * pitch * bin;
    for (const float *end = row + pair->count; row < end; row += BIN_VECTORS * ELEMENTS) {
        floats re[BIN_VECTORS] = {{0}}, im[BIN_VECTORS] = {{0}};
        const float *real = row, *imaginary = row + pitch;
        for (int x = 0; x < width; x++, real += channels, imaginary += channels) {
            const floats weight_re = splat(response[x].re), weight_im = splat(response[x].im);
            real = settled(real);
            imaginary = settled(imaginary);
            UNROLLED
            for (int v = 0; v < BIN_VECTORS; v++) {
                const floats sample = in_register(load(real + v * ELEMENTS));
                re[v] = multiply_add(weight_re, sample, re[v]);
                im[v] = multiply_add(weight_im, sample, im[v]);
            }
            UNROLLED
            for (int v = 0; v < BIN_VECTORS; v++) {
                const floats sample = in_register(load(imaginary + v * ELEMENTS));
                re[v] = multiply_subtract(weight_im, sample, re[v]);
                im[v] = multiply_add(weight_re, sample, im[v]);
            }
        }
        UNROLLED
        for (int v = 0; v < BIN_VECTORS; v++) {
            store(row + v * ELEMENTS, re[v]);
            store(row + pitch + v * ELEMENTS, im[v]);
        }
    }
}

/* The parts change places, so the first tile ends up as the imaginary one. */
INLINE void restore_column(const gf_transform *transform, const float *field, ptrdiff_t pitch,
                           points *column)
{
    for (int first = 0; first < transform->length; first += GF_RADIX) {
        points eight[GF_RADIX];
        UNROLLED
        for (int i = 0; i < GF_RADIX; i++, field = settled(field + 2 * pitch))
            eight[i] = (points){load(field + pitch), load(field)};
        transform_eight(eight);
        store_eight(eight, 1, column + first);
    }
    end_transform(transform, column);
}

/* With half a level and the margin added, a tie within the margin leaves a small fraction. */
INLINE bool is_doubtful(ints shifted, int margin)
{
    return any_set((shifted & ((1 << GF_ESTIMATE_BITS) - 1)) <= 2 * margin);
}

/* Rounds four vectors that lie `stride` apart. Returns the end of the doubts. */
INLINE gf_doubt *round_estimates(const floats *from, ptrdiff_t stride, gf_rounding rounding,
                                 uint8_t *row, int y, int sample, gf_doubt *doubts)
{
    _Static_assert(GF_ESTIMATE_BITS == 16, "a fraction is a word");
    const int margin = rounding.margin;
    ints shifted[4], levels[4];
    UNROLLED
    for (int v = 0; v < 4; v++) {
        shifted[v] = __builtin_convertvector(from[v * stride], ints) +
                     (rounding.base + (1 << (GF_ESTIMATE_BITS - 1)) + margin);
        levels[v] = shifted[v] >> GF_ESTIMATE_BITS;
    }
    narrow_levels(levels, row + sample);
    const words least = lesser_words(lesser_words((words)shifted[0], (words)shifted[1]),
                                     lesser_words((words)shifted[2], (words)shifted[3]));
    if (__builtin_expect(is_doubtful((ints)least, margin), 0)) {
        UNROLLED
        for (int v = 0; v < 4; v++) {
            *doubts = (gf_doubt){(uint16_t)(sample + v * ELEMENTS), (uint16_t)y};
            doubts += is_doubtful(shifted[v], margin);
        }
    }
    return doubts;
}

static int restore_pair(const gf_transform *transform, const gf_tile_pair *tiles,
                        gf_rounding rounding, gf_doubt *doubts)
{
    const gf_tile_pair pair = *tiles; /* which no store can alias */
    const ptrdiff_t length = transform->length;
    points *columns = pair.columns;
    gf_doubt *end = doubts;
    for (int first = 0; first < pair.count; first += 4 * ELEMENTS) {
        for (int v = 0; v < 4; v++)
            restore_column(transform, pair.field + first + v * ELEMENTS, pair.field_pitch,
                           columns + v * length);
        uint8_t *row = pair.results;
        for (int y = 0; y < pair.rows; y++, row += pair.results_pitch) {
            end = round_estimates(&columns[y].im, 2 * length, rounding, row, y, first, end);
            end = round_estimates(&columns[y].re, 2 * length, rounding, row, y, pair.count + first,
                                  end);
        }
    }
    return (int)(end - doubts);
}

/* Four at a time, to keep the fma units busy. A zero weight leaves a sum of bytes as it is. */
INLINE void settle_four(const gf_taps *taps, const gf_tile_pair *pair, const gf_doubt four[4])
{
    ptrdiff_t at[4];
    for (int v = 0; v < 4; v++)
        at[v] = four[v].row * pair->window_pitch + four[v].sample;
    floats totals[4] = {{0}}, sums[4] = {{0}};
    const float *weight = taps->weights;
    int left_in_run = taps->run_length;
    for (ptrdiff_t y = 0; y < taps->height; y++) {
        const uint8_t *samples = pair->window + y * pair->window_pitch;
        for (int x = 0; x < taps->width; x++, weight++, samples += pair->channels) {
            UNROLLED
            for (int v = 0; v < 4; v++)
                sums[v] =
                    multiply_add(splat(*weight), to_floats(widen_bytes(samples + at[v])), sums[v]);
        }
        left_in_run -= taps->width;
        if (left_in_run > 0 && y + 1 < taps->height)
            continue;
        left_in_run = taps->run_length;
        UNROLLED
        for (int v = 0; v < 4; v++) {
            totals[v] += sums[v];
            sums[v] = splat(0);
        }
    }
    uint8_t bytes[4 * ELEMENTS];
    narrow_bytes(totals, bytes);
    for (int v = 0; v < 4; v++)
        memcpy(pair->results + four[v].row * pair->results_pitch + four[v].sample,
               bytes + v * ELEMENTS, ELEMENTS);
}

static void settle_doubts(const gf_taps *taps, const gf_tile_pair *pair, const gf_doubt *doubts,
                          int count)
{
    for (int first = 0; first < count; first += 4) {
        gf_doubt four[4];
        for (int v = 0; v < 4; v++)
            four[v] = doubts[first + v < count ? first + v : first];
        settle_four(taps, pair, four);
    }
}

static const gf_estimators estimators = {transform_pair, correlate_bin, restore_pair,
                                         settle_doubts};

#endif
