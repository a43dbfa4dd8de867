#include "codec/simple/bitmap.h"

#include "codec/format.h"
#include "codec/stb.h"

/* More than any coding of the pixels and any metadata could take. */
static size_t largest_file(const gf_reader *reader)
{
    return 5 * gf_reader_image_size(reader) + GF_METADATA_LIMIT;
}

bool gf_bitmap_load(gf_reader *reader, gf_error *error)
{
    return gf_input_fill(&reader->input, largest_file(reader), error);
}

bool gf_bitmap_measure(gf_reader *reader, uint64_t least_size, gf_error *error)
{
    const gf_input *input = &reader->input;
    /* A file waits until its memory has been granted. Only reading tells a pipe's size. */
    if (!gf_stb_check_size(&reader->stored, gf_traits_of(reader->info.format)->name, error) ||
        (!input->seekable && !gf_bitmap_load(reader, error)))
        return false;
    const uint64_t size =
        input->seekable ? input->file_size - gf_input_tell(input) : gf_input_peek(input).size;
    reader->info.memory += (size < largest_file(reader) ? (size_t)size : largest_file(reader)) +
                           gf_reader_image_size(reader);
    return size >= least_size || gf_fail_cut_short(error);
}

/* The picture and the file, which TGA's runs can make a third larger than the picture. */
size_t gf_bitmap_writer_memory(const gf_layout *stored, const gf_write_options *options)
{
    return gf_image_size(stored) / 3 * (options->format == GF_FORMAT_TGA ? 7 : 6);
}

static bool encode(gf_writer *writer, gf_error *error)
{
    const gf_format format = writer->options.format;
    gf_bytes file = {0};
    const bool ok = gf_stb_encode(&writer->whole, format, 0, &file, error) &&
                    (format == GF_FORMAT_BMP ? gf_bmp_write : gf_tga_write)(writer, &file, error);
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
