/* Pixels against libpng, in both directions. Labels: stb threads */
#include <png.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "libpng_reader.h"

typedef struct {
    int width, height;
    int colour_type, depth;
    bool interlaced, transparent;
    int filters;
    int threads;
} recipe;

static void append(png_structp png, png_bytep data, size_t size)
{
    gf_error error;
    assert_succeeds(gf_bytes_append(png_get_io_ptr(png), data, size, &error), &error);
}

/* Few levels, so that the filters meet ties and some pixels match the transparent colour. */
static void fill(uint8_t *bytes, size_t size, uint64_t *seed)
{
    static const uint8_t LEVELS[] = {0, 0, 0, 0, 0, 1, 2, 3, 127, 128, 254, 255};
    for (size_t i = 0; i < size; i++)
        bytes[i] = random_bits(seed) % 4 ? LEVELS[random_bits(seed) % sizeof LEVELS]
                                         : (uint8_t)random_bits(seed);
}

static gf_bytes write_with_libpng(const recipe *wanted)
{
    uint64_t seed = 3;
    gf_bytes file = {0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, append, NULL);
    png_set_IHDR(png, info, (png_uint_32)wanted->width, (png_uint_32)wanted->height, wanted->depth,
                 wanted->colour_type, wanted->interlaced, 0, 0);
    png_set_filter(png, 0, wanted->filters);
    png_set_compression_level(png, 1);
    png_color palette[256];
    fill((uint8_t *)palette, sizeof palette, &seed);
    if (wanted->colour_type == PNG_COLOR_TYPE_PALETTE)
        png_set_PLTE(png, info, palette, 1 << wanted->depth);
    if (wanted->transparent)
        png_set_tRNS(png, info, (const uint8_t[]){0, 77}, 2, &(png_color_16){0});
    png_write_info(png, info);

    const size_t size = png_get_rowbytes(png, info);
    uint8_t *row = malloc(size);
    assert_non_null(row);
    for (int y = png_set_interlace_handling(png) * wanted->height; y > 0; y--) {
        fill(row, size, &seed);
        png_write_row(png, row);
    }
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
    free(row);
    return file;
}

static bool decode_on(int threads, gf_span file, gf_image *image, gf_error *error)
{
    const int descriptor = file_holding(file);
    const bool ok = gf_load_image(descriptor, &(gf_read_options){.threads = threads}, image, error);
    close(descriptor);
    return ok;
}

static void check_reading(const recipe *wanted)
{
    gf_bytes file = write_with_libpng(wanted);
    gf_image expected = read_with_libpng(&file), found;
    gf_error error;
    assert_succeeds(decode_on(wanted->threads, gf_span_of(&file), &found, &error), &error);
    assert_same_image(&found, &expected);
    assert_int_equal(found.layout.has_alpha,
                     wanted->transparent || (wanted->colour_type & PNG_COLOR_MASK_ALPHA));
    gf_image_free(&found);
    gf_image_free(&expected);
    gf_bytes_free(&file);
}

static void reads_every_layout(void **state)
{
    (void)state;
    static const int KINDS[][2] = {{0, 1}, {0, 2}, {0, 4}, {0, 8}, {0, 16}, {2, 8}, {2, 16}, {3, 1},
                                   {3, 2}, {3, 4}, {3, 8}, {4, 8}, {4, 16}, {6, 8}, {6, 16}};
    static const int SIZES[][2] = {{1, 1}, {1, 9}, {2, 3}, {3, 16}, {67, 35}};
    static const int FILTERS[] = {PNG_FILTER_NONE, PNG_FILTER_SUB,   PNG_FILTER_UP,
                                  PNG_FILTER_AVG,  PNG_FILTER_PAETH, PNG_ALL_FILTERS};
    for (size_t k = 0; k < COUNT_OF(KINDS); k++)
        for (size_t s = 0; s < COUNT_OF(SIZES); s++)
            for (size_t f = 0; f < COUNT_OF(FILTERS); f++)
                for (int flags = 0; flags < (KINDS[k][0] & PNG_COLOR_MASK_ALPHA ? 2 : 4); flags++)
                    check_reading(&(recipe){SIZES[s][0], SIZES[s][1], KINDS[k][0], KINDS[k][1],
                                            flags & 1, flags & 2, FILTERS[f], 1});
}

static void reads_more_than_its_buffers_hold(void **state)
{
    (void)state;
    check_reading(&(recipe){901, 700, PNG_COLOR_TYPE_RGB, 8, .filters = PNG_FILTER_PAETH});
    check_reading(&(recipe){70001, 3, PNG_COLOR_TYPE_RGBA, 16, .filters = PNG_ALL_FILTERS});
}

static void compare_with_one_thread(int threads)
{
    const recipe large = {
        1201, 700, PNG_COLOR_TYPE_RGB, 8, .filters = PNG_ALL_FILTERS, .threads = threads};
    check_reading(&large);
    gf_bytes file = write_with_libpng(&large);
    for (size_t tenths = 1; tenths < 10; tenths += 4)
        for (int cut = 0; cut < 2; cut++) {
            const size_t at = file.size * tenths / 10;
            const gf_span damaged = {file.data, cut ? at : file.size};
            gf_image image;
            gf_error alone, threaded;
            file.data[at] ^= 1;
            assert_false(decode_on(1, damaged, &image, &alone));
            assert_false(decode_on(threads, damaged, &image, &threaded));
            assert_string_equal(threaded.message, alone.message);
            file.data[at] ^= 1;
        }
    gf_bytes_free(&file);
}

static void threads_that_work_ahead_change_no_pixel_and_no_error(void **state)
{
    (void)state;
    compare_with_one_thread(3);
    compare_with_one_thread(6);
}

/* The chunk's data, which the caller may change. */
static uint8_t *find_chunk(const gf_bytes *file, const char *type)
{
    const size_t at = gf_span_find(gf_span_of(file), gf_span_of_text(type));
    return at < file->size ? file->data + at + 4 : NULL;
}

static void a_key_counts_only_within_its_depth(void **state)
{
    (void)state;
    static const int KINDS[][2] = {{0, 1}, {0, 2}, {0, 4}, {0, 8}, {2, 8}};
    for (size_t k = 0; k < 2 * COUNT_OF(KINDS); k++) {
        const int *kind = KINDS[k / 2];
        gf_bytes file =
            write_with_libpng(&(recipe){40, 30, kind[0], kind[1], k % 2, true, PNG_FILTER_NONE, 1});
        gf_image expected = read_with_libpng(&file), found;
        uint8_t *key = find_chunk(&file, "tRNS");
        const size_t size = gf_load_be32(key - 8);
        for (size_t at = 0; at < size; at += 2)
            gf_store_be16(key + at, 0xFFFFU << kind[1]);
        gf_store_be32(key + size, (uint32_t)crc32(0, key - 4, (uInt)size + 4));
        gf_error error;
        assert_succeeds(decode(gf_span_of(&file), &found, &error), &error);
        assert_same_image(&found, &expected);
        gf_image_free(&found);
        gf_image_free(&expected);
        gf_bytes_free(&file);
    }
}

/* Writes the image as the result of a source with a palette. */
static gf_bytes encode_after_palette(const gf_image *image)
{
    gf_bytes source = write_with_libpng(&(recipe){1, 1, PNG_COLOR_TYPE_PALETTE, 1, .threads = 1});
    const int input = file_holding(gf_span_of(&source)), output = file_holding(GF_LITERAL(""));
    const gf_write_options options = {.format = GF_FORMAT_PNG, .compression = 1, .threads = 3};
    gf_error error;
    gf_reader *origin = gf_reader_open(input, &(gf_read_options){0}, &error);
    assert_succeeds(origin, &error);
    gf_writer *writer = gf_writer_open(output, &image->layout, origin, &options, &error);
    assert_succeeds(writer && gf_write_image(writer, image, &error), &error);
    gf_writer_close(writer);
    gf_reader_close(origin);
    close(input);
    gf_bytes_free(&source);
    return content_of(output);
}

/* New colours keep coming down to the last row, over several granules. Grain, in the lower half,
 * makes rows that are held uncompressed. */
static gf_image draw_colours(int colours, int channels, bool grainy)
{
    gf_image image = make_image(1001, 300, channels, GF_U8);
    uint64_t seed = 1;
    for (int y = 0; y < 300; y++) {
        const int newest = y * (colours - 1) / 299;
        uint8_t grain[1001];
        fill(grain, sizeof grain, &seed);
        for (int x = 0; x < 1001; x++) {
            const int colour =
                grainy && y >= 150 && x > 2 ? grain[x] % (newest + 1) : newest / (1 + x % 3);
            const uint8_t pixel[4] = {(uint8_t)colour, (uint8_t)(colour >> 8), 9, (uint8_t)~colour};
            memcpy(gf_image_row(&image, y) + (ptrdiff_t)x * channels, pixel, (size_t)channels);
        }
    }
    return image;
}

static void a_palette_is_kept_if_the_result_fits_one(void **state)
{
    (void)state;
    static const int CASES[][2] = {{1, 1}, {2, 1}, {3, 2}, {16, 4}, {17, 8}, {256, 8}, {257, 0}};
    for (size_t i = 0; i < 4 * COUNT_OF(CASES); i++) {
        const int colours = CASES[i / 4][0], depth = CASES[i / 4][1];
        gf_image image = draw_colours(colours, 3 + (int)(i % 2), i % 4 >= 2);
        gf_bytes file = encode_after_palette(&image);
        const uint8_t *header = find_chunk(&file, "IHDR");
        assert_int_equal(header[9] == PNG_COLOR_TYPE_PALETTE ? header[8] : 0, depth);
        gf_image found = read_with_libpng(&file);
        assert_same_image(&found, &image);
        if (depth == 0) {
            gf_bytes plain = encode(&image, (gf_write_options){GF_FORMAT_PNG, .compression = 1});
            assert_true(gf_span_equals(gf_span_of(&file), gf_span_of(&plain)));
            gf_bytes_free(&plain);
        }
        gf_image_free(&found);
        gf_image_free(&image);
        gf_bytes_free(&file);
    }
}

static void check_writing(int width, int height, int channels, gf_sample sample, int level)
{
    gf_image image = make_image(width, height, channels, sample);
    check_written(&image, level);
    gf_image_free(&image);
}

static void writes_every_layout_at_every_level(void **state)
{
    (void)state;
    for (int level = 0; level <= 9; level++)
        for (int channels = 1; channels <= 4; channels++)
            for (gf_sample sample = GF_U8; sample <= GF_U16; sample++) {
                check_writing(1, 1, channels, sample, level);
                check_writing(53, 37, channels, sample, level);
            }
}

/* Around the least width at which pixels are matched, and that of a probe's stretch. */
static void writes_narrow_pictures(void **state)
{
    (void)state;
    static const int WIDTHS[] = {2, 7, 8, 9, 31, 32, 33, 127, 129, 257};
    for (size_t i = 0; i < COUNT_OF(WIDTHS); i++)
        for (int channels = 1; channels <= 4; channels++)
            for (gf_sample sample = GF_U8; sample <= GF_U16; sample++) {
                check_writing(WIDTHS[i], 2, channels, sample, 1);
                check_writing(WIDTHS[i], 40, channels, sample, 1);
            }
}

static void writes_several_granules(void **state)
{
    (void)state;
    for (int level = 0; level <= 3; level++) {
        check_writing(1001, 333, 3, GF_U8, level);
        check_writing(70001, 3, 4, GF_U16, level);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_layout),
        cmocka_unit_test(reads_more_than_its_buffers_hold),
        cmocka_unit_test(threads_that_work_ahead_change_no_pixel_and_no_error),
        cmocka_unit_test(a_key_counts_only_within_its_depth),
        cmocka_unit_test(a_palette_is_kept_if_the_result_fits_one),
        cmocka_unit_test(writes_every_layout_at_every_level),
        cmocka_unit_test(writes_narrow_pictures),
        cmocka_unit_test(writes_several_granules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
