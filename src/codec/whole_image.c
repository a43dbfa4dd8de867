/* Whole images through the readers and writers of bands. */
#include "base/integers.h"
#include "codec/codec.h"

enum {
    BAND_ROWS = 32
};

static bool read_turned(gf_reader *reader, const gf_image *upright, gf_error *error)
{
    const gf_image_info *info = gf_reader_info(reader);
    const gf_source source = gf_reader_source(reader);
    const int height = info->layout.height;
    gf_layout layout = info->layout;
    layout.height = gf_min(BAND_ROWS, height);
    gf_image buffer;
    if (!gf_image_allocate(&buffer, &layout, error))
        return false;
    bool ok = true;
    for (int y = 0; ok && y < height; y += BAND_ROWS) {
        const gf_image band = gf_image_rows(&buffer, 0, gf_min(BAND_ROWS, height - y));
        ok = source.read(source.context, &band, error);
        if (ok)
            gf_place_upright(&band, y, info->orientation, upright);
    }
    gf_image_free(&buffer);
    return ok;
}

bool gf_read_image(gf_reader *reader, gf_image *image, gf_error *error)
{
    *image = (gf_image){0};
    gf_reader_want_rgb(reader);
    const gf_image_info *info = gf_reader_info(reader);
    const gf_layout layout = gf_upright_layout(&info->layout, info->orientation);
    const gf_source source = gf_reader_source(reader);
    const bool ok = gf_image_allocate(image, &layout, error) &&
                    (info->orientation == GF_UPRIGHT ? source.read(source.context, image, error)
                                                     : read_turned(reader, image, error));
    if (!ok)
        gf_image_free(image);
    return ok;
}

bool gf_load_image(int descriptor, const gf_read_options *options, gf_image *image, gf_error *error)
{
    *image = (gf_image){0};
    gf_reader *reader = gf_reader_open(descriptor, options, error);
    const bool ok = reader && gf_read_image(reader, image, error);
    gf_reader_close(reader);
    return ok;
}

bool gf_write_image(gf_writer *writer, const gf_image *image, gf_error *error)
{
    const gf_sink sink = gf_writer_sink(writer);
    const int rows = (int)gf_round_up(BAND_ROWS, (size_t)gf_max(sink.granule_rows, 1));
    gf_bytes packed = {0};
    bool ok = true;
    for (int y = 0; ok && y < image->layout.height; y += rows) {
        const gf_image band = gf_image_rows(image, y, gf_min(rows, image->layout.height - y));
        packed.size = 0;
        ok = (!sink.pack || sink.pack(sink.context, &band, y, &packed, error)) &&
             sink.write(sink.context, &band, y, &packed, error);
    }
    gf_bytes_free(&packed);
    return ok && gf_writer_finish(writer, error);
}

bool gf_save_image(int descriptor, const gf_image *image, const gf_write_options *options,
                   gf_error *error)
{
    gf_writer *writer = gf_writer_open(descriptor, &image->layout, NULL, options, error);
    const bool ok = writer && gf_write_image(writer, image, error);
    gf_writer_close(writer);
    return ok;
}
