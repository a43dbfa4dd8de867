/* Chooses the filters and the compressor for some rows, from those rows alone. */
#include <math.h>

#include "base/integers.h"
#include "codec/channels.h"
#include "codec/png/deflate.h"
#include "codec/png/png.h"

enum {
    PROBE_SIZE = 24 << 10,
    SAMPLE_STEP = 5, /* shares no factor with the size of a pixel */
};

/* Stands for a choice made afresh for each row. */
#define BEST_FILTER GF_PNG_FILTER_COUNT

/* As shares of the size: what a filter that is slower to read than Up must save, and how much
 * emptier than the probe the rest may be. */
#define WORTH_A_SLOWER_FILTER 0.03
#define STILL_TYPICAL 0.1

size_t gf_png_granule_scratch(const gf_layout *layout, int rows)
{
    return 2 * gf_row_size(layout) + (size_t)rows * (gf_row_size(layout) + 1);
}

/* The scratch memory starts with two rows for samples that must change their byte order. */
static gf_span filter_rows(const gf_image *rows, gf_png_filter_type wanted, uint8_t *scratch)
{
    const gf_layout *layout = &rows->layout;
    const size_t size = gf_row_size(layout), pixel = gf_pixel_size(layout);
    const uint8_t *above = NULL;
    uint8_t *filtered = scratch + 2 * size, *next = filtered;
    for (int y = 0; y < layout->height; y++, next += 1 + size) {
        const uint8_t *row = gf_image_row(rows, y);
        if (layout->sample == GF_U16) {
            uint8_t *copy = scratch + (size_t)(y % 2) * size;
            gf_copy_big_endian(layout, row, copy);
            row = copy;
        }
        gf_png_filter_type type = wanted;
        if (wanted == BEST_FILTER)
            type = gf_png_choose_filter(row, above, size, pixel, next + 1);
        else if (!above && wanted != GF_PNG_FILTER_NONE)
            type = GF_PNG_FILTER_SUB;
        next[0] = (uint8_t)type;
        gf_png_filter(type, row, above, size, pixel, next + 1);
        above = row;
    }
    return (gf_span){filtered, (size_t)(next - filtered)};
}

/* Up to `size` filtered bytes from the middle rows on. */
static gf_span filter_probe(const gf_image *rows, size_t size, gf_png_filter_type type,
                            uint8_t *scratch)
{
    const size_t row_size = gf_row_size(&rows->layout) + 1;
    const gf_image middle =
        gf_image_rows(rows, rows->layout.height / 2 - 1, 1 + (int)gf_divide_up(size, row_size));
    return gf_span_first(gf_span_after(filter_rows(&middle, type, scratch), row_size), size);
}

/* About what Huffman codes alone take for a byte. */
static double literal_bits(gf_span bytes)
{
    unsigned counts[256] = {0};
    for (size_t i = 0; i < bytes.size; i += SAMPLE_STEP)
        counts[bytes.data[i]]++;
    const double total = (double)gf_divide_up(bytes.size, SAMPLE_STEP);
    double bits = 0;
    for (int value = 0; value < 256; value++)
        if (counts[value])
            bits += counts[value] * log2(fmax(total / counts[value], 2));
    return bits / total;
}

typedef struct {
    gf_png_filter_type filter;
    double literal_bits; /* of the probe, if matches are to be skipped; else 0 */
} granule_coding;

/* Most of a compressor's time goes in looking for matches. In a photo's grain they often save no
 * more than a better filter does, so both are tried on a probe. `stream` is left as it was. */
static bool choose_quick_coding(const gf_image *rows, uint8_t *scratch, gf_bytes *stream,
                                granule_coding *coding, gf_error *error)
{
    const size_t size = gf_image_size(&rows->layout);
    if (!GF_FAST_CODECS || size < (size_t)4 * PROBE_SIZE || rows->layout.height < 2)
        return true;
    const size_t start = stream->size;
    const gf_span probe = filter_probe(rows, PROBE_SIZE, GF_PNG_FILTER_UP, scratch);
    if (!gf_deflate_piece(probe, 1, stream, error))
        return false;
    const double with_matches = 8.0 * (double)(stream->size - start) / PROBE_SIZE;
    stream->size = start;

    granule_coding bare = {GF_PNG_FILTER_UP, literal_bits(probe)};
    const gf_png_filter_type best = filter_probe(rows, 1, BEST_FILTER, scratch).data[0];
    if (best != GF_PNG_FILTER_UP) {
        const double bits = literal_bits(filter_probe(rows, PROBE_SIZE, best, scratch));
        if (bits < (1 - WORTH_A_SLOWER_FILTER) * bare.literal_bits)
            bare = (granule_coding){best, bits};
    }
    if (bare.literal_bits < with_matches)
        *coding = bare;
    return true;
}

bool gf_png_compress_granule(const gf_image *rows, int level, uint8_t *scratch, gf_bytes *stream,
                             gf_span *filtered, gf_error *error)
{
    granule_coding coding = {level == 0   ? GF_PNG_FILTER_NONE
                             : level == 1 ? GF_PNG_FILTER_UP
                                          : BEST_FILTER,
                             0};
    if (level == 1 && !choose_quick_coding(rows, scratch, stream, &coding, error))
        return false;
    *filtered = filter_rows(rows, coding.filter, scratch);
    if (coding.literal_bits > 0)
        return gf_deflate_literals(*filtered, (1 - STILL_TYPICAL) * coding.literal_bits, stream,
                                   error);
    return gf_deflate_piece(*filtered, level, stream, error);
}
