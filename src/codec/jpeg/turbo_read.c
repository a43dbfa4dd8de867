/* libjpeg makes up whatever a file lacks, and merely warns. Here that is an error. */
#include "codec/jpeg/turbo_read.h"

#include <jerror.h>

#include "base/integers.h"
#include "codec/jpeg/scan/huffman.h"

enum {
    /* Each scan passes over the whole image, so a small file of many could take hours. */
    MOST_SCANS = 500,
    /* With more at hand, libjpeg-turbo takes a quicker path that overlooks bad codes. */
    MOST_LENT = 511,
    /* The bytes that libjpeg may take before it needs their bits, and two that a scan may end in.
     */
    LOOK_AHEAD = 8 + 2,
};

static bool fill_input(gf_turbo_reader *self)
{
    if (!gf_input_fill(&self->reader->input, 1, self->guard.error))
        gf_turbo_escape(&self->guard);
    return gf_input_peek(&self->reader->input).size > 0;
}

/* Whether zeros are the codes of blocks without detail, with which a whole scan may well end. */
static bool zeros_are_flat(struct jpeg_decompress_struct *codec)
{
    if (codec->arith_code || jpeg_has_multiple_scans(codec))
        return false;
    for (int c = 0; c < codec->num_components; c++)
        if (codec->ac_huff_tbl_ptrs[codec->comp_info[c].ac_tbl_no]->huffval[0] != 0)
            return false;
    return true;
}

/* A download or a copy that stopped early may leave zeros in the rest of the file, and zeros are
 * valid codes. So libjpeg gets only those that a whole scan may end in: a stuffed one and another.
 */
static void pass_zeros(gf_turbo_reader *self)
{
    gf_input *input = &self->reader->input;
    for (; fill_input(self); gf_input_advance(input, 1), self->zeros_owed++)
        if (*gf_input_peek(input).data)
            return;
    if (self->started && zeros_are_flat(&self->codec))
        self->final_zeros = self->zeros_owed;
    else if (self->zeros_owed > 1)
        self->zeros_owed = 1U + self->after_escape;
}

static gf_span next_bytes(gf_turbo_reader *self)
{
    static const uint8_t ZEROS[MOST_LENT];
    gf_input *input = &self->reader->input;
    gf_input_advance(input, self->lent);
    self->lent = 0;
    if (!self->zeros_owed && !self->final_zeros)
        pass_zeros(self);
    if (self->zeros_owed) {
        const size_t size = self->zeros_owed < MOST_LENT ? (size_t)self->zeros_owed : MOST_LENT;
        self->zeros_owed -= size;
        return (gf_span){ZEROS, size};
    }
    gf_span bytes = gf_span_first(gf_input_peek(input), MOST_LENT);
    while (bytes.size && bytes.data[bytes.size - 1] == 0)
        bytes.size--;
    self->lent = bytes.size;
    self->after_escape = bytes.size && bytes.data[bytes.size - 1] == 0xFF;
    return bytes;
}

static boolean lend_input(j_decompress_ptr codec)
{
    gf_turbo_reader *self = codec->client_data;
    gf_span bytes = next_bytes(self);
    self->end_missing = bytes.size == 0;
    if (self->end_missing)
        bytes = GF_LITERAL("\xFF\xD9");
    self->source.next_input_byte = bytes.data;
    self->source.bytes_in_buffer = bytes.size;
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
    gf_turbo_reader *self = codec->client_data;
    const int code = codec->err->msg_code;
    /* The header's metadata never gets here. */
    if (code == JTRC_MISC_MARKER && codec->err->msg_parm.i[0] != GF_JPEG_DNL)
        gf_lose(&self->reader->late_metadata.lost, "metadata after the first scan");
    if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
        code == JWRN_NOT_SEQUENTIAL)
        return;
    if (code == JWRN_EXTRANEOUS_DATA) {
        self->has_junk |= self->codec.progressive_mode || self->codec.arith_code ||
                          codec->err->msg_parm.i[0] > GF_HARMLESS_BYTES;
        return;
    }
    if (!self->end_missing)
        codec->err->error_exit(codec);
    (void)gf_fail_cut_short(self->guard.error);
    gf_turbo_escape(&self->guard);
}

static void limit_scans(j_common_ptr codec)
{
    gf_turbo_reader *self = codec->client_data;
    if (self->codec.input_scan_number <= MOST_SCANS)
        return;
    gf_error_set(self->guard.error, GF_ERROR_LIMIT, "the JPEG is over the limit of %d scans",
                 MOST_SCANS);
    gf_turbo_escape(&self->guard);
}

/* A file cut between two scans draws no warning. With its end marker, a progressive one may leave
 * out the finest detail on purpose. */
static bool has_every_scan(const gf_turbo_reader *self)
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

bool gf_turbo_read_rows(gf_turbo_reader *self, const gf_image *band, gf_error *error)
{
    self->guard.error = error;
    if (setjmp(self->guard.escape))
        return false;
    if (!self->started) {
        self->started = true;
        jpeg_start_decompress(&self->codec);
        if (!has_every_scan(self))
            return gf_fail_cut_short(error);
    }
    JSAMPROW rows[GF_TURBO_ROWS];
    for (int y = 0; y < band->layout.height;)
        y += (int)jpeg_read_scanlines(&self->codec, rows, gf_turbo_rows(band, y, rows));
    return true;
}

static void give_back_input(gf_turbo_reader *self)
{
    if (self->lent)
        gf_input_advance(&self->reader->input, self->lent - self->source.bytes_in_buffer);
}

bool gf_turbo_read_end(gf_turbo_reader *self, gf_error *error)
{
    /* Zeros that made flat blocks must have been just what the scan needed. */
    const uint64_t unused = self->end_missing ? 0 : self->zeros_owed + self->source.bytes_in_buffer;
    if (unused && self->final_zeros > unused + LOOK_AHEAD)
        return gf_fail_cut_short(error);
    self->guard.error = error;
    if (setjmp(self->guard.escape))
        return false;
    jpeg_finish_decompress(&self->codec);
    give_back_input(self);
    return true;
}

/* What is left is judged as a file of its own, which may hold tables but no picture. */
bool gf_turbo_read_end_from(gf_turbo_reader *self, int marker, gf_error *error)
{
    self->end_missing = marker == 0;
    if (self->end_missing || marker == GF_JPEG_EOI)
        return true;
    const JOCTET start[] = {0xFF, GF_JPEG_SOI, 0xFF, (JOCTET)marker};
    self->guard.error = error;
    if (setjmp(self->guard.escape))
        return false;
    jpeg_abort_decompress(&self->codec);
    self->source.next_input_byte = start;
    self->source.bytes_in_buffer = sizeof start;
    const bool ends = jpeg_read_header(&self->codec, FALSE) == JPEG_HEADER_TABLES_ONLY;
    give_back_input(self);
    return ends || gf_fail_damaged(error, "JPEG", "a second frame follows the first");
}

void gf_turbo_reader_close(gf_turbo_reader *self)
{
    jpeg_destroy_decompress(&self->codec);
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

/* A file of several scans is held as coefficients, in whole MCUs. */
size_t gf_turbo_reader_memory(gf_turbo_reader *self)
{
    const bool whole = jpeg_has_multiple_scans(&self->codec);
    size_t size = 0;
    for (int c = 0; c < self->codec.num_components; c++) {
        const jpeg_component_info *component = &self->codec.comp_info[c];
        const size_t down = (size_t)component->v_samp_factor;
        const size_t rows = down + (whole ? gf_round_up(component->height_in_blocks, down) : 0);
        size += sizeof(JBLOCK) * rows *
                gf_round_up(component->width_in_blocks, (size_t)component->h_samp_factor);
    }
    return size;
}

bool gf_turbo_read_header(gf_turbo_reader *self, gf_reader *reader, gf_span header, gf_error *error)
{
    self->reader = reader;
    struct jpeg_decompress_struct *codec = &self->codec;
    codec->err = gf_turbo_guard_init(&self->guard);
    codec->err->emit_message = judge_message;
    codec->client_data = self;
    self->guard.error = error;
    if (setjmp(self->guard.escape))
        return false;
    jpeg_create_decompress(codec);
    self->source = (struct jpeg_source_mgr){.next_input_byte = header.data,
                                            .bytes_in_buffer = header.size,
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
    return true;
}
