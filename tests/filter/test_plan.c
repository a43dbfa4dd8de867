/* The decisions of docs/arithmetic.md, which no comparison between back ends can check. */
#include <math.h>

#include "filter/chain.h"
#include "ops/convert.h"
#include "ops/correlate.h"
#include "ops/portable_math.h"
#include "ops/table.h"
#include "plan/rows.h"
#include "support/testing.h"

static const gf_layout GREY = {1000, 2000, 1, false, GF_U16};
static const gf_layout GREY_ALPHA = {1000, 2000, 2, true, GF_U16};

static gf_plan *plan_and_free(gf_chain *chain, gf_layout input, gf_sample output,
                              gf_orientation orientation)
{
    gf_error error;
    const gf_plan_request request = {input, orientation, .has_output = true, .output = output};
    gf_plan *plan = gf_chain_plan(chain, &request, &error);
    assert_succeeds(plan != NULL, &error);
    gf_chain_free(chain);
    return plan;
}

/* Every filter gets the options. */
static gf_chain *chain_of(const char *const *specs, gf_filter_options options)
{
    gf_error error;
    gf_chain *chain = gf_chain_create(GF_BORDER_CLAMP, false, &error);
    for (; *specs; specs++)
        assert_succeeds(gf_chain_add(chain, *specs, &options, NULL, &error), &error);
    return chain;
}

static gf_plan *plan_of(const char *spec, gf_filter_options options, gf_orientation orientation)
{
    return plan_and_free(chain_of((const char *[]){spec, NULL}, options), GREY_ALPHA, GF_U16,
                         orientation);
}

static gf_plan *plain_plan(const char *spec)
{
    return plan_of(spec, (gf_filter_options){0}, GF_UPRIGHT);
}

static gf_plan *plan_of_weights(const double *weights, int width, int height)
{
    gf_error error;
    gf_chain *chain = gf_chain_create(GF_BORDER_CLAMP, false, &error);
    assert_succeeds(gf_chain_add_weights(chain, weights, width, height, NULL, &error), &error);
    return plan_and_free(chain, GREY, GF_U8, GF_UPRIGHT);
}

static const gf_stage *first_stage(const gf_plan *plan, const gf_operation *operation)
{
    gf_value value = GF_SOURCE;
    while (value < plan->general.end - 1 && plan->general.stages[value].operation != operation)
        value++;
    assert_ptr_equal(plan->general.stages[value].operation, operation);
    return &plan->general.stages[value];
}

static const gf_term *first_term(const gf_plan *plan)
{
    return first_stage(plan, &gf_correlate_operation)->parameters;
}

static const gf_combination *combination_of(const gf_plan *plan)
{
    return first_stage(plan, &gf_combine_operation)->parameters;
}

static const gf_conversion *last_conversion(const gf_plan *plan)
{
    const gf_stage *stage = &plan->general.stages[plan->general.output];
    assert_ptr_equal(stage->operation, &gf_convert_operation);
    return stage->parameters;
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
        gf_plan *plan = plan_of_weights(weights, cases[i].width, cases[i].height);
        assert_int_equal(first_term(plan)->dense.run_length, cases[i].run_length);
        gf_plan_free(plan);
    }
    static const struct {
        const char *spec;
        int of_column, of_row;
    } boxes[] = {{"box:81", 81, 81}, {"box:82", 82, 16}, {"box:256", 64, 16}, {"box:257", 64, 64}};
    for (size_t i = 0; i < COUNT_OF(boxes); i++) {
        gf_plan *plan = plain_plan(boxes[i].spec);
        assert_int_equal(first_term(plan)->column.run_length, boxes[i].of_column);
        assert_int_equal(first_term(plan)->row.run_length, boxes[i].of_row);
        gf_plan_free(plan);
    }
}

static bool separates(const double *weights, int width, int height, bool exactly)
{
    gf_plan *plan = plan_of_weights(weights, width, height);
    const gf_term *term = first_term(plan);
    const bool separable = term->separable;
    for (int i = 0; separable && exactly && i < width * height; i++)
        assert_true((double)term->column.weights[i / width] * term->row.weights[i % width] ==
                    (float)weights[i]);
    gf_plan_free(plan);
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
    gf_plan *plan = plain_plan("binomial5");
    const gf_term *term = first_term(plan);
    assert_memory_equal(term->row.weights, ((float[]){0.25F, 1, 1.5F, 1, 0.25F}), 20);
    assert_true(term->column.weights[0] == 0x1p-6F && combination_of(plan)->flat_gain == 1);
    gf_plan_free(plan);
}

static void test_kernels_turn_with_the_picture(void **state)
{
    (void)state;
    /* Orientation 6 stores the picture turned a quarter anticlockwise. */
    gf_plan *plan = plan_of("1 2 3; 4 5 6", (gf_filter_options){.has_anchor = true}, 6);
    const gf_stage *stage = first_stage(plan, &gf_correlate_operation);
    assert_memory_equal(first_term(plan)->dense.weights, ((float[]){3, 6, 2, 5, 1, 4}), 24);
    assert_memory_equal(&stage->reach, (&(gf_reach){0, 1, 2, 0}), sizeof(gf_reach));
    gf_plan_free(plan);
}

static void test_what_is_smoothing(void **state)
{
    (void)state;
    static const char *const specs[] = {"blur",      "box:4",   "laplace:1", "disc",    "0.5 0.499",
                                        "0.5 0.498", "sharpen", "unsharp",   "dog:0,1", "1 1"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        gf_plan *plan = plain_plan(specs[i]);
        assert_int_equal(combination_of(plan)->smoothing, i < 5);
        gf_plan_free(plan);
    }
}

static void test_what_changes_nothing_is_left_out(void **state)
{
    (void)state;
    static const char *const specs[] = {"identity", "0 1 0",       "blur:0.1", "box:1",
                                        "disc:0.5", "unsharp:2,0", "motion:1", "sharpen:0"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        gf_plan *plan = plain_plan(specs[i]);
        assert_true(plan->copies);
        gf_plan_free(plan);
        plan = plan_of(specs[i], (gf_filter_options){.iterations = 9, .offset = 2}, GF_UPRIGHT);
        assert_true(!plan->copies && plan->general.output == GF_SOURCE + 1);
        assert_true(last_conversion(plan)->offset == 514 && gf_plan_halo(plan) == 0);
        gf_plan_free(plan);
    }
}

static void test_flat_gain_includes_rounding(void **state)
{
    (void)state;
    gf_plan *plan = plain_plan("1 0.00000005 0.00000005");
    assert_true(combination_of(plan)->flat_gain == 1);
    gf_plan_free(plan);
    plan = plain_plan("0.00000005 0.00000005 1");
    assert_true(combination_of(plan)->flat_gain == nextafterf(1, 2));
    gf_plan_free(plan);
    plan = plain_plan("box:41");
    assert_true(first_term(plan)->is_box);
    assert_true(combination_of(plan)->flat_gain == 1681 * (float)(1.0 / 1681));
    gf_plan_free(plan);
}

static void test_spot_finders_ignore_flat_images(void **state)
{
    (void)state;
    static const char *const specs[] = {"log:0.25", "log:0.7", "log:30", "dog:0,1", "dog:3,40"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        gf_plan *plan = plain_plan(specs[i]);
        const gf_value *terms = first_stage(plan, &gf_combine_operation)->inputs;
        assert_true(fabsf(gf_term_on_ones(plan->general.stages[terms[0]].parameters) +
                          gf_term_on_ones(plan->general.stages[terms[1]].parameters)) < 1e-6F);
        gf_plan_free(plan);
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
    gf_plan *plan =
        plan_and_free(gf_chain_create(GF_BORDER_CLAMP, true, &error), GREY, GF_U8, GF_UPRIGHT);
    const gf_conversion *decoding = first_stage(plan, &gf_convert_operation)->parameters;
    for (int level = 0; level <= 65535; level++)
        assert_true(decoding->to_linear[level] == (float)(65535 * decode(level / 65535.0)));
    for (int level = 0; level < 255; level++)
        assert_true(last_conversion(plan)->level_thresholds[level] ==
                    (float)(65535 * decode((level + 0.5) / 255)));
    gf_plan_free(plan);
}

/* What rows 500 to 600 of the output take. */
static void test_rows_and_memory_come_from_the_plan(void **state)
{
    (void)state;
    static const gf_rectangle region = {0, 0, 9, 9};
    static const struct {
        const char *specs[5];
        gf_filter_options options;
        gf_rows window;
        int float_rows; /* in all slots */
    } cases[] = {
        {{"blur:2"}, {0}, {492, 608}, 0},
        {{"unsharp:2"}, {0}, {492, 608}, 100},
        {{"sobel"}, {0}, {499, 601}, 200},
        /* Two slots serve any number of filters, and of rounds. */
        {{"box:5", "box:5", "box:5", "box:5"}, {0}, {492, 608}, 112 + 108},
        {{"box:5"}, {.iterations = 10}, {480, 620}, 2 * 136},
        {{"box:5", "box:5"}, {.iterations = 10}, {460, 640}, 2 * 176},
        {{"blur:2", "crop:0,300,1000,900"}, {0}, {792, 908}, 100},
        {{"crop:0,300,1000,603", "blur:2"}, {0}, {792, 903}, 111 / 2},
        {{"blur:2"}, {.regions = &region, .region_count = 1}, {492, 608}, 100 + 100 / 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        gf_plan *plan =
            plan_and_free(chain_of(cases[i].specs, cases[i].options), GREY, GF_U16, GF_UPRIGHT);
        const gf_footprint footprint = gf_plan_footprint(plan, (gf_rows){500, 600});
        assert_memory_equal(&footprint.window, &cases[i].window, sizeof(gf_rows));
        assert_int_equal(footprint.scratch / (1000 * sizeof(float)), cases[i].float_rows);
        gf_plan_free(plan);
    }
}

static void test_deconvolution_holds_only_the_estimate_and_the_ratios(void **state)
{
    (void)state;
    const char *specs[] = {"disc:10", NULL};
    const size_t picture = (size_t)GREY.width * (size_t)GREY.height * sizeof(float);
    for (int steps = 20; steps <= 21; steps++) {
        const gf_filter_options options = {.deconvolve = steps};
        gf_plan *plan = plan_and_free(chain_of(specs, options), GREY, GF_U16, GF_UPRIGHT);
        /* A third is allowed to the threads' tiles. */
        assert_int_equal(gf_plan_footprint(plan, (gf_rows){0, GREY.height}).scratch / picture, 3);
        gf_plan_free(plan);
    }
}

static void test_the_view_follows_crops(void **state)
{
    (void)state;
    /* Orientation 6 displays 2000 x 1000, with the stored bottom left at the top left. */
    const char *specs[] = {"crop:100,50,5000,400", "crop:-5,10,25,30", NULL};
    gf_plan *plan = plan_and_free(chain_of(specs, (gf_filter_options){0}), GREY, GF_U16, 6);
    assert_true(plan->output.width == 30 && plan->output.height == 20);
    assert_memory_equal(&plan->view, (&(gf_area){60, 1880, 30, 20}), sizeof(gf_area));
    gf_plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_own_functions_agree_with_the_c_library),
        cmocka_unit_test(test_runs),
        cmocka_unit_test(test_rows_and_memory_come_from_the_plan),
        cmocka_unit_test(test_deconvolution_holds_only_the_estimate_and_the_ratios),
        cmocka_unit_test(test_the_view_follows_crops),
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
