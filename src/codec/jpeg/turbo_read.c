/* libjpeg makes up whatever a file lacks, and merely warns. Here that is an error. */
#include "codec/jpeg/turbo.h"

#include <errno.h>
#include <jerror.h>
#include <unistd.h>

#include "base/integers.h"
#include "codec/jpeg/colour.h"
#include "codec/jpeg/huffman.h"
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/turbo_frame.h"

/* Each scan passes over the whole image, so a small file of many could take hours. */
enum {
    MOST_SCANS = 500
};

typedef struct {
    struct jpeg_decompress_struct codec;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr progress;
    gf_turbo_guard guard;
    gf_reader *reader;
    gf_jpeg_header header;
    gf_jpeg_frame frame;
    size_t lent; /* bytes of the input that libjpeg was last given */
    bool started;
    bool end_missing;
    bool has_junk;
} jpeg_reader;

static const JOCTET END[] = {0xFF, GF_JPEG_EOI};

static boolean lend_input(j_decompress_ptr codec)
{
    jpeg_reader *self = codec->client_data;
    gf_input *input = &self->reader->input;
    gf_input_advance(input, self->lent);
    if (!gf_input_fill(input, 1, self->guard.error))
        gf_turbo_escape(&self->guard);
    const gf_span bytes = gf_input_peek(input);
    self->lent = bytes.size;
    self->end_missing = bytes.size == 0;
    self->source.next_input_byte = bytes.size ? bytes.data : END;
    self->source.bytes_in_buffer = bytes.size ? bytes.size : sizeof END;
    return TRUE;
}

static void skip_input(j_decompress_ptr codec, long count)
{
    struct jpeg_source_mgr *source = codec->src;
    for (size_t left = count > 0 ? (size_t)count : 0; left;) {
        if (source->bytes_in_buffer == 0)
            lend_input(codec);
        const size_t step = gf_min_size(left, source->bytes_in_buffer);
        source->next_input_byte += step;
        source->bytes_in_buffer -= step;
        left -= step;
    }
}

static void do_nothing(j_decompress_ptr codec)
{
    (void)codec;
}

static void judge_message(j_common_ptr codec, int level)
{
    jpeg_reader *self = codec->client_data;
    const int code = codec->err->msg_code;
    /* The header's metadata never gets here. */
    if (code == JTRC_MISC_MARKER && codec->err->msg_parm.i[0] != GF_JPEG_DNL)
        gf_metadata_note_lost(&self->reader->late_metadata, "metadata after the first scan");
    if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
        code == JWRN_NOT_SEQUENTIAL)
        return;
    if (code == JWRN_EXTRANEOUS_DATA) {
        self->has_junk = true;
        return;
    }
    if (!self->end_missing)
        codec->err->error_exit(codec);
    (void)gf_fail_cut_short(self->guard.error);
    gf_turbo_escape(&self->guard);
}

static void limit_scans(j_common_ptr codec)
{
    jpeg_reader *self = codec->client_data;
    if (self->codec.input_scan_number <= MOST_SCANS)
        return;
    gf_error_set(self->guard.error, GF_ERROR_LIMIT, "the JPEG is over the limit of %d scans",
                 MOST_SCANS);
    gf_turbo_escape(&self->guard);
}

/* A file cut between two scans draws no warning. With its end marker, a progressive one may leave
 * out the finest detail on purpose. */
static bool has_every_scan(const jpeg_reader *self)
{
    const struct jpeg_decompress_struct *codec = &self->codec;
    for (int c = 0; c < codec->num_components; c++) {
        if (!codec->comp_info[c].quant_table)
            return false;
        for (int i = 0; self->end_missing && codec->progressive_mode && i < DCTSIZE2; i++)
            if (codec->coef_bits[c][i] != 0)
                return false;
    }
    return true;
}

static bool read_rows(gf_reader *reader, const gf_image *band, gf_error *error)
{
    jpeg_reader *self = reader->state;
    self->guard.error = error;
    if (setjmp(self->guard.escape))
        return false;
    if (!self->started) {
        self->started = true;
        jpeg_start_decompress(&self->codec);
        gf_jpeg_speed_up_reading(&self->codec);
        gf_jpeg_speed_up_to_rgb(&self->codec);
        if (!has_every_scan(self))
            return gf_fail_cut_short(error);
    }
    JSAMPROW rows[GF_TURBO_ROWS];
    for (int y = 0; y < band->layout.height;)
        y += (int)jpeg_read_scanlines(&self->codec, rows, gf_turbo_rows(band, y, rows));
    return true;
}

static bool finish(gf_reader *reader, gf_error *error)
{
    jpeg_reader *self = reader->state;
    self->guard.error = error;
    if (setjmp(self->guard.escape))
        return false;
    jpeg_finish_decompress(&self->codec);
    /* Arithmetic coding may stop early by design, so only the marker shows that all is there. */
    if (self->end_missing)
        return !self->header.arithmetic || gf_fail_cut_short(error);
    if (self->has_junk)
        gf_reader_doubt(reader, "stray bytes follow the compressed data");
    gf_input_advance(&reader->input, self->lent - self->source.bytes_in_buffer);
    return gf_reader_check_trailer(reader, error);
}

static void close_reader(void *state)
{
    jpeg_reader *self = state;
    jpeg_destroy_decompress(&self->codec);
    gf_bytes_free(&self->header.bytes);
}

static void record_coding(const struct jpeg_decompress_struct *codec, gf_jpeg_coding *coding)
{
    coding->component_count = codec->num_components;
    coding->untransformed =
        codec->jpeg_color_space == JCS_RGB || codec->jpeg_color_space == JCS_CMYK;
    for (int c = 0; c < codec->num_components; c++) {
        const jpeg_component_info *component = &codec->comp_info[c];
        coding->components[c] = (gf_jpeg_component){
            component->h_samp_factor, component->v_samp_factor, component->quant_tbl_no & 3};
    }
    for (int t = 0; t < NUM_QUANT_TBLS; t++) {
        coding->has_table[t] = codec->quant_tbl_ptrs[t] != NULL;
        for (int i = 0; coding->has_table[t] && i < DCTSIZE2; i++)
            coding->tables[t][i] = codec->quant_tbl_ptrs[t]->quantval[i];
    }
}

/* A file of several scans is held as coefficients. */
static size_t memory_needed(struct jpeg_decompress_struct *codec)
{
    const bool whole = jpeg_has_multiple_scans(codec);
    size_t size = 0;
    for (int c = 0; c < codec->num_components; c++) {
        const jpeg_component_info *component = &codec->comp_info[c];
        size +=
            sizeof(JBLOCK) * component->width_in_blocks * (whole ? component->height_in_blocks : 2);
    }
    return size;
}

static bool start_codec(jpeg_reader *self, gf_error *error)
{
    struct jpeg_decompress_struct *codec = &self->codec;
    codec->err = gf_turbo_guard_init(&self->guard);
    codec->err->emit_message = judge_message;
    codec->client_data = self;
    self->guard.error = error;
    if (setjmp(self->guard.escape))
        return false;
    jpeg_create_decompress(codec);
    self->source = (struct jpeg_source_mgr){.next_input_byte = self->header.bytes.data,
                                            .bytes_in_buffer = self->header.bytes.size,
                                            .init_source = do_nothing,
                                            .fill_input_buffer = lend_input,
                                            .skip_input_data = skip_input,
                                            .resync_to_restart = jpeg_resync_to_restart,
                                            .term_source = do_nothing};
    self->progress.progress_monitor = limit_scans;
    codec->src = &self->source;
    codec->progress = &self->progress;
    jpeg_read_header(codec, TRUE);
    record_coding(codec, &self->reader->jpeg_coding);
    self->reader->info.memory += memory_needed(codec);
    return true;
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
    gf_input_seek(&reader->input, gf_input_tell(&reader->input) + scan_size + sizeof END);
    return gf_reader_check_trailer(reader, error);
}

static void offer_scan(jpeg_reader *self)
{
    const gf_input *input = &self->reader->input;
    const uint64_t start = gf_input_tell(input);
    if (input->seekable && start < input->file_size && input->file_size - start <= SIZE_MAX)
        self->reader->scan = (gf_scan_source){.frame = &self->frame,
                                              .size = (size_t)(input->file_size - start),
                                              .copy = copy_scan,
                                              .skip = skip_scan,
                                              .context = self->reader};
}

bool gf_jpeg_open_reader(gf_reader *reader, gf_error *error)
{
    static const gf_decoder DECODER = {.read = read_rows, .finish = finish, .close = close_reader};
    jpeg_reader *self = gf_reader_attach(reader, &DECODER, sizeof *self, error);
    if (!self)
        return false;
    self->reader = reader;
    if (!gf_jpeg_read_header(reader, &self->header, error) || !start_codec(self, error))
        return false;
    if (gf_turbo_frame_read(&self->codec, gf_span_of(&self->header.bytes), &self->frame))
        offer_scan(self);
    return true;
}
