/* Chooses the filters and the compressor for some rows, from those rows alone. */
#include "codec/png/granule.h"

#include <math.h>

#include "base/integers.h"
#include "codec/channels.h"
#include "codec/png/filter.h"
#include "codec/png/png.h"

enum {
    /* A probe is stretches from all over the granule. Each is a whole number of any pixels. */
    PROBE_SIZE = 12 << 10,
    STRETCH_SIZE = 1536,
    SAMPLE_STEP = 5, /* shares no factor with the size of a pixel */
    THOROUGH_LEVEL = 5,
};

/* Stands for a choice made afresh for each row. */
#define BEST_FILTER GF_PNG_FILTER_COUNT

/* As shares of the size: what a filter that is slower to read than Up must save, how much emptier
 * than the probe the rest may be, and what a drawing may lose by having no filter. */
#define WORTH_A_SLOWER_FILTER 0.01
#define STILL_TYPICAL 0.1
#define NO_BETTER_FILTERED 0.1
/* The share that matches gain when they have a whole window to look back on, and not a probe. */
#define MATCHES_MISSED 0.04
/* Fitted to photos: how much the differences between colours count in what matches of pixels take,
 * and the bits a byte that come on top. */
#define COLOUR_WEIGHT 0.75
#define MATCH_BITS 0.3
/* Bits a byte, above which rows are no drawing. */
#define MOST_DRAWING_BITS 2.0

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

/* From the rows after the first. The order of a sample's bytes makes no odds to the result. */
static gf_span filter_probe(const gf_image *rows, gf_png_filter_type type, uint8_t *probe)
{
    const size_t row_size = gf_row_size(&rows->layout), pixel = gf_pixel_size(&rows->layout);
    const size_t size = gf_min_size(STRETCH_SIZE, row_size), last = (size_t)rows->layout.height - 1;
    const size_t count = gf_min_size(PROBE_SIZE / size, row_size / size * last);
    for (size_t i = 0; i < count; i++) {
        /* A step that shares no factor with most counts scatters them, rather than lines them up.
         */
        const size_t x = (row_size - size) / pixel * (i * 5 % count) / count * pixel;
        const int y = (int)(1 + i * last / count);
        gf_png_filter(type, gf_image_row(rows, y) + x, gf_image_row(rows, y - 1) + x, size, pixel,
                      probe + i * size);
    }
    return (gf_span){probe, count * size};
}

static double bits_each(const unsigned counts[256])
{
    float total = 0, sum = 0;
    for (int value = 0; value < 256; value++)
        if (counts[value]) {
            total += (float)counts[value];
            sum += (float)counts[value] * log2f((float)counts[value]);
        }
    return log2f(total) - sum / total;
}

static bool is_rgb(const gf_image *rows)
{
    return gf_pixel_size(&rows->layout) == 3;
}

/* Bits a byte: about what Huffman codes alone take, but for their least of one. Whole pixels also
 * repeat the more often, the less their colours differ, and matches may then take fewer. */
static double entropy(const gf_image *rows, gf_span bytes)
{
    unsigned counts[256] = {0}, differences[256] = {0};
    for (size_t i = 0; i < bytes.size; i += SAMPLE_STEP)
        counts[bytes.data[i]]++;
    if (!is_rgb(rows))
        return bits_each(counts);
    for (size_t i = 0; i < bytes.size; i += (size_t)3 * SAMPLE_STEP) {
        differences[(uint8_t)(bytes.data[i] - bytes.data[i + 1])]++;
        differences[(uint8_t)(bytes.data[i + 2] - bytes.data[i + 1])]++;
    }
    const double literal = bits_each(counts);
    return fmin(literal, (1 - COLOUR_WEIGHT) * literal + COLOUR_WEIGHT * bits_each(differences) +
                             MATCH_BITS);
}

typedef struct {
    gf_png_filter_type filter;
    int level;
    double literal_bits; /* of the probe, for a compressor that is made for photos; else 0 */
} granule_coding;

typedef struct {
    const gf_image *rows;
    gf_png_workspace *workspace;
    gf_bytes *stream; /* is left as it was */
    gf_error *error;
} prober;

/* Bits a byte, with the quick compressor. */
static bool try_matches(const prober *self, gf_png_filter_type type, double *bits)
{
    const size_t start = self->stream->size;
    const gf_span probe = filter_probe(self->rows, type, self->workspace->scratch.data);
    if (!gf_deflate_piece(&self->workspace->deflater, probe, 1, self->stream, self->error))
        return false;
    *bits = 8.0 * (double)(self->stream->size - start) / (double)probe.size;
    self->stream->size = start;
    return true;
}

static granule_coding find_least_entropy(const prober *self)
{
    uint8_t *probe = self->workspace->scratch.data;
    const double with_up = entropy(self->rows, filter_probe(self->rows, GF_PNG_FILTER_UP, probe));
    granule_coding best = {GF_PNG_FILTER_UP, 1, with_up};
    for (gf_png_filter_type type = 0; type < GF_PNG_FILTER_COUNT; type++) {
        const double bits = type == GF_PNG_FILTER_UP
                                ? with_up
                                : entropy(self->rows, filter_probe(self->rows, type, probe));
        if (bits < fmin(best.literal_bits, (1 - WORTH_A_SLOWER_FILTER) * with_up))
            best = (granule_coding){type, 1, bits};
    }
    return best;
}

/* The default level. Most of a compressor's time goes in looking for matches, and in a photo's
 * grain they often save nothing. A drawing or a screenshot is the other way round: its matches are
 * so long that a thorough search is quick, and a filter would only break them up. */
static bool choose_quick_coding(const prober *self, granule_coding *coding)
{
    const granule_coding bare = find_least_entropy(self);
    if (is_rgb(self->rows) && bare.literal_bits > MOST_DRAWING_BITS) {
        *coding = bare;
        return true;
    }
    double bits, other;
    if (!try_matches(self, bare.filter, &bits))
        return false;
    if (bare.literal_bits < (1 - MATCHES_MISSED) * bits && bare.literal_bits > MOST_DRAWING_BITS) {
        *coding = bare;
        return true;
    }
    /* Entropy says little about matches, so the usual filter gets its chance too. */
    coding->filter = bare.filter;
    if (bare.filter != GF_PNG_FILTER_UP) {
        if (!try_matches(self, GF_PNG_FILTER_UP, &other))
            return false;
        if ((1 - WORTH_A_SLOWER_FILTER) * other < bits) {
            coding->filter = GF_PNG_FILTER_UP;
            bits = other;
        }
    }
    if (bits > MOST_DRAWING_BITS)
        return true;
    if (!try_matches(self, GF_PNG_FILTER_NONE, &other))
        return false;
    if (other < (1 + NO_BETTER_FILTERED) * bits)
        *coding = (granule_coding){GF_PNG_FILTER_NONE, THOROUGH_LEVEL, 0};
    return true;
}

static bool choose_coding(const gf_png_granule *granule, const prober *probing,
                          granule_coding *coding)
{
    const int level = coding->level;
    /* Neighbouring indices need not be similar colours. */
    if (level == 0 || granule->indexed) {
        *coding = (granule_coding){GF_PNG_FILTER_NONE, level == 1 ? THOROUGH_LEVEL : level, 0};
        return true;
    }
    coding->filter = level == 1 ? GF_PNG_FILTER_UP : BEST_FILTER;
    return level > 1 || !GF_FAST_CODECS || granule->rows.layout.height < 2 ||
           choose_quick_coding(probing, coding);
}

bool gf_png_append_granule(const gf_png_granule *granule, int level, gf_png_workspace *workspace,
                           gf_bytes *file, gf_png_checksum *sum, gf_error *error)
{
    const gf_image *rows = &granule->rows;
    const size_t start = file->size, stride = gf_row_size(&rows->layout) + 1;
    granule_coding coding = {.level = level};
    if (!gf_bytes_reserve(&workspace->scratch,
                          ((size_t)rows->layout.height + 2) * stride + GF_DEFLATE_SLACK, error) ||
        !gf_png_begin_chunk(file, "IDAT", error) ||
        (granule->first && !gf_append_span(file, GF_ZLIB_HEADER, error)) ||
        !choose_coding(granule, &(prober){rows, workspace, file, error}, &coding))
        return false;
    const gf_span filtered = filter_rows(rows, coding.filter, workspace->scratch.data);
    *sum = (gf_png_checksum){gf_adler32(GF_ADLER_START, filtered), filtered.size};
    gf_deflater *deflater = &workspace->deflater;
    const double least_bits = (1 - STILL_TYPICAL) * coding.literal_bits;
    return (least_bits == 0 ? gf_deflate_piece(deflater, filtered, coding.level, file, error)
            : is_rgb(rows)  ? gf_deflate_rgb(deflater, filtered, stride, file, error)
                            : gf_deflate_literals(deflater, filtered, least_bits, file, error)) &&
           gf_png_end_chunk(file, start, error);
}
