#include "top/naive.h"

#include <math.h>
#include <stdlib.h>

#include "support/testing.h"

/* As displayed. The merit is the brightness, undivided, and negated to find the darkest. It is NaN
 * for a pixel that is never listed. */
typedef struct {
    double merit;
    int x;
    int y;
    double centroid[2]; /* of a peak's plateau */
} candidate;

typedef struct {
    const gf_image *stored;
    gf_orientation orientation;
    int width; /* as displayed */
    int height;
} picture;

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    assert_non_null(memory);
    return memory;
}

static float displayed_sample(const picture *view, int x, int y, int channel)
{
    const int from_right = view->width - 1 - x;
    const int from_bottom = view->height - 1 - y;
    const int stored[8][2] = {
        {x, y}, {from_right, y}, {from_right, from_bottom}, {x, from_bottom},
        {y, x}, {y, from_right}, {from_bottom, from_right}, {from_bottom, x},
    };
    const int *at = stored[view->orientation - 1];
    const gf_layout *layout = &view->stored->layout;
    return gf_sample_at(gf_image_row(view->stored, at[1]), layout->sample,
                        (size_t)at[0] * (size_t)layout->channels + (size_t)channel);
}

static bool is_visible(const picture *view, float white, int x, int y)
{
    const gf_layout *layout = &view->stored->layout;
    return !layout->has_alpha ||
           displayed_sample(view, x, y, layout->channels - 1) > (white == 1 ? 0 : 0.5);
}

static double weighted_brightness(const picture *view, float white, int x, int y)
{
    const gf_layout *layout = &view->stored->layout;
    if (!is_visible(view, white, x, y))
        return NAN;
    const float red = displayed_sample(view, x, y, 0);
    if (layout->channels < 3)
        return red;
    const float green = displayed_sample(view, x, y, 1);
    const float blue = displayed_sample(view, x, y, 2);
    if (layout->sample == GF_F32)
        return fmaf(722, blue, fmaf(7152, green, 2126 * red));
    return 2126.0 * red + 7152.0 * green + 722.0 * blue;
}

static int by_rank(const void *first, const void *second)
{
    const candidate *a = first;
    const candidate *b = second;
    if (a->merit != b->merit)
        return a->merit > b->merit ? -1 : 1;
    return a->y != b->y ? a->y - b->y : a->x - b->x;
}

static candidate nearest_to_centroid(const candidate *members, int64_t count)
{
    int64_t sum_x = 0;
    int64_t sum_y = 0;
    for (int64_t i = 0; i < count; i++) {
        sum_x += members[i].x;
        sum_y += members[i].y;
    }
    candidate best = members[0];
    int64_t least = INT64_MAX;
    for (int64_t i = 0; i < count; i++) {
        const int64_t x = members[i].x * count - sum_x;
        const int64_t y = members[i].y * count - sum_y;
        if (x * x + y * y < least || (x * x + y * y == least && by_rank(&members[i], &best) < 0)) {
            least = x * x + y * y;
            best = members[i];
        }
    }
    best.centroid[0] = (double)sum_x / (double)count;
    best.centroid[1] = (double)sum_y / (double)count;
    return best;
}

/* Gathers the whole plateau around members[0], and says whether nothing next to it is higher. */
static bool gather_plateau(const picture *view, const candidate *all, bool *seen,
                           candidate *members, int *count)
{
    bool highest = true;
    for (int i = 0; i < *count; i++)
        for (int y = members[i].y - 1; y <= members[i].y + 1; y++)
            for (int x = members[i].x - 1; x <= members[i].x + 1; x++) {
                if (x < 0 || y < 0 || x >= view->width || y >= view->height)
                    continue;
                const int at = y * view->width + x;
                highest = highest && !(all[at].merit > members[0].merit);
                if (all[at].merit == members[0].merit && !seen[at]) {
                    seen[at] = true;
                    members[(*count)++] = all[at];
                }
            }
    return highest;
}

/* Takes all but the peaks out of the running. */
static void keep_peaks(const picture *view, candidate *all, size_t pixels)
{
    bool *seen = allocate(pixels, sizeof *seen);
    bool *is_peak = allocate(pixels, sizeof *is_peak);
    candidate *members = allocate(pixels, sizeof *members);
    for (size_t i = 0; i < pixels; i++) {
        if (seen[i])
            continue;
        seen[i] = true;
        members[0] = all[i];
        int count = 1;
        if (gather_plateau(view, all, seen, members, &count)) {
            const candidate middle = nearest_to_centroid(members, count);
            is_peak[middle.y * view->width + middle.x] = true;
            all[middle.y * view->width + middle.x] = middle;
        }
    }
    for (size_t i = 0; i < pixels; i++)
        all[i].merit = is_peak[i] ? all[i].merit : NAN;
    free(seen);
    free(is_peak);
    free(members);
}

static bool is_passed_over(const candidate *next, const candidate *listed, size_t count,
                           const gf_top_request *request)
{
    for (size_t i = 0; request->peaks && i < count; i++) {
        const double x = next->x - listed[i].x;
        const double y = next->y - listed[i].y;
        if (x * x + y * y < request->peak_distance * request->peak_distance)
            return true;
    }
    return request->distinct && count > 0 && listed[count - 1].merit == next->merit;
}

static double brightness_or_nan(const picture *view, float white, int x, int y)
{
    const bool inside = x >= 0 && y >= 0 && x < view->width && y < view->height;
    const double value = inside ? weighted_brightness(view, white, x, y) : NAN;
    return isfinite(value) ? value : NAN;
}

/* Solves a t^2 + b t + centre for the values at t = -1 and 1, or for one of them and the other
 * axis's a. */
static float shift_of(const picture *view, float white, const candidate *peak, int axis)
{
    const int dx = axis == 0;
    const int dy = axis == 1;
    const double centre = brightness_or_nan(view, white, peak->x, peak->y);
    const double before = brightness_or_nan(view, white, peak->x - dx, peak->y - dy);
    const double after = brightness_or_nan(view, white, peak->x + dx, peak->y + dy);
    double a = (before + after) / 2 - centre;
    double b = (after - before) / 2;
    if (isnan(before) || isnan(after)) {
        a = (brightness_or_nan(view, white, peak->x - dy, peak->y - dx) +
             brightness_or_nan(view, white, peak->x + dy, peak->y + dx)) /
                2 -
            centre;
        b = isnan(before) ? after - centre - a : centre + a - before;
    }
    const double vertex = -b / (2 * a);
    const double fallback = peak->centroid[axis] - (axis ? peak->y : peak->x);
    return (float)fmax(fmin(isfinite(vertex) ? vertex : fallback, 0.5), -0.5);
}

static bool is_admitted(const candidate *pixel, const gf_layout *layout,
                        const gf_top_request *request)
{
    const double limit = request->threshold * (layout->channels >= 3 ? 10000 : 1);
    return request->has_threshold ? pixel->merit >= (request->darkest ? -limit : limit)
                                  : !isnan(pixel->merit);
}

gf_top_pixel *naive_top(const gf_image *ranked, float white, gf_orientation orientation,
                        const gf_top_request *request, size_t *count)
{
    const gf_layout *layout = &ranked->layout;
    const picture view = {ranked, orientation, orientation < 5 ? layout->width : layout->height,
                          orientation < 5 ? layout->height : layout->width};
    const size_t pixels = (size_t)view.width * (size_t)view.height;
    const double sign = request->darkest ? -1 : 1;
    candidate *all = allocate(pixels, sizeof *all);
    for (int y = 0; y < view.height; y++)
        for (int x = 0; x < view.width; x++)
            all[y * view.width + x] =
                (candidate){sign * weighted_brightness(&view, white, x, y), x, y, {x, y}};
    if (request->peaks)
        keep_peaks(&view, all, pixels);

    size_t running = 0;
    for (size_t i = 0; i < pixels; i++)
        if (is_admitted(&all[i], layout, request))
            all[running++] = all[i];
    qsort(all, running, sizeof *all, by_rank);
    *count = 0;
    for (size_t i = 0; i < running && *count < request->count; i++)
        if (!is_passed_over(&all[i], all, *count, request))
            all[(*count)++] = all[i];

    gf_top_pixel *list = allocate(*count, sizeof *list);
    const bool colour = layout->channels >= 3;
    for (size_t i = 0; i < *count; i++) {
        list[i] = (gf_top_pixel){.x = all[i].x, .y = all[i].y};
        list[i].brightness = sign * all[i].merit / (colour ? 10000 : 1);
        for (int c = 0; c < 3; c++)
            list[i].color[c] = displayed_sample(&view, all[i].x, all[i].y, colour ? c : 0);
        for (int axis = 0; request->subpixel && axis < 2; axis++)
            list[i].shift[axis] = shift_of(&view, white, &all[i], axis);
    }
    free(all);
    return list;
}

gf_statistics naive_statistics(const gf_image *ranked, float white)
{
    const gf_layout *layout = &ranked->layout;
    const picture view = {ranked, GF_UPRIGHT, layout->width, layout->height};
    const double divisor = layout->channels >= 3 ? 10000 : 1;
    gf_statistics found = {.min = NAN, .max = NAN};
    long double sum = 0;
    for (int i = 0; i < view.width * view.height; i++) {
        const double value = weighted_brightness(&view, white, i % view.width, i / view.width);
        found.nans += isnan(value) && is_visible(&view, white, i % view.width, i / view.width);
        found.count += isnan(value) == 0;
        found.min = fmin(found.min, value / divisor);
        found.max = fmax(found.max, value / divisor);
        sum += isnan(value) ? 0 : value;
    }
    const long double mean = sum / found.count;
    long double squares = 0;
    for (int i = 0; i < view.width * view.height; i++) {
        const double value = weighted_brightness(&view, white, i % view.width, i / view.width);
        squares += isnan(value) ? 0 : (value - mean) * (value - mean);
    }
    found.mean = (double)mean / divisor;
    found.stddev = sqrt((double)(squares / found.count)) / divisor;
    return found;
}
