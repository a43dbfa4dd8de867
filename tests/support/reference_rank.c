#include "support/reference_rank.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/testing.h"

typedef enum {
    LEAST,
    MIDDLE,
    GREATEST,
} rank;

typedef struct {
    int across; /* radius */
    int down;
    bool disc;
    gf_border border;
} window;

static bool precedes(double a, double b)
{
    if (isnan(a) || isnan(b))
        return !isnan(b);
    return a < b || (a == b && signbit(a) && !signbit(b));
}

/* Hoare's selection. */
static double nth_value(double *values, int count, int nth)
{
    for (int low = 0, high = count - 1; low < high;) {
        const double pivot = values[nth];
        int i = low;
        int j = high;
        while (i <= j) {
            while (precedes(values[i], pivot))
                i++;
            while (precedes(pivot, values[j]))
                j--;
            if (i <= j) {
                const double moved = values[i];
                values[i++] = values[j];
                values[j--] = moved;
            }
        }
        low = j < nth ? i : low;
        high = nth < i ? j : high;
    }
    return values[nth];
}

/* For each position from -radius on. */
static int *positions_inside(int size, int radius, gf_border border)
{
    int *positions = calloc((size_t)size + 2 * (size_t)radius, sizeof *positions);
    assert_non_null(positions);
    for (int i = 0; i < size + 2 * radius; i++)
        positions[i] = reference_inside(i - radius, size, border);
    return positions;
}

/* Frees `plane`. */
static double *rank_plane(double *plane, const gf_layout *layout, window shape, rank wanted)
{
    const int width = layout->width;
    int *columns = positions_inside(width, shape.across, shape.border);
    int *rows = positions_inside(layout->height, shape.down, shape.border);
    double *values =
        reference_new_plane((2 * (size_t)shape.across + 1) * (2 * (size_t)shape.down + 1));
    double *result = reference_new_plane(reference_area(layout));
    for (int at = 0; at < width * layout->height; at++) {
        int count = 0;
        for (int dy = -shape.down; dy <= shape.down; dy++) {
            for (int dx = -shape.across; dx <= shape.across; dx++) {
                const int x = columns[at % width + shape.across + dx];
                const int y = rows[at / width + shape.down + dy];
                if (!shape.disc || dx * dx + dy * dy <= shape.down * shape.down)
                    values[count++] = x < 0 || y < 0 ? 0 : plane[y * width + x];
            }
        }
        result[at] = nth_value(values, count, (count - 1) * (int)wanted / 2);
    }
    free(values);
    free(rows);
    free(columns);
    free(plane);
    return result;
}

static double *copy_of(const double *plane, const gf_layout *layout)
{
    return memcpy(reference_new_plane(reference_area(layout)), plane,
                  reference_area(layout) * sizeof *plane);
}

static bool is_kept(const gf_layout *layout, window shape, size_t at)
{
    const int x = (int)at % layout->width;
    const int y = (int)at / layout->width;
    return shape.border == GF_BORDER_KEEP &&
           (x < shape.across || x >= layout->width - shape.across || y < shape.down ||
            y >= layout->height - shape.down);
}

static void unpremultiply_and_keep(reference_image *result, const reference_image *before,
                                   window shape)
{
    const gf_layout *layout = &result->layout;
    const int last = layout->channels - 1;
    for (int c = 0; c <= last; c++) {
        const double *alpha = layout->has_alpha && c < last ? result->planes[last] : NULL;
        for (size_t i = 0; i < reference_area(layout); i++) {
            if (is_kept(layout, shape, i) || (alpha && alpha[i] == 0))
                result->planes[c][i] = before->planes[c][i];
            else if (alpha)
                result->planes[c][i] /= alpha[i];
        }
    }
}

static reference_image ranked(const reference_image *image, window shape, rank wanted)
{
    const gf_layout *layout = &image->layout;
    const int colours = layout->channels - layout->has_alpha;
    reference_image result = *image;
    for (int c = 0; c < layout->channels; c++) {
        double *plane = copy_of(image->planes[c], layout);
        for (size_t i = 0; layout->has_alpha && c < colours && i < reference_area(layout); i++)
            plane[i] = image->planes[colours][i] == 0 ? 0 : plane[i] * image->planes[colours][i];
        window own = shape;
        own.border = c == colours && own.border == GF_BORDER_ZERO ? GF_BORDER_CLAMP : own.border;
        /* A square's extreme is that of its rows' extremes, which makes 4001 affordable. */
        if (wanted != MIDDLE && !shape.disc) {
            plane = rank_plane(plane, layout, (window){own.across, 0, false, own.border}, wanted);
            own.across = 0;
        }
        result.planes[c] = rank_plane(plane, layout, own, wanted);
    }
    unpremultiply_and_keep(&result, image, shape);
    return result;
}

static void replace(reference_image *image, window shape, rank wanted)
{
    const reference_image result = ranked(image, shape, wanted);
    reference_free(image);
    *image = result;
}

static void tophat(reference_image *image, window shape)
{
    reference_image opened = ranked(image, shape, LEAST);
    replace(&opened, shape, GREATEST);
    for (int c = 0; c < image->layout.channels - image->layout.has_alpha; c++)
        for (size_t i = 0; i < reference_area(&image->layout); i++)
            if (!is_kept(&image->layout, shape, i))
                image->planes[c][i] -= opened.planes[c][i];
    image->error_bound *= 2;
    reference_free(&opened);
}

static void despeckle(reference_image *image, window shape, double threshold)
{
    reference_image median = ranked(image, shape, MIDDLE);
    const int last = image->layout.channels - 1;
    for (size_t i = 0; i < reference_area(&image->layout); i++) {
        const double of_alpha =
            image->layout.has_alpha ? fabs(image->planes[last][i] - median.planes[last][i]) : 0;
        for (int c = 0; c <= last; c++) {
            const double distance = fabs(image->planes[c][i] - median.planes[c][i]);
            const double excess = (of_alpha > distance ? of_alpha : distance) - threshold;
            if (fabs(excess) < 1e-6)
                image->planes[c][i] = NAN;
            else if (excess > 0)
                image->planes[c][i] = median.planes[c][i];
        }
    }
    reference_free(&median);
}

static bool is_named(const char *spec, const char *name)
{
    return strncmp(spec, name, strlen(name)) == 0;
}

void reference_rank(reference_image *image, const char *spec, const gf_filter_options *options,
                    gf_border border)
{
    const char *size = strchr(spec, ':');
    double threshold = 20;
    if (size && is_named(spec, "despeckle")) {
        threshold = strtod(size + 1, NULL);
        size = strchr(spec, ',');
    }
    const int radius = size ? (int)strtol(size + 1, NULL, 10) / 2 : 1;
    const window shape = {radius, radius, strstr(spec, "disc") != NULL, border};
    for (int round = 0; round == 0 || round < options->iterations; round++) {
        /* Only alpha's multiplication and division round. */
        image->error_bound += image->layout.has_alpha ? 0x1p-20 : 0;
        if (is_named(spec, "median"))
            replace(image, shape, MIDDLE);
        if (is_named(spec, "erode") || is_named(spec, "open"))
            replace(image, shape, LEAST);
        if (is_named(spec, "dilate") || is_named(spec, "open") || is_named(spec, "close"))
            replace(image, shape, GREATEST);
        if (is_named(spec, "close"))
            replace(image, shape, LEAST);
        if (is_named(spec, "tophat"))
            tophat(image, shape);
        if (is_named(spec, "despeckle"))
            despeckle(image, shape, threshold / 255);
    }
}
