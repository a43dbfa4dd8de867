/* BMP and TGA. stb does the pixels; this checks the headers and carries the little metadata. */
#include <stdlib.h>

#include "codec/format.h"
#include "codec/output.h"
#include "codec/reader.h"
#include "codec/stb.h"
#include "codec/writer.h"

/* Offsets in the files. */
enum {
    BMP_PIXELS = 10,
    BMP_HEADER = 14,
    BMP_WIDTH = 18,
    BMP_HEIGHT = 22,
    BMP_BITS = 28,
    BMP_COMPRESSION = 30,
    BMP_RESOLUTION = 38,
    BMP_ALPHA_MASK = 66,
    BMP_COLOUR_SPACE = 70,
    BMP_PROFILE = 126,
    TGA_KIND = 2,
    TGA_PALETTE_BITS = 7,
    TGA_WIDTH = 12,
    TGA_HEIGHT = 14,
    TGA_BITS = 16,
    TGA_FLAGS = 17,
    TGA_COMMENT = 18,
};

/* The sizes of BMP's header, by version. */
enum {
    BMP_OS2 = 12,
    BMP_V1 = 40,
    BMP_V3 = 56,
    BMP_V5 = 124,
};

typedef struct {
    bool mirrored;
} bitmap_reader;

static void mirror_rows(const gf_layout *layout, uint8_t *pixels)
{
    const size_t pixel = gf_pixel_size(layout);
    for (int y = 0; y < layout->height; y++, pixels += gf_row_size(layout)) {
        uint8_t *right = pixels + gf_row_size(layout) - pixel;
        for (uint8_t *left = pixels; left < right; left += pixel, right -= pixel) {
            uint8_t kept[4];
            memcpy(kept, left, pixel);
            memcpy(left, right, pixel);
            memcpy(right, kept, pixel);
        }
    }
}

static bool decode(gf_reader *reader, uint8_t **pixels, gf_error *error)
{
    const bitmap_reader *self = reader->state;
    if (!gf_stb_decode(gf_input_peek(&reader->input), GF_LITERAL(""), &reader->stored, pixels,
                       error))
        return false;
    gf_input_close(&reader->input);
    if (self->mirrored)
        mirror_rows(&reader->stored, *pixels);
    return true;
}

static const gf_decoder DECODER = {.read_whole = decode};

/* Brings the whole file to hand. It must have `least_size` bytes to be worth decoding. */
static bool load_file(gf_reader *reader, uint64_t least_size, gf_error *error)
{
    if (!gf_stb_check_size(&reader->stored, gf_traits_of(reader->info.format)->name, error) ||
        !gf_input_expect(&reader->input, least_size, error) ||
        !gf_reader_attach(reader, &DECODER, sizeof(bitmap_reader), error))
        return false;
    const size_t most = 5 * gf_reader_image_size(reader) + GF_METADATA_LIMIT;
    if (!gf_input_fill(&reader->input, most, error))
        return false;
    const size_t size = gf_input_peek(&reader->input).size;
    reader->info.memory = size + gf_reader_image_size(reader);
    return size >= least_size || gf_fail_cut_short(error);
}

static bool read_bmp_metadata(gf_reader *reader, uint32_t version, gf_error *error)
{
    const gf_span file = gf_input_peek(&reader->input);
    if (version < BMP_V1)
        return true;
    const uint32_t x = gf_load_le32(file.data + BMP_RESOLUTION);
    const uint32_t y = gf_load_le32(file.data + BMP_RESOLUTION + 4);
    if (x && y && x <= INT32_MAX && y <= INT32_MAX)
        reader->metadata.resolution = (gf_resolution){GF_RESOLUTION_METRE, x, y};
    if (version < BMP_V5 || memcmp(file.data + BMP_COLOUR_SPACE, "DEBM", 4) != 0)
        return true;
    const gf_span profile = gf_span_first(
        gf_span_after(file, BMP_HEADER + (size_t)gf_load_le32(file.data + BMP_PROFILE)),
        gf_load_le32(file.data + BMP_PROFILE + 4));
    return gf_metadata_charge(&reader->metadata, profile.size, error) &&
           gf_metadata_set(&reader->metadata, GF_PART_ICC, profile, error);
}

bool gf_bmp_open_reader(gf_reader *reader, gf_error *error)
{
    gf_input *input = &reader->input;
    if (!gf_input_need(input, BMP_WIDTH, error))
        return false;
    const uint32_t version = gf_load_le32(gf_input_peek(input).data + BMP_HEADER);
    if (version != BMP_OS2 && (version < BMP_V1 || version > BMP_V5))
        return gf_fail_damaged(error, "BMP", "its header is of no known version");
    if (!gf_input_need(input, BMP_HEADER + version, error))
        return false;
    const uint8_t *file = gf_input_peek(input).data;
    const bool old = version == BMP_OS2;
    const uint64_t width = (old ? gf_load_le16 : gf_load_le32)(file + BMP_WIDTH);
    const uint64_t height = old ? gf_load_le16(file + BMP_WIDTH + 2)
                                : (uint64_t)llabs((int32_t)gf_load_le32(file + BMP_HEIGHT));
    const uint32_t bits = gf_load_le16(file + (old ? BMP_WIDTH + 6 : BMP_BITS));
    const uint32_t compression = old ? 0 : gf_load_le32(file + BMP_COMPRESSION);
    const uint64_t start = gf_load_le32(file + BMP_PIXELS);
    if (compression != 0 && compression != 3)
        return gf_fail(error, GF_ERROR_INPUT,
                       "compressed (RLE) BMP is not supported; convert it first");
    if (bits == 0 || bits > 32 || start < BMP_HEADER + version || start > 1 << 20)
        return gf_fail_damaged(error, "BMP", "its header makes no sense");
    /* stb takes the spare byte of plain 32-bit pixels for alpha, unless it is zero throughout. */
    const bool alpha =
        compression == 0 ? bits == 32 : version >= BMP_V3 && gf_load_le32(file + BMP_ALPHA_MASK);
    const gf_layout shape = {.channels = 3 + alpha, .has_alpha = alpha, .sample = GF_U8};
    return gf_reader_set_layout(reader, width, height, shape, error) &&
           load_file(reader, start + width * height * bits / 8, error) &&
           read_bmp_metadata(reader, version, error);
}

bool gf_tga_open_reader(gf_reader *reader, gf_error *error)
{
    const uint8_t *header = gf_input_peek(&reader->input).data;
    const int kind = header[TGA_KIND] & 7;
    const int bits = header[kind == 1 ? TGA_PALETTE_BITS : TGA_BITS];
    const int channels = kind == 3 || bits == 8 ? bits / 8 : bits == 32 ? 4 : 3;
    const gf_layout shape = {.channels = channels, .has_alpha = channels % 2 == 0, .sample = GF_U8};
    const uint64_t width = gf_load_le16(header + TGA_WIDTH);
    const uint64_t height = gf_load_le16(header + TGA_HEIGHT);
    /* A run of two bytes or more covers at most 128 pixels. */
    const uint64_t pixels_per_byte = header[TGA_KIND] & 8 ? 64 : 1;
    const size_t comment_size = header[0];
    const bool mirrored = header[TGA_FLAGS] & 0x10;
    if (!gf_reader_set_layout(reader, width, height, shape, error) ||
        !load_file(reader, TGA_COMMENT + comment_size + width * height / pixels_per_byte, error))
        return false;
    ((bitmap_reader *)reader->state)->mirrored = mirrored;
    const gf_span rest = gf_span_after(gf_input_peek(&reader->input), TGA_COMMENT);
    return gf_metadata_add_comment(&reader->metadata, gf_span_first(rest, comment_size), error);
}

static bool write_bmp(gf_writer *writer, gf_bytes *file, gf_error *error)
{
    const gf_resolution resolution = gf_metadata_metric_resolution(&writer->metadata);
    if (resolution.unit == GF_RESOLUTION_METRE) {
        gf_store_le32(file->data + BMP_RESOLUTION, resolution.x);
        gf_store_le32(file->data + BMP_RESOLUTION + 4, resolution.y);
    }
    gf_metadata_lose(&writer->metadata, GF_PART_COMMENTS);
    return gf_output_write(writer->descriptor, gf_span_of(file), error);
}

/* TGA has room for one short comment. */
static bool write_tga(gf_writer *writer, gf_bytes *file, gf_error *error)
{
    gf_span comments = gf_metadata_get(&writer->metadata, GF_PART_COMMENTS);
    gf_span comment = gf_span_split(&comments, GF_LITERAL("\0"));
    if (comments.size || comment.size > UINT8_MAX) {
        gf_metadata_lose(&writer->metadata, GF_PART_COMMENTS);
        comment = GF_LITERAL("");
    }
    if (writer->metadata.resolution.unit != GF_RESOLUTION_NONE)
        gf_metadata_note_lost(&writer->metadata, "resolution");
    file->data[0] = (uint8_t)comment.size;
    const gf_span bytes = gf_span_of(file);
    return gf_output_write(writer->descriptor, gf_span_first(bytes, TGA_COMMENT), error) &&
           gf_output_write(writer->descriptor, comment, error) &&
           gf_output_write(writer->descriptor, gf_span_after(bytes, TGA_COMMENT), error);
}

static bool encode(gf_writer *writer, gf_error *error)
{
    const gf_format format = writer->options.format;
    gf_bytes file = {0};
    const bool ok = gf_stb_encode(&writer->whole, format, 0, &file, error) &&
                    (format == GF_FORMAT_BMP ? write_bmp : write_tga)(writer, &file, error);
    gf_bytes_free(&file);
    gf_metadata_lose_rich_parts(&writer->metadata);
    return ok;
}

bool gf_bitmap_open_writer(gf_writer *writer, gf_error *error)
{
    static const gf_encoder ENCODER = {.finish = encode};
    return gf_stb_check_size(&writer->stored, gf_traits_of(writer->options.format)->name, error) &&
           gf_writer_attach(writer, &ENCODER, 0, error);
}
