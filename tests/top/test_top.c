/* The brightest pixels through the engine, against a naive search. */
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "top/engines.h"
#include "top/pictures.h"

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

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_images),
        cmocka_unit_test(equals_a_full_sort),
        cmocka_unit_test(ranks_unrounded_results_after_a_filter),
        cmocka_unit_test(ten_million_values),
        cmocka_unit_test(ties_come_in_displayed_row_order),
        cmocka_unit_test(sixteen_bits_are_told_apart),
        cmocka_unit_test(hot_pixels_outrank_stars_after_the_laplacian),
        cmocka_unit_test(coordinates_are_those_of_the_cropped_result),
    };
    return RUN_ON_ENGINES(argc, argv, tests);
}
