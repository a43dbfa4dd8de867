/* PFM. Its rows run from the bottom up, so a file is visited backwards and a pipe is held whole. */
#include <stdio.h>

#include "codec/output.h"
#include "codec/simple/pnm.h"
#include "codec/writer.h"

typedef struct {
    uint64_t start; /* of the pixels */
    bool big_endian;
} pfm_file;

/* Between the file's bytes and the machine's floats, in either direction. */
static void copy_floats(const uint8_t *from, uint8_t *to, size_t size, bool big_endian)
{
    for (size_t i = 0; i < size; i += sizeof(float)) {
        const uint32_t bits = big_endian ? gf_load_be32(from + i) : gf_load_le32(from + i);
        memcpy(to + i, &bits, sizeof bits);
    }
}

/* Where a band lies among the pixels. */
static size_t band_offset(const gf_layout *image, int first_row, int rows)
{
    return gf_row_size(image) * (size_t)(image->height - first_row - rows);
}

static bool read_rows(gf_reader *reader, const gf_image *band, gf_error *error)
{
    const pfm_file *self = reader->state;
    gf_input *input = &reader->input;
    const size_t row_size = gf_row_size(&reader->stored);
    if (!input->seekable && !gf_input_need(input, gf_reader_image_size(reader), error))
        return false;
    size_t offset = band_offset(&reader->stored, reader->next_row, band->layout.height);
    if (input->seekable)
        gf_input_seek(input, self->start + offset);
    for (int y = band->layout.height - 1; y >= 0; y--, offset += row_size) {
        gf_span row = gf_span_after(gf_input_peek(input), offset);
        if (input->seekable && !gf_input_take(input, row_size, &row, error))
            return false;
        copy_floats(row.data, gf_image_row(band, y), row_size, self->big_endian);
    }
    return true;
}

static bool finish_reading(gf_reader *reader, gf_error *error)
{
    const pfm_file *self = reader->state;
    if (reader->input.seekable)
        gf_input_seek(&reader->input, self->start + gf_reader_image_size(reader));
    else
        gf_input_advance(&reader->input, gf_reader_image_size(reader));
    return gf_pnm_check_end(reader, error);
}

/* Its sign gives the byte order, and its size only names a unit. strtod would heed the locale. */
static bool read_scale(gf_reader *reader, const char *scale, gf_error *error)
{
    const char *digits = scale + (*scale == '-' || *scale == '+');
    if (digits[strspn(digits, "0123456789.eE+-")] || !strpbrk(digits, "123456789"))
        return gf_fail_damaged(error, "PFM", "the scale must be a number other than zero");
    ((pfm_file *)reader->state)->big_endian = *scale != '-';
    const bool is_one =
        digits[0] == '1' && (!digits[1] || (digits[1] == '.' && !strpbrk(digits + 2, "123456789")));
    if (!is_one)
        gf_lose(&reader->metadata.lost, "the scale, %s", digits);
    return true;
}

bool gf_pfm_open_reader(gf_reader *reader, gf_error *error)
{
    static const gf_decoder DECODER = {.read = read_rows, .finish = finish_reading};
    pfm_file *self = gf_reader_attach(reader, &DECODER, sizeof *self, error);
    gf_pnm_header header;
    if (!self || !gf_pnm_read_header(reader, &header, error) ||
        !read_scale(reader, header.last_word, error))
        return false;
    self->start = gf_input_tell(&reader->input);
    const gf_layout shape = {.channels = header.kind == 'f' ? 1 : 3, .sample = GF_F32};
    if (!gf_reader_set_layout(reader, header.width, header.height, shape, error))
        return false;
    reader->info.memory = reader->input.seekable ? 0 : gf_reader_image_size(reader);
    return gf_input_expect(&reader->input, gf_reader_image_size(reader), error);
}

static bool pack_rows(const gf_writer *writer, const gf_image *band, int first_row,
                      gf_bytes *packed, gf_error *error)
{
    (void)first_row;
    const size_t row_size = gf_row_size(&writer->stored);
    if (!gf_bytes_reserve(packed, row_size * (size_t)band->layout.height, error))
        return false;
    for (int y = band->layout.height - 1; y >= 0; y--, packed->size += row_size)
        copy_floats(gf_image_row(band, y), packed->data + packed->size, row_size, false);
    return true;
}

static bool write_in_place(gf_writer *writer, gf_span packed, gf_error *error)
{
    const pfm_file *self = writer->state;
    const int rows = (int)(packed.size / gf_row_size(&writer->stored));
    const uint64_t offset = self->start + band_offset(&writer->stored, writer->next_row, rows);
    return gf_output_seek(writer->descriptor, offset, error) &&
           gf_output_write(writer->descriptor, packed, error);
}

static bool seek_to_end(gf_writer *writer, gf_error *error)
{
    const pfm_file *self = writer->state;
    return gf_output_seek(writer->descriptor, self->start + band_offset(&writer->stored, 0, 0),
                          error);
}

static bool write_whole(gf_writer *writer, gf_error *error)
{
    const size_t row_size = gf_row_size(&writer->stored);
    for (int y = writer->stored.height - 1; y >= 0; y--) {
        uint8_t *row = gf_image_row(&writer->whole, y);
        copy_floats(row, row, row_size, false);
        if (!gf_output_write(writer->descriptor, (gf_span){row, row_size}, error))
            return false;
    }
    return true;
}

bool gf_pfm_open_writer(gf_writer *writer, gf_error *error)
{
    static const gf_encoder TO_FILE = {
        .pack = pack_rows, .write_packed = write_in_place, .finish = seek_to_end};
    static const gf_encoder TO_PIPE = {.finish = write_whole};
    const gf_layout *layout = &writer->stored;
    gf_metadata_lose_all(&writer->metadata);

    char header[GF_PNM_WORD_SIZE];
    snprintf(header, sizeof header, "P%c\n%d %d\n-1.0\n", layout->channels == 1 ? 'f' : 'F',
             layout->width, layout->height);
    uint64_t offset = 0;
    const bool seekable = gf_output_tell(writer->descriptor, &offset);
    if (!gf_writer_attach(writer, seekable ? &TO_FILE : &TO_PIPE, sizeof(pfm_file), error))
        return false;
    ((pfm_file *)writer->state)->start = offset + strlen(header);
    return gf_output_write(writer->descriptor, gf_span_of_text(header), error);
}
