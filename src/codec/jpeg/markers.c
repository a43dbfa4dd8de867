#include "codec/jpeg/jpeg.h"

enum {
    FRAME_HEIGHT = 1, /* offsets in a frame's header */
    FRAME_WIDTH = 3,
    FRAME_COMPONENTS = 5,
};

typedef struct {
    gf_reader *reader;
    gf_jpeg_header *header;
    gf_bytes metadata;
    size_t frame; /* the offset of the frame's header among the header's bytes */
} parser;

static bool stands_alone(int marker)
{
    return marker == 0x01 || (marker >= GF_JPEG_RST0 && marker <= GF_JPEG_EOI);
}

static bool starts_frame(int marker)
{
    return marker >= GF_JPEG_SOF0 && marker <= GF_JPEG_SOF15 && marker != GF_JPEG_DHT &&
           marker != GF_JPEG_DAC;
}

static bool is_metadata(int marker)
{
    return marker == GF_JPEG_COM || (marker >= GF_JPEG_APP0 && marker <= GF_JPEG_APP15);
}

/* Not a stuffed byte, a fill byte or one of the reserved codes, which can only be junk. */
static bool is_marker(const uint8_t *bytes)
{
    return bytes[0] == 0xFF && bytes[1] >= GF_JPEG_SOF0 && bytes[1] != 0xFF;
}

size_t gf_jpeg_find_marker(gf_span scans, int marker)
{
    for (size_t at = 0; at + 2 <= scans.size;) {
        if (!is_marker(scans.data + at))
            at++;
        else if (scans.data[at + 1] == marker)
            return at;
        else if (stands_alone(scans.data[at + 1]) || at + 4 > scans.size)
            at += 2;
        else
            at += 2 + gf_load_be16(scans.data + at + 2);
    }
    return scans.size;
}

bool gf_jpeg_append_segment(gf_bytes *file, int marker, gf_span prefix, gf_span data,
                            gf_error *error)
{
    uint8_t header[4] = {0xFF, (uint8_t)marker};
    gf_store_be16(header + 2, (uint32_t)(2 + prefix.size + data.size));
    return gf_bytes_append(file, header, sizeof header, error) &&
           gf_append_span(file, prefix, error) && gf_append_span(file, data, error);
}

/* Passes over junk, and over markers that have no segment. */
static bool next_segment(gf_input *input, int *marker, gf_span *data, gf_error *error)
{
    for (;; gf_input_advance(input, 1)) {
        if (!gf_input_need(input, 2, error))
            return false;
        const uint8_t *bytes = gf_input_peek(input).data;
        *marker = bytes[1];
        if (is_marker(bytes) && *marker == GF_JPEG_EOI)
            return gf_fail_damaged(error, "JPEG", "it has no image data");
        if (is_marker(bytes) && !stands_alone(*marker))
            break;
    }
    if (!gf_input_take(input, 4, data, error))
        return false;
    const size_t length = gf_load_be16(data->data + 2);
    return gf_input_take(input, length < 2 ? 0 : length - 2, data, error);
}

static bool take_frame(parser *self, int marker, gf_span data, gf_error *error)
{
    /* Its lowest two bits give the process: 2 is progressive and 3 lossless. The next two say
     * hierarchical and arithmetic. */
    const int kind = marker - GF_JPEG_SOF0;
    const char *unsupported = marker == GF_JPEG_SOF55 ? "JPEG-LS"
                              : kind % 4 == 3         ? "lossless JPEG"
                              : kind & 4              ? "hierarchical JPEG"
                                                      : NULL;
    if (unsupported)
        return gf_fail(error, GF_ERROR_INPUT, "%s is not supported; convert it first", unsupported);
    if (self->frame || data.size <= FRAME_COMPONENTS)
        return gf_fail_damaged(error, "JPEG", "the frame's header makes no sense");
    if (data.data[0] != 8)
        return gf_fail(error, GF_ERROR_INPUT,
                       "%d-bit JPEG is not supported; convert it to 16-bit PNG first",
                       data.data[0]);
    const int components = data.data[FRAME_COMPONENTS];
    if (components != 1 && components != 3 && components != 4)
        return gf_fail(error, GF_ERROR_INPUT, "JPEG with %d components is not supported",
                       components);
    self->header->progressive = kind % 4 == 2;
    self->header->arithmetic = kind & 8;
    self->frame = self->header->bytes.size + 4;
    return true;
}

/* A frame may leave its height to a marker after the first scan. */
static bool find_height(parser *self, gf_error *error)
{
    gf_input *input = &self->reader->input;
    for (size_t wanted = input->block;; wanted *= 2) {
        if (!gf_input_fill(input, wanted, error))
            return false;
        const gf_span scans = gf_input_peek(input);
        const gf_span segment = gf_span_after(scans, gf_jpeg_find_marker(scans, GF_JPEG_DNL));
        if (segment.size >= 6) {
            memcpy(self->header->bytes.data + self->frame + FRAME_HEIGHT, segment.data + 4, 2);
            self->reader->info.memory += scans.size;
            return true;
        }
        if (scans.size < wanted)
            return gf_fail_damaged(error, "JPEG", "its height is given nowhere");
    }
}

static bool read_segments(parser *self, gf_error *error)
{
    gf_reader *reader = self->reader;
    for (int marker = 0; marker != GF_JPEG_SOS;) {
        gf_span data;
        if (!next_segment(&reader->input, &marker, &data, error) ||
            !gf_metadata_charge(&reader->metadata, data.size + 4, error))
            return false;
        if ((starts_frame(marker) || marker == GF_JPEG_SOF55) &&
            !take_frame(self, marker, data, error))
            return false;
        /* These two also tell the decoder what the components mean. */
        const bool jfif = marker == GF_JPEG_APP0 && gf_span_starts(data, GF_JPEG_JFIF);
        const bool adobe = marker == GF_JPEG_APP14 && gf_span_starts(data, GF_LITERAL("Adobe"));
        reader->jpeg_coding.has_jfif |= jfif;
        reader->jpeg_coding.has_adobe |= adobe;
        if (is_metadata(marker) && !adobe &&
            !gf_jpeg_append_segment(&self->metadata, marker, GF_LITERAL(""), data, error))
            return false;
        if ((!is_metadata(marker) || jfif || adobe) &&
            !gf_jpeg_append_segment(&self->header->bytes, marker, GF_LITERAL(""), data, error))
            return false;
    }
    return self->frame || gf_fail_damaged(error, "JPEG", "a scan comes before the frame's header");
}

static bool set_layout(parser *self, gf_error *error)
{
    const uint8_t *frame = self->header->bytes.data + self->frame;
    if (gf_load_be16(frame + FRAME_HEIGHT) == 0 && !find_height(self, error))
        return false;
    const gf_layout shape = {.channels = frame[FRAME_COMPONENTS], .sample = GF_U8};
    self->reader->was_cmyk = shape.channels == 4;
    return gf_reader_set_layout(self->reader, gf_load_be16(frame + FRAME_WIDTH),
                                gf_load_be16(frame + FRAME_HEIGHT), shape, error);
}

bool gf_jpeg_read_header(gf_reader *reader, gf_jpeg_header *header, gf_error *error)
{
    parser self = {.reader = reader, .header = header};
    const bool ok = gf_append_span(&header->bytes, GF_LITERAL("\xFF\xD8"), error) &&
                    read_segments(&self, error) && set_layout(&self, error) &&
                    gf_jpeg_take_metadata(reader, gf_span_of(&self.metadata), error);
    gf_bytes_free(&self.metadata);
    return ok;
}
