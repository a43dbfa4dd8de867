/* `inpaint` on every back end, held to the same bits and to a direct solver. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backend/execute.h"
#include "backends/inputs.h"
#include "backends/tolerance.h"
#include "base/integers.h"
#include "cpu/cpu.h"
#include "support/testing.h"

typedef enum {
    HALF_KNOWN,
    FEW_KNOWN,
    ONE_KNOWN,
    LATTICE, /* of just the pixels that coarser grids keep */
    CHECKERBOARD,
    CORRIDOR,
    DISC,
    SCRATCH,
    MASK_KINDS,
} mask_kind;

static bool is_in_hole(uint64_t *seed, mask_kind kind, int x, int y, int width, int height)
{
    switch (kind) {
    case HALF_KNOWN:
        return random_int(seed, 0, 1);
    case FEW_KNOWN:
        return random_int(seed, 0, 99);
    case LATTICE:
        return x % 16 || y % 16;
    case CHECKERBOARD:
        return (x + y) % 2;
    case CORRIDOR:
        return y % 3 != 1 || x == (y % 2 ? 0 : width - 1);
    case DISC:
        return hypot((x + 0.5) / width - 0.5, (y + 0.5) / height - 0.5) < 0.45;
    case SCRATCH:
        return abs(y - height / 2 - x / 32) < 2 && x > width / 4;
    default:
        return true;
    }
}

/* Its levels are grey, on both sides of the half. At least one pixel is fixed. */
static gf_image make_mask(uint64_t *seed, mask_kind kind, int width, int height)
{
    const gf_image mask = blank_image(width, height, GREY, GF_U8);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            gf_image_row(&mask, y)[x] =
                (uint8_t)(is_in_hole(seed, kind, x, y, width, height) ? 128 + 127 * (x % 2)
                                                                      : 127 * (y % 2));
    const int x = random_int(seed, 0, 1) * random_int(seed, 0, width - 1);
    gf_image_row(&mask, random_int(seed, 0, 1) * random_int(seed, 0, height - 1))[x] = 0;
    return mask;
}

static void test_every_kind_of_mask_and_size(void **state)
{
    (void)state;
    uint64_t seed = 1;
    static const int widths[] = {1, 2, 3, 31, 32, 33, 64, 65, 97, 700};
    for (int round = 0; round < scaled_rounds(MASK_KINDS * (int)COUNT_OF(widths)); round++) {
        const int width = widths[round / MASK_KINDS % (int)COUNT_OF(widths)];
        const int height = random_int(&seed, 1, width <= 3 ? 900 : width < 100 ? 70 : 5);
        const bool usual = round % 3 == 0;
        const pixel_kind kind = usual ? RGBA : (pixel_kind)random_int(&seed, GREY, CMYK);
        const gf_sample sample = usual ? GF_U8 : (gf_sample)random_int(&seed, GF_U8, GF_F32);
        gf_image input = noise_image(&seed, width, height, kind, sample);
        trial job = {.orientation = random_int(&seed, 1, 8),
                     .border = (gf_border)(round % 6),
                     .output = usual ? GF_U8 : GF_F32,
                     .spare_opencl = !usual};
        const gf_layout size = gf_upright_layout(&input.layout, job.orientation);
        gf_image mask = make_mask(&seed, (mask_kind)(round % MASK_KINDS), size.width, size.height);
        job.filters[0] = (trial_filter){"inpaint", {.mask = &mask}};
        cut_at_random(&seed, &job, height);
        check_trial(&job, &input, GENERAL_BOUND);
        gf_image_free(&mask);
        gf_image_free(&input);
    }
}

/* Small holes in a tall picture are solved band by band. */
static void test_options_and_other_filters(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < scaled_rounds(96); round++) {
        gf_image input = noise_image(&seed, 24, 130, round % 4 ? RGB : RGBA, GF_U8);
        trial job = {.orientation = 1 + round % 8,
                     .border = (gf_border)(round % 6),
                     .linear = round % 5 == 0,
                     .spare_opencl = round % 5 == 0 || round > 12};
        const gf_layout size = gf_upright_layout(&input.layout, job.orientation);
        gf_image mask = make_mask(&seed, FEW_KNOWN, size.width, size.height);
        const int x = random_int(&seed, -2, size.width - 1);
        const int y = random_int(&seed, -2, size.height - 1);
        const gf_rectangle regions[] = {{x, y, 9, 7}, {x + 3, y + 4, 5, 8}};
        const bool chained = !input.layout.has_alpha;
        job.filters[0] = job.filters[2] = (trial_filter){chained ? "binomial3" : NULL, {0}};
        job.filters[chained && round % 3] = (trial_filter){"inpaint",
                                                           {.iterations = random_int(&seed, 1, 2),
                                                            .offset = round % 7 ? 0 : 20,
                                                            .luma = chained && round % 11 == 0,
                                                            .regions = regions,
                                                            .region_count = 2,
                                                            .mask = round % 2 ? &mask : NULL}};
        cut_at_random(&seed, &job, input.layout.height);
        check_trial(&job, &input, GENERAL_BOUND);
        gf_image_free(&mask);
        gf_image_free(&input);
    }
}

/* Large enough for several strips on the CPU, and for several tiles and launches on a device. */
static void test_threads_and_tiles_change_no_bit(void **state)
{
    (void)state;
    uint64_t seed = 3;
    gf_image input = noise_image(&seed, 421, 390, GREY, GF_F32);
    gf_image mask = make_mask(&seed, FEW_KNOWN, 421, 390);
    const trial job = {.filters = {{"inpaint", {.mask = &mask}}}, .output = GF_F32, .threads = 5};
    gf_image output = run_trial(&job, &input);
    assert_memory_not_equal(output.pixels, input.pixels, gf_image_size(&input.layout));
    gf_image_free(&output);
    gf_image_free(&mask);
    gf_image_free(&input);
}

static void test_the_hole_and_distant_pixels_do_not_matter(void **state)
{
    (void)state;
    uint64_t seed = 4;
    gf_image input = noise_image(&seed, 40, 30, GREY, GF_F32);
    gf_image mask = make_mask(&seed, DISC, 40, 30);
    const trial job = {.filters = {{"inpaint", {.mask = &mask}}}, .output = GF_F32};
    gf_image expected = run_trial(&job, &input);
    const double junk[] = {NAN, INFINITY, -3e38, 7};
    for (int i = 0; i < 40 * 30; i++)
        if (mask.pixels[i] >= 128)
            set_sample(&input, i % 40, i / 40, 0, junk[i % 4]);
    set_sample(&input, 2, 2, 0, 3e38);
    set_sample(&expected, 2, 2, 0, 3e38);
    gf_image actual = run_trial(&job, &input);
    assert_same_image(&job, &input, "junk", &expected, &actual);
    gf_image_free(&actual);
    gf_image_free(&expected);
    gf_image_free(&mask);
    gf_image_free(&input);
}

static void test_nan_beside_the_hole_stays_and_does_not_spread(void **state)
{
    (void)state;
    gf_image input = blank_image(9, 7, GREY, GF_F32);
    for (int i = 0; i < 9 * 7; i++)
        set_sample(&input, i % 9, i / 9, 0, i % 9 / 8.0);
    set_sample(&input, 3, 3, 0, NAN);
    set_sample(&input, 5, 3, 0, -INFINITY);
    const gf_rectangle regions[] = {{2, 1, 5, 2}, {4, 3, 1, 2}};
    const trial job = {.filters = {{"inpaint", {.regions = regions, .region_count = 2}}},
                       .output = GF_F32,
                       .keep_nan = true};
    gf_image output = run_trial(&job, &input);
    for (int i = 0; i < 9 * 7; i++) {
        const double before = sample_at(&input, i % 9, i / 9, 0);
        const double after = sample_at(&output, i % 9, i / 9, 0);
        assert_true(isnan(before) ? isnan(after)
                                  : after == before || fabs(after - before) < 0.05 / 255);
    }
    gf_image_free(&output);
    gf_image_free(&input);
}

typedef struct {
    double done;
    int calls;
    int most_calls;
} watcher;

static bool watch(void *context, double done)
{
    watcher *self = context;
    assert_true(done >= self->done && done <= 1);
    self->done = done;
    return ++self->calls < self->most_calls;
}

static void test_progress_rises_and_can_cancel(void **state)
{
    (void)state;
    uint64_t seed = 5;
    gf_error error;
    gf_image input = noise_image(&seed, 300, 200, RGB, GF_U8);
    gf_image output = blank_image(300, 200, RGB, GF_U8);
    gf_chain *chain = gf_chain_create(GF_BORDER_CLAMP, false, &error);
    assert_succeeds(chain && gf_chain_add(chain, "inpaint", NULL, NULL, &error), &error);
    gf_plan *plan =
        gf_chain_plan(chain, &(gf_plan_request){input.layout, .has_output = true}, &error);
    gf_lane *lane = gf_cpu_lane_create(gf_best_isa(), &error);
    assert_succeeds(plan && lane, &error);
    watcher watching = {.most_calls = INT32_MAX};
    const gf_band band = {plan, .rows = 200, .window = input, .output = output,
                          .progress = {watch, &watching}};
    assert_succeeds(gf_execute(lane, &band, &error), &error);
    assert_true(watching.calls > 3);

    watching = (watcher){.most_calls = 2};
    assert_false(gf_execute(lane, &band, &error));
    assert_int_equal(error.kind, GF_ERROR_CANCELLED);
    assert_int_equal(watching.calls, 2);
    lane->operations->destroy(lane);
    gf_plan_free(plan);
    gf_chain_free(chain);
    gf_image_free(&output);
    gf_image_free(&input);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_kind_of_mask_and_size),
        cmocka_unit_test(test_options_and_other_filters),
        cmocka_unit_test(test_threads_and_tiles_change_no_bit),
        cmocka_unit_test(test_the_hole_and_distant_pixels_do_not_matter),
        cmocka_unit_test(test_nan_beside_the_hole_stays_and_does_not_spread),
        cmocka_unit_test(test_progress_rises_and_can_cancel),
    };
    if (!open_back_ends())
        return 1;
    const int failures = cmocka_run_group_tests_name("inpaint", tests, NULL, NULL);
    return !close_back_ends() || failures;
}
