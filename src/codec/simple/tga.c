#include "codec/output.h"
#include "codec/simple/bitmap.h"
#include "codec/stb.h"

/* Offsets in the file. */
enum {
    TGA_KIND = 2,
    TGA_PALETTE_BITS = 7,
    TGA_WIDTH = 12,
    TGA_HEIGHT = 14,
    TGA_BITS = 16,
    TGA_FLAGS = 17,
    TGA_COMMENT = 18,
};

enum {
    IN_RUNS = 8,     /* a bit of the kind */
    FROM_RIGHT = 16, /* a bit of the flags */
};

static void mirror_rows(const gf_layout *layout, uint8_t *pixels)
{
    const size_t pixel = gf_pixel_size(layout);
    for (int y = 0; y < layout->height; y++, pixels += gf_row_size(layout)) {
        uint8_t *right = pixels + gf_row_size(layout) - pixel;
        for (uint8_t *left = pixels; left < right; left += pixel, right -= pixel)
            gf_swap_bytes(left, right, pixel);
    }
}

static bool decode(gf_reader *reader, uint8_t **pixels, gf_error *error)
{
    if (!gf_bitmap_load(reader, error))
        return false;
    const gf_span file = gf_input_peek(&reader->input);
    if (!gf_stb_decode(file, GF_LITERAL(""), &reader->stored, pixels, error))
        return false;
    /* stb overlooks the flag for rows that run from the right. */
    if (file.data[TGA_FLAGS] & FROM_RIGHT)
        mirror_rows(&reader->stored, *pixels);
    gf_input_close(&reader->input);
    return true;
}

bool gf_tga_open_reader(gf_reader *reader, gf_error *error)
{
    static const gf_decoder DECODER = {.read_whole = decode};
    const uint8_t *header = gf_input_peek(&reader->input).data;
    const int kind = header[TGA_KIND] & ~IN_RUNS;
    const int bits = header[kind == 1 ? TGA_PALETTE_BITS : TGA_BITS];
    const int channels = kind == 3 || bits == 8 ? bits / 8 : bits == 32 ? 4 : 3;
    const gf_layout shape = {.channels = channels, .has_alpha = channels % 2 == 0, .sample = GF_U8};
    const uint64_t width = gf_load_le16(header + TGA_WIDTH);
    const uint64_t height = gf_load_le16(header + TGA_HEIGHT);
    /* A run of two bytes or more covers at most 128 pixels. */
    const uint64_t pixels_per_byte = header[TGA_KIND] & IN_RUNS ? 64 : 1;
    const size_t comment_size = header[0];
    reader->decoder = &DECODER;
    if (!gf_reader_set_layout(reader, width, height, shape, error) ||
        !gf_bitmap_measure(reader, TGA_COMMENT + comment_size + width * height / pixels_per_byte,
                           error))
        return false;
    const gf_span rest = gf_span_after(gf_input_peek(&reader->input), TGA_COMMENT);
    return gf_metadata_add_comment(&reader->metadata, gf_span_first(rest, comment_size), error);
}

/* TGA has room for one short comment. */
bool gf_tga_write(gf_writer *writer, gf_bytes *file, gf_error *error)
{
    gf_span comments = gf_metadata_get(&writer->metadata, GF_PART_COMMENTS);
    gf_span comment = gf_next_comment(&comments);
    if (comments.size || comment.size > UINT8_MAX) {
        gf_metadata_lose(&writer->metadata, GF_PART_COMMENTS);
        comment = GF_LITERAL("");
    }
    gf_metadata_lose_resolution(&writer->metadata);
    file->data[0] = (uint8_t)comment.size;
    const gf_span bytes = gf_span_of(file);
    return gf_output_write(writer->descriptor, gf_span_first(bytes, TGA_COMMENT), error) &&
           gf_output_write(writer->descriptor, comment, error) &&
           gf_output_write(writer->descriptor, gf_span_after(bytes, TGA_COMMENT), error);
}
