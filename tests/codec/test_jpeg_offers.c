/* A JPEG's scan, taken from a reader and given to a writer without being decoded. */
#include <stdlib.h>
#include <unistd.h>

#include "memory_files.h"

static void count_warning(void *context, const char *message)
{
    (void)message;
    ++*(int *)context;
}

/* Returns the number of warnings. */
static int check_scan_passes_through(const gf_image *image, gf_write_options options,
                                     gf_span trailer)
{
    gf_bytes file = encode(image, options);
    const size_t picture_size = file.size;
    gf_error error;
    assert_succeeds(gf_append_span(&file, trailer, &error), &error);
    const int input = file_holding(gf_span_of(&file)), output = file_holding(GF_LITERAL(""));
    int warnings = 0;
    gf_reader *reader =
        gf_reader_open(input, &(gf_read_options){.warnings = {count_warning, &warnings}}, &error);
    assert_succeeds(reader, &error);
    gf_writer *writer = gf_writer_open(output, &image->layout, NULL, &options, &error);
    assert_succeeds(writer, &error);
    const gf_scan_source source = gf_reader_source(reader).scan;
    const gf_scan_sink sink = gf_writer_sink(writer).scan;
    assert_non_null(source.frame);
    assert_non_null(sink.frame);
    assert_memory_equal(source.frame, sink.frame, sizeof *sink.frame);
    assert_int_equal(source.frame->width, image->layout.width);

    uint8_t *scan = malloc(source.size);
    assert_non_null(scan);
    const size_t size = source.size - trailer.size - 2;
    assert_succeeds(
        source.copy(source.context, scan, &error) && (source.skip)(source.context, size, &error) &&
            sink.write(sink.context, scan, size, &error) && gf_writer_finish(writer, &error),
        &error);
    gf_bytes copy = content_of(output);
    assert_true(gf_span_equals(gf_span_of(&copy), (gf_span){file.data, picture_size}));
    gf_writer_close(writer);
    gf_reader_close(reader);
    close(input);
    free(scan);
    gf_bytes_free(&copy);
    gf_bytes_free(&file);
    return warnings;
}

static void a_copied_scan_makes_the_same_file(void **state)
{
    (void)state;
    if (!GF_FAST_CODECS)
        skip(); /* stb offers nothing */
    for (int channels = 1; channels <= 3; channels += 2) {
        gf_image image = make_image(83, 50, channels, GF_U8);
        for (gf_subsampling s = GF_SUBSAMPLING_444; s <= GF_SUBSAMPLING_420; s++) {
            const gf_write_options options = {.format = GF_FORMAT_JPEG, .subsampling = s};
            assert_int_equal(check_scan_passes_through(&image, options, GF_LITERAL("")), 0);
            assert_int_equal(check_scan_passes_through(&image, options, GF_LITERAL("ftypmp42")), 1);
        }
        gf_image_free(&image);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_copied_scan_makes_the_same_file)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
