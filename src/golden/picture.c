#include "golden/picture.h"

#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "golden/wide.h"

/* What a pixel of the difference picture shows. Where several pixels share one, the highest wins.
 */
enum {
    MARK_EQUAL,
    MARK_TOLERATED,
    MARK_SLIGHTEST, /* from here up, the logarithm of the difference */
    MARK_GREATEST = 255,
};

enum {
    CELLS_ACROSS = 200, /* patches are made of square cells, this many along the longer side */
    PATCH_RADIUS = 3,   /* in cells */
};

static int divide_up(int value, int divisor)
{
    return (int)gf_divide_up((size_t)value, (size_t)divisor);
}

gf_view gf_whole_view(const gf_layout *a, const gf_layout *b, int max_side)
{
    const int width = gf_max(a->width, b->width);
    const int height = gf_max(a->height, b->height);
    return (gf_view){0, 0, width, height, divide_up(gf_max(width, height), max_side)};
}

gf_view gf_close_view(gf_view whole, int x, int y, int side)
{
    const int width = gf_min(side, whole.width);
    const int height = gf_min(side, whole.height);
    return (gf_view){gf_max(0, gf_min(x - width / 2, whole.width - width)),
                     gf_max(0, gf_min(y - height / 2, whole.height - height)), width, height, 1};
}

static bool allocate_cleared(gf_image *image, int width, int height, int channels, gf_error *error)
{
    const gf_layout layout = {width, height, channels, channels == 4, GF_U8};
    if (!gf_image_allocate(image, &layout, error))
        return false;
    memset(image->pixels, 0, gf_row_size(&layout) * (size_t)height);
    return true;
}

static bool allocate_for_view(gf_image *image, gf_view view, int channels, gf_error *error)
{
    return allocate_cleared(image, divide_up(view.width, view.step),
                            divide_up(view.height, view.step), channels, error);
}

/* Where row `y` of the image ends within the view. */
static int row_end(const gf_image *image, gf_view view, int y)
{
    return y < image->layout.height ? gf_min(view.x + view.width, image->layout.width) : 0;
}

/* Colours are weighted by alpha. Everything runs from 0 to 1. */
typedef struct {
    float channel[4];
    float pixels;
} square_sum;

static void add_pixel(square_sum *sum, gf_wide_pixel pixel, gf_sample range)
{
    float *channel = pixel.channel;
    for (int c = 0; c < 4; c++) {
        if (range == GF_F32)
            channel[c] = channel[c] >= 1 ? 1 : channel[c] > 0 ? channel[c] : 0;
        else
            channel[c] *= 1.0F / 65535;
    }
    for (int c = 0; c < 4; c++)
        sum->channel[c] += channel[3] * (c < 3 ? channel[c] : 1);
    sum->pixels++;
}

static void add_row(const gf_image *image, gf_view view, int y, square_sum *sums)
{
    const gf_sample range = gf_wide_range(image->layout.sample, image->layout.sample);
    const int end = row_end(image, view, y);
    for (int x = view.x, in_square = 0; x < end; x += GF_WIDE_RUN) {
        gf_wide_pixel pixels[GF_WIDE_RUN];
        const int count = gf_min(GF_WIDE_RUN, end - x);
        gf_widen(image, x, y, count, range, pixels);
        for (int i = 0; i < count; i++) {
            add_pixel(sums, pixels[i], range);
            if (++in_square == view.step) {
                in_square = 0;
                sums++;
            }
        }
    }
}

static void store_mean(const square_sum *sum, uint8_t rgba[4])
{
    const float alpha = sum->channel[3];
    if (alpha == 0)
        return;
    for (int c = 0; c < 4; c++)
        rgba[c] = (uint8_t)lrintf(255 * sum->channel[c] / (c < 3 ? alpha : sum->pixels));
}

bool gf_draw_view(const gf_image *image, gf_view view, gf_image *picture, gf_error *error)
{
    const size_t width = (size_t)divide_up(view.width, view.step);
    square_sum *sums = malloc(width * sizeof *sums);
    if (!sums)
        return gf_fail_memory(error);
    const bool allocated = allocate_for_view(picture, view, 4, error);
    for (int row = 0; allocated && row < picture->layout.height; row++) {
        memset(sums, 0, width * sizeof *sums);
        for (int y = row * view.step; y < gf_min((row + 1) * view.step, view.height); y++)
            add_row(image, view, view.y + y, sums);
        for (size_t x = 0; x < width; x++)
            store_mean(&sums[x], gf_image_row(picture, row) + 4 * x);
    }
    free(sums);
    return allocated;
}

static uint8_t mark_of(const gf_wide_pixel *a, const gf_wide_pixel *b, gf_sample range,
                       double tolerance)
{
    double furthest = 0;
    for (int c = 0; c < 4; c++) {
        const double distance = gf_sample_distance(a->channel[c], b->channel[c]);
        furthest = distance > furthest ? distance : furthest;
    }
    if (furthest <= gf_wide_tolerance(tolerance, range))
        return furthest == 0 ? MARK_EQUAL : MARK_TOLERATED;
    const double levels = furthest / gf_wide_tolerance(1, range);
    const double share = levels <= 1 ? 0 : levels >= 255 ? 1 : log2(levels) / 8;
    return (uint8_t)(MARK_SLIGHTEST + share * (MARK_GREATEST - MARK_SLIGHTEST));
}

static void mark_row(const gf_image *expected, const gf_image *actual, double tolerance,
                     gf_view view, int y, uint8_t *marks)
{
    const gf_sample range = gf_wide_range(expected->layout.sample, actual->layout.sample);
    const int in_both = gf_min(row_end(expected, view, y), row_end(actual, view, y));
    const int in_either = gf_max(row_end(expected, view, y), row_end(actual, view, y));
    for (int x = view.x; x < in_both; x += GF_WIDE_RUN) {
        gf_wide_pixel wanted[GF_WIDE_RUN];
        gf_wide_pixel found[GF_WIDE_RUN];
        const int count = gf_min(GF_WIDE_RUN, in_both - x);
        if (gf_stored_alike(expected, actual, x, y, count))
            continue;
        gf_widen(expected, x, y, count, range, wanted);
        gf_widen(actual, x, y, count, range, found);
        for (int i = 0; i < count; i++) {
            uint8_t *mark = &marks[(x + i - view.x) / view.step];
            *mark = (uint8_t)gf_max(*mark, mark_of(&wanted[i], &found[i], range, tolerance));
        }
    }
    for (int x = gf_max(in_both, view.x); x < in_either; x++)
        marks[(x - view.x) / view.step] = MARK_GREATEST;
}

enum {
    CELL_NEAR = 1,
    CELL_DIFFERS = 2,
};

static void surround_cell(const gf_image *cells, int column, int row)
{
    for (int y = gf_max(row - PATCH_RADIUS, 0);
         y <= gf_min(row + PATCH_RADIUS, cells->layout.height - 1); y++)
        for (int x = gf_max(column - PATCH_RADIUS, 0);
             x <= gf_min(column + PATCH_RADIUS, cells->layout.width - 1); x++)
            if (hypot(x - column, y - row) < PATCH_RADIUS + 0.5)
                gf_image_row(cells, y)[x] |= CELL_NEAR;
    gf_image_row(cells, row)[column] |= CELL_DIFFERS;
}

static bool find_patches(const gf_image *marks, int cell_side, gf_image *cells, gf_error *error)
{
    if (!allocate_cleared(cells, divide_up(marks->layout.width, cell_side),
                          divide_up(marks->layout.height, cell_side), 1, error))
        return false;
    for (int y = 0; y < marks->layout.height; y++)
        for (int x = 0; x < marks->layout.width; x++)
            if (gf_image_row(marks, y)[x] >= MARK_SLIGHTEST &&
                !(gf_image_row(cells, y / cell_side)[x / cell_side] & CELL_DIFFERS))
                surround_cell(cells, x / cell_side, y / cell_side);
    return true;
}

static void set_colour(uint8_t rgb[3], int red, int green, int blue)
{
    rgb[0] = (uint8_t)red;
    rgb[1] = (uint8_t)green;
    rgb[2] = (uint8_t)blue;
}

static void paint(uint8_t rgb[3], const uint8_t under[4], int mark, bool in_patch)
{
    const int darkness = 255 - (54 * under[0] + 183 * under[1] + 19 * under[2]) / 256;
    const int faded = 255 - darkness * under[3] / (255 * 3);
    if (mark >= MARK_SLIGHTEST)
        set_colour(rgb, gf_min(2 * (mark - MARK_SLIGHTEST), 230), 0,
                   gf_min(2 * (MARK_GREATEST - mark), 230));
    else if (mark == MARK_TOLERATED)
        set_colour(rgb, faded - 70, faded, faded - 70);
    else if (in_patch)
        set_colour(rgb, 255, faded / 2 + 110, faded - 160);
    else
        set_colour(rgb, faded, faded, faded);
}

/* Row by row, so that the copy of `expected` that lies underneath is never whole. */
static bool paint_row(const gf_image *expected, gf_view view, int y, const gf_image *marks,
                      const gf_image *cells, int cell_side, uint8_t *rgb, gf_error *error)
{
    const int top = y * view.step;
    const gf_view strip = {view.x, view.y + top, view.width, gf_min(view.step, view.height - top),
                           view.step};
    gf_image under;
    if (!gf_draw_view(expected, strip, &under, error))
        return false;
    for (int x = 0; x < marks->layout.width; x++)
        paint(rgb + 3 * (size_t)x, under.pixels + 4 * (size_t)x, gf_image_row(marks, y)[x],
              gf_image_row(cells, y / cell_side)[x / cell_side]);
    gf_image_free(&under);
    return true;
}

bool gf_draw_difference(const gf_image *expected, const gf_image *actual, double tolerance,
                        gf_view view, gf_image *picture, gf_error *error)
{
    gf_image marks;
    if (!allocate_for_view(&marks, view, 1, error))
        return false;
    for (int y = 0; y < view.height; y++)
        mark_row(expected, actual, tolerance, view, view.y + y,
                 gf_image_row(&marks, y / view.step));

    const int cell_side = divide_up(gf_max(marks.layout.width, marks.layout.height), CELLS_ACROSS);
    gf_image cells = {0};
    *picture = (gf_image){0};
    bool drawn = find_patches(&marks, cell_side, &cells, error) &&
                 allocate_for_view(picture, view, 3, error);
    for (int y = 0; drawn && y < marks.layout.height; y++)
        drawn = paint_row(expected, view, y, &marks, &cells, cell_side, gf_image_row(picture, y),
                          error);
    gf_image_free(&marks);
    gf_image_free(&cells);
    if (!drawn)
        gf_image_free(picture);
    return drawn;
}

size_t gf_difference_memory(gf_view view)
{
    const size_t mark_and_rgb = 4;
    return mark_and_rgb * (size_t)divide_up(view.width, view.step) *
           (size_t)divide_up(view.height, view.step);
}
