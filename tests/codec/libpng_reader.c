#include "libpng_reader.h"

#include <png.h>

static void fail_on_warning(png_structp png, png_const_charp message)
{
    (void)png;
    fail_msg("libpng: %s", message);
}

gf_image read_with_libpng(const gf_bytes *file)
{
    FILE *stream = fmemopen(file->data, file->size, "rb");
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, fail_on_warning, fail_on_warning);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    png_read_png(png, info, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_SWAP_ENDIAN, NULL);
    gf_image image = make_image((int)png_get_image_width(png, info),
                                (int)png_get_image_height(png, info), png_get_channels(png, info),
                                png_get_bit_depth(png, info) == 16 ? GF_U16 : GF_U8);
    for (int y = 0; y < image.layout.height; y++)
        memcpy(gf_image_row(&image, y), png_get_rows(png, info)[y], gf_row_size(&image.layout));
    png_destroy_read_struct(&png, &info, NULL);
    fclose(stream);
    return image;
}

size_t check_written(const gf_image *image, int level)
{
    gf_bytes file = encode(image, (gf_write_options){GF_FORMAT_PNG, .compression = level});
    const size_t size = file.size;
    gf_image found = read_with_libpng(&file);
    assert_same_image(&found, image);
    gf_image_free(&found);
    gf_bytes_free(&file);
    return size;
}
