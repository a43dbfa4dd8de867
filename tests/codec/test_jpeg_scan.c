/* gfilter's own JPEG codec against libjpeg, in each instruction set. Labels: threads */
#include "memory_files.h"

#if GF_FAST_CODECS
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <jpeglib.h>

#include "base/integers.h"
#include "codec/jpeg/scan/encoder.h"
#include "codec/jpeg/scan/sequential.h"

typedef enum {
    NOISE,
    EXTREMES, /* black and white blocks and pixels, for the largest values */
    SPARSE,   /* a faint fine pattern, for long runs of zeros */
    PATCHES,  /* flat areas between detailed ones */
    CONTENTS,
} content;

typedef struct {
    int width, height, components;
    int across, down;
    int quality;
    content content;
    int restart_interval;
    bool optimised, shared_tables;
    int script; /* 0 for one scan, 1 for libjpeg's progression, 2 for SEPARATE_SCANS */
} recipe;

/* No scan is interleaved but one of two components, and bands are refined apart. */
static const jpeg_scan_info SEPARATE_SCANS[] = {
    {1, {0}, 0, 0, 0, 2},  {1, {0}, 0, 0, 2, 1},    {1, {0}, 1, 1, 0, 0},  {1, {0}, 2, 63, 0, 3},
    {1, {0}, 2, 9, 3, 2},  {1, {0}, 10, 63, 3, 2},  {1, {0}, 2, 63, 2, 1}, {1, {0}, 2, 63, 1, 0},
    {1, {0}, 0, 0, 1, 0},  {2, {1, 2}, 0, 0, 0, 1}, {1, {2}, 0, 0, 1, 0},  {1, {1}, 0, 0, 1, 0},
    {1, {2}, 1, 63, 0, 0}, {1, {1}, 1, 63, 0, 0}};

static gf_image paint(const recipe *wanted, uint64_t *seed)
{
    gf_image image = make_image(wanted->width, wanted->height, wanted->components, GF_U8);
    for (int y = 0; y < wanted->height; y++)
        for (int i = 0; i < wanted->width * wanted->components; i++) {
            const int x = i / wanted->components, noise = random_int(seed, 0, 255);
            uint8_t *sample = gf_image_row(&image, y) + i;
            if (wanted->content == NOISE)
                *sample = (uint8_t)noise;
            else if (wanted->content == EXTREMES)
                *sample = (y / 16 % 2 ? noise : x / 8 + y / 8) % 2 ? 255 : 0;
            else if (wanted->content == SPARSE)
                *sample = (uint8_t)(120 + (x + y * (x / 8 % 2)) % 2 * 12 + noise / 250);
            else if (y % 200 < 150)
                *sample = 255;
        }
    return image;
}

static gf_bytes compress_with_libjpeg(const gf_image *image, const recipe *wanted)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&codec);
    unsigned char *file = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&codec, &file, &size);
    codec.image_width = (JDIMENSION)wanted->width;
    codec.image_height = (JDIMENSION)wanted->height;
    codec.input_components = wanted->components;
    codec.in_color_space = wanted->components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, wanted->quality, TRUE);
    codec.comp_info[0].h_samp_factor = wanted->across;
    codec.comp_info[0].v_samp_factor = wanted->down;
    codec.restart_interval = (unsigned)wanted->restart_interval;
    codec.optimize_coding = wanted->optimised;
    for (int c = 1; wanted->shared_tables && c < wanted->components; c++)
        codec.comp_info[c].dc_tbl_no = codec.comp_info[c].ac_tbl_no = 0;
    if (wanted->script == 1)
        jpeg_simple_progression(&codec);
    if (wanted->script == 2) {
        codec.scan_info = SEPARATE_SCANS;
        codec.num_scans = wanted->components == 1 ? 9 : (int)COUNT_OF(SEPARATE_SCANS);
    }
    jpeg_start_compress(&codec, TRUE);
    for (int y = 0; y < wanted->height; y++)
        jpeg_write_scanlines(&codec, &(JSAMPROW){gf_image_row(image, y)}, 1);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    return (gf_bytes){file, size, size};
}

static gf_image decompress_with_libjpeg(const gf_bytes *file)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct codec = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, file->data, file->size);
    jpeg_read_header(&codec, TRUE);
    jpeg_start_decompress(&codec);
    gf_image image = make_image((int)codec.output_width, (int)codec.output_height,
                                codec.output_components, GF_U8);
    for (int y = 0; y < image.layout.height; y++)
        jpeg_read_scanlines(&codec, &(JSAMPROW){gf_image_row(&image, y)}, 1);
    jpeg_destroy_decompress(&codec);
    return image;
}

/* Returns where the scan starts. */
static size_t find_frame(const gf_bytes *file, gf_jpeg_frame *frame)
{
    const int descriptor = file_holding(gf_span_of(file));
    gf_error error;
    gf_reader *reader = gf_reader_open(descriptor, &(gf_read_options){0}, &error);
    assert_succeeds(reader, &error);
    const gf_scan_source scan = gf_reader_source(reader).scan;
    assert_non_null(scan.frame);
    *frame = *scan.frame;
    gf_reader_close(reader);
    close(descriptor);
    return file->size - scan.size;
}

static bool decode_with(const gf_jpeg_routines *routines, const gf_bytes *file, int threads,
                        const gf_image *image, gf_error *error)
{
    gf_jpeg_frame frame;
    const size_t start = find_frame(file, &frame);
    gf_input input;
    gf_scan_ending ending = {0};
    gf_coefficient_source source = {0};
    assert_succeeds(
        gf_input_open(&input, file_holding(gf_span_after(gf_span_of(file), start)), error) &&
            gf_sequential_open(&frame, &input, &ending, &source, error),
        error);
    gf_jpeg_decoder *decoder = gf_jpeg_decoder_create(&frame, routines, source, error);
    assert_succeeds(decoder, error);
    const bool ok = gf_jpeg_decoder_read(decoder, image, 0, threads, error);
    gf_jpeg_decoder_free(decoder);
    close(input.descriptor);
    gf_input_close(&input);
    return ok;
}

static void check_decoding(const gf_bytes *file, int threads)
{
    gf_image expected = decompress_with_libjpeg(file);
    const gf_layout *layout = &expected.layout;
    for (int rank = 0; gf_jpeg_routines_at(rank); rank++) {
        gf_image found = make_image(layout->width, layout->height, layout->channels, GF_U8);
        gf_error error;
        assert_succeeds(decode_with(gf_jpeg_routines_at(rank), file, threads, &found, &error),
                        &error);
        assert_same_image(&found, &expected);
        gf_image_free(&found);
    }
    gf_image_free(&expected);
}

static void check_encoding(const gf_image *image, const gf_bytes *file, int band_mcus)
{
    gf_jpeg_frame frame;
    const size_t start = find_frame(file, &frame);
    const int rows = band_mcus * GF_DCT_SIDE * frame.blocks_down;
    for (int rank = 0; gf_jpeg_routines_at(rank); rank++) {
        gf_error error;
        gf_jpeg_encoder *encoder =
            gf_jpeg_encoder_create(&frame, gf_jpeg_routines_at(rank), &error);
        assert_succeeds(encoder, &error);
        gf_bytes scan = {0}, packed = {0};
        for (int y = 0; y < frame.height; y += rows, packed.size = 0) {
            const gf_image band = gf_image_rows(image, y, gf_min(rows, frame.height - y));
            assert_succeeds(gf_jpeg_encoder_pack(encoder, &band, &packed, &error) &&
                                gf_jpeg_encoder_join(encoder, gf_span_of(&packed), &scan, &error),
                            &error);
        }
        assert_succeeds(gf_jpeg_encoder_finish(encoder, &scan, &error), &error);
        assert_int_equal(scan.size, file->size - start - 2);
        assert_memory_equal(scan.data, file->data + start, scan.size);
        gf_jpeg_encoder_free(encoder);
        gf_bytes_free(&scan);
        gf_bytes_free(&packed);
    }
}

static recipe random_recipe(uint64_t *seed, int width, int height)
{
    const bool grey = random_int(seed, 0, 4) == 0;
    return (recipe){width,
                    height,
                    grey ? 1 : 3,
                    grey || width <= 4 ? 1 : random_int(seed, 1, 2),
                    grey ? 1 : random_int(seed, 1, 2),
                    gf_min(random_int(seed, 1, 120), 100),
                    .content = (content)random_int(seed, 0, CONTENTS - 1)};
}

static void need_routines(void **state)
{
    (void)state;
    if (!gf_jpeg_routines_at(0))
        skip(); /* this processor leaves everything to libjpeg */
}

static void writes_libjpegs_bytes_and_reads_its_pixels(void **state)
{
    need_routines(state);
    static const int WIDTHS[] = {1, 5, 16, 17, 120, 128, 129, 255, 256, 257, 2048, 2049, 2311};
    uint64_t seed = 1;
    for (size_t i = 0; i < 240; i++) {
        const int width = i % 4 ? random_int(&seed, 1, 300) : WIDTHS[i / 4 % COUNT_OF(WIDTHS)];
        const recipe wanted = random_recipe(&seed, width, random_int(&seed, 1, 50));
        gf_image image = paint(&wanted, &seed);
        gf_bytes file = compress_with_libjpeg(&image, &wanted);
        check_encoding(&image, &file, random_int(&seed, 1, 3));
        check_decoding(&file, 1);
        gf_bytes_free(&file);
        gf_image_free(&image);
    }
}

static gf_bytes random_large_file(uint64_t *seed)
{
    static const int INTERVALS[] = {0, 0, 0, 1, 4, 100, 3000};
    recipe wanted = random_recipe(seed, random_int(seed, 900, 1100), 900);
    wanted.restart_interval = INTERVALS[random_bits(seed) % COUNT_OF(INTERVALS)];
    wanted.optimised = random_int(seed, 0, 1);
    wanted.shared_tables = random_int(seed, 0, 3) == 0;
    gf_image image = paint(&wanted, seed);
    const gf_bytes file = compress_with_libjpeg(&image, &wanted);
    gf_image_free(&image);
    return file;
}

static void threads_read_any_tables_and_restarts(void **state)
{
    need_routines(state);
    uint64_t seed = 2;
    for (int i = 0; i < 12; i++) {
        gf_bytes file = random_large_file(&seed);
        check_decoding(&file, 3);
        gf_bytes_free(&file);
    }
}

static void damage_gives_one_result_on_any_threads(void **state)
{
    need_routines(state);
    uint64_t seed = 3;
    int refused = 0;
    for (int i = 0; i < 8; i++) {
        gf_bytes file = random_large_file(&seed);
        gf_image found[2] = {decompress_with_libjpeg(&file), decompress_with_libjpeg(&file)};
        const size_t at = file.size / 3 + random_bits(&seed) % (file.size / 2);
        memcpy(file.data + at, i % 2 ? "\xFF\0\xFF\0\xFF\0" : "\1\2\3\4\5\6", 6);
        gf_error errors[2];
        const bool ok = decode_with(gf_jpeg_routines_at(0), &file, 1, &found[0], &errors[0]);
        assert_int_equal(decode_with(gf_jpeg_routines_at(0), &file, 3, &found[1], &errors[1]), ok);
        if (ok)
            assert_same_image(&found[1], &found[0]);
        else
            assert_string_equal(errors[1].message, errors[0].message);
        refused += !ok;
        gf_image_free(&found[0]);
        gf_image_free(&found[1]);
        gf_bytes_free(&file);
    }
    assert_in_range(refused, 4, 7);
}

static void progressive_pictures_give_libjpegs_pixels(void **state)
{
    need_routines(state);
    uint64_t seed = 5;
    for (int i = 0; i < 100; i++) {
        const int least = i % 50 ? 1 : 900, width = least + random_int(&seed, 0, 300);
        recipe wanted = random_recipe(&seed, width, least + random_int(&seed, 0, 50));
        wanted.script = random_int(&seed, 1, 2);
        wanted.restart_interval = i % 3 ? 0 : random_int(&seed, 1, 9);
        gf_image image = paint(&wanted, &seed), found;
        gf_bytes file = compress_with_libjpeg(&image, &wanted);
        gf_image expected = decompress_with_libjpeg(&file);
        const int descriptor = file_holding(gf_span_of(&file));
        gf_error error;
        gf_reader *reader = gf_reader_open(descriptor, &(gf_read_options){.threads = 3}, &error);
        assert_succeeds(reader, &error);
        assert_non_null(gf_reader_source(reader).unpack); /* or libjpeg is decoding */
        assert_succeeds(gf_read_image(reader, &found, &error), &error);
        assert_same_image(&found, &expected);
        assert_false(gf_reader_info(reader)->may_be_damaged);
        gf_reader_close(reader);
        close(descriptor);
        gf_bytes_free(&file);
        gf_image_free(&image);
        gf_image_free(&found);
        gf_image_free(&expected);
    }
}

/* Raising the quantisers of a finished file makes values that no picture has. */
static void values_that_overflow_give_libjpeg_turbos_pixels(void **state)
{
    need_routines(state);
#ifndef __x86_64__
    skip(); /* its code for other processors overflows in other ways */
#endif
    uint64_t seed = 4;
    for (int i = 0; i < 60; i++) {
        recipe wanted = random_recipe(&seed, 100, 40);
        wanted.quality = 100;
        gf_image image = paint(&wanted, &seed);
        gf_bytes file = compress_with_libjpeg(&image, &wanted);
        uint8_t *table = file.data + gf_span_find(gf_span_of(&file), GF_LITERAL("\xFF\xDB")) + 5;
        for (int k = 0; k < GF_DCT_AREA; k++)
            table[k] = (uint8_t)random_int(&seed, 0, i % 2 ? 255 : 16);
        check_decoding(&file, 1);
        gf_bytes_free(&file);
        gf_image_free(&image);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_libjpegs_bytes_and_reads_its_pixels),
        cmocka_unit_test(threads_read_any_tables_and_restarts),
        cmocka_unit_test(damage_gives_one_result_on_any_threads),
        cmocka_unit_test(progressive_pictures_give_libjpegs_pixels),
        cmocka_unit_test(values_that_overflow_give_libjpeg_turbos_pixels),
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
