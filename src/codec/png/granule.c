#include "codec/png/granule.h"

#include "codec/channels.h"
#include "codec/png/coding.h"
#include "codec/png/deflate_photo.h"
#include "codec/png/png.h"

/* Stands for a choice made afresh for each row. */
#define BEST_FILTER GF_PNG_FILTER_COUNT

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
    memset(next, 0, GF_ROWS_SLACK);
    return (gf_span){filtered, (size_t)(next - filtered)};
}

static bool choose_coding(const gf_png_granule *granule, int level, gf_png_workspace *workspace,
                          gf_png_coding *coding, gf_error *error)
{
    const bool unfiltered = level == 0 || granule->indexed;
    *coding =
        (gf_png_coding){unfiltered ? GF_PNG_FILTER_NONE : GF_PNG_FILTER_UP, GF_BY_SEARCH, level, 0};
    const bool has_choice = level == 1 || !unfiltered;
    if (GF_FAST_CODECS && has_choice && !gf_png_choose_coding(granule, workspace, coding, error))
        return false;
    /* Choosing by the row goes by the size of differences, and cannot see that colours repeat. */
    if (level > 1)
        *coding =
            (gf_png_coding){coding->filter == GF_PNG_FILTER_NONE ? GF_PNG_FILTER_NONE : BEST_FILTER,
                            GF_BY_SEARCH, level, 0};
    return true;
}

static bool compress(gf_deflater *deflater, const gf_png_coding *coding, gf_filtered_rows rows,
                     gf_bytes *file, gf_error *error)
{
    if (GF_FAST_CODECS && coding->method == GF_BY_LITERALS)
        return gf_deflate_literals(deflater, rows.bytes, coding->least_bits, file, error);
    if (GF_FAST_CODECS && coding->method == GF_BY_PIXELS)
        return gf_deflate_pixels(deflater, rows, file, error);
    return gf_deflate_piece(deflater, rows.bytes, coding->level, file, error);
}

bool gf_png_append_granule(const gf_png_granule *granule, int level, gf_png_workspace *workspace,
                           gf_bytes *file, gf_png_checksum *sum, gf_error *error)
{
    const gf_image *rows = &granule->rows;
    const size_t start = file->size, stride = gf_row_size(&rows->layout) + 1;
    gf_png_coding coding;
    if (!gf_bytes_reserve(&workspace->scratch,
                          ((size_t)rows->layout.height + 2) * stride + GF_ROWS_SLACK, error) ||
        !gf_png_begin_chunk(file, "IDAT", error) ||
        (granule->first && !gf_append_span(file, GF_ZLIB_HEADER, error)) ||
        !choose_coding(granule, level, workspace, &coding, error))
        return false;
    const gf_span filtered = filter_rows(rows, coding.filter, workspace->scratch.data);
    *sum = (gf_png_checksum){gf_adler32(GF_ADLER_START, filtered), filtered.size};
    return compress(&workspace->deflater, &coding,
                    (gf_filtered_rows){filtered, stride, gf_pixel_size(&rows->layout)}, file,
                    error) &&
           gf_png_end_chunk(file, start, error);
}
