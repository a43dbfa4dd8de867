/* The proof that a plan meets no denormal, held to what the processor says of the same work. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "backend/execute.h"
#include "cpu/cpu.h"
#include "filter/example.h"
#include "ops/table.h"
#include "plan/denormals.h"
#include "support/testing.h"

enum {
    WIDTH = 37,
    HEIGHT = 29,
    CHAINS = 1000,
    PICTURES = 5, /* kinds of them */
};

static gf_error error;
static gf_lane *cpu;

/* With flushing, even an exact denormal raises the flag of underflow. */
static void begin_watching(void)
{
    feclearexcept(FE_ALL_EXCEPT);
#ifdef __x86_64__
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
}

static bool met_a_denormal(void)
{
    const bool met = fetestexcept(FE_UNDERFLOW);
    fesetenv(FE_DFL_ENV);
    return met;
}

static bool lies_within(float value, gf_bounds bounds)
{
    return value >= bounds.low && value <= bounds.high &&
           (value == 0 || (fabsf(value) >= bounds.least && fmod(value, bounds.grain) == 0));
}

/* Of any size, with few bits or all. */
static float random_float(uint64_t *seed)
{
    const int bits = random_int(seed, 0, 1) ? 24 : random_int(seed, 0, 24);
    const float whole = (float)((uint64_t)random_bits(seed) >> (32 - bits));
    return ldexpf(random_int(seed, 0, 2) ? whole : -whole, random_int(seed, -75, 10) - bits);
}

static float nudged(uint64_t *seed, float value)
{
    return random_int(seed, 0, 1) ? value : nextafterf(value, random_float(seed));
}

static gf_bounds around(uint64_t *seed, float value)
{
    const float others[] = {value, nudged(seed, value), 0, random_float(seed)};
    return gf_any_of(others, (size_t)random_int(seed, 1, 4));
}

static void test_each_step_stays_within_its_bounds(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int bounded = 0;
    for (int i = 0; i < 300000; i++) {
        /* Mostly such as cancel. */
        const float a = random_float(&seed);
        const float b = i % 3 == 0 ? nudged(&seed, -a) : random_float(&seed);
        const float c = i % 3 == 1 ? nudged(&seed, -a * b) : random_float(&seed);
        const gf_bounds x = around(&seed, a);
        const gf_bounds y = around(&seed, b);
        const gf_bounds z = around(&seed, c);
        const struct {
            float value;
            gf_bounds bounds;
        } steps[] = {
            {a + b, gf_plus(x, y)},
            {a - b, gf_minus(x, y)},
            {a * b, gf_times(x, y)},
            {fmaf(a, b, c), gf_fused(x, y, z)},
            {a / b, b != 0 ? gf_over(x, y) : (gf_bounds){0}},
            {sqrtf(fabsf(a)), gf_root(gf_absolute(x))},
            {a + b + c, gf_sum_of(gf_either(x, gf_either(y, z)), 3)},
            {fmaf(a, b, a * c), gf_weighted_sum((float[]){c, b}, 1, 2, x)},
        };
        for (size_t step = 0; step < COUNT_OF(steps); step++) {
            if (!gf_is_bounded(steps[step].bounds))
                continue;
            bounded++;
            if (fpclassify(steps[step].value) == FP_SUBNORMAL ||
                !lies_within(steps[step].value, steps[step].bounds))
                fail_msg("step %zu of %a, %a and %a", step, a, b, c);
        }
    }
    assert_true(bounded > 1500000);
}

typedef struct {
    gf_chain *chain;
    gf_plan *plan;
} job;

static job plan_example(const gf_example *example, bool ranked)
{
    const gf_plan_request request = {gf_example_layout(example, WIDTH, HEIGHT), .has_output = true,
                                     .output = example->output, .unrounded = ranked};
    job made = {gf_example_chain(example, WIDTH, HEIGHT, &error), NULL};
    made.plan = made.chain ? gf_chain_plan(made.chain, &request, &error) : NULL;
    return made;
}

static void free_job(job *self)
{
    gf_plan_free(self->plan);
    gf_chain_free(self->chain);
}

/* Small numbers come from the faintest level among zeros or beside white, and from cancellation. */
static unsigned hostile_level(int kind, unsigned white, bool is_centre, uint64_t *seed)
{
    const bool rare = random_int(seed, 0, 40) == 0;
    const unsigned levels[PICTURES] = {is_centre, rare ? 1U : 0, random_bits(seed) % 3,
                                       rare ? white : random_bits(seed) % 2, white - rare};
    return levels[kind];
}

static gf_image hostile_picture(const gf_layout *layout, int kind, uint64_t *seed)
{
    gf_image image;
    assert_succeeds(gf_image_allocate(&image, layout, &error), &error);
    const int alpha_kind = random_int(seed, 0, 1) ? kind : random_int(seed, 0, PICTURES - 1);
    for (int y = 0; y < HEIGHT; y++) {
        void *row = gf_image_row(&image, y);
        for (int i = 0; i < WIDTH * layout->channels; i++) {
            const bool is_alpha = layout->has_alpha && (i + 1) % layout->channels == 0;
            const unsigned level = hostile_level(
                is_alpha ? alpha_kind : kind, (unsigned)gf_sample_white(layout->sample),
                y == HEIGHT / 2 && i / layout->channels == WIDTH / 2, seed);
            if (layout->sample == GF_U8)
                ((uint8_t *)row)[i] = (uint8_t)level;
            else
                ((uint16_t *)row)[i] = (uint16_t)level;
        }
    }
    return image;
}

/* Returns whether a denormal arose. The caller frees `result`, which is unrounded. */
static bool run_watched(const gf_plan *plan, int kind, uint64_t *seed, gf_image *result)
{
    const gf_layout unrounded = gf_plan_ranked_layout(plan);
    const gf_top_request top = {.count = 3};
    gf_hits hits = {0};
    gf_band band = {.plan = plan,
                    .window = hostile_picture(&plan->input, kind, seed),
                    .rows = plan->output.height,
                    .top = &top,
                    .hits = &hits};
    assert_succeeds(gf_image_allocate(&band.output, &plan->output, &error) &&
                        gf_image_allocate(result, &unrounded, &error),
                    &error);
    band.ranked = *result;
    begin_watching();
    const bool ran = gf_execute(cpu, &band, &error);
    const bool met = met_a_denormal();
    assert_succeeds(ran, &error);
    gf_hits_free(&hits);
    gf_image_free(&band.window);
    gf_image_free(&band.output);
    return met;
}

static bool picture_lies_within(const gf_image *image, gf_pixel_bounds bounds)
{
    const gf_layout *layout = &image->layout;
    for (int y = 0; layout->sample == GF_F32 && y < layout->height; y++) {
        const float *row = (const void *)gf_image_row(image, y);
        for (int i = 0; i < layout->width * layout->channels; i++) {
            const bool is_alpha = layout->has_alpha && (i + 1) % layout->channels == 0;
            if (!lies_within(row[i], is_alpha ? bounds.alpha : bounds.colour))
                return false;
        }
    }
    return true;
}

static void write_random_filter(char *text, size_t size, uint64_t *seed)
{
    const double a = random_real(seed, 0.13, 3);
    const double b = random_real(seed, 0.01, 1);
    const double tiny = ldexp(b, -random_int(seed, 0, 110));
    const char *const fixed[] = {"sobel",  "sharpen",  "emboss",         "binomial3",
                                 "median", "dilate:3", "tophat:5",       "despeckle:0.3",
                                 "box:5",  "box:17",   "crop:1,1,30,20", "laplace:1"};
    const int kind = random_int(seed, 0, 15);
    const char *const forms[] = {"blur:%g",     "unsharp:%g,%g",   "unsharp:%g,%g,0.1,limit=0.7",
                                 "sharpen:%g",  "dog:%g,3.5",      "disc:%g",
                                 "motion:7,%g", "bilateral:%g,%g", "diffuse:%g,%g"};
    // NOLINTBEGIN(clang-diagnostic-format-nonliteral)
    if (kind < (int)COUNT_OF(forms))
        snprintf(text, size, forms[kind], a, kind == 1 && b < 0.3 ? tiny : b);
    // NOLINTEND(clang-diagnostic-format-nonliteral)
    else if (kind == 9)
        snprintf(text, size, "resize:%g%%", 60 * a);
    else if (kind == 10)
        snprintf(text, size, "laplace:%g", b);
    else if (kind == 11)
        snprintf(text, size, "[[%g,0,0],[0,%g,0],[0,%g,0]]", tiny, a * tiny, -tiny);
    else if (kind == 12)
        snprintf(text, size, "[[%g,%g,%g]]", tiny, 1 - b, b);
    else
        snprintf(text, size, "%s", fixed[random_bits(seed) % COUNT_OF(fixed)]);
}

static gf_example random_example(char texts[3][96], uint64_t *seed)
{
    gf_example example = {.masked = random_int(seed, 0, 4) == 0};
    const int count = random_int(seed, 1, 3);
    for (int i = 0; i < count; i++) {
        write_random_filter(texts[i], sizeof texts[i], seed);
        example.filters[i] = texts[i];
    }
    example.options.iterations = random_int(seed, 0, 2) ? 1 : random_int(seed, 2, 9);
    example.options.absolute = random_int(seed, 0, 5) == 0;
    example.options.offset = random_int(seed, 0, 5) ? 0 : random_float(seed);
    example.options.luma = random_int(seed, 0, 5) == 0;
    example.border = (gf_border)random_int(seed, GF_BORDER_CLAMP, GF_BORDER_KEEP);
    example.linear = random_int(seed, 0, 4) == 0;
    example.channels = random_int(seed, 1, 4);
    example.input = random_int(seed, 0, 3) ? GF_U8 : GF_U16;
    example.output = (gf_sample)random_int(seed, GF_U8, GF_F32);
    return example;
}

static void test_no_proven_chain_meets_a_denormal(void **state)
{
    (void)state;
    const char *wanted = getenv("GFILTER_TEST_CHAINS");
    const int chains = wanted ? (int)strtol(wanted, NULL, 10) : CHAINS;
    int proven = 0;
    int caught = 0;
    for (int number = 0; number < chains; number++) {
        uint64_t seed = (uint64_t)number * 0x9E3779B97F4A7C15U;
        char texts[3][96] = {0};
        const gf_example example = random_example(texts, &seed);
        job self = plan_example(&example, true);
        const bool is_proven = self.plan && gf_prove_no_denormals(self.plan, &error);
        proven += is_proven;
        static gf_pixel_bounds values[GF_MAX_STAGES];
        assert_true(!is_proven || gf_bound_values(&self.plan->general, values, &error));
        /* The others show that the pictures are hostile enough, and that the flag tells. */
        for (int kind = 0; self.plan && kind < (is_proven ? PICTURES : 1); kind++) {
            gf_image result = {0};
            const bool met = run_watched(self.plan, kind, &seed, &result);
            caught += met;
            if (is_proven &&
                (met || !picture_lies_within(&result, values[self.plan->general.result])))
                fail_msg("chain %d (%s %s %s) %s on picture %d", number, texts[0], texts[1],
                         texts[2], met ? "meets a denormal" : "leaves its bounds", kind);
            gf_image_free(&result);
        }
        free_job(&self);
    }
    print_message("%d of %d chains are proven, and %d others met a denormal\n", proven, chains,
                  caught);
    assert_true(proven > chains / 3);
    assert_true(caught > chains / 100);
}

static bool is_proven(gf_example example, bool ranked)
{
    job self = plan_example(&example, ranked);
    assert_succeeds(self.plan != NULL, &error);
    const bool proven = gf_prove_no_denormals(self.plan, &error);
    free_job(&self);
    return proven;
}

static void test_everyday_filters_are_proven_for_any_integer_picture(void **state)
{
    (void)state;
    const char *const filters[] = {
        "identity",     "sharpen",      "sharpen:0.3", "unsharp", "unsharp:1.5,0.7,2,limit=9",
        "blur:0.5",     "blur",         "blur:50",     "box:31",  "disc:9",
        "motion:15,30", "sobel",        "emboss",      "laplace", "median:5",
        "despeckle",    "dilate:3",     "open:5",      "tophat",  "resize:37%",
        "resize:250%",  "crop:2,2,9,9", "diffuse",     "dog"};
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        for (int form = 0; form < 16; form++) {
            const gf_example example = {.filters = {filters[i]},
                                        .channels = 1 + form % 4,
                                        .input = form & 4 ? GF_U16 : GF_U8,
                                        .output = form & 8 ? GF_F32 : GF_U8};
            if (!is_proven(example, true)) {
                print_message("%s in form %d: %s\n", filters[i], form, error.message);
                failures++;
            }
        }
    }
    assert_int_equal(failures, 0);
}

static void test_everyday_chains_are_proven_for_photos(void **state)
{
    (void)state;
    const gf_example examples[] = {
        {.filters = {"resize:37%", "unsharp"}},
        {.filters = {"resize:37%", "unsharp:0.8,0.6"}},
        {.filters = {"median", "resize:50%", "sharpen:0.4"}},
        {.filters = {"blur", "sobel"}},
        {.filters = {"log"}},
        {.filters = {"bilateral"}},
        {.filters = {"unsharp"}, .options.luma = true, .masked = true},
        {.filters = {"blur"}, .linear = true},
        {.filters = {"resize:37%"}, .linear = true},
        {.filters = {"blur"}, .options.iterations = 3},
        {.filters = {"laplace"}, .options.iterations = 25},
        {.filters = {"median"}, .options.iterations = 1000000},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        gf_example example = examples[i];
        example.channels = 3;
        if (!is_proven(example, false))
            fail_msg("example %zu: %s", i, error.message);
    }
}

static void test_what_can_meet_a_denormal_is_not_proven(void **state)
{
    (void)state;
    const gf_example examples[] = {
        {.filters = {"median"}, .input = GF_F32},
        {.filters = {"laplace"}, .options.iterations = 200},
        {.filters = {"blur:1"}, .options.iterations = 6},
        {.filters = {"[[1e-30,1,0]]", "[[1e-30,1,0]]"}},
        {.filters = {"[[1e-40,1,0]]"}},
        {.filters = {"[[1e-37,0,0]]"}, .output = GF_F32},
        {.filters = {"sharpen"}, .options.offset = 1e-40},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        gf_example example = examples[i];
        example.channels = 1;
        assert_false(is_proven(example, false));
        assert_int_equal(error.kind, GF_ERROR_UNSUITED);
    }
}

static void test_an_operation_without_bounds_is_not_proven(void **state)
{
    (void)state;
    job self = plan_example(&(gf_example){.filters = {"median"}, .channels = 1}, false);
    gf_operation silent = gf_median_operation;
    silent.bounds = NULL;
    assert_true(gf_prove_no_denormals(self.plan, &error));
    if (self.plan)
        self.plan->general.stages[GF_SOURCE + 1].operation = &silent;
    assert_false(gf_prove_no_denormals(self.plan, &error));
    assert_non_null(strstr(error.message, "median"));
    free_job(&self);
}

static int set_up(void **state)
{
    (void)state;
    cpu = gf_cpu_lane_create(GF_ISA_PORTABLE, &error);
    return !cpu;
}

static int tear_down(void **state)
{
    (void)state;
    cpu->operations->destroy(cpu);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_step_stays_within_its_bounds),
        cmocka_unit_test(test_no_proven_chain_meets_a_denormal),
        cmocka_unit_test(test_everyday_filters_are_proven_for_any_integer_picture),
        cmocka_unit_test(test_everyday_chains_are_proven_for_photos),
        cmocka_unit_test(test_what_can_meet_a_denormal_is_not_proven),
        cmocka_unit_test(test_an_operation_without_bounds_is_not_proven),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
