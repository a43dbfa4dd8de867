/* The compressors for photos, against zlib's inflating. Labels: */
#include "memory_files.h"

#if GF_FAST_CODECS
#include <stdlib.h>
#include <zlib.h>

#include "codec/png/deflate_photo.h"
#include "codec/png/pixel_forecast.h"

enum {
    SIZE = 200000
};

static const size_t WIDTHS[] = {8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129, 700, 5461, 11000};
static const size_t PIXELS[] = {GF_RGB_BYTES, GF_RGBA_BYTES, GF_DEEP_BYTES};

/* Frees the piece. */
static void assert_holds(gf_bytes piece, gf_span expected)
{
    uint8_t *plain = malloc(expected.size + 1);
    z_stream zlib = {piece.data, (uInt)piece.size, .next_out = plain,
                     .avail_out = (uInt)expected.size + 1};
    assert_int_equal(inflateInit2(&zlib, -MAX_WBITS), Z_OK);
    assert_int_equal(inflate(&zlib, Z_SYNC_FLUSH), Z_OK);
    /* It is between two blocks, and on a byte. */
    assert_int_equal(zlib.data_type, 128);
    assert_int_equal(zlib.avail_in, 0);
    assert_true(gf_span_equals((gf_span){plain, zlib.total_out}, expected));
    inflateEnd(&zlib);
    free(plain);
    gf_bytes_free(&piece);
}

static void grain_survives_at_any_length(void **state)
{
    (void)state;
    uint8_t *grain = malloc(SIZE);
    gf_deflater deflater = {0};
    uint64_t seed = 11;
    for (size_t i = 0; i < SIZE; i++)
        grain[i] = (uint8_t)(i % 5003 ? random_int(&seed, -20, 20) : random_int(&seed, 0, 255));
    for (size_t length = SIZE - 24; length <= SIZE; length++) {
        gf_bytes piece = {0};
        gf_error error;
        assert_succeeds(gf_deflate_literals(&deflater, (gf_span){grain, length}, 0, &piece, &error),
                        &error);
        assert_holds(piece, (gf_span){grain, length});
    }
    gf_deflater_free(&deflater);
    free(grain);
}

/* Pixels that repeat near and far, singly and in a few long runs; that differ from an earlier one
 * in a single bit; that are grey at 16 bits; and that are new. */
static gf_filtered_rows make_rows(size_t width, size_t pixel, uint64_t *seed)
{
    const size_t stride = 1 + pixel * width, count = SIZE / stride * width;
    uint8_t *rows = calloc(SIZE / stride * stride + GF_ROWS_SLACK, 1);
    for (size_t i = 0; i < count; i++) {
        uint8_t *bytes = rows + i / width + 1 + i * pixel;
        const int kind = i % 3000 > 2850 ? 0 : random_int(seed, 1, 8);
        const size_t back = kind ? (size_t)random_int(seed, 1, kind == 1 ? 6000 : 300) : 1;
        for (size_t k = 0; k < pixel; k++)
            bytes[k] = kind == 7 && k >= 2 ? bytes[k - 2] : (uint8_t)random_bits(seed);
        if (kind < 7 && back <= i)
            memcpy(bytes, rows + (i - back) / width + 1 + (i - back) * pixel, pixel);
        if (kind == 6)
            bytes[random_bits(seed) % pixel] ^= (uint8_t)(1 << random_int(seed, 0, 7));
        if (i % width == 0)
            bytes[-1] = (uint8_t)random_int(seed, 0, 4);
    }
    return (gf_filtered_rows){{rows, SIZE / stride * stride}, stride, pixel};
}

static gf_pixel_forecast forecast_for(gf_filtered_rows rows)
{
    gf_bytes memory = {0};
    gf_pixel_matches matches;
    gf_pixel_forecast forecast;
    gf_error error;
    assert_succeeds(gf_match_pixels(rows, &memory, &matches, &error), &error);
    gf_forecast_pixels(&matches, 1, &forecast);
    gf_bytes_free(&memory);
    return forecast;
}

static void assert_survives(gf_deflater *deflater, gf_filtered_rows rows)
{
    gf_bytes piece = {0};
    gf_error error;
    assert_succeeds(gf_deflate_pixels(deflater, rows, &piece, &error), &error);
    assert_holds(piece, rows.bytes);
}

static void pixels_survive_at_any_width(void **state)
{
    (void)state;
    gf_deflater deflater = {0};
    uint64_t seed = 13;
    for (size_t w = 0; w < COUNT_OF(WIDTHS); w++)
        for (size_t p = 0; p < COUNT_OF(PIXELS); p++) {
            const gf_filtered_rows rows = make_rows(WIDTHS[w], PIXELS[p], &seed);
            assert_int_equal(forecast_for(rows).best, GF_BY_PIXELS);
            assert_survives(&deflater, rows);
            free((void *)rows.bytes.data);
        }
    gf_deflater_free(&deflater);
}

/* Forty greys, most pairs of which are somewhere in the window. */
static void pairs_survive_at_any_width(void **state)
{
    (void)state;
    uint8_t *bytes = calloc(SIZE + GF_ROWS_SLACK, 1);
    gf_deflater deflater = {0};
    uint64_t seed = 15;
    for (size_t w = 0; w < COUNT_OF(WIDTHS); w++) {
        const size_t stride = 1 + GF_RGB_BYTES * WIDTHS[w];
        const gf_filtered_rows rows = {{bytes, SIZE / stride * stride}, stride, GF_RGB_BYTES};
        for (size_t i = 0; i < SIZE / stride * WIDTHS[w]; i++)
            memset(bytes + i / WIDTHS[w] + 1 + GF_RGB_BYTES * i, random_int(&seed, 0, 39),
                   GF_RGB_BYTES);
        const gf_pixel_forecast forecast = forecast_for(rows);
        assert_true(forecast.best == GF_BY_PIXELS && forecast.suits_pairs);
        assert_survives(&deflater, rows);
    }
    gf_deflater_free(&deflater);
    free(bytes);
}

static void noise_and_runs_are_left_to_other_methods(void **state)
{
    (void)state;
    uint8_t *bytes = calloc(SIZE + GF_ROWS_SLACK, 1);
    gf_deflater deflater = {0};
    uint64_t seed = 17;
    for (size_t p = 0; p < COUNT_OF(PIXELS); p++)
        for (int noisy = 0; noisy <= 1; noisy++) {
            const size_t stride = 1 + 500 * PIXELS[p];
            const gf_filtered_rows rows = {{bytes, SIZE / stride * stride}, stride, PIXELS[p]};
            for (size_t i = 0; i < SIZE; i++)
                bytes[i] = (uint8_t)(noisy ? random_bits(&seed) % 64 : i / 999);
            assert_int_equal(forecast_for(rows).best, noisy ? GF_BY_LITERALS : GF_BY_SEARCH);
            assert_survives(&deflater, rows);
        }
    gf_deflater_free(&deflater);
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grain_survives_at_any_length),
        cmocka_unit_test(pixels_survive_at_any_width),
        cmocka_unit_test(pairs_survive_at_any_width),
        cmocka_unit_test(noise_and_runs_are_left_to_other_methods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int main(void)
{
    print_message("skipped: this build has only stb\n");
    return 0;
}
#endif
