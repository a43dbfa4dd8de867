/* Pixels in memory, through the shared library alone. */
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#include "api/calling.h"

enum {
    WIDTH = 37,
    HEIGHT = 29,
};

/* Noise, and what a shift by one pixel up and to the left makes of it. */
typedef struct {
    uint16_t input[HEIGHT][WIDTH];
    uint16_t shifted[HEIGHT][WIDTH];
} scene;

static const char *const SHIFT = "0 0 0; 0 0 0; 0 0 1";

static scene make_scene(uint64_t seed)
{
    scene made;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            made.input[y][x] = (uint16_t)random_bits(&seed);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            made.shifted[y][x] = made.input[y + (y < HEIGHT - 1)][x + (x < WIDTH - 1)];
    return made;
}

static uint8_t *row_of(const gfilter_image *image, int y)
{
    return (uint8_t *)image->pixels + y * image->stride;
}

static void test_any_stride_and_any_overlap(void **state)
{
    enum {
        ROW = 2 * WIDTH,
        ROOM = 4000,
    };
    static const struct {
        ptrdiff_t start, stride;
    } places[] = {
        {0, ROW},
        {0, ROW + 10},
        {1, ROW + 3},
        {ROOM - ROW, -ROW},
        {ROW + 2, ROW},
        {ROOM, ROW + 6},
        {2 * ROOM - ROW - 1, -ROW - 5},
    };
    const scene pictures = make_scene(1);
    gfilter_chain *chain = chain_of(SHIFT, 1);
    for (size_t i = 0; i < COUNT_OF(places) * COUNT_OF(places); i++) {
        _Alignas(2) uint8_t memory[2 * ROOM] = {0};
        uint8_t expected[sizeof memory];
        const size_t from = i / COUNT_OF(places);
        const size_t to = i % COUNT_OF(places);
        gfilter_image input = image_of(memory + places[from].start, WIDTH, HEIGHT, 1, GFILTER_U16);
        gfilter_image output = image_of(memory + places[to].start, WIDTH, HEIGHT, 1, GFILTER_U16);
        input.stride = places[from].stride;
        output.stride = places[to].stride;
        for (int y = 0; y < HEIGHT; y++)
            memcpy(row_of(&input, y), pictures.input[y], ROW);
        memcpy(expected, memory, sizeof memory);
        for (int y = 0; y < HEIGHT; y++)
            memcpy(expected + (row_of(&output, y) - memory), pictures.shifted[y], ROW);
        assert_ok(gfilter_apply(*state, chain, &input, &output, NULL, &error));
        assert_memory_equal(memory, expected, sizeof memory);
    }
    gfilter_chain_free(chain);
}

static void test_no_chain_converts(void **state)
{
    uint8_t bytes[] = {0, 51, 255, 102};
    float floats[4];
    const gfilter_image input = image_of(bytes, 1, 1, 4, GFILTER_U8);
    const gfilter_image output = image_of(floats, 1, 1, 4, GFILTER_F32);
    assert_ok(gfilter_apply(*state, NULL, &input, &output, NULL, &error));
    assert_memory_equal(floats, ((float[]){0, 0.2F, 1, 0.4F}), sizeof floats);
}

static void test_every_option_reaches_the_filter(void **state)
{
    const gfilter_chain_options wrapped = {.size = sizeof wrapped, .border = GFILTER_BORDER_WRAP};
    const gfilter_filter_options options = {
        .size = sizeof options,
        .flags = GFILTER_NORMALIZE | GFILTER_FLIP | GFILTER_ANCHOR | GFILTER_ABS,
        .offset = 1,
    };
    gfilter_chain *chain = NULL;
    assert_ok(gfilter_chain_create(&wrapped, &chain, &error));
    assert_ok(gfilter_chain_add_weights(chain, (double[]){4, -2}, 2, 1, &options, &error));
    uint8_t pixels[] = {10, 20, 70};
    const gfilter_image image = image_of(pixels, 3, 1, 1, GFILTER_U8);
    assert_ok(gfilter_apply(*state, chain, &image, &image, NULL, &error));
    /* abs(2 * centre - left) + 1 */
    assert_memory_equal(pixels, ((uint8_t[]){51, 31, 121}), sizeof pixels);
    gfilter_chain_free(chain);
}

static void test_a_chain_tells_its_outputs_size(void **state)
{
    gfilter_chain *chain = chain_of("crop:1,1,2,9", 1);
    int width = 4;
    int height = 3;
    assert_ok(gfilter_chain_output_size(chain, &width, &height, &error));
    assert_true(width == 2 && height == 2);
    char pixels[] = "abcdefghijkl";
    const gfilter_image input = image_of(pixels, 4, 3, 1, GFILTER_U8);
    const gfilter_image output = image_of(pixels, width, height, 1, GFILTER_U8);
    assert_refused(gfilter_apply(*state, chain, &input, &input, NULL, &error),
                   GFILTER_ERROR_ARGUMENT, "the result is 2 x 2");
    assert_ok(gfilter_apply(*state, chain, &input, &output, NULL, &error));
    assert_string_equal(pixels, "fgjkefghijkl");
    width = 1;
    assert_int_equal(gfilter_chain_output_size(chain, &width, &height, &error),
                     GFILTER_ERROR_ARGUMENT);
    gfilter_chain_free(chain);
}

static void test_regions_and_masks_choose_what_changes(void **state)
{
    uint8_t weights[] = {255, 0, 51, 0};
    const gfilter_image mask = image_of(weights, 4, 1, 1, GFILTER_U8);
    const gfilter_rectangle regions[] = {{1, 0, 1, 1}, {3, 0, 5, 5}};
    const gfilter_filter_options options[] = {
        {.size = sizeof options[0], .offset = 10, .mask = &mask},
        {.size = sizeof options[0], .offset = 100, .regions = regions, .region_count = 2},
    };
    gfilter_chain *chain = NULL;
    assert_ok(gfilter_chain_create(NULL, &chain, &error));
    for (size_t i = 0; i < COUNT_OF(options); i++)
        assert_ok(gfilter_chain_add(chain, "identity", &options[i], &error));
    memset(weights, 0, sizeof weights); /* the chain has its own copy */

    uint8_t pixels[] = {1, 2, 3, 4};
    gfilter_image image = image_of(pixels, 4, 1, 1, GFILTER_U8);
    assert_ok(gfilter_apply(*state, chain, &image, &image, NULL, &error));
    assert_memory_equal(pixels, ((uint8_t[]){11, 102, 5, 104}), sizeof pixels);
    image.width = 3;
    assert_refused(gfilter_apply(*state, chain, &image, &image, NULL, &error),
                   GFILTER_ERROR_ARGUMENT, "mask");
    gfilter_chain_free(chain);
}

static void test_luma_adds_one_change_to_every_colour(void **state)
{
    const gfilter_filter_options options = {.size = sizeof options, .flags = GFILTER_LUMA};
    gfilter_chain *chain = NULL;
    assert_ok(gfilter_chain_create(NULL, &chain, &error));
    assert_ok(gfilter_chain_add(chain, "2", &options, &error));
    uint8_t pixels[] = {100, 0, 0};
    const gfilter_image image = image_of(pixels, 1, 1, 3, GFILTER_U8);
    assert_ok(gfilter_apply(*state, chain, &image, &image, NULL, &error));
    assert_memory_equal(pixels, ((uint8_t[]){121, 21, 21}), sizeof pixels);
    gfilter_chain_free(chain);
}

static void test_nan_becomes_0_unless_the_chain_keeps_it(void **state)
{
    float pixels[] = {NAN, 0.25F};
    float results[2];
    const gfilter_image input = image_of(pixels, 2, 1, 1, GFILTER_F32);
    const gfilter_image output = image_of(results, 2, 1, 1, GFILTER_F32);
    gfilter_chain *chain = chain_of("2", 1);
    assert_ok(gfilter_apply(*state, chain, &input, &output, NULL, &error));
    assert_true(results[0] == 0 && results[1] == 0.5F);
    gfilter_chain_keep_nan(chain);
    assert_ok(gfilter_apply(*state, chain, &input, &output, NULL, &error));
    assert_true(isnan(results[0]) && results[1] == 0.5F);
    gfilter_chain_free(chain);
}

static void test_top_lists_in_order(void **state)
{
    uint8_t pixels[3][8] = {{9, 0, 0, 0, 0, 0, 7, 8}, {0, 0, 0, 9}, {0, 0, 0, 0, 0, 0, 0, 0}};
    const gfilter_image image = image_of(pixels, 8, 3, 1, GFILTER_U8);
    static const struct {
        uint64_t flags;
        size_t count;
        int places[4];
    } cases[] = {
        {0, 4, {0, 11, 7, 6}},
        {GFILTER_DARKEST, 4, {1, 2, 3, 4}},
        {GFILTER_DISTINCT, 4, {0, 7, 6, 1}},
        {GFILTER_PEAKS, 2, {0, 7}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const gfilter_top_options options = {
            .size = sizeof options, .flags = cases[i].flags, .peak_distance = 4};
        gfilter_hit hits[4];
        size_t count = 0;
        assert_ok(gfilter_top(*state, NULL, &image, &options, hits, 4, &count, &error));
        assert_int_equal(count, cases[i].count);
        for (size_t rank = 0; rank < count; rank++) {
            const gfilter_hit *hit = &hits[rank];
            assert_int_equal(hit->y * 8 + hit->x, cases[i].places[rank]);
            assert_true(hit->brightness == pixels[hit->y][hit->x]);
            assert_true(hit->color[2] == hit->brightness);
        }
    }
}

static void test_peaks_above_a_threshold_are_placed_between_pixels(void **state)
{
    uint16_t pixels[3][7] = {{0, 500}, {200, 1000, 600, 0, 0, 300}, {0, 500}};
    const gfilter_image image = image_of(pixels, 7, 3, 1, GFILTER_U16);
    gfilter_hit hits[4];
    gfilter_point positions[4];
    size_t count = 0;
    gfilter_top_options options = {.size = sizeof options,
                                   .flags = GFILTER_PEAKS | GFILTER_RAW_THRESHOLD,
                                   .threshold = 300,
                                   .positions = positions};
    assert_ok(gfilter_top(*state, NULL, &image, &options, hits, 4, &count, &error));
    assert_int_equal(count, 2);
    assert_true(hits[0].x == 1 && fabs(positions[0].x - (1 + 1 / 6.0)) < 1e-6);
    assert_true(positions[0].y == 1 && positions[1].x == 5);
    options.flags = GFILTER_PEAKS;
    options.threshold = 2;
    assert_ok(gfilter_top(*state, NULL, &image, &options, hits, 4, &count, &error));
    assert_int_equal(count, 1);
    options.flags = 0;
    assert_refused(gfilter_top(*state, NULL, &image, &options, hits, 4, &count, &error),
                   GFILTER_ERROR_ARGUMENT, "only peaks");
}

static void test_statistics_follow_a_scale_and_a_raw_offset(void **state)
{
    float pixels[] = {2, 4, 4, 4, NAN, 5, 5, 7, 9};
    const gfilter_image image = image_of(pixels, 9, 1, 1, GFILTER_F32);
    gfilter_filter_options options = {
        .size = sizeof options, .flags = GFILTER_RAW_OFFSET, .offset = -20, .scale = 3};
    gfilter_chain *chain = NULL;
    assert_ok(gfilter_chain_create(NULL, &chain, &error));
    assert_ok(gfilter_chain_add(chain, "identity", &options, &error));
    gfilter_statistics found = {.size = sizeof found};
    assert_ok(gfilter_stats(*state, chain, &image, NULL, &found, &error));
    assert_true(found.min == -14 && found.max == 7 && found.mean == -5 && found.stddev == 6);
    assert_true(found.pixels == 8 && found.nans == 1);
    found.size = 0;
    assert_refused(gfilter_stats(*state, chain, &image, NULL, &found, &error),
                   GFILTER_ERROR_ARGUMENT, "gfilter_statistics.size");
    options.method = (gfilter_method)3;
    assert_refused(gfilter_chain_add(chain, "blur", &options, &error), GFILTER_ERROR_ARGUMENT,
                   "method");
    gfilter_chain_free(chain);
}

static void test_top_reads_unclamped_results(void **state)
{
    uint8_t pixels[] = {0, 200, 0};
    const gfilter_image image = image_of(pixels, 3, 1, 1, GFILTER_U8);
    gfilter_chain *chain = chain_of("sharpen", 1);
    gfilter_hit hits[5];
    size_t count = 0;
    assert_ok(gfilter_top(*state, chain, &image, NULL, hits, 5, &count, &error));
    assert_int_equal(count, 3);
    assert_true(hits[0].brightness == 600 && hits[2].brightness == -200);
    assert_ok(gfilter_top(*state, chain, &image, NULL, NULL, 0, &count, &error));
    assert_int_equal(count, 0);
    gfilter_chain_free(chain);
}

static void test_compare_sees_pixels_not_storage(void **state)
{
    (void)state;
    uint8_t grey[] = {10, 20};
    uint16_t colour[] = {2570, 2570, 2570, 5140, 5140, 5140};
    gfilter_image expected = image_of(grey, 2, 1, 1, GFILTER_U8);
    const gfilter_image actual = image_of(colour, 2, 1, 3, GFILTER_U16);
    gfilter_difference difference = {.size = sizeof difference};
    assert_ok(gfilter_compare(&expected, &actual, 0, &difference, &error));
    assert_true(difference.differing == 0 && isinf(difference.psnr));

    colour[4] += 257;
    assert_ok(gfilter_compare(&expected, &actual, 0, &difference, &error));
    assert_true(difference.differing == 1 && difference.max_difference == 257);
    assert_true(difference.worst_x == 1 && difference.worst_y == 0);
    assert_true(fabs(difference.psnr - 10 * log10(6 * 255.0 * 255)) < 1e-9);
    assert_ok(gfilter_compare(&expected, &actual, 1, &difference, &error));
    assert_int_equal(difference.differing, 0);

    expected.width = 1;
    assert_refused(gfilter_compare(&expected, &actual, 0, &difference, &error),
                   GFILTER_ERROR_ARGUMENT, "1 x 1 and 2 x 1");
}

typedef struct {
    double latest;
    double cancel_at;
    bool went_back;
} watcher;

static int watch(void *user, double done)
{
    watcher *self = user;
    self->went_back |= done < self->latest;
    self->latest = done;
    return done >= self->cancel_at;
}

static void test_progress_and_cancelling(void **state)
{
    const scene original = make_scene(2);
    scene copy = original;
    const gfilter_image image = image_of(copy.input, WIDTH, HEIGHT, 1, GFILTER_U16);
    watcher seen = {.cancel_at = 0};
    const gfilter_run_options options = {.size = sizeof options, .progress = watch, .user = &seen};
    gfilter_chain *endless = chain_of("laplace", 10000000);
    assert_int_equal(gfilter_apply(*state, endless, &image, &image, &options, &error),
                     GFILTER_CANCELLED);
    assert_true(seen.latest < 1);
    assert_memory_equal(copy.input, original.input, sizeof copy.input);

    seen = (watcher){.cancel_at = 2};
    gfilter_chain *brief = chain_of("laplace", 100);
    assert_ok(gfilter_apply(*state, brief, &image, &image, &options, &error));
    assert_true(seen.latest == 1 && !seen.went_back);
    gfilter_chain_free(endless);
    gfilter_chain_free(brief);
}

typedef struct {
    pthread_t thread;
    gfilter_context *context;
    const gfilter_chain *chain;
    uint64_t seed;
    int right;
} worker;

static void *filter_scenes(void *argument)
{
    worker *self = argument;
    for (uint64_t i = 0; i < 20; i++) {
        scene own = make_scene(self->seed + i);
        const gfilter_image image = image_of(own.input, WIDTH, HEIGHT, 1, GFILTER_U16);
        self->right += gfilter_apply(self->context, self->chain, &image, &image, NULL, NULL) == 0 &&
                       memcmp(own.input, own.shifted, sizeof own.input) == 0;
    }
    return NULL;
}

static void test_threads_share_a_context_and_a_chain(void **state)
{
    gfilter_chain *chain = chain_of(SHIFT, 1);
    worker workers[4];
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        workers[i] = (worker){.context = *state, .chain = chain, .seed = 100 * i};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, filter_scenes, &workers[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
        assert_int_equal(workers[i].right, 20);
    }
    gfilter_chain_free(chain);
}

static void test_callers_rounding_mode_changes_nothing(void **state)
{
    scene pictures = make_scene(3);
    const gfilter_image input = image_of(pictures.input, WIDTH, HEIGHT, 1, GFILTER_U16);
    float results[2][HEIGHT][WIDTH];
    for (int i = 1; i >= 0; i--) {
        const int mode = i ? FE_UPWARD : FE_TONEAREST;
        fesetround(mode);
        gfilter_chain *chain = chain_of("blur:1.1", 1);
        const gfilter_image output = image_of(results[i], WIDTH, HEIGHT, 1, GFILTER_F32);
        assert_ok(gfilter_apply(*state, chain, &input, &output, NULL, &error));
        assert_int_equal(fegetround(), mode);
        gfilter_chain_free(chain);
    }
    assert_memory_equal(results[0], results[1], sizeof results[0]);
}

static void test_structures_may_grow(void **state)
{
    (void)state;
    struct {
        gfilter_chain_options known;
        uint64_t from_the_future;
    } options = {{.size = sizeof options}, 0};
    gfilter_chain *chain = NULL;
    assert_ok(gfilter_chain_create(&options.known, &chain, &error));
    gfilter_chain_free(chain);
    options.from_the_future = 1;
    assert_refused(gfilter_chain_create(&options.known, &chain, &error), GFILTER_ERROR_ARGUMENT,
                   gfilter_version());
    assert_null(chain);
    options.known.size = 0;
    assert_refused(gfilter_chain_create(&options.known, &chain, &error), GFILTER_ERROR_ARGUMENT,
                   "set it to sizeof(gfilter_chain_options)");
}

static void test_bad_images_are_refused(void **state)
{
    uint8_t pixels[16] = {0};
    const gfilter_image good = image_of(pixels, 4, 4, 1, GFILTER_U8);
    const struct {
        gfilter_image image;
        gfilter_status status;
        const char *words;
    } cases[] = {
        {image_of(NULL, 4, 4, 1, GFILTER_U8), GFILTER_ERROR_ARGUMENT, "pixels is NULL"},
        {image_of(pixels, 0, 4, 1, GFILTER_U8), GFILTER_ERROR_ARGUMENT, "empty"},
        {image_of(pixels, 4, 4, 5, GFILTER_U8), GFILTER_ERROR_ARGUMENT, "channels is 5"},
        {image_of(pixels, 4, 4, 1, (gfilter_sample)3), GFILTER_ERROR_ARGUMENT, "sample"},
        {image_of(pixels, 70000, 70000, 1, GFILTER_U8), GFILTER_ERROR_LIMIT, "too large"},
        {image_of(pixels, 2, 4, 2, GFILTER_U8), GFILTER_ERROR_ARGUMENT, "but the input is"},
        {{sizeof good, pixels, 4, 4, 1, GFILTER_U8, -3}, GFILTER_ERROR_ARGUMENT, "stride"},
        {{sizeof good, pixels, 4, 4, 1, GFILTER_U8, PTRDIFF_MIN}, GFILTER_ERROR_ARGUMENT, "stride"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(gfilter_apply(*state, NULL, &cases[i].image, &good, NULL, &error),
                       cases[i].status, cases[i].words);
        assert_refused(gfilter_apply(*state, NULL, &good, &cases[i].image, NULL, &error),
                       cases[i].status, cases[i].words);
    }
    assert_refused(gfilter_apply(NULL, NULL, &good, &good, NULL, &error), GFILTER_ERROR_ARGUMENT,
                   "context is NULL");
    assert_int_equal(gfilter_apply(*state, NULL, NULL, &good, NULL, NULL), GFILTER_ERROR_ARGUMENT);
    size_t count = 1;
    assert_refused(
        gfilter_top(*state, NULL, &good, NULL, &(gfilter_hit){0}, 1000001, &count, &error),
        GFILTER_ERROR_LIMIT, "1000000");
    assert_int_equal(count, 0);
}

static void test_bad_filters_and_devices_are_refused(void **state)
{
    (void)state;
    gfilter_chain *chain = chain_of("identity", 1);
    const gfilter_filter_options flagged = {.size = sizeof flagged, .flags = 0x4000};
    assert_refused(gfilter_chain_add(chain, "blurr", NULL, &error), GFILTER_ERROR_ARGUMENT,
                   "'blur'");
    assert_refused(gfilter_chain_add(chain, "absent/kernel.txt", NULL, &error), GFILTER_ERROR_IO,
                   "absent/kernel.txt");
    assert_refused(gfilter_chain_add(chain, "blur", &flagged, &error), GFILTER_ERROR_ARGUMENT,
                   "0x4000");
    assert_refused(gfilter_chain_add_weights(chain, (double[]){NAN}, 1, 1, NULL, &error),
                   GFILTER_ERROR_ARGUMENT, "not finite");
    assert_refused(gfilter_chain_add_weights(chain, (double[]){1}, 256, 256, NULL, &error),
                   GFILTER_ERROR_LIMIT, "255 x 255");
    gfilter_chain_free(chain);

    const gfilter_context_options options = {.size = sizeof options, .device = "abacus"};
    gfilter_context *context = NULL;
    assert_refused(gfilter_context_create(&options, &context, &error), GFILTER_ERROR_ARGUMENT,
                   "abacus");
    gfilter_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_stride_and_any_overlap),
        cmocka_unit_test(test_no_chain_converts),
        cmocka_unit_test(test_every_option_reaches_the_filter),
        cmocka_unit_test(test_a_chain_tells_its_outputs_size),
        cmocka_unit_test(test_regions_and_masks_choose_what_changes),
        cmocka_unit_test(test_luma_adds_one_change_to_every_colour),
        cmocka_unit_test(test_nan_becomes_0_unless_the_chain_keeps_it),
        cmocka_unit_test(test_top_lists_in_order),
        cmocka_unit_test(test_peaks_above_a_threshold_are_placed_between_pixels),
        cmocka_unit_test(test_statistics_follow_a_scale_and_a_raw_offset),
        cmocka_unit_test(test_top_reads_unclamped_results),
        cmocka_unit_test(test_compare_sees_pixels_not_storage),
        cmocka_unit_test(test_progress_and_cancelling),
        cmocka_unit_test(test_threads_share_a_context_and_a_chain),
        cmocka_unit_test(test_callers_rounding_mode_changes_nothing),
        cmocka_unit_test(test_structures_may_grow),
        cmocka_unit_test(test_bad_images_are_refused),
        cmocka_unit_test(test_bad_filters_and_devices_are_refused),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
