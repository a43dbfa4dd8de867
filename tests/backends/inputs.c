#include "backends/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "support/testing.h"

gf_image blank_image(int width, int height, pixel_kind kind, gf_sample sample)
{
    const gf_layout layout = {width, height, kind == CMYK ? 4 : (int)kind + 1,
                              kind == GREY_ALPHA || kind == RGBA, sample};
    gf_image image;
    gf_error error;
    assert_succeeds(gf_image_allocate(&image, &layout, &error), &error);
    memset(image.pixels, 0, (size_t)image.stride * (size_t)height);
    return image;
}

gf_image flat_image(int width, int height, pixel_kind kind, gf_sample sample, double value)
{
    const gf_image image = blank_image(width, height, kind, sample);
    for (int i = 0; i < width * height * image.layout.channels; i++)
        set_sample(&image, 0, 0, i, value);
    return image;
}

gf_image noise_image(uint64_t *seed, int width, int height, pixel_kind kind, gf_sample sample)
{
    const gf_image image = blank_image(width, height, kind, sample);
    const double white = gf_sample_white(sample);
    for (int c = 0; c < image.layout.channels; c++) {
        const int patch = random_int(seed, 2, 24);
        const int phase = random_int(seed, 0, 4);
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                const int area = (x / patch + 2 * (y / patch) + phase) % 5;
                const double value = area == 0 ? 0 : area == 1 ? 1 : random_real(seed, 0, 1);
                set_sample(&image, x, y, c, value * white);
            }
        }
    }
    return image;
}

double sample_at(const gf_image *image, int x, int y, int channel)
{
    const int index = x * image->layout.channels + channel;
    return gf_sample_at(gf_image_row(image, y), image->layout.sample, (size_t)index);
}

void set_sample(const gf_image *image, int x, int y, int channel, double value)
{
    void *row = gf_image_row(image, y);
    const int index = x * image->layout.channels + channel;
    if (image->layout.sample == GF_U8)
        ((uint8_t *)row)[index] = (uint8_t)lrint(value);
    else if (image->layout.sample == GF_U16)
        ((uint16_t *)row)[index] = (uint16_t)lrint(value);
    else
        ((float *)row)[index] = (float)value;
}

static double random_weight(uint64_t *seed, kernel_style style)
{
    if (style == INTEGERS)
        return random_int(seed, -3, 4);
    if (style == SPARSE && random_int(seed, 0, 1))
        return 0;
    /* Mostly positive, so that most results are not clamped away. */
    return random_real(seed, style == SMOOTHING ? 0 : -0.4, 1);
}

char *random_kernel(uint64_t *seed, int width, int height, kernel_style style)
{
    const int count = width * height;
    double *weights = calloc((size_t)count, sizeof *weights);
    assert_non_null(weights);
    double size = 0;
    for (int i = 0; i < count; i++) {
        const int x = i % width;
        weights[i] = style == PRODUCT && x > 0 && i > x ? weights[x] * weights[i - x] / weights[0]
                                                        : random_weight(seed, style);
        size += fabs(weights[i]);
    }
    const double divisor = style == INTEGERS || size == 0 ? 1 : size;
    gf_bytes text = {0};
    gf_error error;
    for (int i = 0; i < count; i++) {
        const char *separator = i == 0 ? "" : i % width == 0 ? "; " : " ";
        assert_succeeds(gf_bytes_printf(&text, &error, "%s%.9g", separator, weights[i] / divisor),
                        &error);
    }
    free(weights);
    return (char *)text.data;
}
