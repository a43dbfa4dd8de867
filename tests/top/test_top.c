/* The brightest pixels, peaks and statistics through the engine, against naive searches and sums:
 * on each instruction set, and on the device in GFILTER_TEST_DEVICE (as --device; `opencl` by
 * default, `cpu` for none). An argument picks tests by name, with * and ?. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "pipeline/differences.h"
#include "support/testing.h"
#include "top/naive.h"

static gf_engine *engines[GF_ISA_AVX512 + 2];
static const char *engine_names[COUNT_OF(engines)];
static size_t engine_count;

typedef enum {
    RANDOM,
    FEW_LEVELS,
    FLAT,
    ASCENDING,
    DESCENDING,
    BLOWN_OUT,
    TERRACES,
    PATTERN_COUNT,
} pattern;

/* Each layout costs an OpenCL device a program to build. */
static const gf_layout layouts[] = {
    {0, 0, 1, false, GF_U8}, {0, 0, 2, true, GF_U8},   {0, 0, 3, false, GF_U8},
    {0, 0, 4, true, GF_U8},  {0, 0, 1, false, GF_U16}, {0, 0, 3, false, GF_U16},
    {0, 0, 4, true, GF_U16}, {0, 0, 1, false, GF_F32}, {0, 0, 3, false, GF_F32},
    {0, 0, 4, true, GF_F32},
};

static bool is_on_a_gpu;
static long unsuited_jobs;

/* A CPU is slow to build programs, so for peaks and statistics its OpenCL gets a few layouts. */
static size_t engines_for(const gf_job *job)
{
    const gf_layout *layout = &job->input.layout;
    const bool chosen = layout->sample == GF_U16  ? layout->channels == 4
                        : layout->sample == GF_U8 ? layout->channels == 3
                                                  : layout->channels != 3;
    return is_on_a_gpu || chosen || !(job->top.peaks || job->stats) ? engine_count
                                                                    : (size_t)gf_best_isa() + 1;
}

static gf_image black_image(int width, int height, int channels, gf_sample sample)
{
    gf_error error;
    gf_image image;
    const gf_layout layout = {width, height, channels, channels % 2 == 0, sample};
    assert_succeeds(gf_image_allocate(&image, &layout, &error), &error);
    memset(image.pixels, 0, gf_row_size(&layout) * (size_t)height);
    return image;
}

/* From 0 to 1. */
static double pattern_at(pattern kind, const gf_layout *layout, int x, int y, uint64_t *seed)
{
    const double position = (y + (double)x / layout->width) / layout->height;
    switch (kind) {
    case FEW_LEVELS:
        return random_int(seed, 0, 2) / 2.0;
    case FLAT:
        return layout->width % 3 / 2.0;
    case ASCENDING:
        return position;
    case DESCENDING:
        return 1 - position;
    case BLOWN_OUT:
        return fmin(random_real(seed, 0, 3), 1);
    case TERRACES:
        return round(2 + sin(x * 0.37) + cos(y * 0.29 + x * 0.05)) / 4;
    default:
        return random_real(seed, 0, 1);
    }
}

static void put(const gf_image *image, size_t index, double share, uint64_t *seed)
{
    static const float oddities[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0F, 0, 1e-42F};
    if (image->layout.sample == GF_U8)
        image->pixels[index] = (uint8_t)(share * UINT8_MAX);
    else if (image->layout.sample == GF_U16)
        ((uint16_t *)image->pixels)[index] = (uint16_t)(share * UINT16_MAX);
    else if (random_int(seed, 0, 99) == 0)
        ((float *)image->pixels)[index] = oddities[random_int(seed, 0, COUNT_OF(oddities) - 1)];
    else
        ((float *)image->pixels)[index] = (float)(share * 3 - 1);
}

static gf_image patterned_image(const gf_layout *kind_of, int width, int height, pattern kind,
                                uint64_t *seed)
{
    const gf_image image = black_image(width, height, kind_of->channels, kind_of->sample);
    const gf_layout *layout = &image.layout;
    size_t index = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            for (int c = 0; c < layout->channels; c++) {
                const bool alpha = layout->has_alpha && c == layout->channels - 1;
                put(&image, index++,
                    alpha ? random_int(seed, 0, 6) / 6.0 : pattern_at(kind, layout, x, y, seed),
                    seed);
            }
    return image;
}

static bool same_pixel(const gf_top_pixel *a, const gf_top_pixel *b)
{
    return a->x == b->x && a->y == b->y && a->brightness == b->brightness &&
           a->color[0] == b->color[0] && a->color[1] == b->color[1] && a->color[2] == b->color[2] &&
           fabsf(a->shift[0] - b->shift[0]) < 1e-4F && fabsf(a->shift[1] - b->shift[1]) < 1e-4F;
}

/* False, and counted, where a device that flushes denormals might meet one. */
static bool run_if_suited(gf_engine *engine, const gf_job *job, gf_outcome *outcome)
{
    gf_error error;
    if (gf_engine_run(engine, job, outcome, &error))
        return true;
    if (error.kind != GF_ERROR_UNSUITED || !strstr(error.message, "denormals"))
        fail_msg("%s", error.message);
    unsuited_jobs++;
    return false;
}

static void expect_list(gf_job job, const gf_top_pixel *expected, size_t count)
{
    job.output_sample = job.input.layout.sample;
    for (size_t e = 0; e < engines_for(&job); e++) {
        gf_outcome outcome;
        if (!run_if_suited(engines[e], &job, &outcome))
            continue;
        size_t same = 0;
        while (same < gf_min_size(count, outcome.top_count) &&
               same_pixel(&outcome.top[same], &expected[same]))
            same++;
        const gf_layout *layout = &job.input.layout;
        if (same < count || outcome.top_count > count)
            fail_msg("%s, %d x %d x %d, sample %d, orientation %d, K %zu, darkest %d, distinct %d: "
                     "%zu hits for %zu, of which the first %zu are right",
                     engine_names[e], layout->width, layout->height, layout->channels,
                     layout->sample, job.orientation, job.top.count, job.top.darkest,
                     job.top.distinct, outcome.top_count, count, same);
        free(outcome.top);
    }
}

static void expect_naive_list(const gf_job *job, const gf_image *ranked)
{
    size_t count = 0;
    gf_top_pixel *expected = naive_top(ranked, gf_sample_white(job->input.layout.sample),
                                       gf_max(job->orientation, 1), &job->top, &count);
    expect_list(*job, expected, count);
    free(expected);
}

static gf_job random_job(gf_image input, uint64_t *seed)
{
    static const size_t counts[] = {1, 2, 10, 33, 100, 1000, 1024, 1025, 5000, GF_MAX_TOP};
    gf_job job = {.input = input};
    job.top.count = counts[random_int(seed, 0, COUNT_OF(counts) - 1)];
    job.top.darkest = random_int(seed, 0, 2) == 0;
    job.top.distinct = random_int(seed, 0, 2) == 0;
    job.orientation = random_int(seed, 1, 8);
    job.band_rows = random_int(seed, 0, 1) * random_int(seed, 1 + input.layout.height / 4, 40);
    job.threads = random_int(seed, 1, 3);
    /* Eighths of white, which some pixels equal and floats hold exactly. */
    job.top.has_threshold = job.top.threshold_is_raw = random_int(seed, 0, 2) == 0;
    job.top.threshold = random_int(seed, -1, 9) / 8.0 * gf_sample_white(input.layout.sample);
    return job;
}

static gf_image random_image(int number, int widest, uint64_t *seed)
{
    const int width = random_int(seed, 1, number % 3 ? widest : 5);
    const int height = random_int(seed, 1, 40);
    return patterned_image(&layouts[(size_t)number % COUNT_OF(layouts)], width, height,
                           (pattern)(number % PATTERN_COUNT), seed);
}

static void equals_a_full_sort(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int number = 0; number < 210; number++) {
        gf_job job = random_job(random_image(number, 600, &seed), &seed);
        expect_naive_list(&job, &job.input);
        gf_image_free(&job.input);
    }
}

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

static bool is_near(double found, double expected, double scale)
{
    return found == expected || (isnan(found) && isnan(expected)) ||
           fabs(found - expected) <= 1e-14 * scale;
}

static void expect_naive_statistics(gf_job job, uint64_t *seed)
{
    const gf_statistics expected =
        naive_statistics(&job.input, gf_sample_white(job.input.layout.sample));
    gf_outcome first = {0};
    job.stats = true;
    for (size_t e = 0; e < engines_for(&job); e++) {
        gf_outcome outcome;
        job.band_rows = random_int(seed, 0, 20);
        job.threads = random_int(seed, 1, 3);
        if (!run_if_suited(engines[e], &job, &outcome))
            continue;
        first = e ? first : outcome;
        const gf_statistics *found = &outcome.stats;
        const double scale = fabs(expected.mean) + expected.stddev;
        if (found->count != expected.count || found->nans != expected.nans ||
            !is_near(found->min, expected.min, 0) || !is_near(found->max, expected.max, 0) ||
            !is_near(found->mean, expected.mean, scale) ||
            !is_near(found->stddev, expected.stddev, expected.stddev) ||
            gf_count_outcome_differences(&outcome, &first) > 0)
            fail_msg("%s, %d channels, sample %d: mean %.17g for %.17g, deviation %.17g for %.17g",
                     engine_names[e], job.input.layout.channels, job.input.layout.sample,
                     found->mean, expected.mean, found->stddev, expected.stddev);
    }
}

static void statistics_are_the_naive_ones_and_equal_everywhere(void **state)
{
    (void)state;
    uint64_t seed = 7;
    for (int number = 0; number < 140; number++) {
        gf_job job = {.input = random_image(number, 1300, &seed)};
        const gf_layout *layout = &job.input.layout;
        float *samples = (float *)job.input.pixels;
        /* Most have no infinity, which would hide the sums; some have every size of float. */
        const int count = layout->width * layout->height * layout->channels;
        for (int i = 0; layout->sample == GF_F32 && number % 30 < 20 && i < count; i++)
            samples[i] =
                isinf(samples[i]) ? 1
                : number % 30 < 10
                    ? samples[i]
                    : ldexpf(samples[i], random_int(&seed, -150, layout->channels > 1 ? 110 : 126));
        expect_naive_statistics(job, &seed);
        gf_image_free(&job.input);
    }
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

static gf_chain *chain_of(const char *spec, gf_border border)
{
    gf_error error;
    gf_chain *chain = gf_chain_create(border, false, &error);
    assert_non_null(chain);
    assert_succeeds(gf_chain_add(chain, spec, NULL, NULL, &error), &error);
    return chain;
}

/* `laplacian` on bytes, wrapped or clamped: whole numbers, so there is only one right answer. */
static gf_image laplacian_of(const gf_image *image, bool wrap)
{
    const gf_layout *layout = &image->layout;
    const gf_image result = black_image(layout->width, layout->height, layout->channels, GF_F32);
    static const int taps[][3] = {{0, 0, 4}, {-1, 0, -1}, {1, 0, -1}, {0, -1, -1}, {0, 1, -1}};
    float *sum = (float *)result.pixels;
    for (int y = 0; y < layout->height; y++)
        for (int i = 0; i < layout->width * layout->channels; i++, sum++)
            for (size_t t = 0; t < COUNT_OF(taps); t++) {
                int at[2] = {i / layout->channels + taps[t][0], y + taps[t][1]};
                const int size[2] = {layout->width, layout->height};
                for (int axis = 0; axis < 2; axis++)
                    at[axis] = wrap ? (at[axis] + size[axis]) % size[axis]
                                    : gf_min(gf_max(at[axis], 0), size[axis] - 1);
                const uint8_t *row = gf_image_row(image, at[1]);
                *sum += (float)(taps[t][2] * row[at[0] * layout->channels + i % layout->channels]);
            }
    return result;
}

static void ranks_unrounded_results_after_a_filter(void **state)
{
    (void)state;
    uint64_t seed = 4;
    for (int number = 0; number < 56; number++) {
        const bool wrap = number % 4 == 1;
        const int width = random_int(&seed, 1, 300);
        gf_job job = random_job(patterned_image(&layouts[number % 3 ? 2 : 0], width, 37,
                                                (pattern)(number % PATTERN_COUNT), &seed),
                                &seed);
        gf_chain *chain = chain_of("laplacian", wrap ? GF_BORDER_WRAP : GF_BORDER_CLAMP);
        job.chain = chain;
        job.top.peaks = number % 5 == 0;
        job.top.peak_distance = 3;
        gf_image filtered = laplacian_of(&job.input, wrap);
        expect_naive_list(&job, &filtered);
        gf_image_free(&filtered);
        gf_image_free(&job.input);
        gf_chain_free(chain);
    }
}

static gf_top_pixel grey_hit(int x, int y, float level)
{
    return (gf_top_pixel){x, y, level, .color = {level, level, level}};
}

/* The values are a known shuffle of 0 to N - 1, which spares the test a sort of its own. */
static void ten_million_values(void **state)
{
    (void)state;
    enum {
        WIDTH = 4000,
        VALUES = 10000000,
        STRIDE = 3141593, /* shares no factor with VALUES */
    };
    gf_job job = {.input = black_image(WIDTH, VALUES / WIDTH, 1, GF_F32)};
    gf_top_pixel *expected = calloc(GF_MAX_TOP, sizeof *expected);
    assert_non_null(expected);
    for (int i = 0, rank = 0; i < VALUES; i++, rank = (rank + STRIDE) % VALUES) {
        const float value = (float)(VALUES - 1 - rank);
        ((float *)job.input.pixels)[i] = value;
        if (rank < GF_MAX_TOP)
            expected[rank] = grey_hit(i % WIDTH, i / WIDTH, value);
    }
    for (job.top.count = 10; job.top.count <= GF_MAX_TOP; job.top.count *= 100000)
        expect_list(job, expected, job.top.count);
    free(expected);
    gf_image_free(&job.input);
}

static void ties_come_in_displayed_row_order(void **state)
{
    (void)state;
    gf_job job = {.input = black_image(300, 70, 1, GF_U8), .top.count = 3, .band_rows = 16};
    const gf_top_pixel expected[] = {grey_hit(0, 0, 0), grey_hit(1, 0, 0), grey_hit(2, 0, 0)};
    for (job.orientation = 1; job.orientation <= 8; job.orientation++)
        expect_list(job, expected, COUNT_OF(expected));
    gf_image_free(&job.input);
}

static void sixteen_bits_are_told_apart(void **state)
{
    (void)state;
    gf_job job = {.input = black_image(2, 1, 1, GF_U16), .top.count = 1};
    memcpy(job.input.pixels, (uint16_t[]){256, 257}, 2 * sizeof(uint16_t));
    expect_list(job, (gf_top_pixel[]){grey_hit(1, 0, 257)}, 1);
    gf_image_free(&job.input);
}

/* Saturated within 4 pixels, and fading from there. */
static void draw_star(const gf_image *image, int centre_x, int centre_y)
{
    for (int y = centre_y - 8; y <= centre_y + 8; y++)
        for (int x = centre_x - 8; x <= centre_x + 8; x++)
            gf_image_row(image, y)[x] =
                (uint8_t)fmax(fmin(64 * (8 - hypot(x - centre_x, y - centre_y)), 255), 0);
}

static gf_image starry_sky(void)
{
    const gf_image sky = black_image(80, 60, 1, GF_U8);
    draw_star(&sky, 50, 12);
    draw_star(&sky, 20, 31);
    draw_star(&sky, 66, 47);
    return sky;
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

static void hot_pixels_outrank_stars_after_the_laplacian(void **state)
{
    (void)state;
    gf_chain *chain = chain_of("laplacian", GF_BORDER_CLAMP);
    gf_job job = {.chain = chain, .input = starry_sky(), .top.count = 3};
    gf_image_row(&job.input, 5)[7] = 180;
    gf_image_row(&job.input, 30)[44] = 255;
    gf_image_row(&job.input, 55)[30] = 220;
    const gf_top_pixel expected[] = {grey_hit(44, 30, 1020), grey_hit(30, 55, 880),
                                     grey_hit(7, 5, 720)};
    expect_list(job, expected, COUNT_OF(expected));
    gf_image_free(&job.input);
    gf_chain_free(chain);
}

static void coordinates_are_those_of_the_cropped_result(void **state)
{
    (void)state;
    gf_chain *chain = chain_of("crop:10,5,40,30", GF_BORDER_CLAMP);
    /* Where each orientation stores the displayed pixel (17, 9) of 80 x 80. */
    static const int inside[][2] = {{17, 9}, {62, 9}, {62, 70}, {17, 70},
                                    {9, 17}, {9, 62}, {70, 62}, {70, 17}};
    for (int i = 0; i < 16; i++) {
        gf_job job = {.chain = chain,
                      .orientation = 1 + i % 8,
                      .input = black_image(80, 80, 1, GF_U8),
                      .band_rows = 7};
        job.top = (gf_top_request){.count = 1, .peaks = i >= 8};
        gf_image_row(&job.input, inside[i % 8][1])[inside[i % 8][0]] = 200;
        gf_image_row(&job.input, 3)[3] = 255;
        expect_list(job, (gf_top_pixel[]){grey_hit(7, 4, 200)}, 1);
        gf_image_free(&job.input);
    }
    gf_chain_free(chain);
}

/* Reaches each of a device's methods with little enough work for a simulator. */
static void tiny_images(void **state)
{
    (void)state;
    static const gf_top_request requests[] = {
        {.count = 5},
        {.count = 200, .darkest = true},
        {.count = 1100},
        {.count = 20, .distinct = true},
        {.count = 1100, .distinct = true},
        {.count = 1, .peaks = true, .peak_distance = 2, .subpixel = true},
    };
    uint64_t seed = 5;
    for (size_t i = 0; i < 2 * COUNT_OF(requests); i++) {
        gf_job job = {.top = requests[i / 2], .orientation = i % 2 ? 6 : 1};
        job.input = patterned_image(&layouts[2], 47, 31, i % 2 ? BLOWN_OUT : RANDOM, &seed);
        expect_naive_list(&job, &job.input);
        if (job.top.peaks)
            expect_naive_statistics((gf_job){.input = job.input}, &seed);
        gf_image_free(&job.input);
    }
}

static bool add_engine(const gf_engine_options *options, gf_error *error)
{
    gf_engine *engine = gf_engine_create(options, error);
    if (!engine)
        return false;
    uint8_t pixel = 0;
    const gf_job job = {.input = {{1, 1, 1, false, GF_U8}, &pixel, 1}, .top.count = 1};
    gf_outcome outcome;
    engines[engine_count++] = engine;
    if (!gf_engine_run(engine, &job, &outcome, error))
        return false;
    free(outcome.top);
    engine_names[engine_count - 1] =
        options->limit_isa ? gf_isa_name(options->isa) : outcome.device;
    printf("Testing on %s\n", engine_names[engine_count - 1]);
    return true;
}

static bool add_engines(gf_error *error)
{
    gf_engine_options options = {.device.kind = GF_DEVICE_CPU, .limit_isa = true};
    for (options.isa = GF_ISA_PORTABLE; options.isa <= gf_best_isa(); options.isa++)
        if (!add_engine(&options, error))
            return false;
    const char *device = getenv("GFILTER_TEST_DEVICE");
    options = (gf_engine_options){0};
    if (!gf_device_parse(device ? device : "opencl", &options.device, error))
        return false;
    is_on_a_gpu = options.device.kind == GF_DEVICE_GPU;
    if (options.device.kind != GF_DEVICE_CPU)
        return add_engine(&options, error);
    printf("SKIPPED: OpenCL, because GFILTER_TEST_DEVICE is cpu\n");
    return true;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_images),
        cmocka_unit_test(equals_a_full_sort),
        cmocka_unit_test(peaks_equal_the_naive_ones),
        cmocka_unit_test(peaks_of_an_image_that_threads_share),
        cmocka_unit_test(peaks_of_larger_images),
        cmocka_unit_test(peaks_of_a_very_wide_image),
        cmocka_unit_test(statistics_are_the_naive_ones_and_equal_everywhere),
        cmocka_unit_test(a_band_that_starts_again_counts_nothing_twice),
        cmocka_unit_test(ranks_unrounded_results_after_a_filter),
        cmocka_unit_test(ten_million_values),
        cmocka_unit_test(ties_come_in_displayed_row_order),
        cmocka_unit_test(sixteen_bits_are_told_apart),
        cmocka_unit_test(a_saturated_star_is_one_peak_at_its_centre),
        cmocka_unit_test(a_plateau_of_two_colours_has_that_of_its_middle),
        cmocka_unit_test(hot_pixels_outrank_stars_after_the_laplacian),
        cmocka_unit_test(coordinates_are_those_of_the_cropped_result),
    };
    gf_error error;
    int failures = 1;
    if (add_engines(&error))
        failures = cmocka_run_group_tests(tests, NULL, NULL);
    else
        fprintf(stderr, "%s (GFILTER_TEST_DEVICE=cpu tests without OpenCL)\n", error.message);
    if (unsuited_jobs > 0)
        printf("SKIPPED: %ld jobs on OpenCL, because the device flushes denormals\n",
               unsuited_jobs);
    for (size_t i = 0; i < engine_count; i++)
        gf_engine_free(engines[i]);
    return failures;
}
