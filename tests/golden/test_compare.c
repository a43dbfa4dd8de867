/* The comparison, the digest and the difference picture, on images in memory. */
#include "support/testing.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <xxhash.h>

#include "golden/compare.h"
#include "golden/digest.h"
#include "golden/picture.h"

/* Wider than two of the runs in which rows are widened. */
enum {
    WIDTH = 301,
    HEIGHT = 7,
};

static gf_error error;

static gf_image view_of(void *pixels, int width, int height, int channels, gf_sample sample)
{
    const gf_layout layout = {width, height, channels, channels % 2 == 0, sample};
    return (gf_image){layout, pixels, (ptrdiff_t)gf_row_size(&layout)};
}

static void set_level(const gf_image *image, int x, int y, int channel, int level)
{
    void *row = gf_image_row(image, y);
    const int index = x * image->layout.channels + channel;
    if (image->layout.sample == GF_U8)
        ((uint8_t *)row)[index] = (uint8_t)level;
    else if (image->layout.sample == GF_U16)
        ((uint16_t *)row)[index] = (uint16_t)(level * 257);
    else
        ((float *)row)[index] = (float)level / 255;
}

/* The same opaque grey noise, in any layout. */
static gf_image grey_noise(int channels, gf_sample sample)
{
    gf_image image = view_of(NULL, WIDTH, HEIGHT, channels, sample);
    const gf_layout layout = image.layout;
    assert_succeeds(gf_image_allocate(&image, &layout, &error), &error);
    uint64_t seed = 1;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            const int level = random_int(&seed, 0, 254);
            for (int c = 0; c < channels; c++)
                set_level(&image, x, y, c, layout.has_alpha && c == channels - 1 ? 255 : level);
        }
    return image;
}

static gf_digest digest_of(const gf_image *image)
{
    gf_digester *digester = gf_digester_create(&image->layout, &error);
    assert_non_null(digester);
    const int half = image->layout.height / 2;
    const gf_image top = gf_image_rows(image, 0, half);
    const gf_image bottom = gf_image_rows(image, half, image->layout.height - half);
    gf_digester_add(digester, &top);
    gf_digester_add(digester, &bottom);
    const gf_digest digest = gf_digester_result(digester);
    gf_digester_free(digester);
    return digest;
}

/* The comparison, either way round, and the digest must all agree. */
static void assert_equality(const gf_image *a, const gf_image *b, bool equal)
{
    const gf_difference there = gf_compare(a, b, 0);
    const gf_difference back = gf_compare(b, a, 0);
    assert_int_equal(there.comparable && there.differing == 0, equal);
    assert_int_equal(back.comparable && back.differing == 0, equal);
    const gf_digest first = digest_of(a);
    const gf_digest second = digest_of(b);
    assert_int_equal(strcmp(first.text, second.text) == 0, equal);
}

static void storage_does_not_count_but_every_channel_does(void **state)
{
    (void)state;
    for (int i = 0; i < 12 * 12; i++) {
        gf_image a = grey_noise(i % 4 + 1, (gf_sample)(i / 4 % 3));
        gf_image b = grey_noise(i / 12 % 4 + 1, (gf_sample)(i / 48));
        assert_equality(&a, &b, true);
        assert_true(gf_compare(&a, &b, 0).psnr == INFINITY);

        const int channel = i % b.layout.channels;
        const bool is_alpha = b.layout.has_alpha && channel == b.layout.channels - 1;
        set_level(&b, WIDTH - 1 - i, i % HEIGHT, channel, is_alpha ? 254 : 255);
        assert_equality(&a, &b, false);
        const gf_difference difference = gf_compare(&a, &b, 0);
        assert_int_equal(difference.differing, 1);
        assert_int_equal(difference.worst_x, WIDTH - 1 - i);
        assert_int_equal(difference.worst_y, i % HEIGHT);
        gf_image_free(&a);
        gf_image_free(&b);
    }
}

static void every_16_bit_level_equals_its_float_and_no_other(void **state)
{
    (void)state;
    static uint16_t levels[65536];
    static float floats[65536];
    for (int i = 0; i < 65536; i++) {
        levels[i] = (uint16_t)i;
        floats[i] = (float)i / 65535;
    }
    const gf_image a = view_of(levels, 256, 256, 1, GF_U16);
    const gf_image b = view_of(floats, 256, 256, 1, GF_F32);
    assert_equality(&a, &b, true);
    floats[40000] = nextafterf(floats[40000], 1);
    assert_equality(&a, &b, false);
}

static void shape_alpha_and_hidden_colour_count(void **state)
{
    (void)state;
    uint8_t zeros[24] = {0};
    uint8_t hidden[24] = {9};
    const gf_image wide = view_of(zeros, 3, 2, 3, GF_U8);
    const gf_image tall = view_of(zeros, 2, 3, 3, GF_U8);
    const gf_image transparent = view_of(zeros, 3, 2, 4, GF_U8);
    const gf_image hidden_colour = view_of(hidden, 3, 2, 4, GF_U8);
    assert_equality(&wide, &tall, false);
    assert_equality(&wide, &transparent, false);
    assert_equality(&transparent, &hidden_colour, false);
}

static void nan_equals_only_nan_and_zero_has_no_sign(void **state)
{
    (void)state;
    float grey[] = {NAN, 0.0F, INFINITY};
    float colour[] = {-NAN, NAN, NAN, -0.0F, 0.0F, -0.0F, INFINITY, INFINITY, INFINITY};
    const gf_image a = view_of(grey, 3, 1, 1, GF_F32);
    const gf_image b = view_of(colour, 3, 1, 3, GF_F32);
    assert_equality(&a, &b, true);
    grey[0] = 0;
    assert_equality(&a, &b, false);
    assert_int_equal(gf_compare(&a, &b, 1e9).differing, 1);
}

static void figures_are_those_worked_by_hand(void **state)
{
    (void)state;
    uint8_t expected[] = {10, 20, 30, 40, 50, 60, 70, 80, 90, 0, 0, 0};
    uint16_t actual[] = {11 * 257, 20 * 257, 30 * 257, 40 * 257, 50 * 257, 60 * 257,
                         70 * 257, 77 * 257, 92 * 257, 0,        0,        3 * 257};
    const gf_image a = view_of(expected, 2, 2, 3, GF_U8);
    const gf_image b = view_of(actual, 2, 2, 3, GF_U16);
    const gf_difference difference = gf_compare(&a, &b, 0);
    assert_int_equal(difference.differing, 3);
    assert_true(difference.max_difference == 3 * 257);
    assert_true(gf_compare(&b, &a, 0).max_difference == 3);
    assert_int_equal(difference.worst_x, 0);
    assert_int_equal(difference.worst_y, 1);
    assert_true(fabs(difference.psnr - 10 * log10(255.0 * 255 * 12 / (1 + 9 + 4 + 9))) < 1e-9);
    assert_int_equal(gf_compare(&a, &b, 0.99).differing, 3);
    assert_int_equal(gf_compare(&a, &b, 1).differing, 2);
    assert_int_equal(gf_compare(&a, &b, 3).differing, 0);
}

static void digest_hashes_the_documented_bytes(void **state)
{
    (void)state;
    float rows[4][4] = {
        {0.2F, 0.2F, 0.2F, 1}, {0, 0.2F, 1, 1}, {1, 1, 1, 258 / 65535.0F}, {2, -0.0F, -NAN, 1}};
    static const char bytes[] = "\1\0\0\0\4\0\0\0"
                                "\1\1\x33"
                                "\3\1\0\x33\xFF"
                                "\2\2\xFF\xFF\2\1"
                                "\3\4\0\0\0\x40\0\0\0\0\0\0\xC0\x7F";
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes, sizeof bytes - 1));
    gf_digest expected = {"gf1:"};
    for (size_t i = 0; i < sizeof hash.digest; i++)
        snprintf(expected.text + 4 + 2 * i, 3, "%02x", hash.digest[i]);

    const gf_image image = view_of(rows, 1, 4, 4, GF_F32);
    const gf_digest actual = digest_of(&image);
    assert_string_equal(actual.text, expected.text);
}

static void assert_colour(const gf_image *picture, int x, int y, const char *name)
{
    const uint8_t *rgb = gf_image_row(picture, y) + 3 * (size_t)x;
    const char *seen = rgb[0] == rgb[1] && rgb[1] == rgb[2] ? "grey"
                       : rgb[1] == 0 && rgb[0] == 0         ? "blue"
                       : rgb[1] == 0 && rgb[2] == 0         ? "red"
                       : rgb[1] == 0                        ? "magenta"
                       : rgb[1] > rgb[0]                    ? "green"
                                                            : "yellow";
    assert_string_equal(seen, name);
}

static gf_image difference_of(const gf_image *a, const gf_image *b, double tolerance, gf_view view)
{
    gf_difference difference;
    gf_image marks;
    gf_image picture;
    assert_succeeds(gf_compare_and_mark(a, b, &(gf_criteria){.tolerance = tolerance}, &difference,
                                        &marks, &error),
                    &error);
    assert_succeeds(gf_draw_difference(a, &marks, &(gf_regions){0}, view, &picture, &error),
                    &error);
    gf_image_free(&marks);
    return picture;
}

static void one_level_shows_at_any_reduction(void **state)
{
    (void)state;
    static uint8_t expected[100][100];
    static uint8_t actual[101][100];
    actual[20][20] = 1;
    actual[20][60] = 16;
    actual[60][20] = 255;
    const gf_image a = view_of(expected, 100, 100, 1, GF_U8);
    const gf_image b = view_of(actual, 100, 101, 1, GF_U8);
    for (int step = 1; step <= 4; step += 3) {
        const gf_view view = gf_whole_view(&a.layout, &b.layout, step == 1 ? 101 : 26);
        gf_image picture = difference_of(&a, &b, 0, view);
        assert_int_equal(picture.layout.width, 100 / step);
        assert_colour(&picture, 20 / step, 20 / step, "blue");
        assert_colour(&picture, 20 / step + 2, 20 / step, "yellow");
        assert_colour(&picture, 60 / step, 20 / step, "magenta");
        assert_colour(&picture, 20 / step, 60 / step, "red");
        assert_colour(&picture, 60 / step, 60 / step, "grey");
        assert_colour(&picture, 0, 100 / step, "red");
        gf_image_free(&picture);
    }
    const gf_view close = gf_close_view(gf_whole_view(&a.layout, &b.layout, 1), 20, 20, 8);
    gf_image picture = difference_of(&a, &b, 1, close);
    assert_colour(&picture, 4, 4, "green");
    assert_colour(&picture, 5, 4, "grey");
    gf_image_free(&picture);
}

static void a_reduced_view_averages_without_hidden_colour(void **state)
{
    (void)state;
    uint8_t pixels[] = {200, 255, 100, 255, 60, 255, 7, 0, 90, 255};
    const gf_image image = view_of(pixels, 5, 1, 2, GF_U8);
    gf_image picture;
    assert_succeeds(gf_draw_view(&image, (gf_view){0, 0, 8, 1, .step = 2}, &picture, &error),
                    &error);
    const uint8_t expected[] = {150, 150, 150, 255, 60, 60, 60, 128, 90, 90, 90, 255, 0, 0, 0, 0};
    assert_memory_equal(picture.pixels, expected, sizeof expected);
    gf_image_free(&picture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(storage_does_not_count_but_every_channel_does),
        cmocka_unit_test(every_16_bit_level_equals_its_float_and_no_other),
        cmocka_unit_test(shape_alpha_and_hidden_colour_count),
        cmocka_unit_test(nan_equals_only_nan_and_zero_has_no_sign),
        cmocka_unit_test(figures_are_those_worked_by_hand),
        cmocka_unit_test(digest_hashes_the_documented_bytes),
        cmocka_unit_test(one_level_shows_at_any_reduction),
        cmocka_unit_test(a_reduced_view_averages_without_hidden_colour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
