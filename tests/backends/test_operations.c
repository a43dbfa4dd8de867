/* The table of operations, and those that select or move pixels. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "backends/groups.h"
#include "backends/inputs.h"
#include "backends/tolerance.h"
#include "base/integers.h"
#include "filter/example.h"
#include "ops/table.h"
#include "support/testing.h"

static void check_example(uint64_t *seed, const gf_example *example, trial job, int width,
                          int height)
{
    gf_image input =
        noise_image(seed, width, height, (pixel_kind)(example->channels - 1), example->input);
    const gf_layout upright = gf_upright_layout(&input.layout, job.orientation);
    gf_image mask = noise_image(seed, upright.width, upright.height, GREY, GF_U8);
    for (size_t i = 0; i < COUNT_OF(example->filters); i++)
        job.filters[i].spec = example->filters[i];
    job.filters[0].options = example->options;
    job.filters[0].options.mask = example->masked ? &mask : NULL;
    job.linear = example->linear;
    job.output = example->output;
    check_trial(&job, &input, GENERAL_BOUND);
    gf_image_free(&mask);
    gf_image_free(&input);
}

/* At every border and in bands, against the reference. Turned kernels are new ones to OpenCL. */
static void test_every_example(void **state)
{
    (void)state;
    uint64_t seed = 200;
    for (const gf_operation *const *row = gf_operations; *row; row++) {
        for (const gf_example *example = (*row)->examples; example->title; example++) {
            for (int round = 0; round < scaled_rounds(14); round++) {
                /* A mask of noise on a few pixels may leave a solver none fixed. */
                const int least =
                    (*row)->output_size || ((*row)->filters && example->masked) ? 8 : 1;
                const int width =
                    round % 14 == 1 ? 1100 : random_int(&seed, least, round % 3 ? 90 : least + 3);
                const int height =
                    random_int(&seed, least, width <= 90 && round % 5 ? 60 : least + 3);
                trial job = {.border = round % 14 < 6 ? example->border : (gf_border)(round % 6),
                             .orientation = gf_max(round % 14 - 5, 1),
                             .spare_opencl = round >= 6};
                cut_at_random(&seed, &job, height);
                check_example(&seed, example, job, width, height);
            }
        }
    }
}

/* Small enough for a simulator such as Oclgrind. The sweeps have one for the linear filters, whose
 * large work-groups are slow to simulate. */
static void test_every_example_on_a_tiny_image(void **state)
{
    (void)state;
    uint64_t seed = 201;
    for (const gf_operation *const *row = gf_operations; *row; row++)
        for (const gf_example *example = (*row)->examples; example->title; example++)
            if (*row != &gf_linear_operation && *row != &gf_correlate_operation &&
                *row != &gf_iterate_operation)
                check_example(&seed, example, (trial){.border = example->border, .threads = 1}, 13,
                              9);
}

static gf_rectangle random_rectangle(uint64_t *seed, int width, int height)
{
    const int x = random_int(seed, -3, width - 1);
    const int y = random_int(seed, -3, height - 1);
    return (gf_rectangle){x, y, random_int(seed, 4, width + 4), random_int(seed, 4, height + 4)};
}

/* Few kernels, and symmetric ones, since each costs OpenCL a compilation. */
static trial_filter random_filter(uint64_t *seed)
{
    static const trial_filter filters[] = {
        {"blur:2", {0}},
        {"sharpen", {.offset = 9}},
        {"box:3", {.iterations = 3}},
        {"unsharp:2", {.iterations = 2}},
        {"identity", {.absolute = true, .offset = -20}},
    };
    return filters[random_bits(seed) % COUNT_OF(filters)];
}

/* Every orientation with every border. OpenCL takes the two kinds of pixel that come first. */
static trial begin_round(uint64_t *seed, int round, gf_image *input)
{
    const bool usual = round % 96 < 48;
    const gf_sample sample = usual ? GF_U8 : (gf_sample)random_int(seed, GF_U8, GF_F32);
    const pixel_kind kind = !usual      ? (pixel_kind)random_int(seed, GREY, CMYK)
                            : round % 5 ? RGB
                                        : RGBA;
    *input = noise_image(seed, random_int(seed, 1, 70), random_int(seed, 1, 70), kind, sample);
    trial job = {.orientation = 1 + round % 8,
                 .border = (gf_border)(round / 8 % 6),
                 .output = usual ? GF_U8 : (gf_sample)random_int(seed, GF_U8, GF_F32),
                 .linear = !usual && round % 3 == 0,
                 .spare_opencl = !usual};
    cut_at_random(seed, &job, input->layout.height);
    return job;
}

static void test_crop_anywhere_in_a_chain(void **state)
{
    (void)state;
    uint64_t seed = 202;
    for (int round = 0; round < scaled_rounds(192); round++) {
        gf_image input;
        trial job = begin_round(&seed, round, &input);
        gf_layout size = gf_upright_layout(&input.layout, job.orientation);
        char specs[3][64];
        const int count = random_int(&seed, 1, 3);
        const int surely = random_int(&seed, 0, count - 1);
        for (int i = 0; i < count; i++) {
            job.filters[i] = random_filter(&seed);
            if (i != surely && random_int(&seed, 0, 3))
                continue;
            gf_rectangle area = random_rectangle(&seed, size.width, size.height);
            snprintf(specs[i], sizeof specs[i], "crop:%d,%d,%d,%d", area.x, area.y, area.width,
                     area.height);
            job.filters[i] = (trial_filter){specs[i], {0}};
            gf_cut_rectangle(&area, size.width, size.height);
            size.width = area.width;
            size.height = area.height;
        }
        job.top.count = round % 4 == 0 ? 3 : 0;
        check_trial(&job, &input, GENERAL_BOUND);
        gf_image_free(&input);
    }
}

static void test_regions_and_masks_anywhere_in_a_chain(void **state)
{
    (void)state;
    uint64_t seed = 203;
    for (int round = 0; round < scaled_rounds(192); round++) {
        gf_image input;
        trial job = begin_round(&seed, round, &input);
        const gf_layout size = gf_upright_layout(&input.layout, job.orientation);
        gf_image mask =
            noise_image(&seed, size.width, size.height, (pixel_kind)random_int(&seed, GREY, RGBA),
                        (gf_sample)random_int(&seed, GF_U8, GF_F32));
        gf_rectangle regions[3];
        for (size_t i = 0; i < COUNT_OF(regions); i++)
            regions[i] = random_rectangle(&seed, size.width, size.height);
        const int count = random_int(&seed, 1, 2);
        for (int i = 0; i < count; i++) {
            job.filters[i] = random_filter(&seed);
            gf_filter_options *options = &job.filters[i].options;
            options->regions = regions + i;
            options->region_count = random_int(&seed, 0, 2);
            options->mask = random_int(&seed, 0, 1) ? &mask : NULL;
        }
        check_trial(&job, &input, GENERAL_BOUND);
        gf_image_free(&mask);
        gf_image_free(&input);
    }
}

static void test_resize_in_every_mode(void **state)
{
    (void)state;
    static const char *const modes[] = {"", ",mode=fill", ",mode=exact"};
    uint64_t seed = 204;
    for (int round = 0; round < scaled_rounds(192); round++) {
        gf_image input;
        trial job = begin_round(&seed, round, &input);
        char spec[64];
        const int side = random_int(&seed, 1, round % 7 ? 40 : 200);
        if (round % 5 == 0)
            snprintf(spec, sizeof spec, round % 2 ? "resize:%d" : "resize:%d.5%%", side);
        else
            snprintf(spec, sizeof spec, "resize:%dx%d%s", side, random_int(&seed, 1, 90),
                     modes[round % 3]);
        const bool chained = !input.layout.has_alpha && random_int(&seed, 0, 1);
        job.filters[0] = random_filter(&seed);
        job.filters[chained] = (trial_filter){spec, {0}};
        job.filters[2] = chained ? random_filter(&seed) : (trial_filter){0};
        check_trial(&job, &input, GENERAL_BOUND);
        gf_image_free(&input);
    }
}

static void test_resize_across_strips_and_to_a_dot(void **state)
{
    (void)state;
    static const char *const specs[] = {"resize:500", "resize:9", "resize:1",
                                        "resize:3000x7,mode=exact"};
    uint64_t seed = 205;
    gf_image input = noise_image(&seed, 1500, 70, RGB, GF_U8);
    for (size_t i = 0; i < COUNT_OF(specs); i++)
        check_trial(&(trial){.filters = {{specs[i], {0}}}, .threads = 2, .streamed = true}, &input,
                    TIGHT_BOUND);
    gf_image_free(&input);
}

static void test_denoising_at_every_border_and_depth(void **state)
{
    (void)state;
    uint64_t seed = 208;
    for (int round = 0; round < scaled_rounds(192); round++) {
        gf_image input;
        trial job = begin_round(&seed, round, &input);
        const bool diffuses = random_int(&seed, 0, 1);
        char spec[64];
        snprintf(spec, sizeof spec, diffuses ? "diffuse:%d,0.%d" : "bilateral:%d.3,%d0",
                 diffuses ? random_int(&seed, 5, 90) : random_int(&seed, 0, 2),
                 random_int(&seed, 1, 9));
        job.filters[0] =
            (trial_filter){spec, {.iterations = random_int(&seed, 1, diffuses ? 14 : 2)}};
        check_trial(&job, &input, GENERAL_BOUND);
        gf_image_free(&input);
    }
}

static void test_brightness_alone_anywhere_in_a_chain(void **state)
{
    (void)state;
    uint64_t seed = 206;
    for (int round = 0; round < scaled_rounds(96); round++) {
        gf_image input;
        trial job = begin_round(&seed, round, &input);
        const gf_rectangle region = {0, 0, 20, 30};
        for (int i = 0; i <= round % 2; i++) {
            job.filters[i] = random_filter(&seed);
            job.filters[i].options.luma = input.layout.channels < 4 || input.layout.has_alpha;
            job.filters[i].options.regions = &region;
            job.filters[i].options.region_count = round % 3 == 0;
        }
        job.spare_opencl = job.spare_opencl || round >= 6;
        check_trial(&job, &input, GENERAL_BOUND);
        gf_image_free(&input);
    }
}

/* Pixels from column `visible` on have no alpha, and `hidden` for their colour. */
static gf_image with_alpha(const gf_image *rgb, int visible, double hidden)
{
    const gf_image rgba = blank_image(rgb->layout.width, rgb->layout.height, RGBA, GF_F32);
    for (int y = 0; y < rgb->layout.height; y++)
        for (int x = 0; x < rgb->layout.width; x++)
            for (int c = 0; c < 4; c++)
                set_sample(&rgba, x, y, c,
                           c == 3        ? x < visible
                           : x < visible ? sample_at(rgb, x, y, c)
                                         : hidden);
    return rgba;
}

static void assert_same_where_visible(const trial *job, const gf_image *first, gf_image second)
{
    gf_image results[] = {run_trial(job, first), run_trial(job, &second)};
    for (int y = 0; y < results[0].layout.height; y++)
        for (int x = 0; x < results[0].layout.width; x++)
            for (int c = 0; c < 3 && sample_at(&results[1], x, y, 3) > 0; c++)
                if (sample_at(&results[0], x, y, c) != sample_at(&results[1], x, y, c))
                    fail_msg("%s: pixel (%d, %d) differs", job->filters[0].spec, x, y);
    gf_image_free(&results[0]);
    gf_image_free(&results[1]);
    gf_image_free(&second);
}

static void test_no_example_shows_hidden_colour_or_minds_opaque_alpha(void **state)
{
    (void)state;
    uint64_t seed = 207;
    gf_image rgb = noise_image(&seed, 31, 17, RGB, GF_F32);
    gf_image cut_out = with_alpha(&rgb, 20, 0.125);
    for (const gf_operation *const *row = gf_operations; *row; row++) {
        for (const gf_example *example = (*row)->examples; example->title; example++) {
            const trial job = {.filters = {{example->filters[0], example->options}},
                               .output = GF_F32,
                               .spare_opencl = true};
            assert_same_where_visible(&job, &rgb, with_alpha(&rgb, 31, 0));
            assert_same_where_visible(&job, &cut_out, with_alpha(&rgb, 20, 0.875));
        }
    }
    gf_image_free(&cut_out);
    gf_image_free(&rgb);
}

/* The shortcut for opaque pictures restores alpha in rows of the new width. */
static void test_resizing_with_opaque_alpha(void **state)
{
    (void)state;
    uint64_t seed = 209;
    gf_image rgb = noise_image(&seed, 31, 17, RGB, GF_F32);
    gf_image opaque = with_alpha(&rgb, 31, 0);
    for (int i = 0; i < 4; i++)
        check_trial(&(trial){.filters = {{i % 2 ? "resize:37%" : "resize:230%", {0}}},
                             .output = i / 2 ? GF_U8 : GF_F32,
                             .spare_opencl = true},
                    &opaque, GENERAL_BOUND);
    gf_image_free(&opaque);
    gf_image_free(&rgb);
}

/* Lanczos's lobes take alpha below 0 beside an edge. */
static void test_a_resized_cut_out_gets_no_fringe(void **state)
{
    (void)state;
    static const char *const followers[] = {"sharpen", "blur:1", "diffuse:200", "resize:50%"};
    gf_image input = flat_image(20, 6, GREY_ALPHA, GF_F32, 0.75);
    for (int y = 0; y < 6; y++)
        for (int x = 0; x < 20; x++)
            set_sample(&input, x, y, 1, x >= 9);
    for (size_t i = 0; i < COUNT_OF(followers); i++) {
        const trial job = {.filters = {{"resize:170%", {0}}, {followers[i], {0}}},
                           .output = GF_F32,
                           .spare_opencl = true};
        gf_image output = run_trial(&job, &input);
        for (int x = 0; x < output.layout.width; x++) {
            const double alpha = sample_at(&output, x, 2, 1);
            assert_true(alpha >= 0 && alpha * fabs(sample_at(&output, x, 2, 0) - 0.75) < 1e-5);
        }
        gf_image_free(&output);
    }
    gf_image_free(&input);
}

static void test_nothing_crosses_the_edge_of_a_region(void **state)
{
    (void)state;
    gf_image input = flat_image(9, 1, GREY, GF_F32, 0.25);
    set_sample(&input, 3, 0, 0, INFINITY);
    const gf_rectangle region = {4, 0, 3, 1};
    const trial job = {.filters = {{"1 0 1", {.regions = &region, .region_count = 1}}},
                       .output = GF_F32,
                       .spare_opencl = true};
    gf_image output = run_trial(&job, &input);
    const float expected[] = {0.25F, 0.25F, 0.25F, INFINITY, INFINITY, 0.5F, 0.5F, 0.25F, 0.25F};
    assert_memory_equal(output.pixels, expected, sizeof expected);
    gf_image_free(&output);
    gf_image_free(&input);
}

static void test_nan_is_kept_or_counted(void **state)
{
    (void)state;
    gf_image input = flat_image(30, 40, GREY_ALPHA, GF_F32, 1.001);
    const uint32_t odd_nan = 0xFFC12345;
    memcpy(gf_image_row(&input, 2), &odd_nan, sizeof odd_nan);
    set_sample(&input, 7, 39, 0, NAN);
    set_sample(&input, 8, 3, 0, 500);
    set_sample(&input, 9, 30, 0, 1000);
    set_sample(&input, 9, 30, 1, 2000);
    const trial jobs[] = {
        {.output = GF_U8, .losses = &(gf_sample_losses){2, 2, 1000}},
        {.output = GF_F32, .losses = &(gf_sample_losses){2, 0, 0}},
        {.output = GF_F32, .losses = &(gf_sample_losses){0, 0, 0}, .keep_nan = true},
    };
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        trial job = jobs[i];
        job.band_rows = 7;
        job.threads = 3;
        gf_image output = run_trial(&job, &input);
        const uint32_t expected = job.keep_nan ? 0x7FC00000 : 0;
        assert_memory_equal(gf_image_row(&output, 2), &expected, gf_sample_size(job.output));
        gf_image_free(&output);
    }
    gf_image_free(&input);
}

int run_operations(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_example_on_a_tiny_image),
        cmocka_unit_test(test_every_example),
        cmocka_unit_test(test_crop_anywhere_in_a_chain),
        cmocka_unit_test(test_regions_and_masks_anywhere_in_a_chain),
        cmocka_unit_test(test_resize_in_every_mode),
        cmocka_unit_test(test_resize_across_strips_and_to_a_dot),
        cmocka_unit_test(test_denoising_at_every_border_and_depth),
        cmocka_unit_test(test_brightness_alone_anywhere_in_a_chain),
        cmocka_unit_test(test_no_example_shows_hidden_colour_or_minds_opaque_alpha),
        cmocka_unit_test(test_resizing_with_opaque_alpha),
        cmocka_unit_test(test_a_resized_cut_out_gets_no_fringe),
        cmocka_unit_test(test_nothing_crosses_the_edge_of_a_region),
        cmocka_unit_test(test_nan_is_kept_or_counted),
    };
    return cmocka_run_group_tests_name("operations", tests, NULL, NULL);
}
