#include "codec/png/coding.h"

#include <math.h>

#include "base/integers.h"

enum {
    /* A probe is stretches from all over the granule. Each is a whole number of any pixels. */
    PROBE_SIZE = 12 << 10,
    STRETCH_SIZE = 768,
    BYTE_STEP = 5, /* shares no factor with the size of a pixel */
    GROUP_STEP = 3,
    PATTERN_SIZE = 240,
    PATTERN_ROWS = 3,
    /* A thorough search saves about a quarter of a screenshot, but takes six times as long as a
     * quick one. For this many bytes that is a few milliseconds. */
    MOST_THOROUGH_SIZE = 3 << 20,
    THOROUGH_LEVEL = 5,
};

/* As shares of the size: what a filter that is slower to read than Up must save; what a search
 * must; the error of a probe with long matches; and how much emptier than a probe the rest may be.
 */
#define WORTH_A_SLOWER_FILTER 0.01
#define WORTH_A_SEARCH 0.03
#define LONG_MATCHES_MISSED 0.15
#define STILL_TYPICAL 0.1
/* Bits a byte, above which rows are no drawing. An index says in one byte what a pixel does. */
#define MOST_DRAWING_BITS 1.7
#define MOST_DRAWING_BITS_INDEXED 2.7

/* Pixels of other sizes are not written as matches. But the shortest match that a search finds is
 * as long as RGBA, so to pretend that they are that gives an idea of a search. */
static size_t matched_size(const gf_layout *layout)
{
    const size_t pixel = gf_pixel_size(layout);
    return pixel == GF_RGB_BYTES || pixel == GF_DEEP_BYTES ? pixel : GF_RGBA_BYTES;
}

/* From the rows after the first. The order of a sample's bytes makes no odds to the result. */
static gf_filtered_rows filter_probe(const gf_image *rows, gf_png_filter_type type, uint8_t *probe)
{
    const size_t row_size = gf_row_size(&rows->layout), pixel = gf_pixel_size(&rows->layout);
    const size_t size = gf_min_size(STRETCH_SIZE, row_size), last = (size_t)rows->layout.height - 1;
    const size_t count = gf_min_size(PROBE_SIZE / size, row_size / size * last), stride = 1 + size;
    for (size_t i = 0; i < count; i++) {
        /* A step that shares no factor with most counts keeps them from lining up. */
        const size_t x = (row_size - size) / pixel * (i * 5 % count) / count * pixel;
        const int y = (int)(1 + i * last / count);
        probe[i * stride] = (uint8_t)type;
        gf_png_filter(type, gf_image_row(rows, y) + x, gf_image_row(rows, y - 1) + x, size, pixel,
                      probe + i * stride + 1);
    }
    memset(probe + count * stride, 0, GF_ROWS_SLACK);
    return (gf_filtered_rows){{probe, count * stride}, stride, matched_size(&rows->layout)};
}

static gf_png_filter_type best_filter_for_literals(const gf_image *rows, uint8_t *scratch)
{
    double bits[GF_PNG_FILTER_COUNT];
    gf_png_filter_type best = GF_PNG_FILTER_NONE;
    for (gf_png_filter_type type = 0; type < GF_PNG_FILTER_COUNT; type++) {
        const gf_span probe = filter_probe(rows, type, scratch).bytes;
        uint32_t counts[256] = {0};
        for (size_t i = 0; i < probe.size; i += BYTE_STEP)
            counts[probe.data[i]]++;
        bits[type] = gf_huffman_bits(counts, GF_COUNT_OF(counts));
        best = bits[type] < bits[best] ? type : best;
    }
    return best;
}

typedef struct {
    gf_png_filter_type filter;
    gf_compression_method method;
    double bits;
} trial;

/* How many times the bits of the best so far a trial may take, and yet replace it. Long matches are
 * what a drawing has. A probe underrates them, and filters break them up, Up the least. */
static double allowance(const trial *next, const trial *best)
{
    if (next->filter == GF_PNG_FILTER_NONE)
        return next->method == GF_BY_SEARCH ? 1 + LONG_MATCHES_MISSED : 1;
    return 1 - (best->method == GF_BY_SEARCH ? LONG_MATCHES_MISSED : WORTH_A_SLOWER_FILTER);
}

static bool try_filter(const gf_image *rows, gf_png_filter_type filter, gf_png_workspace *workspace,
                       trial *best, gf_error *error)
{
    gf_pixel_matches matches;
    if (!gf_match_pixels(filter_probe(rows, filter, workspace->scratch.data),
                         &workspace->deflater.matches, &matches, error))
        return false;
    gf_pixel_forecast forecast;
    gf_forecast_pixels(&matches, GROUP_STEP, &forecast);
    const trial next = {filter, forecast.best, forecast.bits};
    if (next.bits < allowance(&next, best) * best->bits)
        *best = next;
    return true;
}

/* Up suits matches in a photo, and None those in a picture of few colours. */
static bool try_filters(const gf_png_granule *granule, gf_png_workspace *workspace, trial *best,
                        gf_error *error)
{
    const gf_image *rows = &granule->rows;
    if (!granule->indexed) {
        const gf_png_filter_type other = best_filter_for_literals(rows, workspace->scratch.data);
        const bool is_new = other != GF_PNG_FILTER_UP && other != GF_PNG_FILTER_NONE;
        if (!try_filter(rows, GF_PNG_FILTER_UP, workspace, best, error) ||
            (is_new && !try_filter(rows, other, workspace, best, error)))
            return false;
    }
    return try_filter(rows, GF_PNG_FILTER_NONE, workspace, best, error);
}

/* Pretended pixels miss the matches that start inside one, as most of a grey drawing's do. */
static bool try_search(const gf_image *rows, gf_png_workspace *workspace, trial *best,
                       gf_error *error)
{
    const gf_span probe = filter_probe(rows, best->filter, workspace->scratch.data).bytes;
    gf_bytes piece = {0};
    const bool ok = gf_deflate_piece(&workspace->deflater, probe, 1, &piece, error);
    const double bits = 8.0 * (double)piece.size / (double)probe.size;
    if (bits < (1 - WORTH_A_SEARCH) * best->bits)
        *best = (trial){best->filter, GF_BY_SEARCH, bits};
    gf_bytes_free(&piece);
    return ok;
}

/* Whether it repeats all along, in more than one colour. A filter's border may change its ends. */
static bool is_tiled_row(const uint8_t *row, size_t row_size, size_t pixel)
{
    const uint8_t *start = row + row_size / 8;
    const size_t size = row_size / 4 * 3;
    if (size < (size_t)2 * PATTERN_SIZE || memcmp(start, start + pixel, PATTERN_SIZE) == 0)
        return false;
    const uint8_t *again =
        memmem(start + 1, gf_min_size(size - 1, GF_DEFLATE_WINDOW), start, PATTERN_SIZE);
    return again && memcmp(start, again, (size_t)(start + size - again)) == 0;
}

/* A probe is too short to see a wide tile come round, and the quick search loses a narrow one. */
static bool is_tiled(const gf_image *rows)
{
    const gf_layout *layout = &rows->layout;
    for (int i = 0; i < PATTERN_ROWS; i++)
        if (!is_tiled_row(gf_image_row(rows, i * layout->height / PATTERN_ROWS),
                          gf_row_size(layout), gf_pixel_size(layout)))
            return false;
    return true;
}

bool gf_png_choose_coding(const gf_png_granule *granule, gf_png_workspace *workspace,
                          gf_png_coding *coding, gf_error *error)
{
    const gf_layout *layout = &granule->rows.layout;
    trial best = {granule->indexed ? GF_PNG_FILTER_NONE : GF_PNG_FILTER_UP, GF_BY_SEARCH, INFINITY};
    if (layout->height > 1 &&
        gf_row_size(layout) >= GF_LEAST_MATCHED_WIDTH * matched_size(layout) &&
        !try_filters(granule, workspace, &best, error))
        return false;
    if (gf_pixel_size(layout) != matched_size(layout)) {
        if (best.method != GF_BY_LITERALS)
            best.method = GF_BY_SEARCH;
        else if (!try_search(&granule->rows, workspace, &best, error))
            return false;
    }
    const bool small_drawing =
        best.method == GF_BY_SEARCH && best.filter == GF_PNG_FILTER_NONE &&
        best.bits < (granule->indexed ? MOST_DRAWING_BITS_INDEXED : MOST_DRAWING_BITS) &&
        gf_row_size(layout) * (size_t)granule->picture_rows <= MOST_THOROUGH_SIZE;
    *coding = small_drawing || is_tiled(&granule->rows)
                  ? (gf_png_coding){best.filter, GF_BY_SEARCH, THOROUGH_LEVEL, 0}
                  : (gf_png_coding){best.filter, best.method, 1, (1 - STILL_TYPICAL) * best.bits};
    return true;
}
