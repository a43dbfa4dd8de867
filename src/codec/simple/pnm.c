/* PGM and PPM, binary or as text. */
#include "codec/simple/pnm.h"

#include <inttypes.h>

#include "codec/channels.h"
#include "codec/output.h"
#include "codec/samples.h"
#include "codec/writer.h"

enum {
    END_OF_FILE = -1
};

static bool peek_byte(gf_input *input, int *byte, gf_error *error)
{
    if (!gf_input_fill(input, 1, error))
        return false;
    const gf_span rest = gf_input_peek(input);
    *byte = rest.size ? rest.data[0] : END_OF_FILE;
    return true;
}

/* From the # up to the end of the line. */
static bool read_comment(gf_input *input, gf_metadata *metadata, gf_error *error)
{
    size_t size = 0;
    gf_span rest;
    do {
        size++;
        if (!gf_metadata_charge(metadata, 1, error) || !gf_input_fill(input, size + 1, error))
            return false;
        rest = gf_input_peek(input);
    } while (size < rest.size && rest.data[size] != '\n' && rest.data[size] != '\r');
    gf_span text = gf_span_after(gf_span_first(rest, size), 1);
    gf_span_take(&text, GF_LITERAL(" "));
    gf_input_advance(input, size);
    return gf_metadata_add_comment(metadata, text, error);
}

static bool skip_blanks(gf_input *input, gf_metadata *metadata, gf_error *error)
{
    for (int byte; peek_byte(input, &byte, error);) {
        if (gf_is_space(byte))
            gf_input_advance(input, 1);
        else if (byte != '#')
            return true;
        else if (!read_comment(input, metadata, error))
            break;
    }
    return false;
}

static bool read_word(gf_input *input, gf_metadata *metadata, char word[GF_PNM_WORD_SIZE],
                      gf_error *error)
{
    if (!skip_blanks(input, metadata, error))
        return false;
    for (int length = 0, byte; length < GF_PNM_WORD_SIZE; length++) {
        if (!peek_byte(input, &byte, error))
            return false;
        if (byte == END_OF_FILE || byte == '#' || gf_is_space(byte)) {
            word[length] = '\0';
            return length > 0 || gf_fail_cut_short(error);
        }
        word[length] = (char)(byte ? byte : '?');
        gf_input_advance(input, 1);
    }
    return gf_fail_damaged(error, "image", "a number is too long");
}

static bool parse_number(const char *word, uint64_t *number, gf_error *error)
{
    for (*number = 0; *word; word++) {
        if (*word < '0' || *word > '9' || *number > UINT32_MAX)
            return gf_fail_damaged(error, "image", "a whole number was expected");
        *number = *number * 10 + (uint64_t)(*word - '0');
    }
    return true;
}

static bool read_number(gf_input *input, gf_metadata *metadata, uint64_t *number, gf_error *error)
{
    char word[GF_PNM_WORD_SIZE];
    return read_word(input, metadata, word, error) && parse_number(word, number, error);
}

bool gf_pnm_read_header(gf_reader *reader, gf_pnm_header *header, gf_error *error)
{
    gf_input *input = &reader->input;
    gf_metadata *metadata = &reader->metadata;
    header->kind = (char)gf_input_peek(input).data[1];
    gf_input_advance(input, 2);
    int byte;
    gf_span separator;
    return read_number(input, metadata, &header->width, error) &&
           read_number(input, metadata, &header->height, error) &&
           read_word(input, metadata, header->last_word, error) && peek_byte(input, &byte, error) &&
           (byte != '#' || read_comment(input, metadata, error)) &&
           gf_input_take(input, 1, &separator, error);
}

bool gf_pnm_check_end(gf_reader *reader, gf_error *error)
{
    int byte;
    if (!skip_blanks(&reader->input, &reader->late_metadata, error) ||
        !peek_byte(&reader->input, &byte, error))
        return false;
    return byte == 'P' ? gf_reader_lose_frames(reader, "a file of several images", error)
                       : gf_reader_check_trailer(reader, error);
}

typedef struct {
    bool as_text;
    uint32_t white; /* the file's */
} pnm_reader;

/* Stretches the file's range to that of the sample. */
static bool store_level(const gf_reader *reader, uint8_t *row, size_t index, uint64_t level,
                        gf_error *error)
{
    const uint32_t white = ((const pnm_reader *)reader->state)->white;
    if (level > white)
        return gf_fail_damaged(error, "image", "a value is above the maximum, %" PRIu32, white);
    const gf_sample sample = reader->stored.sample;
    gf_store_sample(row, sample, index, gf_stretch((uint32_t)level, white, sample));
    return true;
}

static bool read_row(gf_reader *reader, uint8_t *row, gf_error *error)
{
    const pnm_reader *self = reader->state;
    const gf_layout *layout = &reader->stored;
    if (!self->as_text) {
        gf_span bytes;
        if (!gf_input_take(&reader->input, gf_row_size(layout), &bytes, error))
            return false;
        gf_copy_big_endian(layout, bytes.data, row);
        if (self->white == UINT8_MAX || self->white == UINT16_MAX)
            return true;
    }
    for (size_t i = 0; i < (size_t)layout->width * (size_t)layout->channels; i++) {
        uint64_t level;
        if (!self->as_text)
            level = (uint64_t)gf_sample_at(row, layout->sample, i);
        else if (!read_number(&reader->input, &reader->late_metadata, &level, error))
            return false;
        if (!store_level(reader, row, i, level, error))
            return false;
    }
    return true;
}

static bool read_rows(gf_reader *reader, const gf_image *band, gf_error *error)
{
    for (int y = 0; y < band->layout.height; y++)
        if (!read_row(reader, gf_image_row(band, y), error))
            return false;
    return true;
}

bool gf_pnm_open_reader(gf_reader *reader, gf_error *error)
{
    static const gf_decoder DECODER = {.read = read_rows, .finish = gf_pnm_check_end};
    pnm_reader *self = gf_reader_attach(reader, &DECODER, sizeof *self, error);
    gf_pnm_header header;
    uint64_t white;
    if (!self || !gf_pnm_read_header(reader, &header, error) ||
        !parse_number(header.last_word, &white, error))
        return false;
    if (white == 0 || white > UINT16_MAX)
        return gf_fail_damaged(error, "image", "the maximum value must be from 1 to 65535");
    self->white = (uint32_t)white;
    self->as_text = header.kind < '4';
    const gf_layout shape = {.channels = reader->info.format == GF_FORMAT_PGM ? 1 : 3,
                             .sample = white > UINT8_MAX ? GF_U16 : GF_U8};
    return gf_reader_set_layout(reader, header.width, header.height, shape, error) &&
           gf_input_expect(&reader->input, gf_reader_image_size(reader) - self->as_text, error);
}

static bool pack_rows(const gf_writer *writer, const gf_image *band, int first_row,
                      gf_bytes *packed, gf_error *error)
{
    (void)first_row;
    const size_t row_size = gf_row_size(&writer->stored);
    if (!gf_bytes_reserve(packed, row_size * (size_t)band->layout.height, error))
        return false;
    for (int y = 0; y < band->layout.height; y++, packed->size += row_size)
        gf_copy_big_endian(&band->layout, gf_image_row(band, y), packed->data + packed->size);
    return true;
}

static bool append_comments(gf_span comments, gf_bytes *header, gf_error *error)
{
    for (gf_span comment = {0}, text; (text = gf_next_comment_text(&comments, &comment)).size;) {
        for (size_t length; text.size; text = gf_span_after(text, length + 1)) {
            for (length = 0; length < text.size && !strchr("\r\n", text.data[length]);)
                length++;
            if (length &&
                !gf_bytes_printf(header, error, "# %.*s\n", (int)length, (const char *)text.data))
                return false;
        }
    }
    return true;
}

bool gf_pnm_open_writer(gf_writer *writer, gf_error *error)
{
    static const gf_encoder ENCODER = {.pack = pack_rows, .write_packed = gf_writer_emit};
    const gf_layout *layout = &writer->stored;
    gf_metadata *metadata = &writer->metadata;
    gf_metadata_lose_rich_parts(metadata);
    gf_metadata_lose_resolution(metadata);
    gf_bytes header = {0};
    const bool ok = gf_writer_attach(writer, &ENCODER, 0, error) &&
                    gf_bytes_printf(&header, error, "P%d\n", layout->channels == 1 ? 5 : 6) &&
                    append_comments(gf_metadata_get(metadata, GF_PART_COMMENTS), &header, error) &&
                    gf_bytes_printf(&header, error, "%d %d\n%d\n", layout->width, layout->height,
                                    (int)gf_sample_white(layout->sample)) &&
                    gf_output_write(writer->descriptor, gf_span_of(&header), error);
    gf_bytes_free(&header);
    return ok;
}
