/* Resizing as the manual words it, with the C library's sine. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/reference.h"
#include "support/testing.h"

static double lanczos(double x)
{
    return x == 0         ? 1
           : fabs(x) >= 3 ? 0
                          : 3 * sin(M_PI * x) * sin(M_PI * x / 3) / (M_PI * M_PI * x * x);
}

/* Shows the middle `shown` pixels of each row in `outputs`, and returns them transposed. */
static double *resample_rows(double *plane, int width, int height, double shown, int outputs)
{
    double *result = reference_new_plane((size_t)outputs * (size_t)height);
    const double scale = shown / outputs;
    for (int i = 0; i < outputs; i++) {
        const double centre = (width - shown) / 2 + (i + 0.5) * scale;
        double total = 0;
        for (int x = 0; x < width; x++) {
            const double weight = lanczos((x + 0.5 - centre) / fmax(scale, 1));
            total += weight;
            for (int y = 0; weight != 0 && y < height; y++)
                result[i * height + y] += weight * plane[y * width + x];
        }
        for (int y = 0; y < height; y++)
            result[i * height + y] /= total;
    }
    free(plane);
    return result;
}

static gf_layout resized_layout(gf_layout layout, const char *spec)
{
    char *end = NULL;
    const double first = strtod(strchr(spec, ':') + 1, &end);
    const double second = *end == 'x' ? strtod(end + 1, NULL) : first;
    const double scale =
        *end == '%' ? first / 100 : fmin(fmin(first / layout.width, second / layout.height), 1);
    const bool exact = strstr(spec, "mode=") != NULL;
    layout.width = (int)(exact ? first : fmax(round(layout.width * scale + 1e-9), 1));
    layout.height = (int)(exact ? second : fmax(round(layout.height * scale + 1e-9), 1));
    return layout;
}

void reference_resize(reference_image *image, const char *spec, const gf_filter_options *options,
                      gf_border border)
{
    (void)options;
    (void)border;
    const gf_layout from = image->layout;
    const gf_layout to = resized_layout(from, spec);
    if (to.width == from.width && to.height == from.height)
        return;
    const double scale = fmin((double)from.width / to.width, (double)from.height / to.height);
    const bool fills = strstr(spec, "fill") != NULL;
    const int last = from.channels - 1;
    const double largest = reference_largest(image);
    double **planes = image->planes;
    for (int c = 0; c <= last; c++) {
        for (size_t i = 0; from.has_alpha && c < last && i < reference_area(&from); i++)
            planes[c][i] = planes[last][i] == 0 ? 0 : planes[c][i] * planes[last][i];
        planes[c] = resample_rows(planes[c], from.width, from.height,
                                  fills ? to.width * scale : from.width, to.width);
        planes[c] = resample_rows(planes[c], from.height, to.width,
                                  fills ? to.height * scale : from.height, to.height);
    }
    /* NaN says that the colour of a pixel without alpha may be anything. */
    for (int c = 0; from.has_alpha && c < last; c++)
        for (size_t i = 0; i < reference_area(&to); i++)
            planes[c][i] = planes[last][i] > 1e-4 ? planes[c][i] / planes[last][i] : NAN;
    for (size_t i = 0; from.has_alpha && i < reference_area(&to); i++)
        planes[last][i] = planes[last][i] < 0 ? 0 : planes[last][i];
    const double taps =
        6 * (fmax((double)from.width / to.width, 1) + fmax((double)from.height / to.height, 1));
    image->layout = to;
    image->error_bound =
        3 * (image->error_bound + 0x1p-24 * (taps + 8) * largest * (from.has_alpha ? 3 : 1));
}
