#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "base/integers.h"
#include "codec/channels.h"
#include "codec/png/deflate.h"
#include "codec/png/png.h"

/* Each call of ISA-L copies its window, so both sides go in large steps, whatever the size of the
 * file's chunks. Threads take turns to read, and each turn moves the rows' buffer between caches.
 */
enum {
    COMPRESSED_STEP = 256 << 10,
    FILTERED_STEP = 64 << 10,
};

struct gf_png_stream {
    gf_input *input;
    gf_png_chunk *chunk;
    gf_layout layout;
    int rows_to_inflate;
    gf_bytes compressed;
    gf_span filtered; /* the rows of `buffer` that are waiting, each after its filter's type */
    uint8_t *row;
    uint8_t *above;
    struct inflate_state inflater;
    uint8_t buffer[];
};

static int rows_per_step(const gf_layout *layout)
{
    return gf_min((int)gf_divide_up(FILTERED_STEP, gf_row_size(layout) + 1), layout->height);
}

static size_t step_size(const gf_layout *layout)
{
    return (size_t)rows_per_step(layout) * (gf_row_size(layout) + 1);
}

static size_t state_size(const gf_layout *layout)
{
    return sizeof(gf_png_stream) + step_size(layout) + 2 * gf_row_size(layout) +
           (size_t)3 * GF_PNG_ROW_SLACK;
}

size_t gf_png_stream_memory(const gf_layout *layout)
{
    return state_size(layout) + COMPRESSED_STEP;
}

gf_png_stream *gf_png_stream_open(gf_input *input, gf_png_chunk *chunk, const gf_layout *layout,
                                  gf_error *error)
{
    gf_png_stream *self = calloc(1, state_size(layout));
    if (!self) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    self->input = input;
    self->chunk = chunk;
    self->layout = *layout;
    self->rows_to_inflate = layout->height;
    self->row = self->buffer + step_size(layout) + GF_PNG_ROW_SLACK;
    self->above = self->row + gf_row_size(layout) + GF_PNG_ROW_SLACK;
    isal_inflate_init(&self->inflater);
    self->inflater.crc_flag = ISAL_ZLIB;
    return self;
}

static bool refill(gf_png_stream *self, gf_error *error)
{
    self->compressed.size = 0;
    if (!gf_png_read_image_data(self->input, self->chunk, COMPRESSED_STEP, &self->compressed,
                                error))
        return false;
    self->inflater.next_in = self->compressed.data;
    self->inflater.avail_in = (uint32_t)self->compressed.size;
    return true;
}

/* Fills `plain`, unless the stream ends properly first. */
static bool inflate_into(gf_png_stream *self, uint8_t *plain, size_t size, gf_error *error)
{
    struct inflate_state *inflater = &self->inflater;
    inflater->next_out = plain;
    inflater->avail_out = (uint32_t)size;
    while (inflater->avail_out && inflater->block_state != ISAL_BLOCK_FINISH) {
        if (inflater->avail_in == 0 && !refill(self, error))
            return false;
        const bool starved = inflater->avail_in == 0;
        if (isal_inflate(inflater) != ISAL_DECOMP_OK)
            return gf_fail_inflate(error);
        if (starved && inflater->avail_out && inflater->block_state != ISAL_BLOCK_FINISH)
            return *self->chunk->type ? gf_fail_inflate(error) : gf_fail_cut_short(error);
    }
    return true;
}

static bool check_end(gf_png_stream *self, gf_error *error)
{
    uint8_t surplus[1024];
    for (size_t size = 0; self->inflater.block_state != ISAL_BLOCK_FINISH; size += sizeof surplus) {
        if (size > GF_PNG_SURPLUS)
            return gf_fail_inflate_limit(error);
        if (!inflate_into(self, surplus, sizeof surplus, error))
            return false;
    }
    while (gf_png_chunk_is(self->chunk, "IDAT"))
        if (!refill(self, error))
            return false;
    return true;
}

static bool inflate_rows(gf_png_stream *self, gf_error *error)
{
    const int rows = gf_min(rows_per_step(&self->layout), self->rows_to_inflate);
    self->filtered = (gf_span){self->buffer, (size_t)rows * (gf_row_size(&self->layout) + 1)};
    if (!inflate_into(self, self->buffer, self->filtered.size, error))
        return false;
    if (self->inflater.avail_out)
        return gf_fail_damaged(error, "PNG", "it has fewer rows than its header says");
    self->rows_to_inflate -= rows;
    return self->rows_to_inflate > 0 || check_end(self, error);
}

bool gf_png_stream_read(gf_png_stream *stream, const gf_image *band, gf_error *error)
{
    const size_t size = gf_row_size(&stream->layout);
    for (int y = 0; y < band->layout.height; y++) {
        if (stream->filtered.size == 0 && !inflate_rows(stream, error))
            return false;
        const uint8_t *filtered = stream->filtered.data;
        if (filtered[0] >= GF_PNG_FILTER_COUNT)
            return gf_fail_damaged(error, "PNG", "a row has the unknown filter %d", filtered[0]);
        uint8_t *row = stream->row;
        gf_png_unfilter(filtered[0], filtered + 1, stream->above, size,
                        gf_pixel_size(&stream->layout), row);
        gf_copy_big_endian(&stream->layout, row, gf_image_row(band, y));
        stream->row = stream->above;
        stream->above = row;
        stream->filtered = gf_span_after(stream->filtered, size + 1);
    }
    return true;
}

void gf_png_stream_close(gf_png_stream *stream)
{
    if (stream)
        gf_bytes_free(&stream->compressed);
    free(stream);
}
