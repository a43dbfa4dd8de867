/* JPEG in the build that has only stb. */
#include "codec/stb.h"
#include "codec/channels.h"
#include "codec/format.h"
#include "codec/jpeg/jpeg.h"
#include "codec/output.h"
#include "codec/writer.h"

enum {
    LAST_SUBSAMPLED_QUALITY = 90,
    STB_PREAMBLE = 20, /* the start marker and a JFIF segment */
};

static bool decode(gf_reader *reader, uint8_t **pixels, gf_error *error)
{
    const gf_jpeg_header *header = reader->state;
    gf_input *input = &reader->input;
    if (!gf_input_fill(input, SIZE_MAX, error))
        return false;
    const gf_span rest = gf_input_peek(input);
    const size_t size = gf_jpeg_find_marker(rest, GF_JPEG_EOI) + 2;
    if (size > rest.size)
        return gf_fail(
            error, GF_ERROR_INPUT,
            "the file is cut short; if it lacks only its end marker, it " GF_NEEDS_FAST_CODECS);
    gf_input_advance(input, size);
    return gf_stb_decode(gf_span_of(&header->bytes), gf_span_first(rest, size), &reader->stored,
                         pixels, error);
}

static void close_reader(void *state)
{
    gf_bytes_free(&((gf_jpeg_header *)state)->bytes);
}

bool gf_jpeg_open_reader(gf_reader *reader, gf_error *error)
{
    static const gf_decoder DECODER = {
        .read_whole = decode, .finish = gf_reader_check_trailer, .close = close_reader};
    gf_jpeg_header *header = gf_reader_attach(reader, &DECODER, sizeof *header, error);
    if (!header || !gf_jpeg_read_header(reader, header, error))
        return false;
    if (header->arithmetic)
        return gf_fail(error, GF_ERROR_INPUT, "arithmetic-coded JPEG " GF_NEEDS_FAST_CODECS);
    if (reader->was_cmyk) {
        reader->stored.channels = reader->info.layout.channels = 3;
        gf_warn(&reader->options.warnings, GF_CMYK_WARNING "; keeping it " GF_NEEDS_FAST_CODECS);
    }
    reader->info.nonstandard_pixels = true;
    reader->info.memory += gf_reader_image_size(reader) * (header->progressive ? 5 : 3);
    return gf_stb_check_size(&reader->stored, "a JPEG in this build", error);
}

static int quality_of(const gf_writer *writer)
{
    return writer->options.quality ? writer->options.quality : GF_JPEG_DEFAULT_QUALITY;
}

static bool encode(gf_writer *writer, gf_error *error)
{
    gf_bytes file = {0};
    const bool ok =
        gf_stb_encode(&writer->whole, GF_FORMAT_JPEG, quality_of(writer), &file, error) &&
        gf_jpeg_write_metadata(writer, true, error) &&
        gf_output_write(writer->descriptor, gf_span_after(gf_span_of(&file), STB_PREAMBLE), error);
    gf_bytes_free(&file);
    return ok;
}

bool gf_jpeg_open_writer(gf_writer *writer, gf_error *error)
{
    static const gf_encoder ENCODER = {.finish = encode};
    const gf_write_options *options = &writer->options;
    const gf_subsampling subsampling =
        quality_of(writer) <= LAST_SUBSAMPLED_QUALITY ? GF_SUBSAMPLING_420 : GF_SUBSAMPLING_444;
    if (options->subsampling != GF_SUBSAMPLING_DEFAULT && options->subsampling != subsampling)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "stb writes 4:2:0 up to quality %d and 4:4:4 above; any other "
                       "subsampling " GF_NEEDS_FAST_CODECS,
                       LAST_SUBSAMPLED_QUALITY);
    if (options->progressive)
        return gf_fail(error, GF_ERROR_ARGUMENT, "writing progressive JPEG " GF_NEEDS_FAST_CODECS);
    if (!options->quality && gf_writer_origin_format(writer) == GF_FORMAT_JPEG)
        gf_warn(&options->warnings,
                "written at quality %d; keeping the source's quality " GF_NEEDS_FAST_CODECS,
                GF_JPEG_DEFAULT_QUALITY);
    if (gf_colour_channels(&writer->given) == 1)
        gf_warn(&options->warnings, "written in colour; a grey JPEG " GF_NEEDS_FAST_CODECS);
    return gf_stb_check_size(&writer->stored, "a JPEG in this build", error) &&
           gf_writer_attach(writer, &ENCODER, 0, error);
}
