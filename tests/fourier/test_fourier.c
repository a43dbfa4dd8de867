/* Fourier transforms and deconvolution on every back end: against the double-precision reference,
 * and against each other, bit for bit. It takes the settings of test_backends. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "backends/inputs.h"
#include "backends/tolerance.h"
#include "base/integers.h"
#include "support/testing.h"

static const gf_filter_options BY_FFT = {.method = GF_METHOD_FFT};

static void check_on_noise(uint64_t *seed, trial job, int width, int height, pixel_kind kind,
                           gf_sample sample)
{
    gf_image input = noise_image(seed, width, height, kind, sample);
    cut_at_random(seed, &job, height);
    check_trial(&job, &input, GENERAL_BOUND);
    gf_image_free(&input);
}

/* OpenCL takes every border on two kinds of pixel, and the CPU every other kind too. */
static void check_at_random(uint64_t *seed, int round, trial job, int largest)
{
    const bool usual = round % 36 < 12;
    const pixel_kind kind = !usual           ? (pixel_kind)random_int(seed, GREY, CMYK)
                            : round % 12 < 6 ? RGB
                                             : GREY_ALPHA;
    job.border = (gf_border)(round % 6);
    job.orientation = random_int(seed, 1, usual ? 4 : 8);
    job.output = usual ? GF_F32 : (gf_sample)random_int(seed, GF_U8, GF_F32);
    job.linear = !usual && round % 5 == 0;
    job.filters[0].options.luma = !usual && kind != CMYK && round % 7 == 0;
    job.spare_opencl = !usual;
    const int width = random_int(seed, 1, round % 7 ? largest : 4);
    const int height = random_int(seed, 1, round % 11 ? largest : 4);
    check_on_noise(seed, job, width, height, kind,
                   usual ? GF_F32 : (gf_sample)random_int(seed, GF_U8, GF_F32));
}

static gf_filter_options anchored_at_random(uint64_t *seed, int width, int height)
{
    return (gf_filter_options){.flip = random_int(seed, 0, 1),
                               .has_anchor = true,
                               .anchor_x = random_int(seed, 0, width - 1),
                               .anchor_y = random_int(seed, 0, height - 1),
                               .method = GF_METHOD_FFT};
}

static void test_kernels_anchors_borders_and_bands(void **state)
{
    (void)state;
    uint64_t seed = 700;
    for (int round = 0; round < scaled_rounds(36); round++) {
        const int width = random_int(&seed, 18, 26), height = random_int(&seed, 1, 17);
        char *kernel = random_kernel(&seed, width, height, (kernel_style)(round / 2 % 5));
        const trial job = {.filters = {{kernel, anchored_at_random(&seed, width, height)}}};
        check_at_random(&seed, round, job, 210);
        free(kernel);
    }
}

static void test_named_filters_anywhere_in_a_chain(void **state)
{
    (void)state;
    static const char *const specs[] = {"blur:2", "box:6",   "unsharp:1.5,2", "dog:1,3",
                                        "log:1",  "laplace", "sobel",         "sharpen"};
    uint64_t seed = 701;
    for (int round = 0; round < scaled_rounds(16); round++) {
        trial job = {.filters = {{round % 3 ? "identity" : "crop:3,5,900,900", {0}},
                                 {specs[round % 8], BY_FFT},
                                 {round % 5 ? "identity" : "disc:3", BY_FFT}},
                     .border = (gf_border)(round % 6),
                     .orientation = random_int(&seed, 1, 8),
                     .output = GF_F32,
                     .spare_opencl = true};
        job.filters[1].options.iterations = 1 + round / 8 % 2;
        job.filters[1].options.regions = &(gf_rectangle){1, 1, 70, 50};
        job.filters[1].options.region_count = round % 7 == 0;
        check_on_noise(&seed, job, random_int(&seed, 8, 70), random_int(&seed, 8, 320),
                       round % 3 == 1 ? RGBA : RGB, GF_U8);
    }
}

/* Few weights, with one in each corner, so that the reference can afford them. */
static char *scattered_kernel(uint64_t *seed, int width, int height)
{
    char *text = calloc((size_t)width * (size_t)height, 2);
    assert_non_null(text);
    for (int i = 0; i < width * height; i++) {
        const int x = i % width, y = i / width;
        const bool corner = x % (width - 1) == 0 && y % (height - 1) == 0;
        const bool chosen = corner || random_int(seed, 0, width * height / 12) == 0;
        text[(ptrdiff_t)2 * i] = (char)('0' + (chosen ? random_int(seed, 1, 9) : 0));
        text[2 * i + 1] = (char)(x + 1 < width ? ' ' : y + 1 < height ? ';' : '\0');
    }
    return text;
}

/* Each length of transform in both directions, mostly on more than one tile. */
static void test_every_length(void **state)
{
    (void)state;
    static const int sides[][2] = {{34, 130}, {129, 65}, {257, 2}, {17, 258}, {1023, 33}};
    uint64_t seed = 702;
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const int width = sides[i][0], height = sides[i][1];
        char *kernel = scattered_kernel(&seed, width, height);
        const trial job = {.filters = {{kernel, anchored_at_random(&seed, width, height)}},
                           .border = (gf_border)i,
                           .output = GF_F32,
                           .spare_opencl = i % 4 != 0};
        check_on_noise(&seed, job, i < 3 ? 14 * width : 90, i == 3 ? 1800 : 6 * height + 50, GREY,
                       GF_U16);
        free(kernel);
    }
}

static void test_the_largest_kernel(void **state)
{
    (void)state;
    uint64_t seed = 703;
    char *kernel = scattered_kernel(&seed, 1023, 1023);
    gf_image input = noise_image(&seed, 40, 30, GREY, GF_U8);
    const trial job = {.filters = {{kernel, BY_FFT}},
                       .border = GF_BORDER_WRAP,
                       .output = GF_F32,
                       .spare_opencl = true};
    check_trial(&job, &input, GENERAL_BOUND);
    gf_image_free(&input);
    free(kernel);
}

/* The tiles of this 21 x 13 kernel read 128 x 64 samples, and give 96 x 48. */
static void test_a_nan_spoils_its_pair_of_tiles_and_no_more(void **state)
{
    (void)state;
    uint64_t seed = 704;
    gf_image input = noise_image(&seed, 400, 150, RGB, GF_F32);
    set_sample(&input, 250, 70, 1, NAN);
    set_sample(&input, 20, 20, 2, INFINITY);
    const trial job = {
        .filters = {{"motion:21,30", BY_FFT}}, .output = GF_F32, .keep_nan = true, .band_rows = 31};
    gf_image output = run_trial(&job, &input);
    for (int y = 0; y < 150; y++) {
        for (int x = 0; x < 400; x++) {
            assert_true(isfinite(sample_at(&output, x, y, 0)));
            assert_int_equal(isnan(sample_at(&output, x, y, 1)) != 0, x / 192 == 1 && y / 48 == 1);
            assert_int_equal(!isfinite(sample_at(&output, x, y, 2)), x < 192 && y < 48);
        }
    }
    gf_image_free(&output);
    gf_image_free(&input);
}

/* Some bands are opaque and take a shorter way, which must lead to the same bits. */
static void test_noise_does_not_uncover_what_is_transparent(void **state)
{
    (void)state;
    uint64_t seed = 705;
    gf_image input = noise_image(&seed, 90, 260, GREY_ALPHA, GF_F32);
    for (int y = 0; y < 260; y++)
        for (int x = 0; x < 90; x++)
            set_sample(&input, x, y, 1, y > 40 || x > 50);
    const trial job = {.filters = {{"motion:21,30", BY_FFT}}, .output = GF_F32, .band_rows = 48};
    gf_image output = run_trial(&job, &input);
    for (int y = 0; y < 35; y++) {
        for (int x = 0; x < 41; x++) {
            assert_true(sample_at(&output, x, y, 0) == sample_at(&input, x, y, 0));
            assert_true(sample_at(&output, x, y, 1) == 0);
            assert_true(sample_at(&output, x, 200 + y, 1) == 1);
        }
    }
    gf_image_free(&output);
    gf_image_free(&input);
}

static void test_deconvolution_matches_the_steps_in_doubles(void **state)
{
    (void)state;
    uint64_t seed = 706;
    for (int round = 0; round < scaled_rounds(24); round++) {
        const int width = random_int(&seed, 18, 20), height = random_int(&seed, 2, 7);
        char *kernel = random_kernel(&seed, width, height, SMOOTHING);
        trial job = {.filters = {{kernel, anchored_at_random(&seed, width, height)}}};
        gf_filter_options *options = &job.filters[0].options;
        options->deconvolve = random_int(&seed, 1, 4);
        options->iterations = round % 5 ? 1 : 2;
        if (round % 36 >= 12 && round % 2) {
            job.filters[0].spec = round % 4 == 1 ? "blur:1" : "1 3 0; 0 4 2; 0 1 1";
            options->has_anchor = false;
            options->method = GF_METHOD_DEFAULT;
        }
        check_at_random(&seed, round, job, 70);
        free(kernel);
    }
}

/* So few steps that bands do not yet need the whole picture. */
static void test_deconvolution_in_bands(void **state)
{
    (void)state;
    uint64_t seed = 707;
    gf_image input = noise_image(&seed, 20, 600, RGB, GF_F32);
    for (gf_border border = GF_BORDER_REFLECT; border <= GF_BORDER_KEEP; border += 2) {
        const trial job = {.filters = {{"motion:21,30", {.deconvolve = 2}}},
                           .border = border,
                           .output = GF_F32,
                           .band_rows = 200 + (int)border};
        check_trial(&job, &input, GENERAL_BOUND);
    }
    gf_image_free(&input);
}

static gf_image hostile_picture(uint64_t *seed, double scale)
{
    static const double oddities[] = {NAN, INFINITY, -INFINITY, -1, 1e-12, 1e-7};
    gf_image picture = blank_image(110, 40, RGB, GF_F32);
    for (int i = 0; i < 110 * 40; i++) {
        const int x = i % 110, y = i / 110;
        const bool star = random_int(seed, 0, 300) == 0;
        set_sample(&picture, x, y, 0, scale * star);
        set_sample(&picture, x, y, 1, scale * (x < 40 ? 1 : 1e-9));
        set_sample(&picture, x, y, 2, scale * (star ? 1 : oddities[(x / 9 + y / 9) % 6]));
    }
    return picture;
}

/* With a wrapping border each step keeps the sum of a channel, so no sample may exceed that. */
static void test_deconvolution_stays_finite_at_any_scale(void **state)
{
    (void)state;
    static const char *const ring =
        "1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1; 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1; "
        "1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1";
    uint64_t seed = 708;
    for (int round = 0; round < 6; round++) {
        gf_image input = hostile_picture(&seed, pow(1e12, round % 3 - 1));
        const trial job = {.filters = {{round < 3 ? "motion:21,30" : ring,
                                        {.method = GF_METHOD_FFT, .deconvolve = 8}}},
                           .border = GF_BORDER_WRAP,
                           .output = GF_F32,
                           .keep_nan = true};
        gf_image output = run_trial(&job, &input);
        for (int c = 0; c < 3; c++) {
            double before = 0, after = 0;
            for (int i = 0; i < 110 * 40; i++) {
                const double given = sample_at(&input, i % 110, i / 110, c);
                const double found = sample_at(&output, i % 110, i / 110, c);
                const bool usable = isfinite(given) && given > 0;
                assert_true(usable ? found >= 0 : found == 0);
                before += usable ? given : 0;
                after += found;
            }
            /* A ring has no weight on a lone star, whose light is therefore lost. */
            assert_true(after <= 1.001 * before && (round >= 3 || after >= 0.999 * before));
        }
        gf_image_free(&output);
        gf_image_free(&input);
    }
}

/* If the border repeated the ratios too, samples would reach 13 here by clamping, and 1e19 by
 * mirroring. */
static void test_light_at_the_edge_does_not_grow_without_bound(void **state)
{
    (void)state;
    gf_image input = blank_image(24, 24, GREY, GF_F32);
    for (int i = 0; i < 24 * 24; i++)
        set_sample(&input, i % 24, i / 24, 0, i % 19 ? 0 : 0.01);
    for (int i = 0; i < 4; i++) {
        set_sample(&input, 10 + i, i, 0, 1);
        set_sample(&input, i, 15 + i, 0, 1);
    }
    for (gf_border border = GF_BORDER_CLAMP; border <= GF_BORDER_KEEP; border++) {
        const trial job = {.filters = {{"motion:13,45", {.deconvolve = 40}}},
                           .border = border,
                           .output = GF_F32,
                           .spare_opencl = true};
        gf_image output = run_trial(&job, &input);
        /* No pixel may hold more than all the light. */
        for (int i = 0; i < 24 * 24; i++)
            assert_true(sample_at(&output, i % 24, i / 24, 0) < 8.4);
        gf_image_free(&output);
    }
    gf_image_free(&input);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_kernels_anchors_borders_and_bands),
        cmocka_unit_test(test_named_filters_anywhere_in_a_chain),
        cmocka_unit_test(test_every_length),
        cmocka_unit_test(test_the_largest_kernel),
        cmocka_unit_test(test_a_nan_spoils_its_pair_of_tiles_and_no_more),
        cmocka_unit_test(test_noise_does_not_uncover_what_is_transparent),
        cmocka_unit_test(test_deconvolution_matches_the_steps_in_doubles),
        cmocka_unit_test(test_deconvolution_in_bands),
        cmocka_unit_test(test_deconvolution_stays_finite_at_any_scale),
        cmocka_unit_test(test_light_at_the_edge_does_not_grow_without_bound),
    };
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const int failures = open_back_ends() ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    return close_back_ends() && failures == 0 ? 0 : 1;
}
