/* No damage passes for a picture, and no failed write for a file. */
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "memory_files.h"

static const gf_format FORMATS[] = {GF_FORMAT_PNG, GF_FORMAT_JPEG, GF_FORMAT_BMP, GF_FORMAT_TGA,
                                    GF_FORMAT_PGM, GF_FORMAT_PPM,  GF_FORMAT_PFM};

static gf_image small_image(gf_format format)
{
    return make_image(20, 19, 3, gf_format_sample(format, GF_U8));
}

static bool decode_from_pipe(gf_span file, gf_image *image, gf_error *error)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], file.data, file.size), file.size);
    close(ends[1]);
    const bool ok = gf_load_image(ends[0], &(gf_read_options){0}, image, error);
    close(ends[0]);
    return ok;
}

/* Returns whether the file was accepted, which it may be only with all its pixels right. */
static bool is_accepted(gf_span file, const gf_image *expected)
{
    bool accepted[2];
    for (int piped = 0; piped < 2; piped++) {
        gf_image image;
        gf_error error;
        accepted[piped] = (piped ? decode_from_pipe : decode)(file, &image, &error);
        if (accepted[piped])
            assert_same_image(&image, expected);
        else
            assert_true(error.kind == GF_ERROR_INPUT || error.kind == GF_ERROR_LIMIT);
        gf_image_free(&image);
    }
    assert_int_equal(accepted[0], accepted[1]);
    return accepted[0];
}

static void a_file_cut_anywhere_is_refused(void **state)
{
    (void)state;
    for (size_t f = 0; f < COUNT_OF(FORMATS); f++) {
        gf_image image = small_image(FORMATS[f]), expected;
        gf_bytes file = encode(&image, (gf_write_options){.format = FORMATS[f], .compression = 1});
        gf_error error;
        assert_succeeds(decode(gf_span_of(&file), &expected, &error), &error);
        const size_t end_marker = FORMATS[f] == GF_FORMAT_PNG    ? 12
                                  : FORMATS[f] == GF_FORMAT_JPEG ? 2
                                                                 : 0;
        for (size_t size = 0; size < file.size - end_marker; size++)
            if (is_accepted((gf_span){file.data, size}, &expected))
                fail_msg("format %d cut at %zu of %zu", FORMATS[f], size, file.size);
        assert_true(is_accepted(gf_span_of(&file), &expected));
        for (size_t cut = 1; FORMATS[f] == GF_FORMAT_PNG && cut <= end_marker; cut++)
            assert_true(is_accepted((gf_span){file.data, file.size - cut}, &expected));
        gf_image_free(&expected);
        gf_image_free(&image);
        gf_bytes_free(&file);
    }
}

static void a_png_with_any_byte_changed_is_refused(void **state)
{
    (void)state;
    gf_image image = small_image(GF_FORMAT_PNG);
    gf_bytes file = encode(&image, (gf_write_options){.format = GF_FORMAT_PNG, .compression = 1});
    for (size_t i = 0; i < file.size; i++) {
        file.data[i] ^= 0x04;
        if (is_accepted(gf_span_of(&file), &image))
            fail_msg("byte %zu of %zu", i, file.size);
        file.data[i] ^= 0x04;
    }
    gf_image_free(&image);
    gf_bytes_free(&file);
}

static bool save_within(const gf_image *image, gf_format format, size_t room, gf_error *error)
{
    const int file = file_holding(GF_LITERAL(""));
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, before.rlim_max}), 0);
    const bool ok = gf_save_image(file, image, &(gf_write_options){.format = format}, error);
    setrlimit(RLIMIT_FSIZE, &before);
    close(file);
    return ok;
}

static void a_write_that_fails_anywhere_is_reported(void **state)
{
    (void)state;
    signal(SIGXFSZ, SIG_IGN);
    for (size_t f = 0; f < COUNT_OF(FORMATS); f++) {
        gf_image image = small_image(FORMATS[f]);
        gf_bytes file = encode(&image, (gf_write_options){.format = FORMATS[f]});
        gf_error error;
        for (size_t missing = 1; missing <= file.size; missing += 7) {
            assert_false(save_within(&image, FORMATS[f], file.size - missing, &error));
            assert_int_equal(error.kind, GF_ERROR_IO);
        }
        assert_succeeds(save_within(&image, FORMATS[f], file.size, &error), &error);
        gf_image_free(&image);
        gf_bytes_free(&file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(a_png_with_any_byte_changed_is_refused),
        cmocka_unit_test(a_write_that_fails_anywhere_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
