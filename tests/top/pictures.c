#include "top/pictures.h"

#include <math.h>
#include <string.h>

/* Each layout costs an OpenCL device a program to build. */
const gf_layout layouts[] = {
    {0, 0, 1, false, GF_U8}, {0, 0, 2, true, GF_U8},   {0, 0, 3, false, GF_U8},
    {0, 0, 4, true, GF_U8},  {0, 0, 1, false, GF_U16}, {0, 0, 3, false, GF_U16},
    {0, 0, 4, true, GF_U16}, {0, 0, 1, false, GF_F32}, {0, 0, 3, false, GF_F32},
    {0, 0, 4, true, GF_F32},
};

gf_image black_image(int width, int height, int channels, gf_sample sample)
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

gf_image patterned_image(const gf_layout *kind_of, int width, int height, pattern kind,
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

gf_image random_image(int number, int widest, uint64_t *seed)
{
    const int width = random_int(seed, 1, number % 3 ? widest : 5);
    const int height = random_int(seed, 1, 40);
    return patterned_image(&layouts[(size_t)number % COUNT_OF(layouts)], width, height,
                           (pattern)(number % PATTERN_COUNT), seed);
}

/* Saturated within 4 pixels, and fading from there. */
static void draw_star(const gf_image *image, int centre_x, int centre_y)
{
    for (int y = centre_y - 8; y <= centre_y + 8; y++)
        for (int x = centre_x - 8; x <= centre_x + 8; x++)
            gf_image_row(image, y)[x] =
                (uint8_t)fmax(fmin(64 * (8 - hypot(x - centre_x, y - centre_y)), 255), 0);
}

gf_image starry_sky(void)
{
    const gf_image sky = black_image(80, 60, 1, GF_U8);
    draw_star(&sky, 50, 12);
    draw_star(&sky, 20, 31);
    draw_star(&sky, 66, 47);
    return sky;
}

gf_job random_job(gf_image input, uint64_t *seed)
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
