/* Seeded random jobs. A new kernel or kind of pixel costs OpenCL a compilation, while sizes,
 * borders and bands are free: so each sweep holds the former and varies the latter. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "backends/groups.h"
#include "backends/inputs.h"
#include "backends/tolerance.h"
#include "base/integers.h"
#include "support/testing.h"

/* Every border, on tiny, odd, wide and tall images. The last two cross a GPU's tiles. */
static void sweep(uint64_t seed, trial job, pixel_kind kind, gf_sample sample, error_bound bound)
{
    static const int sizes[][4] = {
        {1, 1, 1, 1},    {1, 4, 1, 12},    {2, 19, 1, 4},       {5, 40, 5, 40},
        {17, 90, 9, 50}, {64, 64, 32, 32}, {1101, 1400, 3, 12}, {3, 24, 301, 400},
    };
    const int first_border = random_int(&seed, 0, 5);
    for (int round = 0; round < scaled_rounds((int)COUNT_OF(sizes)); round++) {
        const int *size = sizes[round % (int)COUNT_OF(sizes)];
        const int width = random_int(&seed, size[0], size[1]);
        const int height = random_int(&seed, size[2], size[3]);
        gf_image input = noise_image(&seed, width, height, kind, sample);
        job.border = (gf_border)((first_border + round + round / 24) % 6);
        cut_at_random(&seed, &job, height);
        check_trial(&job, &input, bound);
        gf_image_free(&input);
    }
}

static void sweep_filter(uint64_t seed, const char *spec, pixel_kind kind, gf_sample sample,
                         error_bound bound)
{
    sweep(seed, (trial){.filters = {{spec, {0}}}, .output = sample}, kind, sample, bound);
}

static void test_sharpen(void **state)
{
    (void)state;
    sweep_filter(1, "sharpen", RGB, GF_U8, TIGHT_BOUND);
    sweep_filter(2, "sharpen", GREY, GF_U16, TIGHT_BOUND);
    sweep_filter(3, "sharpen", RGBA, GF_U8, TIGHT_BOUND);
    sweep_filter(4, "sharpen", GREY, GF_F32, GENERAL_BOUND);
}

static void test_blur(void **state)
{
    (void)state;
    sweep_filter(10, "blur:0.3", GREY, GF_U8, TIGHT_BOUND);
    sweep_filter(11, "blur:2", RGB, GF_U8, TIGHT_BOUND);
    sweep_filter(12, "blur:2", RGBA, GF_U8, TIGHT_BOUND);
    sweep_filter(13, "blur:10", RGB, GF_U8, TIGHT_BOUND);
    sweep_filter(14, "blur:30", GREY, GF_U16, TIGHT_BOUND);
    sweep_filter(15, "blur:40", GREY, GF_F32, GENERAL_BOUND);
}

static void test_box(void **state)
{
    (void)state;
    sweep_filter(20, "box:3", RGBA, GF_U8, TIGHT_BOUND);
    sweep_filter(21, "box:32", RGB, GF_U8, TIGHT_BOUND);
    sweep_filter(24, "box:256", GREY, GF_U8, TIGHT_BOUND);
    sweep_filter(25, "box:99", CMYK, GF_U8, TIGHT_BOUND);
    const trial to_floats = {
        .filters = {{"box:45", {.has_anchor = true, .anchor_x = 44, .anchor_y = 3}}},
        .output = GF_F32};
    sweep(26, to_floats, RGB, GF_U8, GENERAL_BOUND);
    /* These sums pass 2^24, where a running sum would round differently. */
    sweep_filter(22, "box:131", GREY, GF_U16, GENERAL_BOUND);
    sweep_filter(23, "box:96", RGB, GF_F32, GENERAL_BOUND);
}

static void test_dense_kernels(void **state)
{
    (void)state;
    static const struct {
        int width, height;
        kernel_style style;
        pixel_kind kind;
        gf_sample sample;
        gf_filter_options options;
    } kernels[] = {
        {1, 1, INTEGERS, GREY, GF_U8, {0}},
        {3, 3, INTEGERS, CMYK, GF_U8, {0}},
        {4, 6, SPARSE, GREY_ALPHA, GF_U16, {.has_anchor = true, .anchor_x = 3, .flip = true}},
        {7, 7, SIGNED, RGB, GF_U8, {0}},
        {15, 15, SIGNED, RGB, GF_U16, {0}},
        {33, 32, SPARSE, GREY, GF_F32, {.has_anchor = true, .anchor_x = 2, .anchor_y = 29}},
        {9, 6, PRODUCT, GREY, GF_F32, {.has_anchor = true, .anchor_x = 8, .anchor_y = 1}},
        {301, 1, SIGNED, GREY, GF_F32, {0}},
        {1, 290, SPARSE, GREY, GF_F32, {0}},
    };
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        uint64_t seed = 30 + i;
        char *rows = random_kernel(&seed, kernels[i].width, kernels[i].height, kernels[i].style);
        const trial job = {.filters = {{rows, kernels[i].options}}, .output = kernels[i].sample};
        sweep(seed, job, kernels[i].kind, kernels[i].sample,
              job.output == GF_F32 ? GENERAL_BOUND : TIGHT_BOUND);
        free(rows);
    }
}

/* Large enough for the CPU to estimate by Fourier transform, in bands of its own choosing. */
static void test_large_dense_kernel_on_bytes(void **state)
{
    (void)state;
    uint64_t seed = 39;
    char *rows = random_kernel(&seed, 15, 14, SIGNED);
    for (int streamed = 0; streamed < 2; streamed++) {
        gf_image input = noise_image(&seed, 290, 160, RGB, GF_U8);
        const trial job = {.filters = {{rows, {0}}}, .threads = 2, .streamed = streamed};
        check_trial(&job, &input, TIGHT_BOUND);
        gf_image_free(&input);
    }
    free(rows);
}

static void test_filters_of_two_terms(void **state)
{
    (void)state;
    sweep_filter(40, "unsharp", RGB, GF_U8, TIGHT_BOUND);
    sweep_filter(41, "unsharp:2,1.5,20", RGBA, GF_U8, GENERAL_BOUND);
    sweep_filter(42, "sobel", GREY, GF_F32, GENERAL_BOUND);
    sweep_filter(43, "log:0.6", GREY, GF_F32, GENERAL_BOUND);
}

static void test_chains(void **state)
{
    (void)state;
    const trial edges = {.filters = {{"blur:2", {0}},
                                     {"sobel-x", {.absolute = true, .offset = -3.5}},
                                     {"laplace", {.iterations = 5}},
                                     {"identity", {.offset = 20}}},
                         .output = GF_F32};
    sweep(50, edges, GREY, GF_F32, GENERAL_BOUND);
    const trial with_alpha = {.filters = {{"box:3", {.iterations = 2}},
                                          {"sharpen", {.iterations = 2}},
                                          {"laplace", {.iterations = 14}}}};
    sweep(51, with_alpha, RGBA, GF_U8, GENERAL_BOUND);
}

static void test_depths_and_linear_light(void **state)
{
    (void)state;
    for (int i = 0; i < 18; i++) {
        const gf_sample input = (gf_sample)(i % 3);
        trial job = {
            .filters = {{"identity", {0}}}, .output = (gf_sample)(i / 3 % 3), .linear = i >= 9};
        sweep(60 + (uint64_t)i, job, GREY_ALPHA, input, GENERAL_BOUND);
    }
    sweep(80, (trial){.filters = {{"blur:2", {0}}}, .linear = true}, RGBA, GF_U8, GENERAL_BOUND);
}

static void test_orientations(void **state)
{
    (void)state;
    for (gf_orientation orientation = 1; orientation <= 8; orientation++) {
        const trial job = {
            .filters = {{"0.5 -0.25 0; 0.125 0.25 0.375", {.has_anchor = true, .anchor_x = 2}},
                        {"box:4", {.has_anchor = true, .anchor_y = 2}}},
            .orientation = orientation,
            .output = GF_F32,
            .spare_opencl = orientation != 6,
        };
        sweep(90 + (uint64_t)orientation, job, GREY, GF_F32, GENERAL_BOUND);
    }
}

static void test_images_of_many_tiles(void **state)
{
    (void)state;
    uint64_t seed = 33;
    char *dense = random_kernel(&seed, 7, 7, SIGNED);
    const trial_filter filters[] = {
        {"sharpen", {0}}, {"blur:2", {0}}, {dense, {0}}, {"laplace", {.iterations = 13}}};
    for (int round = 0; round < scaled_rounds((int)COUNT_OF(filters)); round++) {
        gf_image input = noise_image(&seed, random_int(&seed, 1101, 1200),
                                     random_int(&seed, 301, 330), RGB, GF_U8);
        const trial job = {.filters = {filters[round % (int)COUNT_OF(filters)]},
                           .border = (gf_border)random_int(&seed, 0, 5)};
        check_trial(&job, &input, TIGHT_BOUND);
        gf_image_free(&input);
    }
    free(dense);
}

/* Returns the spec, for the caller to free. */
static char *random_filter(uint64_t *seed, gf_filter_options *options)
{
    static const struct {
        const char *name;
        double lowest, highest;
        const char *rest;
    } named[] = {
        {"sharpen", 0, 2, ""}, {"blur", 0.3, 5, ""},       {"laplace", 0.1, 1, ""},
        {"disc", 1, 7, ""},    {"motion", 2, 20, ",-117"}, {"unsharp", 0.5, 3, ",0.7,9"},
        {"log", 0.5, 2, ""},   {"dog", 0.3, 1.5, ",2.5"},  {"box", 2, 20, ""},
    };
    *options = (gf_filter_options){
        .iterations = random_int(seed, 0, 3) ? 1 : random_int(seed, 2, 4),
        .flip = random_int(seed, 0, 1),
        .absolute = random_int(seed, 0, 5) == 0,
        .offset = random_int(seed, 0, 5) ? 0 : random_real(seed, -30, 130),
    };
    if (random_int(seed, 0, 1)) {
        const size_t i = random_bits(seed) % COUNT_OF(named);
        const int decimals = i == COUNT_OF(named) - 1 ? 0 : 2;
        char *spec = NULL;
        assert_true(asprintf(&spec, "%s:%.*f%s", named[i].name, decimals,
                             random_real(seed, named[i].lowest, named[i].highest),
                             named[i].rest) > 0);
        return spec;
    }
    const int longest = random_int(seed, 0, 7) ? random_int(seed, 3, 9) : 35;
    const int width = random_int(seed, 1, longest);
    const int height = random_int(seed, 1, longest);
    options->normalize = random_int(seed, 0, 5) == 0;
    options->has_anchor = random_int(seed, 0, 2) == 0;
    options->anchor_x = random_int(seed, 0, width - 1);
    options->anchor_y = random_int(seed, 0, height - 1);
    return random_kernel(seed, width, height, (kernel_style)random_int(seed, SIGNED, PRODUCT));
}

static void test_everything_at_random(void **state)
{
    (void)state;
    for (int round = 0; round < scaled_rounds(400); round++) {
        uint64_t seed = 1000 + (uint64_t)round * 7919;
        const gf_sample sample = (gf_sample)random_int(&seed, GF_U8, GF_F32);
        trial job = {.spare_opencl = true};
        job.border = (gf_border)random_int(&seed, 0, 5);
        job.linear = random_int(&seed, 0, 7) == 0;
        job.orientation = random_int(&seed, 0, 1) ? random_int(&seed, 1, 8) : GF_UPRIGHT;
        job.output = random_int(&seed, 0, 2) ? sample : (gf_sample)random_int(&seed, 0, 2);
        char *specs[3] = {NULL};
        const int count = gf_max(random_int(&seed, -2, 3), 1);
        for (int i = 0; i < count; i++)
            job.filters[i].spec = specs[i] = random_filter(&seed, &job.filters[i].options);
        const int width = random_int(&seed, 1, 70);
        const int height = random_int(&seed, 1, 40);
        const pixel_kind kind = (pixel_kind)random_int(&seed, GREY, CMYK);
        gf_image input = noise_image(&seed, width, height, kind, sample);
        cut_at_random(&seed, &job, height);
        check_trial(&job, &input, GENERAL_BOUND);
        gf_image_free(&input);
        for (int i = 0; i < count; i++)
            free(specs[i]);
    }
}

static void test_infinities_and_denormals(void **state)
{
    (void)state;
    static const double odd_values[] = {INFINITY, -INFINITY, NAN, FLT_MAX, -FLT_MAX, -0.0};
    static const trial_filter filters[] = {
        {"sharpen", {0}},
        {"blur:2", {0}},
        {"sobel", {0}},
        {"unsharp", {0}},
        {"disc", {0}},
        {"resize:70%", {0}},
        {"bilateral:1", {0}},
        {"diffuse", {.iterations = 3}},
        {"laplace", {.iterations = 3}},
        {"sharpen", {.iterations = 3}},
    };
    uint64_t seed = 100;
    for (int round = 0; round < scaled_rounds(2 * (int)COUNT_OF(filters)); round++) {
        const bool denormal = round % 2;
        gf_image input = blank_image(61, 47, GREY, GF_F32);
        for (int i = 0; i < 61 * 47; i++)
            set_sample(&input, 0, 0, i, random_real(&seed, -1, 1) * (denormal ? FLT_MIN : 1));
        for (size_t i = 0; !denormal && i < COUNT_OF(odd_values); i++)
            set_sample(&input, 0, 0, random_int(&seed, 0, 61 * 47 - 1), odd_values[i]);
        trial job = {.filters = {filters[round / 2 % (int)COUNT_OF(filters)]}, .output = GF_F32};
        job.border = (gf_border)random_int(&seed, 0, 5);
        gf_image output = run_trial(&job, &input);
        for (int i = 0; i < output.layout.width * output.layout.height; i++) {
            const double value =
                sample_at(&output, i % output.layout.width, i / output.layout.width, 0);
            assert_false(isnan(value) || (value == 0 && signbit(value)));
        }
        gf_image_free(&output);
        gf_image_free(&input);
    }
}

/* Small enough for a simulator such as Oclgrind. */
static void test_every_operation_on_a_tiny_image(void **state)
{
    (void)state;
    static const struct {
        pixel_kind kind;
        gf_sample sample;
        trial job;
    } cases[] = {
        {RGB, GF_U8, {.filters = {{"sharpen", {0}}}}},
        {RGB, GF_U8, {.filters = {{"blur:2", {0}}}, .border = GF_BORDER_REFLECT}},
        {RGB, GF_U8, {.filters = {{"blur:10", {0}}}, .border = GF_BORDER_WRAP}},
        {RGB, GF_U8, {.filters = {{"box:32", {0}}}, .border = GF_BORDER_MIRROR}},
        {RGB, GF_U8, {.filters = {{"unsharp", {0}}}, .band_rows = 5}},
        {RGB, GF_U8, {.filters = {{"laplace", {.iterations = 13}}}, .border = GF_BORDER_KEEP}},
        {RGBA, GF_U8, {.filters = {{"blur:2", {0}}}, .border = GF_BORDER_ZERO, .linear = true}},
        {RGBA, GF_U8, {.filters = {{"sharpen", {0}}}, .border = GF_BORDER_KEEP}},
        {GREY, GF_F32, {.filters = {{"emboss", {.iterations = 2}}}, .output = GF_F32}},
        {GREY, GF_F32, {.filters = {{"disc", {0}}, {"sobel", {.offset = 9}}}}},
        {GREY, GF_F32, {.filters = {{"disc:9", {0}}}, .output = GF_U16}},
    };
    uint64_t seed = 110;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        gf_image input = noise_image(&seed, 23, 9, cases[i].kind, cases[i].sample);
        trial job = cases[i].job;
        job.threads = 1; /* Oclgrind runs one kernel at a time */
        check_trial(&job, &input, GENERAL_BOUND);
        gf_image_free(&input);
    }
}

/* A list of more than 1024 takes OpenCL's other method. */
static void test_both_selections_on_a_tiny_image(void **state)
{
    (void)state;
    uint64_t seed = 120;
    gf_image input = noise_image(&seed, 41, 27, RGB, GF_U8);
    for (size_t count = 11; count <= 1100; count *= 100) {
        const trial job = {.top = {.count = count, .distinct = true}, .threads = 1};
        check_trial(&job, &input, TIGHT_BOUND);
    }
    gf_image_free(&input);
}

int run_sweeps(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_operation_on_a_tiny_image),
        cmocka_unit_test(test_both_selections_on_a_tiny_image),
        cmocka_unit_test(test_sharpen),
        cmocka_unit_test(test_blur),
        cmocka_unit_test(test_box),
        cmocka_unit_test(test_dense_kernels),
        cmocka_unit_test(test_large_dense_kernel_on_bytes),
        cmocka_unit_test(test_filters_of_two_terms),
        cmocka_unit_test(test_chains),
        cmocka_unit_test(test_depths_and_linear_light),
        cmocka_unit_test(test_orientations),
        cmocka_unit_test(test_images_of_many_tiles),
        cmocka_unit_test(test_everything_at_random),
        cmocka_unit_test(test_infinities_and_denormals),
    };
    return cmocka_run_group_tests_name("sweeps", tests, NULL, NULL);
}
