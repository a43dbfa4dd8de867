/* The height of the bands, and the order in which they are packed, change nothing. */
#include <stdlib.h>
#include <unistd.h>

#include "base/integers.h"
#include "memory_files.h"

static gf_bytes encode_in_bands(const gf_image *image, const gf_write_options *options,
                                int granules)
{
    const int file = file_holding(GF_LITERAL(""));
    gf_error error;
    gf_writer *writer = gf_writer_open(file, &image->layout, NULL, options, &error);
    assert_succeeds(writer, &error);
    const gf_sink sink = gf_writer_sink(writer);
    const int height = image->layout.height;
    const int rows = granules * gf_max(sink.granule_rows, 1);
    const int count = (height + rows - 1) / rows;
    gf_bytes *packed = calloc((size_t)count, sizeof *packed);
    assert_non_null(packed);
    for (int i = count - 1; sink.pack && i >= 0; i--) {
        const gf_image band = gf_image_rows(image, i * rows, gf_min(rows, height - i * rows));
        assert_succeeds(sink.pack(sink.context, &band, i * rows, &packed[i], &error), &error);
    }
    for (int i = 0; i < count; i++) {
        const gf_image band = gf_image_rows(image, i * rows, gf_min(rows, height - i * rows));
        assert_succeeds(sink.write(sink.context, &band, i * rows, &packed[i], &error), &error);
        gf_bytes_free(&packed[i]);
    }
    assert_succeeds(gf_writer_finish(writer, &error), &error);
    gf_writer_close(writer);
    free(packed);
    return content_of(file);
}

static void assert_bands_give(gf_span file, int rows, const gf_image *expected)
{
    const int descriptor = file_holding(file);
    gf_error error;
    gf_reader *reader = gf_reader_open(descriptor, &(gf_read_options){0}, &error);
    assert_succeeds(reader, &error);
    const gf_source source = gf_reader_source(reader);
    const gf_layout *layout = &gf_reader_info(reader)->layout;
    /* Wider than the image, so that its rows are not packed. */
    gf_image band = make_image(layout->width + 3, rows, layout->channels, layout->sample);
    band.layout.width = layout->width;
    for (int y = 0; y < layout->height; y += rows) {
        band.layout.height = gf_min(rows, layout->height - y);
        assert_succeeds(source.read(source.context, &band, &error), &error);
        const gf_image part = gf_image_rows(expected, y, band.layout.height);
        assert_same_image(&band, &part);
    }
    assert_false(source.read(source.context, &band, &error));
    gf_image_free(&band);
    gf_reader_close(reader);
    close(descriptor);
}

static void check_format(gf_format format, int channels, gf_sample sample, int compression)
{
    const gf_write_options options = {.format = format, .compression = compression};
    gf_image image = make_image(701, 531, channels, sample);
    gf_bytes file = encode(&image, options);
    for (int granules = 1; granules <= 3; granules += 2) {
        gf_bytes other = encode_in_bands(&image, &options, granules);
        assert_true(gf_span_equals(gf_span_of(&other), gf_span_of(&file)));
        gf_bytes_free(&other);
    }
    gf_image whole;
    gf_error error;
    assert_succeeds(decode(gf_span_of(&file), &whole, &error), &error);
    if (format != GF_FORMAT_JPEG)
        assert_same_image(&whole, &image);
    assert_bands_give(gf_span_of(&file), 1, &whole);
    assert_bands_give(gf_span_of(&file), 77, &whole);
    gf_image_free(&whole);
    gf_image_free(&image);
    gf_bytes_free(&file);
}

static void png_is_the_same_in_any_bands(void **state)
{
    (void)state;
    for (int level = 0; level <= 3; level++)
        check_format(GF_FORMAT_PNG, 3, GF_U8, level);
    check_format(GF_FORMAT_PNG, 2, GF_U16, 1);
}

static void other_formats_are_the_same_in_any_bands(void **state)
{
    (void)state;
    check_format(GF_FORMAT_JPEG, 3, GF_U8, 0);
    check_format(GF_FORMAT_JPEG, 4, GF_U8, 0);
    check_format(GF_FORMAT_BMP, 4, GF_U8, 0);
    check_format(GF_FORMAT_TGA, 2, GF_U8, 0);
    check_format(GF_FORMAT_PGM, 1, GF_U16, 0);
    check_format(GF_FORMAT_PPM, 3, GF_U8, 0);
    check_format(GF_FORMAT_PFM, 3, GF_F32, 0);
}

static void an_incomplete_image_cannot_be_finished(void **state)
{
    (void)state;
    const int file = file_holding(GF_LITERAL(""));
    const gf_layout layout = {4, 4, 3, false, GF_U8};
    gf_error error;
    gf_writer *writer =
        gf_writer_open(file, &layout, NULL, &(gf_write_options){.format = GF_FORMAT_PNG}, &error);
    assert_succeeds(writer, &error);
    assert_false(gf_writer_finish(writer, &error));
    gf_writer_close(writer);
    close(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(png_is_the_same_in_any_bands),
        cmocka_unit_test(other_formats_are_the_same_in_any_bands),
        cmocka_unit_test(an_incomplete_image_cannot_be_finished),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
