/* A byte depends on the pixel to its left and on the row above, so neither a row nor a column can
 * be done at once. A diagonal can: each of 16 rows gets a lane, and runs one pixel behind the row
 * above it. What a lane needs from above is then what its neighbour made a pixel ago. */
#include "codec/png/filter.h"

#include "base/inline.h"
#include "codec/png/lanes.h"

enum {
    LANES = GF_PNG_ROWS_AT_ONCE,
    LARGEST_PIXEL = 8,
    /* So many rows that depend on their own pixels take longer by themselves than all 16 together.
     */
    WORTH_A_WAVEFRONT = 2,
};

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (gf_lanes){__VA_ARGS__})
#endif

/* Each lane gets the one before it, and the first gets `first`. */
static inline gf_lanes move_down(gf_lanes values, uint8_t first)
{
#ifdef __SSE2__
    return (gf_lanes)(_mm_slli_si128((__m128i)values, 1) | _mm_cvtsi32_si128(first));
#else
    return SHUFFLE((gf_lanes){0} + first, values, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26,
                   27, 28, 29, 30);
#endif
}

/* Interleaving the two halves moves an element's index, row and column together, round by one bit.
 * Four times swaps the row with the column. */
static inline void interleave(const gf_lanes *restrict from, gf_lanes *restrict to)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < LANES / 2; i++) {
        const gf_lanes a = from[i], b = from[i + LANES / 2];
        to[2 * i] = SHUFFLE(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        to[2 * i + 1] = SHUFFLE(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
}

GF_ALWAYS_INLINE void transpose(const gf_lanes *from, gf_lanes *to)
{
    gf_lanes once[LANES], twice[LANES];
    interleave(from, once);
    interleave(once, twice);
    interleave(twice, once);
    interleave(once, to);
}

/* Paeth with some neighbours taken as zero is None, Sub or Up. */
typedef struct {
    gf_lanes left, up, corner, average;
} filter_masks;

static inline gf_lanes predict(const filter_masks *uses, gf_lanes left, gf_lanes up,
                               gf_lanes corner)
{
    const gf_lanes average = (left & up) + ((left ^ up) >> 1);
    return gf_paeth(left & uses->left, up & uses->up, corner & uses->corner) |
           (average & uses->average);
}

static filter_masks masks_for(const uint8_t *rows, size_t stride)
{
    gf_lanes types;
    for (size_t y = 0; y < LANES; y++)
        types[y] = rows[y * stride];
    const gf_lanes is_paeth = (gf_lanes)(types == GF_PNG_FILTER_PAETH);
    return (filter_masks){is_paeth | (gf_lanes)(types == GF_PNG_FILTER_SUB),
                          is_paeth | (gf_lanes)(types == GF_PNG_FILTER_UP), is_paeth,
                          (gf_lanes)(types == GF_PNG_FILTER_AVERAGE)};
}

/* Of the 16 bytes from `x - lag` on, those that the row has. The others read as zeros, which is
 * what the filters take to lie left of the picture. */
static gf_lanes load_at_edge(const uint8_t *row, size_t size, size_t x, size_t lag)
{
    gf_lanes bytes = {0};
    for (size_t i = x < lag ? lag - x : 0; i < LANES && x + i - lag < size; i++)
        bytes[i] = row[x + i - lag];
    return bytes;
}

static void store_at_edge(uint8_t *row, size_t size, size_t x, size_t lag, gf_lanes bytes)
{
    for (size_t i = x < lag ? lag - x : 0; i < LANES && x + i - lag < size; i++)
        row[x + i - lag] = bytes[i];
}

static void unfilter_wavefront(uint8_t *rows, const uint8_t *above, size_t size, size_t pixel)
{
    const size_t stride = size + 1, last_lag = (LANES - 1) * pixel;
    const filter_masks uses = masks_for(rows++, stride);
    /* For each step, after those of the pixel before: its results, and the bytes above them. */
    gf_lanes made[LARGEST_PIXEL + LANES] = {0}, ups[LARGEST_PIXEL + LANES] = {0};
    for (size_t x = 0; x < size + last_lag; x += LANES) {
        const bool inside = x >= last_lag && x + LANES <= size;
        /* At the ends the rows are copied, so that the loops below need no tests. */
        gf_lanes across[LANES], steps[LANES], edge[LANES + 1];
        if (!inside) {
            for (size_t y = 0; y < LANES; y++)
                edge[y] = load_at_edge(rows + y * stride, size, x, y * pixel);
            edge[LANES] = load_at_edge(above, size, x, 0);
        }
        uint8_t *lines = inside ? rows + x : (uint8_t *)edge;
        const size_t pitch = inside ? stride - pixel : LANES;
        const uint8_t *over = inside ? above + x : (const uint8_t *)&edge[LANES];
#pragma GCC unroll 16
        for (size_t y = 0; y < LANES; y++)
            across[y] = gf_load_lanes(lines + y * pitch);
        transpose(across, steps);
#pragma GCC unroll 16
        for (size_t i = 0; i < LANES; i++) {
            const size_t now = pixel + i;
            ups[now] = move_down(made[i], over[i]);
            made[now] = steps[i] + predict(&uses, made[i], ups[now], ups[i]);
        }
        transpose(made + pixel, across);
#pragma GCC unroll 16
        for (size_t y = 0; y < LANES; y++)
            memcpy(lines + y * pitch, &across[y], LANES);
        for (size_t y = 0; !inside && y < LANES; y++)
            store_at_edge(rows + y * stride, size, x, y * pixel, edge[y]);
        for (size_t i = 0; i < pixel; i++) {
            made[i] = made[LANES + i];
            ups[i] = ups[LANES + i];
        }
    }
}

static void unfilter_row(gf_png_filter_type type, uint8_t *restrict row,
                         const uint8_t *restrict above, size_t size, size_t pixel)
{
    if (type == GF_PNG_FILTER_UP)
        for (size_t i = 0; i < size; i++)
            row[i] = (uint8_t)(row[i] + above[i]);
    if (type == GF_PNG_FILTER_NONE || type == GF_PNG_FILTER_UP)
        return;
    for (size_t first = 0; first < pixel; first++) {
        uint8_t left = 0, corner = 0;
        for (size_t i = first; i < size; corner = above[i], i += pixel)
            row[i] = left = (uint8_t)(row[i] + (type == GF_PNG_FILTER_SUB ? left
                                                : type == GF_PNG_FILTER_AVERAGE
                                                    ? (left + above[i]) / 2
                                                    : gf_paeth_of_one(left, above[i], corner)));
    }
}

void gf_png_unfilter(uint8_t *rows, int count, const uint8_t *above, size_t size, size_t pixel)
{
    int dependent = 0;
    for (size_t y = 0; y < (size_t)count; y++) {
        const uint8_t type = rows[y * (size + 1)];
        dependent += type == GF_PNG_FILTER_SUB ? 1
                     : type > GF_PNG_FILTER_UP ? WORTH_A_WAVEFRONT
                                               : 0;
    }
    if (count == LANES && dependent >= WORTH_A_WAVEFRONT) {
        unfilter_wavefront(rows, above, size, pixel);
        return;
    }
    for (; count > 0; count--, above = rows + 1, rows += size + 1)
        unfilter_row(rows[0], rows + 1, above, size, pixel);
}
