#include "golden/compare.h"

#include "base/integers.h"
#include "golden/wide.h"

/* Distances are in `range` until the end. */
typedef struct {
    gf_sample range;
    double tolerance;
    double squares[4];
    gf_difference difference;
} tally;

static void tally_run(tally *total, const gf_image *expected, const gf_image *actual, int x, int y,
                      int count)
{
    gf_wide_pixel wanted[GF_WIDE_RUN];
    gf_wide_pixel found[GF_WIDE_RUN];
    gf_widen(expected, x, y, count, total->range, wanted);
    gf_widen(actual, x, y, count, total->range, found);

    tally sum = *total;
    for (int i = 0; i < count; i++) {
        double furthest = 0;
        for (int c = 0; c < 4; c++) {
            const float a = wanted[i].channel[c];
            const float b = found[i].channel[c];
            /* Levels are never NaN, and noise makes a test for equality slow to branch on. */
            const double distance = sum.range == GF_U16 ? fabsf(a - b) : gf_sample_distance(a, b);
            sum.squares[c] += distance * distance;
            furthest = distance > furthest ? distance : furthest;
        }
        sum.difference.differing += furthest > sum.tolerance;
        if (furthest > sum.difference.max_difference) {
            sum.difference.max_difference = furthest;
            sum.difference.worst_x = x + i;
            sum.difference.worst_y = y;
        }
    }
    *total = sum;
}

static double psnr(const tally *total, const gf_layout *layout)
{
    const double *squares = total->squares;
    const double sum = squares[0] + squares[1] + squares[2] + squares[3];
    if (sum == 0)
        return INFINITY;
    const double channels = squares[3] > 0 ? 4 : 3;
    const double white = gf_sample_white(total->range);
    return -10 * log10(sum / (channels * layout->width * layout->height * white * white));
}

gf_difference gf_compare(const gf_image *expected, const gf_image *actual, double tolerance)
{
    const gf_layout *layout = &actual->layout;
    if (expected->layout.width != layout->width || expected->layout.height != layout->height)
        return (gf_difference){.comparable = false};

    const gf_sample range = gf_wide_range(expected->layout.sample, layout->sample);
    tally total = {range, gf_wide_tolerance(tolerance, range), {0}, {.comparable = true}};
    for (int y = 0; y < layout->height; y++) {
        if (gf_stored_alike(expected, actual, 0, y, layout->width))
            continue;
        for (int x = 0; x < layout->width; x += GF_WIDE_RUN) {
            const int count = gf_min(GF_WIDE_RUN, layout->width - x);
            if (!gf_stored_alike(expected, actual, x, y, count))
                tally_run(&total, expected, actual, x, y, count);
        }
    }
    total.difference.max_difference =
        total.difference.max_difference * gf_sample_white(layout->sample) / gf_sample_white(range);
    total.difference.psnr = psnr(&total, layout);
    return total.difference;
}
