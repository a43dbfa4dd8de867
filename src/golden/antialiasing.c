/* An edge that moves carries light from one pixel to the next, and neither makes nor destroys any.
 * So the change at a pixel is the shift times the slope there, and nothing where there is no slope.
 * Two tests follow from that. The first catches strokes that come or go, and the second strokes
 * that change colour by less than a shift would change their pixels.
 *
 * Users store the verdicts that these numbers give: docs/golden-tests.md has their margins. Only
 * IEEE's exactly rounded operations are used, in a fixed order, so every machine agrees. A NaN
 * fails each comparison, and is never excused. */
#include "golden/antialiasing.h"

#include "base/integers.h"

/* Browsers put glyphs on quarters of a pixel, so a shift of 0.3 moves some by 0.5, while the other
 * axis may move by 0.3 too. */
static const float longest_shift = 0.6F;
static const float rounding = 1;

/* A glyph drawn anew is no exact copy. These are shares of the local contrast: an excess below the
 * first is that, one above the second is not, and between them a fit decides. */
static const float surely_redrawn = 0.15F;
static const float surely_changed = 0.26F;
static const double least_explained = 0.25;

/* Changes below this share of the local contrast say too little about a stroke's colour. */
static const float faintest_tint = 0.03F;
static const float mostly = 0.85F;

enum {
    STROKE_REACH = GF_EDGE_REACH - 1 /* a slope needs one more pixel */
};

static void read_row(const gf_image *image, int x, int y, int count, gf_wide_pixel *row)
{
    const gf_layout *layout = &image->layout;
    const gf_sample range = gf_wide_range(layout->sample, layout->sample);
    const int left = x - GF_EDGE_REACH;
    const int first = gf_max(left, 0) - left;
    const int end = gf_min(x + count + GF_EDGE_REACH, layout->width) - left;
    gf_widen(image, left + first, gf_max(gf_min(y, layout->height - 1), 0), end - first, range,
             row + first);
    const float white = gf_sample_white(range);
    const float level = white / 255;
    for (int i = first; i < end; i++) {
        const float alpha = row[i].channel[3] / white;
        for (int c = 0; c < 4; c++)
            row[i].channel[c] = row[i].channel[c] / level * (c < 3 ? alpha : 1);
    }
    for (int i = 0; i < first; i++)
        row[i] = row[first];
    for (int i = end; i < count + 2 * GF_EDGE_REACH; i++)
        row[i] = row[end - 1];
}

void gf_read_surroundings(const gf_image *expected, const gf_image *actual, int x, int y, int count,
                          gf_surroundings *around)
{
    for (int row = 0; row < GF_EDGE_ROWS; row++) {
        read_row(expected, x, y + row - GF_EDGE_REACH, count, around->expected[row]);
        read_row(actual, x, y + row - GF_EDGE_REACH, count, around->actual[row]);
    }
}

/* One channel around one pixel, which is at (0, 0). */
typedef struct {
    const gf_surroundings *around;
    int column;
    int channel;
} spot;

static float before(spot at, int x, int y)
{
    return at.around->expected[GF_EDGE_REACH + y][at.column + x].channel[at.channel];
}

static float after(spot at, int x, int y)
{
    return at.around->actual[GF_EDGE_REACH + y][at.column + x].channel[at.channel];
}

static float change(spot at, int x, int y)
{
    return after(at, x, y) - before(at, x, y);
}

static float midway(spot at, int x, int y)
{
    return (after(at, x, y) + before(at, x, y)) / 2;
}

/* By 1 2 1 in both directions, which evens out where between pixels a thin stroke falls. */
static inline float blurred(float (*value)(spot, int, int), spot at, int x, int y)
{
    float rows[3];
    for (int i = 0; i < 3; i++)
        rows[i] =
            value(at, x - 1, y + i - 1) + 2 * value(at, x, y + i - 1) + value(at, x + 1, y + i - 1);
    return (rows[0] + 2 * rows[1] + rows[2]) / 16;
}

static float length_of(float x, float y)
{
    return sqrtf(x * x + y * y);
}

/* Over the pixel and its neighbours in both images. */
static float contrast_at(spot at)
{
    float low = before(at, 0, 0);
    float high = low;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            const float values[] = {before(at, x, y), after(at, x, y)};
            for (int i = 0; i < 2; i++) {
                low = values[i] < low ? values[i] : low;
                high = values[i] > high ? values[i] : high;
            }
        }
    }
    return high - low;
}

/* Where colours meet that are alike in one channel, the others say how strong the edge is. */
static float edge_contrast(spot at)
{
    float contrast = contrast_at(at);
    for (int c = 0; c < 4; c++) {
        const float half = c == at.channel ? 0 : contrast_at((spot){at.around, at.column, c}) / 2;
        contrast = half > contrast ? half : contrast;
    }
    return contrast;
}

static float slope_x(spot at, int x, int y)
{
    return (midway(at, x + 1, y) - midway(at, x - 1, y)) / 2;
}

static float slope_y(spot at, int x, int y)
{
    return (midway(at, x, y + 1) - midway(at, x, y - 1)) / 2;
}

static inline bool is_flat(float (*value)(spot, int, int), spot at)
{
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++)
            if (value(at, x, y) != value(at, 0, 0))
                return false;
    return true;
}

/* Lucas and Kanade's least squares: whether one shift accounts for a fair share of the changes all
 * around. A stroke that is new has neighbours that stayed. */
static bool neighbours_move_alike(spot at)
{
    double xx = 0;
    double yy = 0;
    double xy = 0;
    double along_x = 0;
    double along_y = 0;
    double squares = 0;
    for (int y = -STROKE_REACH; y <= STROKE_REACH; y++) {
        for (int x = -STROKE_REACH; x <= STROKE_REACH; x++) {
            const double across = slope_x(at, x, y);
            const double down = slope_y(at, x, y);
            const double amount = change(at, x, y);
            xx += across * across;
            yy += down * down;
            xy += across * down;
            along_x += across * amount;
            along_y += down * amount;
            squares += amount * amount;
        }
    }
    /* A straight edge says nothing of a shift along itself, and would leave no solution. */
    const double damping = (xx + yy) / 50;
    xx += damping;
    yy += damping;
    const double explained =
        yy * along_x * along_x - 2 * xy * along_x * along_y + xx * along_y * along_y;
    return explained > least_explained * squares * (xx * yy - xy * xy);
}

static bool shift_explains_change(spot at, float contrast)
{
    const float slope = length_of(blurred(midway, at, 1, 0) - blurred(midway, at, -1, 0),
                                  blurred(midway, at, 0, 1) - blurred(midway, at, 0, -1)) /
                        2;
    const float excess = fabsf(blurred(change, at, 0, 0)) - longest_shift * slope - rounding;
    return excess <= surely_redrawn * contrast ||
           (excess <= surely_changed * contrast && neighbours_move_alike(at));
}

/* A stroke that moves gets lighter on one side and darker on the other. One that is recoloured
 * changes the same way on both. So does the lone edge of a large shape that moves, but there all
 * the slopes point one way, where a stroke's cancel out. */
static bool is_recoloured_stroke(spot at)
{
    float net = 0;
    float gross = 0;
    for (int y = -STROKE_REACH; y <= STROKE_REACH; y++) {
        for (int x = -STROKE_REACH; x <= STROKE_REACH; x++) {
            net += change(at, x, y);
            gross += fabsf(change(at, x, y));
        }
    }
    if (fabsf(net) < mostly * gross)
        return false;

    float net_x = 0;
    float net_y = 0;
    gross = 0;
    for (int y = -STROKE_REACH; y <= STROKE_REACH; y++) {
        for (int x = -STROKE_REACH; x <= STROKE_REACH; x++) {
            const float along_x = change(at, x, y) * slope_x(at, x, y);
            const float along_y = change(at, x, y) * slope_y(at, x, y);
            net_x += along_x;
            net_y += along_y;
            gross += length_of(along_x, along_y);
        }
    }
    return length_of(net_x, net_y) < (1 - mostly) * gross;
}

bool gf_is_antialiasing(const gf_surroundings *around, int index, int channel)
{
    const spot at = {around, GF_EDGE_REACH + index, channel};
    const float amount = fabsf(change(at, 0, 0));
    if (amount == 0)
        return true;
    const float contrast = edge_contrast(at);
    return isfinite(contrast) && shift_explains_change(at, contrast) && !is_flat(before, at) &&
           !is_flat(after, at) &&
           (amount <= faintest_tint * contrast + rounding || !is_recoloured_stroke(at));
}
