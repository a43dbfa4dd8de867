/* The rank filters on every back end, against the reference. It takes the arguments and the
 * variables of test_backends. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "backends/inputs.h"
#include "backends/tolerance.h"
#include "support/reference.h"
#include "support/testing.h"

static const char *const MORPHOLOGY[] = {"erode", "dilate", "open", "close", "tophat"};

/* Floats of both signs, with many ties, and with everything whose order had to be stated. */
static gf_image awkward_image(uint64_t *seed, int width, int height, pixel_kind kind,
                              gf_sample sample)
{
    static const float special[] = {NAN,   -NAN, -INFINITY, INFINITY,
                                    -0.0F, 0,    0x1p-140F, -0x1p-140F};
    gf_image image = noise_image(seed, width, height, kind, sample);
    const int rarity = random_int(seed, 0, 1) ? 3 : 300;
    for (int y = 0; sample == GF_F32 && y < height; y++) {
        float *row = (float *)gf_image_row(&image, y);
        for (int i = 0; i < width * image.layout.channels; i++)
            row[i] = random_int(seed, 0, rarity) ? row[i] - 0.5F
                                                 : special[random_bits(seed) % COUNT_OF(special)];
    }
    return image;
}

/* Without alpha nothing rounds but a top-hat's one subtraction, so there is no tolerance. */
static void check_exactly(const trial *job, const gf_image *input)
{
    gf_image output = run_trial(job, input);
    reference_image actual = reference_load(&output, job->orientation, false);
    reference_image exact = reference_load(input, job->orientation, false);
    reference_apply(&exact, job->filters[0].spec, &job->filters[0].options, job->border);
    const double white = gf_sample_white(job->output);
    for (int c = 0; c < exact.layout.channels; c++) {
        for (size_t i = 0; i < reference_area(&exact.layout); i++) {
            const double value = isnan(exact.planes[c][i]) ? 0 : exact.planes[c][i];
            const double wanted =
                job->output == GF_F32 ? (float)value : round(fmax(value, 0) * white) / white;
            if (actual.planes[c][i] != wanted) {
                describe_trial(job, input);
                fail_msg("channel %d of pixel %zu is %.9g, not %.9g", c, i, actual.planes[c][i],
                         wanted);
            }
        }
    }
    reference_free(&exact);
    reference_free(&actual);
    gf_image_free(&output);
}

typedef struct {
    const char *spec;
    int width;
    int height;
    pixel_kind kind;
    gf_sample sample;
    gf_border border;
    bool spare_opencl;
} exact_case;

static void check_case(uint64_t *seed, exact_case given)
{
    gf_image input = awkward_image(seed, given.width, given.height, given.kind, given.sample);
    trial job = {.filters = {{.spec = given.spec}},
                 .border = given.border,
                 .orientation = random_int(seed, 1, 8),
                 .output = given.sample,
                 .spare_opencl = given.spare_opencl};
    cut_at_random(seed, &job, given.height);
    check_exactly(&job, &input);
    gf_image_free(&input);
}

static exact_case random_case(uint64_t *seed, int round, const char *spec, int longest_side)
{
    static const pixel_kind kinds[] = {GREY, RGB, CMYK};
    return (exact_case){spec,
                        random_int(seed, 1, round % 7 ? longest_side : 3),
                        random_int(seed, 1, round % 11 ? longest_side : 3),
                        kinds[random_bits(seed) % COUNT_OF(kinds)],
                        (gf_sample)(round % 3),
                        (gf_border)(round / 3 % 6),
                        .spare_opencl = true};
}

static void test_medians_of_every_size_depth_and_border(void **state)
{
    (void)state;
    uint64_t seed = 300;
    for (int round = 0; round < scaled_rounds(11 * 18); round++) {
        char spec[32];
        snprintf(spec, sizeof spec, "median:%d", 1 + 2 * (round / 18 % 11));
        check_case(&seed, random_case(&seed, round, spec, 30));
    }
}

static void test_morphology_of_every_kind_depth_and_border(void **state)
{
    (void)state;
    uint64_t seed = 301;
    for (int round = 0; round < scaled_rounds(10 * 18); round++) {
        const bool disc = round / 18 % 2;
        char spec[32];
        snprintf(spec, sizeof spec, "%s:%d,%s", MORPHOLOGY[round / 36 % 5],
                 1 + 2 * random_int(&seed, 0, disc || round % 5 ? 8 : 50),
                 disc ? "disc" : "square");
        check_case(&seed, random_case(&seed, round, spec, disc ? 30 : 60));
    }
}

/* Each method of each back end, across the seams of its strips, patches and words. */
static void test_each_method_across_its_seams(void **state)
{
    (void)state;
    static const exact_case cases[] = {
        {"median:3", 8300, 6, RGB, .sample = GF_U8},
        {"median:5", 37, 21, GREY, .sample = GF_U16},
        {"median:5", 2100, 5, RGB, .sample = GF_F32},
        {"median:17", 140, 135, GREY, .sample = GF_U8},
        {"median:17", 135, 20, RGB, .sample = GF_U16},
        {"median:35", 40, 37, GREY, .sample = GF_F32},
        {"median:33", 25, 70, RGB, .sample = GF_U8},
        {"dilate:3", 70, 40, RGB, .sample = GF_U8},
        {"erode:31", 90, 50, RGB, .sample = GF_U8},
        {"dilate:301", 20, 420, GREY, .sample = GF_U16},
        {"erode:97", 230, 20, RGB, .sample = GF_F32},
        {"dilate:13,disc", 2100, 8, RGB, .sample = GF_U8},
        {"erode:21,disc", 30, 30, GREY, .sample = GF_F32},
    };
    uint64_t seed = 302;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (int round = 0; round < scaled_rounds(3); round++) {
            exact_case next = cases[i];
            next.border = (gf_border)(((int)i + 2 * round) % 6);
            check_case(&seed, next);
        }
    }
}

static void test_the_largest_sizes(void **state)
{
    (void)state;
    static const exact_case cases[] = {
        {"median:255", 9, 7, GREY, GF_U8, .border = GF_BORDER_CLAMP},
        {"median:255", 7, 9, GREY, GF_U16, .border = GF_BORDER_MIRROR},
        {"dilate:255,disc", 300, 2, GREY, GF_U16, .border = GF_BORDER_REFLECT},
        {"dilate:4001", 4100, 1, GREY, GF_F32, .border = GF_BORDER_CLAMP},
        {"dilate:4001", 1, 4100, GREY, GF_F32, .border = GF_BORDER_ZERO},
        {"open:4001", 19, 11, GREY, GF_F32, .border = GF_BORDER_WRAP},
    };
    uint64_t seed = 303;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_case(&seed, cases[i]);
}

/* Small medians take such floats as they are, and start again where they meet another kind. */
static void test_floats_with_few_below_zero(void **state)
{
    (void)state;
    static const float intruders[] = {INFINITY, NAN, -NAN, -1};
    uint64_t seed = 7;
    for (size_t i = 0; i < 2 * COUNT_OF(intruders); i++) {
        gf_image input = noise_image(&seed, 70, 41, RGB, GF_F32);
        ((float *)gf_image_row(&input, 10 + (int)i))[100] = intruders[i / 2];
        const trial job = {.filters = {{.spec = i % 2 ? "median:5" : "median:3"}},
                           .border = (gf_border)(i % 6),
                           .output = GF_F32};
        check_exactly(&job, &input);
        gf_image_free(&input);
    }
}

/* In noise, a large window nearly always holds white. One dot shows the window itself. */
static void test_a_dot_dilates_to_the_window(void **state)
{
    (void)state;
    static const struct {
        const char *spec;
        int radius;
    } cases[] = {{"dilate:31", 15},    {"dilate:63", 31},      {"dilate:287", 143},
                 {"dilate:3,disc", 1}, {"dilate:31,disc", 15}, {"dilate:255,disc", 127}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const int radius = cases[i].radius;
        const int side = 2 * radius + 21;
        gf_image input = blank_image(side, side, GREY, GF_U8);
        set_sample(&input, radius + 7, radius + 10, 0, 1);
        gf_image output = run_trial(&(trial){.filters = {{.spec = cases[i].spec}}}, &input);
        for (int at = 0; at < side * side; at++) {
            const int dx = at % side - radius - 7;
            const int dy = at / side - radius - 10;
            const bool inside = strstr(cases[i].spec, "disc")
                                    ? dx * dx + dy * dy <= radius * radius
                                    : dx * dx <= radius * radius && dy * dy <= radius * radius;
            assert_true(sample_at(&output, at % side, at / side, 0) == inside);
        }
        gf_image_free(&output);
        gf_image_free(&input);
    }
}

static void test_alpha_iterations_and_places_in_a_chain(void **state)
{
    (void)state;
    static const char *const specs[] = {"median",  "median:7", "median:33",   "erode:5",
                                        "close:3", "tophat:5", "open:5,disc", "despeckle:30.5"};
    uint64_t seed = 304;
    for (int round = 0; round < scaled_rounds(160); round++) {
        const bool usual = round % 160 < 8;
        const pixel_kind kind = usual ? RGB : (pixel_kind)random_int(&seed, GREY, RGBA);
        const gf_sample sample = usual ? GF_U8 : (gf_sample)random_int(&seed, GF_U8, GF_F32);
        gf_image input =
            noise_image(&seed, random_int(&seed, 1, 25), random_int(&seed, 1, 25), kind, sample);
        const int place = usual ? 1 : random_int(&seed, 0, 2);
        trial job = {.filters = {{.spec = "blur:0.7"}},
                     .border = (gf_border)random_int(&seed, 0, 5),
                     .orientation = random_int(&seed, 1, 8),
                     .output = usual ? GF_U8 : (gf_sample)random_int(&seed, GF_U8, GF_F32),
                     .linear = !usual && round % 3 == 0,
                     .top = {.count = !usual && round % 5 == 0 ? 3 : 0},
                     .spare_opencl = !usual};
        /* The reference cannot rank what it left undecided at a threshold. */
        const bool repeats = round % 8 != 7 && !usual;
        job.filters[place % 2] =
            (trial_filter){specs[round % 8], {.iterations = repeats ? random_int(&seed, 1, 3) : 1}};
        if (place == 2 && repeats)
            job.filters[1].spec = round % 2 ? "dilate" : "box:3";
        cut_at_random(&seed, &job, input.layout.height);
        check_trial(&job, &input, GENERAL_BOUND);
        gf_image_free(&input);
    }
}

static const char *const EVERY_FILTER[] = {"median", "despeckle", "erode", "dilate",
                                           "open",   "close",     "tophat"};

static void test_hidden_colour_never_shows(void **state)
{
    (void)state;
    uint64_t seed = 305;
    for (size_t i = 0; i < COUNT_OF(EVERY_FILTER); i++) {
        const trial job = {.filters = {{EVERY_FILTER[i], {.iterations = 2}}}, .spare_opencl = true};
        gf_image input = noise_image(&seed, 24, 24, GREY_ALPHA, GF_U8);
        for (int at = 0; at < 24 * 24; at += random_int(&seed, 1, 6))
            set_sample(&input, at % 24, at / 24, 1, 0);
        gf_image first = run_trial(&job, &input);
        for (int at = 0; at < 24 * 24; at++)
            if (sample_at(&input, at % 24, at / 24, 1) == 0)
                set_sample(&input, at % 24, at / 24, 0, random_int(&seed, 0, 255));
        gf_image second = run_trial(&job, &input);
        int visible = 0;
        for (int at = 0; at < 24 * 24; at++) {
            const uint8_t *a = gf_image_row(&first, at / 24) + (ptrdiff_t)at % 24 * 2;
            const uint8_t *b = gf_image_row(&second, at / 24) + (ptrdiff_t)at % 24 * 2;
            assert_true(a[1] == b[1] && (a[1] == 0 || a[0] == b[0]));
            visible += a[1] > 0;
        }
        assert_true(visible > 0 || strcmp(EVERY_FILTER[i], "erode") == 0);
        gf_image_free(&second);
        gf_image_free(&first);
        gf_image_free(&input);
    }
}

static void test_opaque_alpha_changes_no_colour(void **state)
{
    (void)state;
    uint64_t seed = 306;
    for (int round = 0; round < 6 * (int)COUNT_OF(EVERY_FILTER); round++) {
        const trial job = {.filters = {{EVERY_FILTER[round / 6], {.iterations = 1 + round % 2}}},
                           .border = (gf_border)(round % 6),
                           .top = {.count = round % 4 == 0 ? 3 : 0},
                           .spare_opencl = true};
        gf_image grey = noise_image(&seed, 20, 13, GREY, GF_U8);
        gf_image opaque = flat_image(20, 13, GREY_ALPHA, GF_U8, 255);
        for (int at = 0; at < 20 * 13; at++)
            set_sample(&opaque, at % 20, at / 20, 0, sample_at(&grey, at % 20, at / 20, 0));
        gf_image expected = run_trial(&job, &grey);
        gf_image actual = run_trial(&job, &opaque);
        for (int at = 0; at < 20 * 13; at++) {
            assert_true(sample_at(&actual, at % 20, at / 20, 0) ==
                        sample_at(&expected, at % 20, at / 20, 0));
            assert_true(sample_at(&actual, at % 20, at / 20, 1) == 255);
        }
        gf_image_free(&actual);
        gf_image_free(&expected);
        gf_image_free(&opaque);
        gf_image_free(&grey);
    }
}

static void test_despeckle_spares_what_only_reaches_the_threshold(void **state)
{
    (void)state;
    gf_image input = flat_image(9, 3, GREY, GF_U8, 100);
    memcpy(gf_image_row(&input, 1), (uint8_t[]){100, 120, 100, 121, 100, 80, 100, 79, 100}, 9);
    gf_image output = run_trial(&(trial){.filters = {{.spec = "despeckle"}}}, &input);
    const uint8_t expected[] = {100, 120, 100, 100, 100, 80, 100, 100, 100};
    assert_memory_equal(gf_image_row(&output, 1), expected, sizeof expected);
    gf_image_free(&output);
    gf_image_free(&input);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_medians_of_every_size_depth_and_border),
        cmocka_unit_test(test_morphology_of_every_kind_depth_and_border),
        cmocka_unit_test(test_each_method_across_its_seams),
        cmocka_unit_test(test_the_largest_sizes),
        cmocka_unit_test(test_floats_with_few_below_zero),
        cmocka_unit_test(test_a_dot_dilates_to_the_window),
        cmocka_unit_test(test_alpha_iterations_and_places_in_a_chain),
        cmocka_unit_test(test_hidden_colour_never_shows),
        cmocka_unit_test(test_opaque_alpha_changes_no_colour),
        cmocka_unit_test(test_despeckle_spares_what_only_reaches_the_threshold),
    };
    const int failures = open_back_ends() ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    return close_back_ends() && failures == 0 ? 0 : 1;
}
