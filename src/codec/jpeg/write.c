/* libjpeg chooses every JPEG's tables. The scan is then coded by gfilter if the picture is of the
 * everyday kind and the processor has routines for it, or comes ready from the pipeline, or else is
 * left to libjpeg. */
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/scan/encoder.h"
#include "codec/jpeg/turbo_frame.h"
#include "codec/output.h"
#include "codec/writer.h"

enum {
    BUFFER_SIZE = 128 << 10,
    /* From here on, halving the colour would cost more than the quantisation does. */
    FULL_COLOUR_QUALITY = 90,
};

typedef struct {
    struct jpeg_compress_struct codec;
    struct jpeg_destination_mgr destination;
    gf_turbo_guard guard;
    int descriptor;
    size_t already_written; /* libjpeg's start marker, which went out before the metadata */
    JOCTET *buffer;         /* once libjpeg has started */
    gf_jpeg_frame frame;
    gf_jpeg_encoder *encoder;
    gf_bytes unwritten; /* without libjpeg: what is to come next in the file */
} jpeg_writer;

static void reset_buffer(j_compress_ptr codec)
{
    jpeg_writer *self = codec->client_data;
    self->destination.next_output_byte = self->buffer;
    self->destination.free_in_buffer = BUFFER_SIZE;
}

static void write_buffer(jpeg_writer *self, size_t size)
{
    const gf_span bytes = gf_span_after((gf_span){self->buffer, size}, self->already_written);
    if (!gf_output_write(self->descriptor, bytes, self->guard.error))
        gf_turbo_escape(&self->guard);
    self->already_written = 0;
    reset_buffer(&self->codec);
}

static boolean write_full_buffer(j_compress_ptr codec)
{
    write_buffer(codec->client_data, BUFFER_SIZE);
    return TRUE;
}

static void write_last_buffer(j_compress_ptr codec)
{
    write_buffer(codec->client_data, BUFFER_SIZE - codec->dest->free_in_buffer);
}

static void copy_tables(struct jpeg_compress_struct *codec, const gf_jpeg_coding *source)
{
    for (int c = 0; c < codec->num_components; c++)
        if (!source->has_table[source->components[c].table])
            return;
    for (int c = 0; c < codec->num_components; c++) {
        const int table = source->components[c].table;
        unsigned values[DCTSIZE2];
        for (int i = 0; i < DCTSIZE2; i++)
            values[i] = source->tables[table][i];
        jpeg_add_quant_table(codec, table, values, 100, FALSE);
        codec->comp_info[c].quant_tbl_no = table;
    }
}

static void set_subsampling(struct jpeg_compress_struct *codec, gf_subsampling subsampling)
{
    for (int c = 0; c < codec->num_components; c++) {
        const bool full = codec->num_components > 1 && (c == 0 || c == 3);
        codec->comp_info[c].h_samp_factor = full && subsampling != GF_SUBSAMPLING_444 ? 2 : 1;
        codec->comp_info[c].v_samp_factor = full && subsampling == GF_SUBSAMPLING_420 ? 2 : 1;
    }
}

static int count_mcu_blocks(const struct jpeg_compress_struct *codec)
{
    int blocks = 0;
    for (int c = 0; c < codec->num_components; c++)
        blocks += codec->comp_info[c].h_samp_factor * codec->comp_info[c].v_samp_factor;
    return blocks;
}

/* One scan holds only so many blocks of each place; past that, the components get one each. */
static void separate_scans(struct jpeg_compress_struct *codec)
{
    const jpeg_scan_info whole = {codec->num_components, {0, 1, 2, 3}, .Se = DCTSIZE2 - 1};
    const jpeg_scan_info *before = codec->scan_info ? codec->scan_info : &whole;
    const int count = codec->scan_info ? codec->num_scans : 1;
    jpeg_scan_info *scans = codec->mem->alloc_small(
        (j_common_ptr)codec, JPOOL_PERMANENT, (size_t)count * MAX_COMPS_IN_SCAN * sizeof *scans);
    codec->scan_info = scans;
    for (int i = 0; i < count; i++)
        for (int c = 0; c < before[i].comps_in_scan; c++, scans++) {
            *scans = before[i];
            scans->comps_in_scan = 1;
            scans->component_index[0] = before[i].component_index[c];
        }
    codec->num_scans = (int)(scans - codec->scan_info);
}

static void copy_subsampling(struct jpeg_compress_struct *codec, const gf_jpeg_coding *source)
{
    for (int c = 0; c < codec->num_components; c++) {
        codec->comp_info[c].h_samp_factor = source->components[c].horizontal;
        codec->comp_info[c].v_samp_factor = source->components[c].vertical;
    }
}

static void choose_coding(struct jpeg_compress_struct *codec, const gf_writer *writer)
{
    const gf_write_options *options = &writer->options;
    const int channels = writer->stored.channels;
    const gf_jpeg_coding *source = writer->origin ? &writer->origin->jpeg_coding : NULL;
    if (source && source->component_count != channels)
        source = NULL;
    const int quality = options->quality ? options->quality : GF_JPEG_DEFAULT_QUALITY;
    const bool asked = options->subsampling != GF_SUBSAMPLING_DEFAULT;
    const bool halves_colour = asked && options->subsampling != GF_SUBSAMPLING_444;

    codec->in_color_space = channels == 1 ? JCS_GRAYSCALE : channels == 3 ? JCS_RGB : JCS_CMYK;
    jpeg_set_defaults(codec);
    if (source && source->untransformed && !halves_colour)
        jpeg_set_colorspace(codec, codec->in_color_space);
    else if (channels == 4)
        jpeg_set_colorspace(codec, JCS_YCCK);
    /* Some programs take the lack of this segment to mean that the inks are not inverted. */
    if (source && codec->jpeg_color_space == JCS_CMYK)
        codec->write_Adobe_marker = source->has_adobe;

    jpeg_set_quality(codec, quality, TRUE);
    if (source && !options->quality)
        copy_tables(codec, source);
    if (source && !asked && channels > 1)
        copy_subsampling(codec, source);
    else if (asked)
        set_subsampling(codec, options->subsampling);
    else
        set_subsampling(codec,
                        quality < FULL_COLOUR_QUALITY ? GF_SUBSAMPLING_420 : GF_SUBSAMPLING_444);
    if (options->progressive)
        jpeg_simple_progression(codec);
    if (count_mcu_blocks(codec) > C_MAX_BLOCKS_IN_MCU)
        separate_scans(codec);
}

static bool flush(jpeg_writer *self, gf_error *error)
{
    const gf_span bytes = gf_span_of(&self->unwritten);
    self->unwritten.size = 0;
    return gf_output_write(self->descriptor, bytes, error);
}

static bool write_scan(void *context, const uint8_t *scan, size_t size, gf_error *error)
{
    jpeg_writer *self = context;
    return flush(self, error) && gf_output_write(self->descriptor, (gf_span){scan, size}, error);
}

static bool pack(const gf_writer *writer, const gf_image *band, int first_row, gf_bytes *packed,
                 gf_error *error)
{
    if (first_row % writer->granule_rows)
        return gf_fail(error, GF_ERROR_ARGUMENT, "a band must start with a row of MCUs");
    return gf_jpeg_encoder_pack(((const jpeg_writer *)writer->state)->encoder, band, packed, error);
}

static bool write_packed(gf_writer *writer, gf_span packed, gf_error *error)
{
    jpeg_writer *self = writer->state;
    return gf_jpeg_encoder_join(self->encoder, packed, &self->unwritten, error) &&
           (self->unwritten.size < BUFFER_SIZE || flush(self, error));
}

static void start_codec(jpeg_writer *self)
{
    struct jpeg_compress_struct *codec = &self->codec;
    self->buffer = codec->mem->alloc_large((j_common_ptr)codec, JPOOL_PERMANENT, BUFFER_SIZE);
    jpeg_start_compress(codec, TRUE);
}

static bool write_rows(gf_writer *writer, const gf_image *band, gf_error *error)
{
    jpeg_writer *self = writer->state;
    self->guard.error = error;
    if (setjmp(self->guard.escape))
        return false;
    if (!self->buffer)
        start_codec(self);
    JSAMPROW rows[GF_TURBO_ROWS];
    for (int y = 0; y < band->layout.height;)
        y += (int)jpeg_write_scanlines(&self->codec, rows, gf_turbo_rows(band, y, rows));
    return true;
}

static bool finish(gf_writer *writer, gf_error *error)
{
    jpeg_writer *self = writer->state;
    if (!self->buffer)
        return (!self->encoder || gf_jpeg_encoder_finish(self->encoder, &self->unwritten, error)) &&
               gf_append_span(&self->unwritten, GF_LITERAL("\xFF\xD9"), error) &&
               flush(self, error);
    self->guard.error = error;
    if (setjmp(self->guard.escape))
        return false;
    jpeg_finish_compress(&self->codec);
    return true;
}

static void close_writer(void *state)
{
    jpeg_writer *self = state;
    jpeg_destroy_compress(&self->codec);
    gf_jpeg_encoder_free(self->encoder);
    gf_bytes_free(&self->unwritten);
}

static bool prepare_own_scan(gf_writer *writer, gf_error *error)
{
    static const gf_encoder OWN = {
        .pack = pack, .write_packed = write_packed, .finish = finish, .close = close_writer};
    jpeg_writer *self = writer->state;
    writer->scan = (gf_scan_sink){.frame = &self->frame, .write = write_scan, .context = self};
    if (!gf_turbo_append_headers(&self->codec, &self->unwritten, error))
        return false;
    const gf_jpeg_routines *routines = gf_jpeg_routines_at(0);
    if (!routines)
        return true;
    writer->encoder = &OWN;
    writer->granule_rows = self->frame.blocks_down * DCTSIZE;
    self->encoder = gf_jpeg_encoder_create(&self->frame, routines, error);
    return self->encoder;
}

bool gf_jpeg_open_writer(gf_writer *writer, gf_error *error)
{
    static const gf_encoder LIBJPEG = {
        .write = write_rows, .finish = finish, .close = close_writer};
    if (!gf_writer_attach(writer, &LIBJPEG, sizeof(jpeg_writer), error))
        return false;
    jpeg_writer *self = writer->state;
    struct jpeg_compress_struct *codec = &self->codec;
    codec->err = gf_turbo_guard_init(&self->guard);
    codec->client_data = self;
    self->descriptor = writer->descriptor;
    self->already_written = 2;
    self->guard.error = error;
    if (setjmp(self->guard.escape))
        return false;
    jpeg_create_compress(codec);
    self->destination = (struct jpeg_destination_mgr){.init_destination = reset_buffer,
                                                      .empty_output_buffer = write_full_buffer,
                                                      .term_destination = write_last_buffer};
    codec->dest = &self->destination;
    codec->image_width = (JDIMENSION)writer->stored.width;
    codec->image_height = (JDIMENSION)writer->stored.height;
    codec->input_components = writer->stored.channels;
    choose_coding(codec, writer);
    const bool jfif = codec->write_JFIF_header;
    codec->write_JFIF_header = FALSE;
    return gf_jpeg_write_metadata(writer, jfif, error) &&
           (!gf_turbo_frame_to_write(codec, &self->frame) || prepare_own_scan(writer, error));
}
