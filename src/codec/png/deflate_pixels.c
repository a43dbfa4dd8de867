/* Writes the matches of pixel_matches.h without a branch. A pixel becomes as many items as it has
 * bytes: those bytes; or a length and a distance; or, inside a match, nothing. One table has every
 * item's bits, so all are written alike. Item 0 has none. */
#include "codec/png/deflate_block.h"
#include "codec/png/deflate_photo.h"
#include "codec/png/pixel_forecast.h"

enum {
    SAMPLE_STEP = 19,

    BYTE_ZERO = 1,
    GREY_ITEM = BYTE_ZERO + 256, /* the match in a grey pixel */
    LENGTH_ZERO = GREY_ITEM,     /* in pixels, from 1 */
    DISTANCE_ZERO = LENGTH_ZERO + GF_LARGEST_GROUP,
    ITEMS = DISTANCE_ZERO + GF_DEFLATE_WINDOW + 1,
};

typedef struct {
    struct isal_hufftables codes;
    uint32_t bits[ITEMS];
    uint8_t lengths[ITEMS];
} item_table;

typedef uint16_t group_items[GF_LARGEST_GROUP];

static void make_codes(const gf_pixel_forecast *forecast, struct isal_hufftables *codes)
{
    struct isal_huff_histogram histogram = {0};
    for (size_t i = 0; i < GF_COUNT_OF(forecast->literals_and_lengths); i++)
        histogram.lit_len_histogram[i] = forecast->literals_and_lengths[i];
    for (size_t i = 0; i < GF_COUNT_OF(forecast->distances); i++)
        histogram.dist_histogram[i] = forecast->distances[i];
    gf_block_make_codes(&histogram, codes);
}

/* ISA-L has each length's bits above five that count them. */
static void list_length(item_table *table, size_t item, size_t length)
{
    table->bits[item] = table->codes.len_table[length - GF_SHORTEST_MATCH] >> 5;
    table->lengths[item] = table->codes.len_table[length - GF_SHORTEST_MATCH] % 32;
}

static void list_items(item_table *table, size_t pixel, uint32_t furthest)
{
    const struct isal_hufftables *codes = &table->codes;
    table->bits[0] = table->lengths[0] = 0;
    for (size_t byte = 0; byte < 256; byte++) {
        table->bits[BYTE_ZERO + byte] = codes->lit_table[byte];
        table->lengths[BYTE_ZERO + byte] = codes->lit_table_sizes[byte];
    }
    for (size_t pixels = 1; pixels <= gf_group_size(pixel); pixels++)
        list_length(table, LENGTH_ZERO + pixels, pixel * pixels);
    for (unsigned first = 0, symbol = 0; first < furthest; symbol++) {
        const unsigned extra = gf_extra_bits(first, 1), length = codes->dcodes_sizes[symbol];
        const uint32_t code = codes->dcodes[symbol], count = 1U << extra;
        uint32_t *bits = table->bits + DISTANCE_ZERO + 1 + first;
        for (uint32_t i = 0; i < count; i++)
            bits[i] = i << length | code;
        memset(table->lengths + DISTANCE_ZERO + 1 + first, (int)(length + extra), count);
        first += count;
    }
    /* Neither half has extra bits, so together they have at most 30. */
    list_length(table, GREY_ITEM, GF_GREY_LENGTH);
    table->bits[GREY_ITEM] |= table->bits[DISTANCE_ZERO + GF_GREY_DISTANCE]
                              << table->lengths[GREY_ITEM];
    table->lengths[GREY_ITEM] += table->lengths[DISTANCE_ZERO + GF_GREY_DISTANCE];
}

/* All ones if it holds. Of a condition a compiler might make a branch, and here they are random. */
GF_ALWAYS_INLINE uint16_t mask_of(bool condition)
{
    return (uint16_t)-condition;
}

/* Returns a mask for a grey pixel of 16 bits. GCC makes vectors of every third sample, but not of
 * every sixth byte. */
GF_ALWAYS_INLINE uint16_t load_pixel(const uint8_t *bytes, size_t pixel,
                                     uint16_t values[GF_DEEP_BYTES])
{
    if (pixel != GF_DEEP_BYTES) {
        for (size_t k = 0; k < pixel; k++)
            values[k] = bytes[k];
        return 0;
    }
    uint16_t samples[3];
    for (size_t c = 0; c < 3; c++) {
        memcpy(&samples[c], bytes + 2 * c, sizeof samples[c]);
        values[2 * c] = le16toh(samples[c]) & 0xFF;
        values[2 * c + 1] = le16toh(samples[c]) >> 8;
    }
    return mask_of(samples[0] == samples[1]) & mask_of(samples[1] == samples[2]);
}

/* All but the counting of lengths becomes vectors. */
GF_ALWAYS_INLINE void make_items(const uint8_t *restrict bytes, const uint16_t *restrict distances,
                                 size_t count, size_t pixel, group_items *restrict items)
{
    group_items goes_on, lengths;
    for (size_t i = 0; i < count; i++)
        goes_on[i] = mask_of(distances[i] == distances[i + 1]) &
                     mask_of((uint16_t)(i + 1) != (uint16_t)count);
    unsigned length = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        lengths[i] = (uint16_t)++length;
        length &= goes_on[i];
    }
    for (size_t i = 0; i < count; i++) {
        uint16_t values[GF_DEEP_BYTES];
        const uint16_t unmatched = mask_of(distances[i] == 0);
        const uint16_t ends = (uint16_t) ~(unmatched | goes_on[i]);
        const uint16_t grey = load_pixel(bytes + pixel * i, pixel, values) & unmatched;
        items[0][i] =
            (uint16_t)(((BYTE_ZERO + values[0]) & unmatched) | ((LENGTH_ZERO + lengths[i]) & ends));
        items[1][i] = (uint16_t)(((BYTE_ZERO + values[1]) & unmatched) |
                                 ((DISTANCE_ZERO + distances[i]) & ends));
        for (size_t k = 2; k < pixel; k++)
            items[k][i] = (uint16_t)(((BYTE_ZERO + values[k]) & unmatched & ~grey) |
                                     (k == 3 ? GREY_ITEM & grey : 0));
    }
}

/* Three literals fit one call, as do a length and a distance, or a grey pixel's match. */
GF_ALWAYS_INLINE void put_items(const item_table *table, group_items *items, size_t i, size_t count,
                                gf_block_writer *writer)
{
    uint64_t bits = 0;
    unsigned length = 0;
#pragma GCC unroll 3
    for (size_t k = count; k > 0; k--) {
        const size_t item = items[k - 1][i];
        bits = bits << table->lengths[item] | table->bits[item];
        length += table->lengths[item];
    }
    gf_block_put(writer, bits, length);
}

GF_ALWAYS_INLINE void append_rows(const item_table *table, const gf_pixel_matches *matches,
                                  size_t pixel, gf_bytes *stream)
{
    const size_t width = matches->width, at_once = pixel == GF_RGBA_BYTES ? 2 : 3;
    gf_block_writer writer = gf_block_start(&table->codes, stream);
    for (size_t y = 0; y < matches->height; y++) {
        const uint8_t *row = gf_filtered_pixel(&matches->rows, y, 0);
        const size_t filter = BYTE_ZERO + row[-1];
        gf_block_put(&writer, table->bits[filter], table->lengths[filter]);
        for (size_t x = 0; x < width; x += gf_group_size(pixel)) {
            const size_t count = gf_min_size(gf_group_size(pixel), width - x);
            group_items items[GF_DEEP_BYTES];
            make_items(row + pixel * x, matches->distances + y * width + x, count, pixel, items);
#pragma GCC unroll 4
            for (size_t i = 0; i < count; i++) {
                put_items(table, items, i, at_once, &writer);
                if (pixel > at_once)
                    put_items(table, items + at_once, i, at_once, &writer);
            }
        }
    }
    gf_block_end(&writer, &table->codes, stream);
}

/* A copy of the loops for each size. */
GF_ALWAYS_INLINE void append_pixels(const item_table *table, const gf_pixel_matches *matches,
                                    gf_bytes *stream)
{
    if (matches->rows.pixel == GF_RGB_BYTES)
        append_rows(table, matches, GF_RGB_BYTES, stream);
    else if (matches->rows.pixel == GF_RGBA_BYTES)
        append_rows(table, matches, GF_RGBA_BYTES, stream);
    else
        append_rows(table, matches, GF_DEEP_BYTES, stream);
}

#ifdef __x86_64__
/* Wider vectors, and shifts that take their count from any register. */
static __attribute__((target("avx2,bmi2"))) void
append_pixels_with_avx2(const item_table *table, const gf_pixel_matches *matches, gf_bytes *stream)
{
    append_pixels(table, matches, stream);
}
#endif

static void append_pixels_quickly(const item_table *table, const gf_pixel_matches *matches,
                                  gf_bytes *stream)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
        append_pixels_with_avx2(table, matches, stream);
        return;
    }
#endif
    append_pixels(table, matches, stream);
}

bool gf_deflate_pixels(gf_deflater *deflater, gf_filtered_rows rows, gf_bytes *stream,
                       gf_error *error)
{
    if (rows.bytes.size > GF_MOST_MATCHED_BYTES)
        return gf_deflate_piece(deflater, rows.bytes, 1, stream, error);
    gf_pixel_matches matches;
    if (!gf_match_pixels(rows, &deflater->matches, &matches, error))
        return false;
    gf_pixel_forecast forecast;
    gf_forecast_pixels(&matches, SAMPLE_STEP, &forecast);
    if (forecast.best == GF_BY_SEARCH)
        return gf_deflate_piece(deflater, rows.bytes, 1, stream, error);
    if (forecast.best == GF_BY_LITERALS)
        return gf_deflate_literals(deflater, rows.bytes, 0, stream, error);
    if (forecast.suits_pairs && gf_match_pairs(&deflater->matches, &matches))
        gf_forecast_pixels(&matches, SAMPLE_STEP, &forecast);
    if (!gf_bytes_reserve(&deflater->items, sizeof(item_table), error) ||
        !gf_block_reserve(rows.bytes, stream, error))
        return false;
    item_table *table = (item_table *)deflater->items.data;
    make_codes(&forecast, &table->codes);
    list_items(table, rows.pixel, matches.furthest);
    append_pixels_quickly(table, &matches, stream);
    return true;
}
