/* Peaks through the engine, against a naive search. */
#include <stdlib.h>
#include <string.h>

#include "top/engines.h"
#include "top/pictures.h"

static void peaks_equal_the_naive_ones(void **state)
{
    (void)state;
    static const double distances[] = {0, 1, 1.5, 2, 5, 12.5, 1e9};
    uint64_t seed = 2;
    for (int number = 0; number < 420; number++) {
        gf_job job = random_job(random_image(number, 90, &seed), &seed);
        job.top.peaks = true;
        job.top.subpixel = random_int(&seed, 0, 1);
        job.band_rows = number % 11 ? job.band_rows : 1 + number % 3;
        job.top.peak_distance = distances[random_int(&seed, 0, COUNT_OF(distances) - 1)];
        expect_naive_list(&job, &job.input);
        gf_image_free(&job.input);
    }
}

static void peaks_of_an_image_that_threads_share(void **state)
{
    (void)state;
    uint64_t seed = 3;
    gf_job job = {.input = patterned_image(&layouts[2], 701, 500, TERRACES, &seed), .threads = 3};
    job.top = (gf_top_request){.count = 3000, .peaks = true, .peak_distance = 3};
    expect_naive_list(&job, &job.input);
    gf_image_free(&job.input);
}

/* Here the bar passes over most peaks, a device surveys and fetches in slices, and plateaus wind
 * through many bands. */
static void peaks_of_larger_images(void **state)
{
    (void)state;
    static const size_t counts[] = {1, 7, 40, GF_MAX_TOP};
    uint64_t seed = 6;
    for (int number = 0; number < 4 * PATTERN_COUNT; number++) {
        const size_t count = counts[number % 4];
        const gf_layout *layout = &layouts[number % 3 == 0 ? 0 : number % 3 == 1 ? 2 : 7];
        gf_job job = random_job(
            patterned_image(layout, 600, 170, (pattern)(number % PATTERN_COUNT), &seed), &seed);
        job.top.count = count;
        job.top.peaks = true;
        job.top.peak_distance = count > 40 ? 0 : random_real(&seed, 0, 30);
        job.top.subpixel = number % 5 < 2;
        job.band_rows = count > 40 ? 170 : random_int(&seed, 1, 170);
        expect_naive_list(&job, &job.input);
        gf_image_free(&job.input);
    }
}

/* More crests in a row than a device has room for at first. */
static void peaks_of_a_very_wide_image(void **state)
{
    (void)state;
    gf_job job = {.input = black_image(70000, 3, 1, GF_F32)};
    for (int x = 0; x < 70000; x += 2)
        ((float *)gf_image_row(&job.input, 1))[x] = (float)(1 + x % 251);
    job.top = (gf_top_request){.count = 3000, .peaks = true, .peak_distance = 7};
    expect_naive_list(&job, &job.input);
    gf_image_free(&job.input);
}

static bool stop_after_some_rows(void *search, double done)
{
    (void)done;
    return ((const gf_peak_search *)search)->next_row == 0;
}

/* As when a GPU takes a band over, or fails in the middle of one. */
static void a_band_that_starts_again_counts_nothing_twice(void **state)
{
    (void)state;
    uint64_t seed = 8;
    gf_error error;
    gf_job job = {.input = patterned_image(&layouts[0], 400, 300, FEW_LEVELS, &seed),
                  .stats = true};
    job.top = (gf_top_request){.count = GF_MAX_TOP, .peaks = true};
    gf_plan *plan = gf_job_plan(&job, false, &error);
    gf_lane *lane = gf_cpu_lane_create(gf_best_isa(), &error);
    assert_true(plan && lane);
    gf_peak_search search = gf_peaks_begin(&job.top, plan);
    gf_tally tally = {0};
    gf_band band = {.plan = plan,
                    .rows = 300,
                    .window = job.input,
                    .peaks = &search,
                    .tally = &tally,
                    .progress = {stop_after_some_rows, &search}};
    assert_false(gf_execute(lane, &band, &error));
    assert_in_range(search.next_row, 1, 299);
    band.progress = (gf_progress){0};
    assert_succeeds(gf_execute(lane, &band, &error), &error);
    assert_int_equal(tally.count, 400 * 300);

    gf_bytes list = {0};
    size_t count = 0;
    assert_succeeds(gf_peaks_list(&search, &list, &error), &error);
    gf_top_pixel *expected = naive_top(&job.input, UINT8_MAX, GF_UPRIGHT, &job.top, &count);
    assert_int_equal(list.size, count * sizeof *expected);
    for (size_t i = 0; i < count; i++)
        assert_true(same_pixel((const gf_top_pixel *)list.data + i, &expected[i]));
    free(expected);
    gf_bytes_free(&list);
    lane->operations->destroy(lane);
    gf_plan_free(plan);
    gf_image_free(&job.input);
}

static void a_saturated_star_is_one_peak_at_its_centre(void **state)
{
    (void)state;
    gf_job job = {.input = starry_sky(), .band_rows = 16};
    job.top = (gf_top_request){.count = 10, .peaks = true, .peak_distance = 5};
    job.input.pixels[0] = 200;
    const gf_top_pixel expected[] = {grey_hit(50, 12, 255), grey_hit(20, 31, 255),
                                     grey_hit(66, 47, 255), grey_hit(0, 0, 200)};
    expect_list(job, expected, COUNT_OF(expected));
    gf_image_free(&job.input);
}

/* 2126 * 361 = 722 * 1063, so these two colours are equally bright. */
static void a_plateau_of_two_colours_has_that_of_its_middle(void **state)
{
    (void)state;
    gf_job job = {.input = black_image(21, 7, 4, GF_U16)};
    job.top = (gf_top_request){.count = 2, .peaks = true};
    for (int i = 0; i < 21 * 7; i++) {
        const uint16_t pixel[] = {i % 21 == 10 ? 361 : 0, 0, i % 21 == 10 ? 0 : 1063, 9};
        memcpy(job.input.pixels + (size_t)i * sizeof pixel, pixel, sizeof pixel);
    }
    expect_list(job, (gf_top_pixel[]){{10, 3, 76.7486, .color = {361, 0, 0}}}, 1);
    gf_image_free(&job.input);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peaks_equal_the_naive_ones),
        cmocka_unit_test(peaks_of_an_image_that_threads_share),
        cmocka_unit_test(peaks_of_larger_images),
        cmocka_unit_test(peaks_of_a_very_wide_image),
        cmocka_unit_test(a_band_that_starts_again_counts_nothing_twice),
        cmocka_unit_test(a_saturated_star_is_one_peak_at_its_centre),
        cmocka_unit_test(a_plateau_of_two_colours_has_that_of_its_middle),
    };
    return RUN_ON_ENGINES(argc, argv, tests);
}
