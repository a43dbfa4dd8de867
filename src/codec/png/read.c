/* The structure of a PNG. Its pixels come from stream.c or, if they are interlaced, stb. */
#include "codec/metadata/png.h"
#include "codec/png/deflate.h"
#include "codec/png/png.h"
#include "codec/stb.h"

typedef struct {
    gf_png_header header;
    gf_png_chunk chunk;
    uint32_t frames;     /* of an animation */
    bool image_is_frame; /* or else it is a still that stands in for the animation */
    gf_png_stream *stream;
} png_reader;

static int samples_per_pixel(const gf_png_header *header)
{
    const int type = header->colour_type;
    return type & GF_PNG_PALETTE ? 1 : 1 + (type & GF_PNG_COLOUR) + (type & GF_PNG_ALPHA) / 4;
}

size_t gf_png_row_size(const gf_png_header *header, int width)
{
    return (size_t)(((uint64_t)width * (uint64_t)(samples_per_pixel(header) * header->depth) + 7) /
                    8);
}

bool gf_png_has_palette(const gf_reader *reader)
{
    return ((const png_reader *)reader->state)->header.palette_size;
}

static bool is_legal(const gf_png_header *header)
{
    const int depth = header->depth;
    const bool packed = depth == 1 || depth == 2 || depth == 4;
    switch (header->colour_type) {
    case 0:
        return packed || depth == 8 || depth == 16;
    case GF_PNG_PALETTE | GF_PNG_COLOUR:
        return packed || depth == 8;
    case GF_PNG_COLOUR:
    case GF_PNG_ALPHA:
    case GF_PNG_COLOUR | GF_PNG_ALPHA:
        return depth == 8 || depth == 16;
    default:
        return false;
    }
}

static bool set_layout(gf_reader *reader, gf_error *error)
{
    const gf_png_header *header = &((const png_reader *)reader->state)->header;
    const bool alpha = (header->colour_type & GF_PNG_ALPHA) || header->transparency_size;
    const gf_layout shape = {.channels = 1 + (header->colour_type & GF_PNG_COLOUR) + alpha,
                             .has_alpha = alpha,
                             .sample = header->depth == 16 ? GF_U16 : GF_U8};
    return gf_reader_set_layout(reader, gf_load_be32(header->bytes),
                                gf_load_be32(header->bytes + 4), shape, error);
}

static bool read_header(gf_reader *reader, gf_error *error)
{
    png_reader *self = reader->state;
    gf_png_header *header = &self->header;
    gf_span data;
    if (!gf_input_take(&reader->input, GF_PNG_SIGNATURE.size, &data, error))
        return false;
    if (!gf_span_equals(data, GF_PNG_SIGNATURE))
        return gf_fail_damaged(error, "PNG", "its signature is wrong; was it sent as text?");
    if (!gf_input_need(&reader->input, GF_PNG_CHUNK_OVERHEAD, error) ||
        !gf_png_next_chunk(&reader->input, &self->chunk, error))
        return false;
    if (!gf_png_chunk_is(&self->chunk, "IHDR") || self->chunk.left != GF_PNG_HEADER_SIZE)
        return gf_fail_damaged(error, "PNG", "it does not start with a header");
    if (!gf_png_read_chunk(&reader->input, &self->chunk, &data, error))
        return false;
    memcpy(header->bytes, data.data, GF_PNG_HEADER_SIZE);
    header->depth = data.data[8];
    header->colour_type = data.data[9];
    header->interlaced = data.data[12];
    if (!is_legal(header))
        return gf_fail_damaged(error, "PNG", "there is no colour type %d with depth %d",
                               header->colour_type, header->depth);
    if (data.data[10] || data.data[11] || data.data[12] > 1)
        return gf_fail_damaged(error, "PNG", "unknown compression, filter or interlace method");
    return set_layout(reader, error);
}

static bool take_palette(gf_png_header *header, gf_span data, gf_error *error)
{
    if (!(header->colour_type & GF_PNG_PALETTE))
        return true;
    if (data.size == 0 || data.size % 3 || data.size > sizeof header->palette ||
        header->palette_size)
        return gf_fail_damaged(error, "PNG", "the palette makes no sense");
    memcpy(header->palette, data.data, data.size);
    header->palette_size = data.size / 3;
    return true;
}

static void take_transparency(gf_png_header *header, gf_span data, gf_metadata *metadata)
{
    const bool fits = header->colour_type & GF_PNG_PALETTE
                          ? data.size <= sizeof header->transparency
                          : data.size == 2 * (size_t)samples_per_pixel(header);
    if (!fits || (header->colour_type & GF_PNG_ALPHA)) {
        gf_lose(&metadata->lost, "an invalid tRNS chunk");
        return;
    }
    memcpy(header->transparency, data.data, data.size);
    header->transparency_size = data.size;
    /* A key takes 16 bits at any depth, and readers are to ignore those above it. */
    for (size_t at = 0; !(header->colour_type & GF_PNG_PALETTE) && at < data.size; at += 2)
        gf_store_be16(header->transparency + at,
                      gf_load_be16(data.data + at) & ((1U << header->depth) - 1));
}

static bool is_frame_chunk(const gf_png_chunk *chunk)
{
    return gf_png_chunk_is(chunk, "fdAT") || gf_png_chunk_is(chunk, "fcTL");
}

/* Any chunk but the header, the image data and the end. */
static bool read_chunk(gf_reader *reader, gf_input *input, gf_png_chunk *chunk,
                       gf_metadata *metadata, bool before_pixels, gf_error *error)
{
    png_reader *self = reader->state;
    gf_span data;
    if ((!is_frame_chunk(chunk) &&
         !gf_metadata_charge(metadata, chunk->left + GF_PNG_CHUNK_OVERHEAD, error)) ||
        !gf_png_read_chunk(input, chunk, &data, error))
        return false;
    if (before_pixels && gf_png_chunk_is(chunk, "PLTE"))
        return take_palette(&self->header, data, error);
    if (chunk->type[0] < 'a')
        return gf_fail_damaged(error, "PNG", "the %s chunk is unknown or out of place",
                               chunk->type);
    if (gf_png_chunk_is(chunk, "gdAT"))
        return gf_reader_lose_attachment(reader, "HDR gain map", error);
    if (before_pixels && gf_png_chunk_is(chunk, "tRNS"))
        take_transparency(&self->header, data, metadata);
    else if (gf_png_chunk_is(chunk, "acTL") && data.size >= 4)
        self->frames = gf_load_be32(data.data);
    else if (is_frame_chunk(chunk))
        self->image_is_frame |= before_pixels;
    else
        return gf_png_take_chunk(&self->header, chunk->type, data, before_pixels, metadata, error);
    return true;
}

static bool read_leading_chunks(gf_reader *reader, gf_error *error)
{
    png_reader *self = reader->state;
    gf_png_chunk *chunk = &self->chunk;
    while (gf_png_next_chunk(&reader->input, chunk, error)) {
        if (gf_png_chunk_is(chunk, "IDAT"))
            return true;
        if (!*chunk->type)
            return gf_fail_cut_short(error);
        if (gf_png_chunk_is(chunk, "IEND"))
            return gf_fail_damaged(error, "PNG", "it has no image data");
        if (!read_chunk(reader, &reader->input, chunk, &reader->metadata, true, error))
            break;
    }
    return false;
}

/* From the chunk after the image data to the end, whose own chunk may be missing. */
static bool read_trailing_chunks(gf_reader *reader, gf_input *input, gf_png_chunk *chunk,
                                 gf_metadata *metadata, gf_error *error)
{
    while (*chunk->type && !gf_png_chunk_is(chunk, "IEND"))
        if (!read_chunk(reader, input, chunk, metadata, false, error) ||
            !gf_png_next_chunk(input, chunk, error))
            return false;
    if (!gf_input_fill(input, 4, error))
        return false;
    gf_span data = gf_input_peek(input);
    if (*chunk->type && data.size >= 4)
        return gf_metadata_charge(metadata, chunk->left, error) &&
               gf_png_read_chunk(input, chunk, &data, error);
    gf_input_advance(input, data.size);
    return true;
}

/* Many writers put EXIF and text after the pixels, yet they are needed first. */
static bool look_ahead(gf_reader *reader, gf_input *ahead, gf_error *error)
{
    gf_png_chunk chunk = ((const png_reader *)reader->state)->chunk;
    while (gf_png_chunk_is(&chunk, "IDAT")) {
        if (!gf_input_expect(ahead, chunk.left + 4, error))
            return false;
        gf_input_seek(ahead, gf_input_tell(ahead) + chunk.left + 4);
        if (!gf_png_next_chunk(ahead, &chunk, error))
            return false;
    }
    return read_trailing_chunks(reader, ahead, &chunk, &reader->metadata, error);
}

static bool finish(gf_reader *reader, gf_error *error)
{
    png_reader *self = reader->state;
    gf_metadata known = {0};
    gf_metadata *metadata = reader->input.seekable ? &known : &reader->late_metadata;
    metadata->charged = reader->input.seekable ? 0 : reader->metadata.charged;
    const bool ok = read_trailing_chunks(reader, &reader->input, &self->chunk, metadata, error) &&
                    gf_reader_check_trailer(reader, error);
    gf_metadata_free(&known);
    return ok;
}

/* An upper bound: interlacing makes fewer than two rows of each, with a filter byte and padding. */
static size_t most_image_data(const gf_reader *reader)
{
    const gf_png_header *header = &((const png_reader *)reader->state)->header;
    const size_t row_size = gf_png_row_size(header, reader->stored.width);
    return (row_size + 4) * (size_t)reader->stored.height + GF_PNG_SURPLUS;
}

/* stb checks no sums and inflates without limit, so it gets a file of only what has been checked.
 * The palette is full, so that every index has a colour. */
static bool rebuild_for_stb(gf_reader *reader, gf_bytes *file, gf_error *error)
{
    png_reader *self = reader->state;
    const gf_png_header *header = &self->header;
    const gf_span palette = {(const uint8_t *)header->palette, sizeof header->palette};
    const gf_span transparency = {header->transparency, header->transparency_size};
    if (!gf_append_span(file, GF_PNG_SIGNATURE, error) ||
        !gf_png_append_chunk(file, "IHDR", (gf_span){header->bytes, GF_PNG_HEADER_SIZE}, error) ||
        (header->palette_size && !gf_png_append_chunk(file, "PLTE", palette, error)) ||
        (transparency.size && !gf_png_append_chunk(file, "tRNS", transparency, error)))
        return false;
    const size_t start = file->size;
    const size_t most = most_image_data(reader);
    if (!gf_png_begin_chunk(file, "IDAT", error) ||
        !gf_png_read_image_data(&reader->input, &self->chunk, most + most / 2, file, error))
        return false;
    gf_bytes plain = {0};
    const bool intact = gf_inflate(gf_span_after(gf_span_of(file), start + 8), most, &plain, error);
    gf_bytes_free(&plain);
    if (!intact && !*self->chunk.type)
        return gf_fail_cut_short(error);
    return intact && gf_png_end_chunk(file, start, error) &&
           gf_png_append_chunk(file, "IEND", GF_LITERAL(""), error);
}

static bool read_whole(gf_reader *reader, uint8_t **pixels, gf_error *error)
{
    gf_bytes file = {0};
    const bool ok =
        rebuild_for_stb(reader, &file, error) &&
        gf_stb_decode(gf_span_of(&file), GF_LITERAL(""), &reader->stored, pixels, error);
    gf_bytes_free(&file);
    return ok;
}

#if GF_FAST_CODECS
static bool read_rows(gf_reader *reader, const gf_image *band, gf_error *error)
{
    png_reader *self = reader->state;
    if (!self->stream)
        self->stream = gf_png_stream_open(reader, &self->header, &self->chunk, error);
    return self->stream && gf_png_stream_read(self->stream, band, error);
}

static void close_stream(void *state)
{
    gf_png_stream_close(((png_reader *)state)->stream);
}
#endif

static bool choose_decoder(gf_reader *reader, gf_error *error)
{
#if GF_FAST_CODECS
    static const gf_decoder STREAMING = {
        .read = read_rows, .finish = finish, .close = close_stream};
    const gf_png_header *header = &((const png_reader *)reader->state)->header;
    if (!header->interlaced) {
        reader->decoder = &STREAMING;
        reader->info.memory = gf_png_stream_memory(reader, header);
        return true;
    }
#endif
    reader->info.memory = 3 * most_image_data(reader) + gf_reader_image_size(reader);
    return gf_stb_check_size(&reader->stored, "a PNG that is decoded in one piece", error);
}

bool gf_png_open_reader(gf_reader *reader, gf_error *error)
{
    static const gf_decoder WHOLE = {.read_whole = read_whole, .finish = finish};
    const png_reader *self = gf_reader_attach(reader, &WHOLE, sizeof *self, error);
    if (!self || !read_header(reader, error) || !read_leading_chunks(reader, error) ||
        !set_layout(reader, error))
        return false;
    if ((self->header.colour_type & GF_PNG_PALETTE) && !self->header.palette_size)
        return gf_fail_damaged(error, "PNG", "the palette is missing");
    if (self->frames > self->image_is_frame &&
        !gf_reader_lose_frames(reader, "an animated PNG (APNG)", error))
        return false;
    gf_input ahead = gf_input_fork(&reader->input);
    const bool ok = !reader->input.seekable || look_ahead(reader, &ahead, error);
    gf_input_close(&ahead);
    return ok && choose_decoder(reader, error);
}
