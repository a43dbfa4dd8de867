#include <stdlib.h>

#include "base/integers.h"
#include "codec/channels.h"
#include "codec/png/filter.h"
#include "codec/png/image_data.h"

enum {
    LEAST_STEP = 96 << 10,
    LARGEST_STEP = 16 << 20,
    /* With fewer bytes or threads, the other threads have no time to spare for this one's sake. */
    WORTH_A_THREAD = 2 << 20,
    THREADS_TO_INFLATE_AHEAD = 3,
    THREADS_TO_UNFILTER_AHEAD = 6,
};

struct gf_png_stream {
    gf_png_header header;
    gf_layout layout;
    size_t row_size; /* as stored */
    gf_png_image_data *data;
    gf_span rows;            /* unfiltered and waiting, each after its filter's type */
    uint8_t colours[256][4]; /* the pixel for each index, or for each grey of up to 8 bits */
    uint8_t above[];         /* the last row that was unfiltered */
};

static gf_png_inflation plan_inflation(const gf_png_header *header, const gf_layout *layout,
                                       int threads)
{
    const size_t stride = gf_png_row_size(header, layout->width) + 1;
    const size_t wanted = gf_round_up(gf_divide_up(LEAST_STEP, stride), GF_PNG_ROWS_AT_ONCE);
    const size_t rows = gf_min_size(gf_min_size(wanted, (size_t)layout->height),
                                    gf_divide_up(LARGEST_STEP, stride));
    const size_t size = stride * (size_t)layout->height;
    return (gf_png_inflation){size, rows * stride,
                              threads >= THREADS_TO_INFLATE_AHEAD && size >= WORTH_A_THREAD,
                              threads >= THREADS_TO_UNFILTER_AHEAD};
}

size_t gf_png_stream_memory(const gf_reader *reader, const gf_png_header *header)
{
    return gf_png_row_size(header, reader->stored.width) +
           gf_png_image_data_memory(
               plan_inflation(header, &reader->stored, reader->options.threads));
}

static bool has_table(const gf_png_header *header)
{
    return header->palette_size || header->depth < 8;
}

/* An index past the palette is black, and one past its transparency is opaque. */
static void list_colours(gf_png_stream *self)
{
    const gf_png_header *header = &self->header;
    for (size_t i = 0, last = ((size_t)1 << header->depth) - 1; i <= last; i++) {
        uint8_t *colour = self->colours[i];
        if (header->palette_size) {
            memcpy(colour, header->palette[i], 3);
            colour[3] = i < header->transparency_size ? header->transparency[i] : UINT8_MAX;
        } else {
            colour[0] = (uint8_t)(i * UINT8_MAX / last);
            colour[1] = i == header->transparency[1] ? 0 : UINT8_MAX;
        }
    }
}

static bool unfilter_step(void *context, gf_bytes *step, gf_error *error)
{
    gf_png_stream *self = context;
    const size_t stride = self->row_size + 1;
    size_t count = step->size / stride;
    for (size_t y = 0; y < count; y++)
        if (step->data[y * stride] >= GF_PNG_FILTER_COUNT)
            return gf_fail_damaged(error, "PNG", "a row has the unknown filter %d",
                                   step->data[y * stride]);
    /* A few last rows take far longer than a full set, so blank ones make it up if there is room.
     */
    const size_t full = gf_round_up(count, GF_PNG_ROWS_AT_ONCE);
    if (full * stride <= step->capacity) {
        memset(step->data + step->size, 0, (full - count) * stride);
        count = full;
    }
    for (size_t y = 0; y < count; y += GF_PNG_ROWS_AT_ONCE) {
        uint8_t *rows = step->data + y * stride;
        gf_png_unfilter(rows, (int)gf_min_size(GF_PNG_ROWS_AT_ONCE, count - y),
                        y ? rows - self->row_size : self->above, self->row_size,
                        gf_png_row_size(&self->header, 1));
    }
    memcpy(self->above, step->data + step->size - self->row_size, self->row_size);
    return true;
}

gf_png_stream *gf_png_stream_open(gf_reader *reader, const gf_png_header *header,
                                  gf_png_chunk *chunk, gf_error *error)
{
    const size_t row_size = gf_png_row_size(header, reader->stored.width);
    gf_png_stream *self = calloc(1, sizeof *self + row_size);
    if (!self) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    self->header = *header;
    self->layout = reader->stored;
    self->row_size = row_size;
    if (has_table(header))
        list_colours(self);
    self->data = gf_png_image_data_open(
        &reader->input, chunk, plan_inflation(header, &self->layout, reader->options.threads),
        (gf_png_finisher){unfilter_step, self}, error);
    if (self->data)
        return self;
    free(self);
    return NULL;
}

/* All four bytes of a colour are one move, and the next pixel overwrites those that are spare. */
static void look_up_row(const gf_png_stream *self, const uint8_t *row, uint8_t *pixels)
{
    const size_t width = (size_t)self->layout.width, channels = (size_t)self->layout.channels;
    const size_t depth = (size_t)self->header.depth, roomy = width > 4 ? width - 4 : 0;
    size_t x = 0;
    if (depth == 8)
#pragma GCC unroll 4
        for (; x < roomy; x++)
            memcpy(pixels + x * channels, self->colours[row[x]], 4);
    for (; x < width; x++) {
        const size_t bit = x * depth;
        const uint8_t *colour =
            self->colours[(row[bit / 8] >> (8 - depth - bit % 8)) & ((1 << depth) - 1)];
        if (x < roomy)
            memcpy(pixels + x * channels, colour, 4);
        else
            memcpy(pixels + x * channels, colour, channels);
    }
}

/* Pixels of the one colour that tRNS names become transparent. It takes 16 bits for any sample. */
static void key_row(const gf_png_stream *self, const uint8_t *row, uint8_t *pixels)
{
    const size_t colours = (size_t)self->layout.channels - 1;
    const bool deep = self->layout.sample == GF_U16;
    for (size_t x = 0, at = 0; x < (size_t)self->layout.width; x++) {
        bool opaque = false;
        for (size_t c = 0; c <= colours; c++, at++) {
            uint32_t value = opaque ? UINT16_MAX : 0;
            if (c < colours) {
                value = deep ? gf_load_be16(row + 2 * (at - x)) : row[at - x];
                opaque |= value != gf_load_be16(self->header.transparency + 2 * c);
            }
            if (deep)
                ((uint16_t *)pixels)[at] = (uint16_t)value;
            else
                pixels[at] = (uint8_t)value;
        }
    }
}

bool gf_png_stream_read(gf_png_stream *stream, const gf_image *band, gf_error *error)
{
    for (int y = 0; y < band->layout.height; y++) {
        if (stream->rows.size == 0) {
            const gf_bytes *step = gf_png_image_data_next(stream->data, error);
            if (!step)
                return false;
            stream->rows = gf_span_of(step);
        }
        const uint8_t *row = stream->rows.data + 1;
        if (has_table(&stream->header))
            look_up_row(stream, row, gf_image_row(band, y));
        else if (stream->header.transparency_size)
            key_row(stream, row, gf_image_row(band, y));
        else
            gf_copy_big_endian(&stream->layout, row, gf_image_row(band, y));
        stream->rows = gf_span_after(stream->rows, stream->row_size + 1);
    }
    return true;
}

void gf_png_stream_close(gf_png_stream *stream)
{
    if (stream)
        gf_png_image_data_close(stream->data);
    free(stream);
}
