/* The decisions of docs/arithmetic.md, which no comparison between back ends can check. */
#include <math.h>

#include "filter/plan.h"
#include "filter/portable_math.h"
#include "support/testing.h"

static gf_plan plan_and_free(gf_chain *chain, gf_sample input, gf_sample output,
                             gf_orientation orientation)
{
    gf_plan plan;
    gf_error error;
    assert_succeeds(gf_plan_create(&plan, chain, input, output, orientation, &error), &error);
    gf_chain_free(chain);
    return plan;
}

static gf_plan plan_of(const char *spec, gf_filter_options options, gf_orientation orientation)
{
    gf_error error;
    gf_chain *chain = gf_chain_create(GF_BORDER_CLAMP, false, &error);
    assert_succeeds(gf_chain_add(chain, spec, &options, NULL, &error), &error);
    return plan_and_free(chain, GF_U16, GF_U16, orientation);
}

static gf_plan plain_plan(const char *spec)
{
    return plan_of(spec, (gf_filter_options){0}, GF_UPRIGHT);
}

static gf_plan plan_of_weights(const double *weights, int width, int height)
{
    gf_error error;
    gf_chain *chain = gf_chain_create(GF_BORDER_CLAMP, false, &error);
    assert_succeeds(gf_chain_add_weights(chain, weights, width, height, NULL, &error), &error);
    return plan_and_free(chain, GF_U8, GF_U8, GF_UPRIGHT);
}

static void test_own_functions_agree_with_the_c_library(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        const double x = random_real(&seed, -690, 5);
        assert_true(fabs(gf_exp(x) / exp(x) - 1) < 1e-15);
        const double base = random_real(&seed, 0.05, 1);
        assert_true(fabs(gf_pow(base, 2.4) / pow(base, 2.4) - 1) < 4e-15);
        const double degrees = random_real(&seed, -400, 400);
        double sine = 0;
        double cosine = 0;
        gf_sin_cos_degrees(degrees, &sine, &cosine);
        assert_true(fabs(sine - sin(degrees * M_PI / 180)) < 2e-15);
        assert_true(fabs(cosine - cos(degrees * M_PI / 180)) < 2e-15);
    }
}

static void test_runs(void **state)
{
    (void)state;
    static const struct {
        int width, height, zeros, run_length;
    } cases[] = {
        {11, 11, 0, 121}, {12, 11, 11, 132}, {12, 11, 10, 12},
        {121, 1, 0, 121}, {122, 1, 0, 64},   {1, 130, 8, 64},
    };
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double weights[132] = {0};
        for (size_t w = (size_t)cases[i].zeros; w < COUNT_OF(weights); w++)
            weights[w] = random_real(&seed, 1, 2);
        gf_plan plan = plan_of_weights(weights, cases[i].width, cases[i].height);
        assert_int_equal(plan.stages[0].terms[0].dense.run_length, cases[i].run_length);
        gf_plan_free(&plan);
    }
    static const struct {
        const char *spec;
        int of_column, of_row;
    } boxes[] = {{"box:81", 81, 81}, {"box:82", 82, 16}, {"box:256", 64, 16}, {"box:257", 64, 64}};
    for (size_t i = 0; i < COUNT_OF(boxes); i++) {
        gf_plan plan = plain_plan(boxes[i].spec);
        assert_int_equal(plan.stages[0].terms[0].column.run_length, boxes[i].of_column);
        assert_int_equal(plan.stages[0].terms[0].row.run_length, boxes[i].of_row);
        gf_plan_free(&plan);
    }
}

static bool separates(const double *weights, int width, int height, bool exactly)
{
    gf_plan plan = plan_of_weights(weights, width, height);
    const gf_term *term = &plan.stages[0].terms[0];
    const bool separable = term->separable;
    for (int i = 0; separable && exactly && i < width * height; i++)
        assert_true((double)term->column.weights[i / width] * term->row.weights[i % width] ==
                    (float)weights[i]);
    gf_plan_free(&plan);
    return separable;
}

static void test_what_is_separable(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int round = 0; round < 400; round++) {
        const bool whole_numbers = round % 2;
        double factors[12];
        for (size_t i = 0; i < COUNT_OF(factors); i++)
            factors[i] = whole_numbers ? random_int(&seed, -30, 30) : random_real(&seed, -1, 1);
        factors[0] = factors[1] = factors[5] = factors[6] = 3;
        double weights[35];
        for (int i = 0; i < 35; i++)
            weights[i] = factors[i % 5] * factors[5 + i / 5] / 64;
        assert_true(separates(weights, 5, 7, whole_numbers));
        assert_false(separates(weights, 5, 4, false));
        weights[0] *= 1.00001;
        assert_false(separates(weights, 5, 7, false));
    }
    assert_false(separates((double[25]){0}, 5, 5, false));
}

static void test_binomial_factors_are_exact(void **state)
{
    (void)state;
    gf_plan plan = plain_plan("binomial5");
    const gf_term *term = &plan.stages[0].terms[0];
    assert_memory_equal(term->row.weights, ((float[]){0.25F, 1, 1.5F, 1, 0.25F}), 20);
    assert_true(term->column.weights[0] == 0x1p-6F && plan.stages[0].flat_gain == 1);
    gf_plan_free(&plan);
}

static void test_kernels_turn_with_the_picture(void **state)
{
    (void)state;
    /* Orientation 6 stores the picture turned a quarter anticlockwise. */
    gf_plan plan = plan_of("1 2 3; 4 5 6", (gf_filter_options){.has_anchor = true}, 6);
    const gf_stage *stage = plan.stages;
    assert_memory_equal(stage->terms[0].dense.weights, ((float[]){3, 6, 2, 5, 1, 4}), 24);
    assert_memory_equal(&stage->reach, (&(gf_reach){0, 1, 2, 0}), sizeof(gf_reach));
    gf_plan_free(&plan);
}

static void test_what_is_smoothing(void **state)
{
    (void)state;
    static const char *const specs[] = {"blur",      "box:4",   "laplace:1", "disc",    "0.5 0.499",
                                        "0.5 0.498", "sharpen", "unsharp",   "dog:0,1", "1 1"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        gf_plan plan = plain_plan(specs[i]);
        assert_int_equal(plan.stages[0].smoothing, i < 5);
        gf_plan_free(&plan);
    }
}

static void test_what_changes_nothing_is_left_out(void **state)
{
    (void)state;
    static const char *const specs[] = {"identity", "0 1 0",       "blur:0.1", "box:1",
                                        "disc:0.5", "unsharp:2,0", "motion:1", "sharpen:0"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        gf_plan plan = plain_plan(specs[i]);
        assert_int_equal(plan.stage_count, 0);
        gf_plan_free(&plan);
        plan = plan_of(specs[i], (gf_filter_options){.iterations = 9, .offset = 2}, GF_UPRIGHT);
        assert_true(plan.stage_count == 1 && plan.stages[0].term_count == 0);
        assert_true(plan.stages[0].offset == 514 && plan.stages[0].reach.up == 0);
        gf_plan_free(&plan);
    }
}

static void test_flat_gain_includes_rounding(void **state)
{
    (void)state;
    gf_plan plan = plain_plan("1 0.00000005 0.00000005");
    assert_true(plan.stages[0].flat_gain == 1);
    gf_plan_free(&plan);
    plan = plain_plan("0.00000005 0.00000005 1");
    assert_true(plan.stages[0].flat_gain == nextafterf(1, 2));
    gf_plan_free(&plan);
    plan = plain_plan("box:41");
    assert_true(plan.stages[0].terms[0].is_box);
    assert_true(plan.stages[0].flat_gain == 1681 * (float)(1.0 / 1681));
    gf_plan_free(&plan);
}

static void test_spot_finders_ignore_flat_images(void **state)
{
    (void)state;
    static const char *const specs[] = {"log:0.25", "log:0.7", "log:30", "dog:0,1", "dog:3,40"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        gf_plan plan = plain_plan(specs[i]);
        assert_true(fabsf(plan.stages[0].flat_gain) < 1e-6F);
        gf_plan_free(&plan);
    }
}

static double decode(double encoded)
{
    return encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
}

static void test_curves_are_rounded_once(void **state)
{
    (void)state;
    gf_error error;
    gf_plan plan =
        plan_and_free(gf_chain_create(GF_BORDER_CLAMP, true, &error), GF_U16, GF_U8, GF_UPRIGHT);
    for (int level = 0; level <= 65535; level++)
        assert_true(plan.to_linear[level] == (float)(65535 * decode(level / 65535.0)));
    for (int level = 0; level < 255; level++)
        assert_true(plan.level_thresholds[level] == (float)(65535 * decode((level + 0.5) / 255)));
    gf_plan_free(&plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_own_functions_agree_with_the_c_library),
        cmocka_unit_test(test_runs),
        cmocka_unit_test(test_what_is_separable),
        cmocka_unit_test(test_binomial_factors_are_exact),
        cmocka_unit_test(test_kernels_turn_with_the_picture),
        cmocka_unit_test(test_what_is_smoothing),
        cmocka_unit_test(test_what_changes_nothing_is_left_out),
        cmocka_unit_test(test_flat_gain_includes_rounding),
        cmocka_unit_test(test_spot_finders_ignore_flat_images),
        cmocka_unit_test(test_curves_are_rounded_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
