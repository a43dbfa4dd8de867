#include "codec/simple/bitmap.h"

#include "codec/format.h"
#include "codec/stb.h"

bool gf_bitmap_load(gf_reader *reader, uint64_t least_size, gf_error *error)
{
    const size_t most = 5 * gf_reader_image_size(reader) + GF_METADATA_LIMIT;
    if (!gf_stb_check_size(&reader->stored, gf_traits_of(reader->info.format)->name, error) ||
        !gf_input_expect(&reader->input, least_size, error) ||
        !gf_input_fill(&reader->input, most, error))
        return false;
    const size_t size = gf_input_peek(&reader->input).size;
    reader->info.memory = size + gf_reader_image_size(reader);
    return size >= least_size || gf_fail_cut_short(error);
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
