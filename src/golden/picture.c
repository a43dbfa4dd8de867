#include "golden/picture.h"

#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "golden/compare.h"
#include "golden/wide.h"

enum {
    CELLS_ACROSS = 200, /* patches are made of square cells, this many along the longer side */
    PATCH_RADIUS = 3,   /* in cells */
    FRAME_GAP = 3,
    STRIPE_WIDTH = 4,
};

static int divide_up(int value, int divisor)
{
    return (int)gf_divide_up((size_t)value, (size_t)divisor);
}

gf_view gf_whole_view(const gf_layout *a, const gf_layout *b, int max_side)
{
    const int width = gf_max(a->width, b->width);
    const int height = gf_max(a->height, b->height);
    return (gf_view){0, 0, width, height, .step = divide_up(gf_max(width, height), max_side)};
}

gf_view gf_close_view(gf_view whole, int x, int y, int side)
{
    const int width = gf_min(side, whole.width);
    const int height = gf_min(side, whole.height);
    return (gf_view){gf_max(0, gf_min(x - width / 2, whole.width - width)),
                     gf_max(0, gf_min(y - height / 2, whole.height - height)),
                     width,
                     height,
                     1,
                     whole.stretch};
}

static void widen_range(const gf_image *image, gf_stretch *range)
{
    for (int y = 0; y < image->layout.height; y++) {
        for (int x = 0; x < image->layout.width; x += GF_WIDE_RUN) {
            gf_wide_pixel pixels[GF_WIDE_RUN];
            const int count = gf_min(GF_WIDE_RUN, image->layout.width - x);
            gf_widen(image, x, y, count, GF_F32, pixels);
            for (int i = 0; i < 3 * count; i++) {
                const float value = pixels[i / 3].channel[i % 3];
                if (!isfinite(value) || !(pixels[i / 3].channel[3] > 0))
                    continue;
                range->black = value < range->black ? value : range->black;
                range->white = value > range->white ? value : range->white;
            }
        }
    }
}

gf_stretch gf_own_range(const gf_image *a, const gf_image *b)
{
    gf_stretch range = {INFINITY, -INFINITY};
    widen_range(a, &range);
    if (b)
        widen_range(b, &range);
    return range.white > range.black ? range : (gf_stretch){0};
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

static void add_pixel(square_sum *sum, gf_wide_pixel pixel, gf_sample range, gf_stretch stretch)
{
    float *channel = pixel.channel;
    for (int c = 0; stretch.white > stretch.black && c < 3; c++)
        channel[c] = (float)((channel[c] - stretch.black) / (stretch.white - stretch.black));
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
    const bool stretches = view.stretch.white > view.stretch.black;
    const gf_sample range =
        gf_wide_range(image->layout.sample, stretches ? GF_F32 : image->layout.sample);
    const int end = row_end(image, view, y);
    for (int x = view.x, in_square = 0; x < end; x += GF_WIDE_RUN) {
        gf_wide_pixel pixels[GF_WIDE_RUN];
        const int count = gf_min(GF_WIDE_RUN, end - x);
        gf_widen(image, x, y, count, range, pixels);
        for (int i = 0; i < count; i++) {
            add_pixel(sums, pixels[i], range, view.stretch);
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

/* Where several pixels share one, the highest mark wins. */
static void reduce_marks(const gf_image *marks, gf_view view, const gf_image *reduced)
{
    for (int y = 0; y < view.height; y++) {
        const uint8_t *from = gf_image_row(marks, view.y + y) + view.x;
        uint8_t *to = gf_image_row(reduced, y / view.step);
        for (int x = 0; x < view.width; to++)
            for (const int end = gf_min(x + view.step, view.width); x < end; x++)
                *to = (uint8_t)gf_max(*to, from[x]);
    }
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
            if (gf_image_row(marks, y)[x] >= GF_MARK_SLIGHTEST &&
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

static void paint(uint8_t rgb[3], const uint8_t under[4], int mark, bool in_patch, bool in_stripe)
{
    const int darkness = 255 - (54 * under[0] + 183 * under[1] + 19 * under[2]) / 256;
    const int faded = 255 - darkness * under[3] / (255 * 3);
    if (mark >= GF_MARK_SLIGHTEST)
        set_colour(rgb, gf_min(2 * (mark - GF_MARK_SLIGHTEST), 230), 0,
                   gf_min(2 * (GF_MARK_GREATEST - mark), 230));
    else if (mark == GF_MARK_TOLERATED)
        set_colour(rgb, faded - 70, faded, faded - 70);
    else if (mark == GF_MARK_EXCUSED)
        set_colour(rgb, faded - 130, faded - 30, faded - 10);
    else if (mark == GF_MARK_IGNORED && in_stripe)
        set_colour(rgb, faded - 50, faded - 50, faded - 50);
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
    const gf_view strip = {view.x,     view.y + top,
                           view.width, gf_min(view.step, view.height - top),
                           view.step,  view.stretch};
    gf_image under;
    if (!gf_draw_view(expected, strip, &under, error))
        return false;
    for (int x = 0; x < marks->layout.width; x++)
        paint(rgb + 3 * (size_t)x, under.pixels + 4 * (size_t)x, gf_image_row(marks, y)[x],
              gf_image_row(cells, y / cell_side)[x / cell_side], (x + y) / STRIPE_WIDTH % 2 == 0);
    gf_image_free(&under);
    return true;
}

/* Around the region, and never over a pixel that differs. */
static void draw_frame(const gf_image *picture, const gf_image *marks, gf_view view,
                       gf_rectangle region, int thickness)
{
    /* Only a view that starts at (0, 0) is reduced, so nothing negative is divided. */
    const int left = (region.x - view.x) / view.step - FRAME_GAP;
    const int top = (region.y - view.y) / view.step - FRAME_GAP;
    const int right = (region.x + region.width - 1 - view.x) / view.step + FRAME_GAP;
    const int bottom = (region.y + region.height - 1 - view.y) / view.step + FRAME_GAP;
    const int end = gf_min(right + thickness, picture->layout.width);
    for (int y = gf_max(top - thickness + 1, 0);
         y < gf_min(bottom + thickness, picture->layout.height); y++) {
        for (int x = gf_max(left - thickness + 1, 0); x < end; x++) {
            if (y > top && y < bottom && x > left && x < right)
                x = right - 1;
            else if (gf_image_row(marks, y)[x] < GF_MARK_SLIGHTEST)
                set_colour(gf_image_row(picture, y) + 3 * (size_t)x, 255, 120, 0);
        }
    }
}

bool gf_draw_difference(const gf_image *expected, const gf_image *all_marks,
                        const gf_regions *regions, gf_view view, gf_image *picture, gf_error *error)
{
    gf_image marks;
    if (!allocate_for_view(&marks, view, 1, error))
        return false;
    reduce_marks(all_marks, view, &marks);

    const int cell_side = divide_up(gf_max(marks.layout.width, marks.layout.height), CELLS_ACROSS);
    gf_image cells = {0};
    *picture = (gf_image){0};
    bool drawn = find_patches(&marks, cell_side, &cells, error) &&
                 allocate_for_view(picture, view, 3, error);
    for (int y = 0; drawn && y < marks.layout.height; y++)
        drawn = paint_row(expected, view, y, &marks, &cells, cell_side, gf_image_row(picture, y),
                          error);
    for (size_t i = 0; drawn && i < regions->listed; i++)
        draw_frame(picture, &marks, view, regions->largest[i].bounds, divide_up(cell_side, 8));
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
