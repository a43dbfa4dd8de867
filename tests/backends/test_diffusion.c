/* Iterated filters: fused steps against single ones, and diffusion against known solutions. */
#include <float.h>
#include <math.h>

#include "backends/groups.h"
#include "backends/inputs.h"
#include "backends/tolerance.h"
#include "support/testing.h"

static const char *const ASYMMETRIC = "0.02 0.21 -0.03; 0.11 0.37 0.19; 0 0.08 0.05";

static trial steps_of(const char *spec, int steps, gf_border border)
{
    return (trial){.filters = {{spec, {.iterations = steps}}}, .border = border, .output = GF_F32};
}

static void assert_near(double actual, double expected, double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("%.9g is not within %g of %.9g", actual, tolerance, expected);
}

/* Takes `most` single steps, and fuses each count from `fewest` on. */
static void compare_with_single_steps(uint64_t *seed, const char *spec, gf_border border,
                                      const gf_image *input, int fewest, int most)
{
    const trial single = steps_of(spec, 1, border);
    gf_image stepped = run_trial(&single, input);
    for (int steps = 2; steps <= most; steps++) {
        const gf_image next = run_trial(&single, &stepped);
        gf_image_free(&stepped);
        stepped = next;
        if (steps < fewest)
            continue;
        trial fused = steps_of(spec, steps, border);
        fused.band_rows = random_int(seed, 0, 2) ? 0 : input->layout.height / 3 + 1;
        gf_image output = run_trial(&fused, input);
        assert_same_image(&fused, input, "fused steps", &stepped, &output);
        gf_image_free(&output);
    }
    gf_image_free(&stepped);
}

static void test_fused_steps_equal_single_ones(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < scaled_rounds(12); round++) {
        const char *spec = round % 2 ? ASYMMETRIC : "laplace";
        const gf_border border = (gf_border)(round / 2 % 6);
        const int width = random_int(&seed, 20, 150);
        gf_image input = noise_image(&seed, width, 3000 / width, GREY, GF_F32);
        compare_with_single_steps(&seed, spec, border, &input, 2, 40);
        gf_image_free(&input);

        const int narrow = random_int(&seed, 1, 12);
        input = noise_image(&seed, narrow, random_int(&seed, 1, 12), GREY, GF_F32);
        const int steps = random_int(&seed, 100, 300);
        compare_with_single_steps(&seed, spec, border, &input, steps, steps);
        gf_image_free(&input);
    }
}

static void test_iterations_across_tiles(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < scaled_rounds(12); round++) {
        const int width = random_int(&seed, 130, 290);
        const int height = random_int(&seed, 130, 200);
        trial job = steps_of(round % 2 ? ASYMMETRIC : "laplace", random_int(&seed, 2, 40),
                             (gf_border)(round / 2 % 6));
        const bool photo = round % 4 == 2;
        job.output = photo ? GF_U8 : GF_F32;
        gf_image input = noise_image(&seed, width, height, photo ? RGB : GREY, job.output);
        check_trial(&job, &input, GENERAL_BOUND);
        gf_image_free(&input);
    }
}

static double harmonic(int x, int y)
{
    return 0.5 + (x * x - y * y + 0.5 * x * y) / 1000;
}

static void test_fixed_border_solves_laplaces_equation(void **state)
{
    (void)state;
    gf_image input = blank_image(17, 15, GREY, GF_F32);
    for (int y = 0; y < 15; y++)
        for (int x = 0; x < 17; x++)
            if (x % 16 == 0 || y % 14 == 0)
                set_sample(&input, x, y, 0, harmonic(x, y));
    const trial job = steps_of("laplace", 1500, GF_BORDER_KEEP);
    gf_image output = run_trial(&job, &input);
    for (int y = 0; y < 15; y++)
        for (int x = 0; x < 17; x++)
            assert_near(sample_at(&output, x, y, 0), harmonic(x, y), 5e-6);
    gf_image_free(&output);
    gf_image_free(&input);
}

/* The sum of the samples, each times its offset from column `centre` to that power. */
static double moment(const gf_image *image, int centre, int power)
{
    double sum = 0;
    for (int y = 0; y < image->layout.height; y++)
        for (int x = 0; x < image->layout.width; x++)
            sum += sample_at(image, x, y, 0) * pow(x - centre, power);
    return sum;
}

static void test_clamped_border_conserves_the_mean(void **state)
{
    (void)state;
    uint64_t seed = 3;
    gf_image input = noise_image(&seed, 67, 61, GREY, GF_F32);
    const trial job = steps_of("laplace", 500, GF_BORDER_CLAMP);
    gf_image output = run_trial(&job, &input);
    assert_near(moment(&output, 0, 0) / (67 * 61), moment(&input, 0, 0) / (67 * 61), 1e-6);
    gf_image_free(&output);
    gf_image_free(&input);
}

/* Each step moves weight / 4 one pixel left and as much right: a variance of weight / 2. */
static void test_impulse_spreads_as_predicted(void **state)
{
    (void)state;
    enum {
        CENTRE = 90,
        STEPS = 500,
    };
    gf_image input = blank_image(2 * CENTRE + 1, 41, GREY, GF_F32);
    set_sample(&input, CENTRE, 20, 0, 1);
    trial job = steps_of("laplace", STEPS, GF_BORDER_CLAMP);
    gf_image output = run_trial(&job, &input);
    assert_near(moment(&output, CENTRE, 0), 1, 1e-5);
    assert_near(moment(&output, CENTRE, 1), 0, 1e-4);
    assert_near(moment(&output, CENTRE, 2), STEPS * 0.9 / 2, 0.01);
    gf_image_free(&output);

    /* The front, (weight / 4)^steps, is denormal by now and must not have been flushed. */
    job.filters[0].options.iterations = 62;
    output = run_trial(&job, &input);
    const double front = pow(0.9 / 4, 62);
    assert_true(front < FLT_MIN);
    assert_near(sample_at(&output, CENTRE + 62, 20, 0), front, front / 1000);
    gf_image_free(&output);
    gf_image_free(&input);
}

static void test_low_bump_does_not_stall(void **state)
{
    (void)state;
    gf_image input = blank_image(81, 81, RGB, GF_U8);
    for (int y = 0; y < 81; y++)
        for (int i = 0; i < 81 * 3; i++)
            set_sample(&input, 0, y, i, 100 + 6 * exp(-pow(hypot(i / 3.0 - 40, y - 40), 2) / 200));
    const trial job = {.filters = {{"laplace", {.iterations = 200}}}};
    check_trial(&job, &input, TIGHT_BOUND);
    /* The variance grows from 100 to 190, so the height of 6 falls to 3.2. */
    gf_image output = run_trial(&job, &input);
    assert_int_equal(sample_at(&output, 40, 40, 0), 103);
    gf_image_free(&output);
    gf_image_free(&input);
}

static void test_flat_image_stays_flat(void **state)
{
    (void)state;
    gf_image input = flat_image(19, 11, GREY, GF_F32, 0.7234567);
    const trial job = steps_of("laplace", 5000, GF_BORDER_REFLECT);
    gf_image output = run_trial(&job, &input);
    assert_same_image(&job, &input, "diffusion", &input, &output);
    gf_image_free(&output);
    gf_image_free(&input);
}

int run_diffusion(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fused_steps_equal_single_ones),
        cmocka_unit_test(test_iterations_across_tiles),
        cmocka_unit_test(test_fixed_border_solves_laplaces_equation),
        cmocka_unit_test(test_clamped_border_conserves_the_mean),
        cmocka_unit_test(test_impulse_spreads_as_predicted),
        cmocka_unit_test(test_low_bump_does_not_stall),
        cmocka_unit_test(test_flat_image_stays_flat),
    };
    return cmocka_run_group_tests_name("diffusion", tests, NULL, NULL);
}
