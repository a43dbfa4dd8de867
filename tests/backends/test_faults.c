/* Faults that image filters are known for, each with its right answer worked out beforehand. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "backends/groups.h"
#include "backends/inputs.h"
#include "backends/tolerance.h"
#include "filter/catalog.h"
#include "support/testing.h"

/* Replaces the image with the trial's result. */
static void apply(trial job, gf_image *image)
{
    job.output = image->layout.sample;
    const gf_image output = run_trial(&job, image);
    gf_image_free(image);
    *image = output;
}

static void assert_flat(const gf_image *image, double value)
{
    for (int y = 0; y < image->layout.height; y++)
        for (int i = 0; i < image->layout.width * image->layout.channels; i++)
            if (sample_at(image, 0, y, i) != value)
                fail_msg("sample %d of row %d is %.9g, not %.9g", i, y, sample_at(image, 0, y, i),
                         value);
}

static void test_hidden_colour_does_not_bleed(void **state)
{
    (void)state;
    gf_image image = blank_image(6, 1, RGBA, GF_U8);
    for (size_t x = 0; x < 6; x++)
        memcpy(image.pixels + 4 * x,
               x < 3 ? (uint8_t[]){255, 0, 0, 255} : (uint8_t[]){0, 255, 0, 0}, 4);
    apply((trial){.filters = {{"box:3", {0}}}}, &image);
    const uint8_t join[] = {255, 0, 0, 170, 255, 0, 0, 85, 0, 255, 0, 0};
    assert_memory_equal(image.pixels + 8, join, sizeof join);
    gf_image_free(&image);
}

static void test_no_bright_line_where_alpha_changes(void **state)
{
    (void)state;
    static const uint8_t row[][4] = {
        {255, 0, 255, 0},     {100, 150, 200, 64},  {100, 150, 200, 64},
        {100, 150, 200, 255}, {100, 150, 200, 255}, {0, 255, 0, 0},
    };
    gf_image image = blank_image(6, 1, RGBA, GF_U8);
    memcpy(image.pixels, row, sizeof row);
    apply((trial){.filters = {{"sharpen", {0}}}}, &image);
    assert_memory_equal(image.pixels + 4, row[1], 4 * sizeof row[1]);
    assert_int_equal(image.pixels[3] + image.pixels[23], 0);
    gf_image_free(&image);
}

static void test_opaque_rgba_gives_the_colours_of_rgb(void **state)
{
    (void)state;
    static const trial jobs[] = {
        {.filters = {{"sobel", {0}}}},
        {.filters = {{"blur:2", {0}}}, .border = GF_BORDER_ZERO, .spare_opencl = true},
        {.filters = {{"0.3 0.4 0.3005", {.iterations = 7}}}, .spare_opencl = true},
        {.filters = {{"laplace", {.iterations = 30}}, {"unsharp", {0}}}, .spare_opencl = true},
    };
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        gf_image rgb = noise_image(&seed, 37, 21, RGB, GF_U8);
        gf_image rgba = flat_image(37, 21, RGBA, GF_U8, 255);
        for (size_t p = 0; p < (size_t)37 * 21; p++)
            memcpy(rgba.pixels + 4 * p, rgb.pixels + 3 * p, 3);
        trial plain = jobs[i];
        plain.spare_opencl = true;
        apply(plain, &rgb);
        apply(jobs[i], &rgba);
        for (int y = 0; y < 21; y++)
            for (int x = 0; x < 37; x++)
                for (int c = 0; c < 4; c++)
                    assert_true(sample_at(&rgba, x, y, c) ==
                                (c == 3 ? 255 : sample_at(&rgb, x, y, c)));
        gf_image_free(&rgb);
        gf_image_free(&rgba);
    }
}

/* Checks the whole response to one pixel of 1 at (4, 4): `expected`, from (left, left) on. */
static void assert_response(trial_filter filter, int left, int side, const int *expected)
{
    gf_image image = blank_image(9, 9, GREY, GF_U8);
    set_sample(&image, 4, 4, 0, 1);
    apply((trial){.filters = {filter}}, &image);
    for (int y = -left; y < 9 - left; y++)
        for (int x = -left; x < 9 - left; x++)
            assert_int_equal(sample_at(&image, x + left, y + left, 0),
                             x >= 0 && x < side && y >= 0 && y < side ? expected[y * side + x] : 0);
    gf_image_free(&image);
}

static void test_kernel_is_not_mirrored(void **state)
{
    (void)state;
    const char *rows = "1 2 3; 4 5 6; 7 8 9";
    assert_response((trial_filter){rows, {0}}, 3, 3, (int[]){9, 8, 7, 6, 5, 4, 3, 2, 1});
    assert_response((trial_filter){rows, {.flip = true}}, 3, 3, (int[]){1, 2, 3, 4, 5, 6, 7, 8, 9});
}

static void test_even_kernel_is_not_off_by_one(void **state)
{
    (void)state;
    assert_response((trial_filter){"1 2; 3 4", {0}}, 4, 2, (int[]){4, 3, 2, 1});
}

static int on_ramp(trial_filter filter, int slope)
{
    gf_image image = blank_image(9, 3, GREY, GF_U8);
    for (int i = 0; i < 9 * 3; i++)
        set_sample(&image, i % 9, i / 9, 0, 100 + slope * (i % 9));
    apply((trial){.filters = {filter}}, &image);
    const int middle = (int)sample_at(&image, 4, 1, 0);
    gf_image_free(&image);
    return middle;
}

static void test_zero_sum_is_not_divided_by(void **state)
{
    (void)state;
    assert_int_equal(on_ramp((trial_filter){"sobel-x", {.normalize = true}}, 10), 80);
    assert_int_equal(on_ramp((trial_filter){"0.1 0.2 -0.3", {.normalize = true}}, -10), 4);
}

static void test_negative_answers_are_not_lost(void **state)
{
    (void)state;
    assert_int_equal(on_ramp((trial_filter){"sobel-x", {0}}, -10), 0);
    assert_int_equal(on_ramp((trial_filter){"sobel-x", {.offset = 128}}, -10), 48);
    assert_int_equal(on_ramp((trial_filter){"sobel-x", {.absolute = true}}, -10), 80);
}

static void test_blur_does_not_darken(void **state)
{
    (void)state;
    for (int linear = 0; linear <= 1; linear++) {
        gf_image image = blank_image(8, 8, GREY, GF_U8);
        for (int i = 0; i < 64; i++)
            set_sample(&image, i % 8, i / 8, 0, (i % 8 + i / 8) % 2 * 255);
        /* Mirroring continues a checkerboard, so every pixel is inside. */
        apply(
            (trial){.filters = {{"binomial3", {0}}}, .border = GF_BORDER_MIRROR, .linear = linear},
            &image);
        assert_flat(&image, linear ? 188 : 128);
        gf_image_free(&image);
    }
}

static void test_linear_light_returns_every_level(void **state)
{
    (void)state;
    for (gf_sample sample = GF_U8; sample <= GF_U16; sample++) {
        const int side = sample == GF_U8 ? 16 : 256;
        gf_image image = blank_image(side, side, GREY, sample);
        for (int level = 0; level < side * side; level++)
            set_sample(&image, level % side, level / side, 0, level);
        apply((trial){.filters = {{"identity", {0}}}, .linear = true}, &image);
        for (int level = 0; level < side * side; level++)
            assert_int_equal(sample_at(&image, level % side, level / side, 0), level);
        gf_image_free(&image);
    }
}

static void test_no_sigma_bands_or_does_nothing(void **state)
{
    (void)state;
    for (int i = 0; i < 48; i++) {
        char spec[32];
        snprintf(spec, sizeof spec, "blur:%.3f", 0.3 * pow(100, i / 47.0));
        const gf_sample sample = i % 2 ? GF_U16 : GF_U8;
        const double white = gf_sample_white(sample);
        const trial job = {.filters = {{spec, {0}}}, .output = sample, .spare_opencl = true};
        gf_image image = flat_image(120, 3, GREY, sample, white - i);
        apply(job, &image);
        assert_flat(&image, white - i);
        for (int p = 0; p < 120 * 3; p++)
            set_sample(&image, p % 120, p / 120, 0, p % 120 < 60 ? 0 : white);
        check_trial(&job, &image, TIGHT_BOUND);
        gf_image_free(&image);
    }
}

static void test_kernel_larger_than_the_image(void **state)
{
    (void)state;
    static const int sizes[][2] = {{1, 1}, {1, 9}, {3, 2}};
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        gf_image input = noise_image(&seed, sizes[i][0], sizes[i][1], RGB, GF_U8);
        for (gf_border border = GF_BORDER_CLAMP; border <= GF_BORDER_KEEP; border++)
            check_trial(&(trial){.filters = {{"blur:10", {0}}}, .border = border}, &input,
                        TIGHT_BOUND);
        gf_image_free(&input);
    }
}

/* This pins the reference's borders too, which otherwise meet only the product's. */
static void test_borders_are_as_documented(void **state)
{
    (void)state;
    static const uint8_t left_of_1234[][4] = {
        [GF_BORDER_CLAMP] = {1, 1, 1, 1},  [GF_BORDER_REFLECT] = {3, 2, 1, 1},
        [GF_BORDER_MIRROR] = {4, 3, 2, 1}, [GF_BORDER_WRAP] = {2, 3, 4, 1},
        [GF_BORDER_ZERO] = {0, 0, 0, 1},   [GF_BORDER_KEEP] = {1, 2, 3, 1},
    };
    for (gf_border border = GF_BORDER_CLAMP; border <= GF_BORDER_KEEP; border++) {
        gf_image image = blank_image(4, 1, GREY, GF_U8);
        memcpy(image.pixels, (uint8_t[]){1, 2, 3, 4}, 4);
        const trial shift = {.filters = {{"1 0 0 0", {.has_anchor = true, .anchor_x = 3}}},
                             .border = border};
        check_trial(&shift, &image, TIGHT_BOUND);
        apply(shift, &image);
        assert_memory_equal(image.pixels, left_of_1234[border], 4);
        gf_image_free(&image);
    }
}

/* Other tests have OpenCL compile these for grey floats. */
static bool is_compiled_anyway(const char *name)
{
    static const char *const names[] = {"sharpen", "unsharp", "blur",  "disc",
                                        "laplace", "sobel",   "emboss"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* But for those that change the size, which have no defaults and cannot repeat. */
static void test_devices_agree_on_every_filter(void **state)
{
    (void)state;
    gf_bytes list = {0};
    gf_error error;
    assert_succeeds(gf_list_filters(NULL, &list, &error), &error);
    uint64_t seed = 3;
    gf_image input = noise_image(&seed, 67, 61, GREY, GF_F32);
    char *rest = (char *)list.data;
    for (char *name; (name = strtok_r(rest, "\n", &rest));) {
        name[strcspn(name, ": ")] = '\0';
        const gf_operation *operation = NULL;
        if (gf_find_named_filter(name, &operation) && operation->output_size)
            continue;
        trial job = {.filters = {{name, {0}}}, .output = GF_F32};
        job.spare_opencl = !is_compiled_anyway(name);
        check_trial(&job, &input, GENERAL_BOUND);
        job.filters[0].options.iterations = 200;
        gf_image output = run_trial(&job, &input);
        gf_image_free(&output);
    }
    gf_image_free(&input);
    gf_bytes_free(&list);
}

static void test_tiny_memory_budget(void **state)
{
    (void)state;
    uint64_t seed = 4;
    gf_image input = noise_image(&seed, 150, 211, RGB, GF_U8);
    for (size_t budget = 1; budget < 10000000; budget *= 500)
        check_trial(
            &(trial){.filters = {{"blur:2", {0}}}, .memory_budget = budget, .streamed = true},
            &input, TIGHT_BOUND);
    gf_image_free(&input);
}

static void test_ones_come_through_sharpen(void **state)
{
    (void)state;
    gf_image image = flat_image(1024, 768, GREY, GF_F32, 1);
    apply((trial){.filters = {{"sharpen", {0}}}}, &image);
    assert_flat(&image, 1);
    gf_image_free(&image);
}

static void test_odd_floats_follow_the_rules(void **state)
{
    (void)state;
    gf_image image = blank_image(15, 5, GREY, GF_F32);
    set_sample(&image, 2, 2, 0, INFINITY);
    set_sample(&image, 7, 2, 0, NAN);
    set_sample(&image, 12, 2, 0, FLT_TRUE_MIN);
    apply((trial){.filters = {{"sharpen", {0}}}}, &image);
    assert_true(sample_at(&image, 2, 2, 0) == INFINITY);
    assert_true(sample_at(&image, 1, 2, 0) == -INFINITY);
    assert_true(sample_at(&image, 1, 1, 0) == 0);
    assert_true(sample_at(&image, 7, 2, 0) == 0);
    assert_true(sample_at(&image, 12, 2, 0) == 5.0 * FLT_TRUE_MIN);

    /* Beside an infinity, under a zero weight, a finite answer must survive. */
    set_sample(&image, 5, 0, 0, INFINITY);
    set_sample(&image, 6, 1, 0, 1);
    apply((trial){.filters = {{"sharpen", {0}}}}, &image);
    assert_true(sample_at(&image, 6, 1, 0) == 5);
    gf_image_free(&image);
}

int run_faults(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_hidden_colour_does_not_bleed),
        cmocka_unit_test(test_no_bright_line_where_alpha_changes),
        cmocka_unit_test(test_opaque_rgba_gives_the_colours_of_rgb),
        cmocka_unit_test(test_kernel_is_not_mirrored),
        cmocka_unit_test(test_even_kernel_is_not_off_by_one),
        cmocka_unit_test(test_zero_sum_is_not_divided_by),
        cmocka_unit_test(test_negative_answers_are_not_lost),
        cmocka_unit_test(test_blur_does_not_darken),
        cmocka_unit_test(test_linear_light_returns_every_level),
        cmocka_unit_test(test_no_sigma_bands_or_does_nothing),
        cmocka_unit_test(test_kernel_larger_than_the_image),
        cmocka_unit_test(test_borders_are_as_documented),
        cmocka_unit_test(test_devices_agree_on_every_filter),
        cmocka_unit_test(test_tiny_memory_budget),
        cmocka_unit_test(test_ones_come_through_sharpen),
        cmocka_unit_test(test_odd_floats_follow_the_rules),
    };
    return cmocka_run_group_tests_name("faults", tests, NULL, NULL);
}
