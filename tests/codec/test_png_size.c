/* How small PNG files are, for each kind of picture that needs a coding of its own. The yardstick
 * is zlib's quickest level after the Up filter. stb has only one compressor. Labels: */
#include <stdlib.h>
#include <zlib.h>

#include "libpng_reader.h"

typedef unsigned painter(int x, int y, int channel);

static gf_image paint(int width, int height, int channels, gf_sample sample, painter *level_at)
{
    const gf_image image = make_image(width, height, channels, sample);
    for (int y = 0; y < height; y++) {
        uint8_t *row = gf_image_row(&image, y);
        for (int i = 0; i < width * channels; i++) {
            const int channel = i % channels;
            const unsigned level = channel == 3 ? UINT16_MAX : level_at(i / channels, y, channel);
            if (sample == GF_U16)
                ((uint16_t *)row)[i] = (uint16_t)level;
            else
                row[i] = (uint8_t)level;
        }
    }
    return image;
}

/* A step of the generator is linear, and would leave a pattern. Taking its high half is not. */
static unsigned noise(int x, int y, int channel, unsigned range)
{
    uint64_t seed = (uint64_t)x << 24 | (uint64_t)y << 8 | (uint64_t)channel;
    for (int i = 0; i < 3; i++)
        seed = random_bits(&(uint64_t){seed});
    return random_bits(&seed) % range;
}

/* On a slope. Matches are rare, and Average predicts better than Up. */
static unsigned grain(int x, int y, int channel)
{
    return 60 + (unsigned)y / 4 + noise(x, y, channel, 16) + noise(x, y, channel + 3, 16);
}

/* As a JPEG has, whose colours are smooth. */
static unsigned shared_grain(int x, int y, int channel)
{
    return (unsigned)(x / 9 + y / 7 * channel) + noise(x, y, 0, 24) + noise(x, y, 1, 24);
}

static unsigned deep_grey(int x, int y, int channel)
{
    (void)channel;
    return (unsigned)(50 * x + 20 * y) + noise(x, y, 0, 4000);
}

static unsigned stretched_grain(int x, int y, int channel)
{
    return 257 * grain(x, y, channel);
}

/* A dithered picture, whose colours are too many for a palette only if taken all together. */
static unsigned few_colours(int x, int y, int channel)
{
    return noise((int)noise(x, y, 0, 12) + x / 40, y / 30, channel, 256);
}

/* Lines of letters from a small alphabet, dark on white. */
static unsigned page(int x, int y, int channel)
{
    (void)channel;
    const int letter = (int)noise(x / 8, y / 24, 0, 20);
    const bool ink = y % 24 < 12 && x % 8 < 6 && noise(x % 8, y % 24, letter, 3) == 0;
    return ink ? 30 : 255;
}

static unsigned narrow_tiles(int x, int y, int channel)
{
    return grain(x % 16, y, channel);
}

static unsigned wide_tiles(int x, int y, int channel)
{
    return grain(x % 300, y, channel);
}

/* The order of a sample's bytes makes next to no odds. */
static size_t yardstick(const gf_image *image)
{
    const size_t size = gf_image_size(&image->layout), row = gf_row_size(&image->layout);
    const uint8_t *bytes = gf_image_row(image, 0);
    uLongf room = compressBound(size);
    uint8_t *filtered = malloc(size + room);
    assert_non_null(filtered);
    for (size_t i = 0; i < size; i++)
        filtered[i] = (uint8_t)(bytes[i] - (i < row ? 0 : bytes[i - row]));
    assert_int_equal(compress2(filtered + size, &room, filtered, size, 1), Z_OK);
    free(filtered);
    return room;
}

static void the_default_level_keeps_up_with_zlibs_quickest(void **state)
{
    (void)state;
    static const struct {
        painter *picture;
        int width, height, channels;
        gf_sample sample;
        size_t percent;
    } CASES[] = {
        {grain, 700, 300, 3, GF_U8, 100},
        {grain, 700, 300, 1, GF_U8, 100},
        {shared_grain, 700, 300, 3, GF_U8, 105},
        {shared_grain, 700, 300, 4, GF_U8, 110},
        {deep_grey, 700, 150, 3, GF_U16, 100},
        {stretched_grain, 700, 150, 3, GF_U16, 100},
        {few_colours, 700, 300, 3, GF_U8, 80},
        {narrow_tiles, 1000, 200, 3, GF_U8, 100},
        {wide_tiles, 1000, 200, 3, GF_U8, 100},
        {page, 800, 600, 3, GF_U8, 60},
        {page, 800, 600, 1, GF_U8, 70},
        {page, 1600, 800, 3, GF_U8, 100}, /* too large for a thorough search */
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        gf_image image = paint(CASES[i].width, CASES[i].height, CASES[i].channels, CASES[i].sample,
                               CASES[i].picture);
        assert_in_range(check_written(&image, 1), 1, yardstick(&image) * CASES[i].percent / 100);
        gf_image_free(&image);
    }
}

/* Noise on a slope, in which matches are rare and Average predicts better than Up. */
static gf_image make_grain(int width, int height, gf_sample sample)
{
    const gf_image image = make_image(width, height, 3, sample);
    uint64_t seed = 3;
    for (int y = 0; y < height; y++) {
        uint8_t *row = gf_image_row(&image, y);
        for (size_t i = 0; i < gf_row_size(&image.layout); i++)
            row[i] = (uint8_t)(60 + y / 4 + random_int(&seed, 0, 15) + random_int(&seed, 0, 15));
    }
    return image;
}

static void the_default_level_is_within_1_percent_of_the_next_on_grain(void **state)
{
    (void)state;
    static const int shapes[][3] = {{700, 300, GF_U8}, {60, 600, GF_U16}, {40000, 5, GF_U8}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        gf_image image = make_grain(shapes[i][0], shapes[i][1], (gf_sample)shapes[i][2]);
        const size_t next = check_written(&image, 2);
        assert_in_range(check_written(&image, 1), 1, next + next / 100); /* Up costs 3% */
        gf_image_free(&image);
    }
}

/* Lines of letters from a small alphabet, dark on white. */
static gf_image make_page(void)
{
    const gf_image image = make_image(800, 600, 3, GF_U8);
    for (int y = 0; y < 600; y++)
        for (int x = 0; x < 800; x++) {
            uint64_t place = (uint64_t)(y / 24 * 100 + x / 8) << 40;
            const int letter = random_int(&place, 0, 19);
            uint64_t dot = (uint64_t)(letter * 96 + y % 24 * 8 + x % 8) << 40;
            const bool ink = y % 24 < 12 && x % 8 < 6 && random_bits(&dot) % 3 == 0;
            memset(gf_image_row(&image, y) + 3 * (ptrdiff_t)x, ink ? 30 : 255, 3);
        }
    return image;
}

static void the_default_level_beats_zlibs_quickest_on_a_page_of_text(void **state)
{
    (void)state;
    gf_image image = make_page();
    uLongf size = gf_image_size(&image.layout);
    uint8_t *stream = malloc(size);
    assert_int_equal(compress2(stream, &size, image.pixels, size, 1), Z_OK);
    assert_in_range(check_written(&image, 1), 1, size * 3 / 4);
    free(stream);
    gf_image_free(&image);
}

static void a_high_level_is_no_larger_than_the_default_on_few_colours(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        gf_image image = paint(700, 300, 3, GF_U8, i ? page : few_colours);
        assert_in_range(check_written(&image, 7), 1, check_written(&image, 1));
        gf_image_free(&image);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_level_keeps_up_with_zlibs_quickest),
        cmocka_unit_test(the_default_level_is_within_1_percent_of_the_next_on_grain),
        cmocka_unit_test(the_default_level_beats_zlibs_quickest_on_a_page_of_text),
        cmocka_unit_test(a_high_level_is_no_larger_than_the_default_on_few_colours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
