/* The rows are cut into granules whose height depends on the image alone. Each is filtered and
 * compressed by itself into one IDAT chunk, so any threads and any bands give the same file. */
#include <stdlib.h>

#include "base/integers.h"
#include "codec/output.h"
#include "codec/png/deflate.h"
#include "codec/png/png.h"
#include "codec/writer.h"

/* The most that a granule holds. Each pays for a first row without Up, and for an empty window. */
enum {
    GRANULE_SIZE = 512 << 10
};

/* Of filtered rows. One leads the chunks of each packed band. */
typedef struct {
    uint32_t adler;
    size_t size;
} checksum;

static bool append_granule(const gf_image *rows, bool first, int level, uint8_t *scratch,
                           checksum *sum, gf_bytes *file, gf_error *error)
{
    const size_t start = file->size;
    gf_span filtered;
    if (!gf_png_begin_chunk(file, "IDAT", error) ||
        (first && !gf_append_span(file, GF_ZLIB_HEADER, error)) ||
        !gf_png_compress_granule(rows, level, scratch, file, &filtered, error))
        return false;
    sum->adler = gf_adler32(sum->adler, filtered);
    sum->size += filtered.size;
    return gf_png_end_chunk(file, start, error);
}

static bool pack(const gf_writer *writer, const gf_image *band, int first_row, gf_bytes *packed,
                 gf_error *error)
{
    const int level = writer->options.compression;
    const int height = band->layout.height;
    const int granule = gf_min(writer->granule_rows, height);
    uint8_t *scratch = malloc(gf_png_granule_scratch(&band->layout, granule));
    if (!scratch)
        return gf_fail_memory(error);
    checksum sum = {GF_ADLER_START, 0};
    bool ok = gf_bytes_append(packed, &sum, sizeof sum, error);
    for (int y = 0; ok && y < height; y += granule) {
        const gf_image rows = gf_image_rows(band, y, gf_min(granule, height - y));
        ok = append_granule(&rows, first_row + y == 0, level, scratch, &sum, packed, error);
    }
    if (ok)
        memcpy(packed->data, &sum, sizeof sum);
    free(scratch);
    return ok;
}

static bool write_packed(gf_writer *writer, gf_span packed, gf_error *error)
{
    uint32_t *adler = writer->state;
    checksum sum;
    memcpy(&sum, packed.data, sizeof sum);
    *adler = gf_adler32_join(*adler, sum.adler, sum.size);
    return gf_output_write(writer->descriptor, gf_span_after(packed, sizeof sum), error);
}

static bool finish(gf_writer *writer, gf_error *error)
{
    uint8_t ending[GF_ZLIB_ENDING_SIZE];
    gf_zlib_ending(*(const uint32_t *)writer->state, ending);
    gf_bytes file = {0};
    const bool ok = gf_png_append_chunk(&file, "IDAT", (gf_span){ending, sizeof ending}, error) &&
                    gf_png_append_free_metadata(writer, &writer->late_metadata, &file, error) &&
                    gf_png_append_chunk(&file, "IEND", GF_LITERAL(""), error) &&
                    gf_output_write(writer->descriptor, gf_span_of(&file), error);
    gf_bytes_free(&file);
    return ok;
}

bool gf_png_open_writer(gf_writer *writer, gf_error *error)
{
    static const gf_encoder ENCODER = {
        .pack = pack, .write_packed = write_packed, .finish = finish};
    if (!gf_writer_attach(writer, &ENCODER, sizeof(uint32_t), error))
        return false;
    *(uint32_t *)writer->state = GF_ADLER_START;
    const gf_layout *layout = &writer->stored;
    writer->granule_rows = 1;
    while (2 * (size_t)writer->granule_rows * (gf_row_size(layout) + 1) <= GRANULE_SIZE)
        writer->granule_rows *= 2;

    uint8_t header[GF_PNG_HEADER_SIZE] = {0};
    gf_store_be32(header, (uint32_t)layout->width);
    gf_store_be32(header + 4, (uint32_t)layout->height);
    header[8] = layout->sample == GF_U16 ? 16 : 8;
    header[9] =
        (layout->channels >= 3 ? GF_PNG_COLOUR : 0) | (layout->has_alpha ? GF_PNG_ALPHA : 0);
    gf_bytes file = {0};
    const bool ok = gf_append_span(&file, GF_PNG_SIGNATURE, error) &&
                    gf_png_append_chunk(&file, "IHDR", (gf_span){header, sizeof header}, error) &&
                    gf_png_append_early_metadata(writer, &file, error) &&
                    gf_png_append_free_metadata(writer, &writer->metadata, &file, error) &&
                    gf_output_write(writer->descriptor, gf_span_of(&file), error);
    gf_bytes_free(&file);
    return ok;
}
