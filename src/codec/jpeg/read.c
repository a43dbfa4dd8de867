/* Chooses who decodes a JPEG: gfilter if the picture is of the everyday kind, or that but
 * progressive, and the processor has routines for it, else libjpeg. The pipeline may also take the
 * scan as it is. */
#include <errno.h>
#include <unistd.h>

#include "base/integers.h"
#include "codec/jpeg/scan/progressive.h"
#include "codec/jpeg/scan/sequential.h"
#include "codec/jpeg/turbo_frame.h"
#include "codec/jpeg/turbo_read.h"

enum {
    MARKER_SIZE = 2
};

typedef struct {
    gf_jpeg_header header;
    gf_turbo_reader turbo;
    gf_jpeg_frame frame;
    gf_scan_list scans;       /* of a progressive picture */
    gf_jpeg_decoder *decoder; /* once rows are asked for */
    gf_scan_ending ending;
} jpeg_reader;

static bool start_decoder(gf_reader *reader, gf_error *error)
{
    jpeg_reader *self = reader->state;
    gf_coefficient_source source;
    if (!self->decoder &&
        (self->header.progressive
             ? gf_progressive_open(&self->frame, &self->scans, &self->ending, &source, error)
             : gf_sequential_open(&self->frame, &reader->input, &self->ending, &source, error)))
        self->decoder = gf_jpeg_decoder_create(&self->frame, gf_jpeg_routines_at(0), source, error);
    return self->decoder;
}

static bool read_rows(gf_reader *reader, const gf_image *band, gf_error *error)
{
    const jpeg_reader *self = reader->state;
    return start_decoder(reader, error) &&
           gf_jpeg_decoder_read(self->decoder, band, reader->next_row, reader->options.threads,
                                error);
}

static bool reserve(gf_reader *reader, int first_row, int rows, gf_error *error)
{
    const jpeg_reader *self = reader->state;
    return start_decoder(reader, error) &&
           gf_jpeg_decoder_reserve(self->decoder, first_row, rows, error);
}

static bool unpack(gf_reader *reader, const gf_image *band, int first_row, gf_error *error)
{
    const jpeg_reader *self = reader->state;
    return gf_jpeg_decoder_unpack(self->decoder, band, first_row, error);
}

static bool read_with_libjpeg(gf_reader *reader, const gf_image *band, gf_error *error)
{
    return gf_turbo_read_rows(&((jpeg_reader *)reader->state)->turbo, band, error);
}

static bool finish(gf_reader *reader, gf_error *error)
{
    jpeg_reader *self = reader->state;
    if (!(self->decoder ? gf_turbo_read_end_from(&self->turbo, self->ending.marker, error)
                        : gf_turbo_read_end(&self->turbo, error)))
        return false;
    /* Arithmetic coding may stop early by design, so only the marker shows that all is there. */
    if (self->turbo.end_missing)
        return !self->header.arithmetic || gf_fail_cut_short(error);
    if (self->turbo.has_junk || self->ending.has_junk)
        gf_reader_doubt(reader, "stray bytes follow the compressed data");
    return gf_reader_check_trailer(reader, error);
}

static void close_reader(void *state)
{
    jpeg_reader *self = state;
    gf_jpeg_decoder_free(self->decoder);
    gf_scan_list_free(&self->scans);
    gf_turbo_reader_close(&self->turbo);
    gf_bytes_free(&self->header.bytes);
}

static bool copy_scan(void *context, uint8_t *bytes, gf_error *error)
{
    const gf_reader *reader = context;
    const uint64_t start = gf_input_tell(&reader->input);
    for (size_t done = 0; done < reader->scan.size;) {
        const ssize_t got = pread(reader->input.descriptor, bytes + done, reader->scan.size - done,
                                  (off_t)(start + done));
        if (got == 0)
            return gf_fail_cut_short(error);
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return gf_fail(error, GF_ERROR_IO, "cannot read: %s", strerror(errno));
    }
    return true;
}

static bool skip_scan(void *context, size_t scan_size, gf_error *error)
{
    gf_reader *reader = context;
    gf_input_seek(&reader->input, gf_input_tell(&reader->input) + scan_size + MARKER_SIZE);
    return gf_reader_check_trailer(reader, error);
}

static void offer_scan(gf_reader *reader, const gf_jpeg_frame *frame)
{
    const gf_input *input = &reader->input;
    const uint64_t start = gf_input_tell(input);
    if (input->seekable && start < input->file_size && input->file_size - start <= SIZE_MAX)
        reader->scan = (gf_scan_source){.frame = frame,
                                        .size = (size_t)(input->file_size - start),
                                        .copy = copy_scan,
                                        .skip = skip_scan,
                                        .context = reader};
}

static size_t own_memory(const jpeg_reader *self, int threads)
{
    const size_t coefficients =
        self->header.progressive ? gf_progressive_memory(&self->frame) : GF_SEQUENTIAL_MEMORY;
    return self->scans.data.size + self->scans.bounds.size +
           (size_t)gf_max(threads, 1) * (coefficients + gf_jpeg_decoder_memory(&self->frame));
}

bool gf_jpeg_open_reader(gf_reader *reader, gf_error *error)
{
    static const gf_decoder LIBJPEG = {
        .read = read_with_libjpeg, .finish = finish, .close = close_reader};
    static const gf_decoder OWN = {.read = read_rows,
                                   .reserve = reserve,
                                   .unpack = unpack,
                                   .finish = finish,
                                   .close = close_reader};
    jpeg_reader *self = gf_reader_attach(reader, &LIBJPEG, sizeof *self, error);
    if (!self || !gf_jpeg_read_header(reader, &self->header, error) ||
        !gf_turbo_read_header(&self->turbo, reader, gf_span_of(&self->header.bytes), error))
        return false;
    const gf_span header = gf_span_of(&self->header.bytes);
    const bool everyday = gf_turbo_frame_read(&self->turbo.codec, &self->frame);
    const bool one_scan = everyday && gf_turbo_scan_read(&self->turbo.codec, header, &self->frame);
    const bool has_routines = gf_jpeg_routines_at(0);
    if (one_scan)
        offer_scan(reader, &self->frame);
    if (everyday && has_routines && self->header.progressive) {
        if (!gf_list_scans(&self->scans, &self->frame, header, &reader->input, error))
            return false;
        reader->info.memory += reader->input.buffer.size;
    }
    const bool own = (one_scan && has_routines) || self->scans.scans.size;
    reader->decoder = own ? &OWN : &LIBJPEG;
    reader->info.memory +=
        own ? own_memory(self, reader->options.threads) : gf_turbo_reader_memory(&self->turbo);
    return true;
}
