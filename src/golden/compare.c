#include "golden/compare.h"

#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "golden/antialiasing.h"

/* Distances are in `range` until the end. */
typedef struct {
    gf_sample range;
    double tolerance;
    double squares[4];
    gf_difference difference;
} tally;

/* Some pixels of one row, from both images. */
typedef struct {
    const gf_image *expected;
    const gf_image *actual;
    int x;
    int y;
    int count;
    gf_wide_pixel wanted[GF_WIDE_RUN];
    gf_wide_pixel found[GF_WIDE_RUN];
} pixel_run;

static void tally_run(tally *total, const pixel_run *run)
{
    tally sum = *total;
    for (int i = 0; i < run->count; i++) {
        double furthest = 0;
        for (int c = 0; c < 4; c++) {
            const float a = run->wanted[i].channel[c];
            const float b = run->found[i].channel[c];
            /* Levels are never NaN, and noise makes a test for equality slow to branch on. */
            const double distance = sum.range == GF_U16 ? fabsf(a - b) : gf_sample_distance(a, b);
            sum.squares[c] += distance * distance;
            furthest = distance > furthest ? distance : furthest;
        }
        sum.difference.differing += furthest > sum.tolerance;
        if (furthest > sum.difference.max_difference) {
            sum.difference.max_difference = furthest;
            sum.difference.worst_x = run->x + i;
            sum.difference.worst_y = run->y;
        }
    }
    *total = sum;
}

/* The drawing's colours stand still in the middle of the scale, so the two steps that the marks
 * lack are left out there. */
static uint8_t mark_for_levels(double levels)
{
    const int steps = GF_MARK_GREATEST - GF_MARK_SLIGHTEST + 2;
    const int step = (int)(steps * (levels <= 1 ? 0 : levels >= 255 ? 1 : log2(levels) / 8));
    return (uint8_t)(step < steps / 2 ? GF_MARK_SLIGHTEST + step : GF_MARK_GREATEST - steps + step);
}

/* What it takes to mark pixels. */
typedef struct {
    const gf_criteria *criteria;
    const gf_image *marks;   /* with the ignored ones marked already */
    gf_surroundings *around; /* NULL unless antialiasing is excused */
    bool around_is_read;
} marker;

static bool is_hidden(const pixel_run *run, int i)
{
    return run->wanted[i].channel[3] == 0 && run->found[i].channel[3] == 0;
}

static bool is_excused(marker *self, const pixel_run *run, int i, double tolerance)
{
    if (!self->around || is_hidden(run, i))
        return false;
    if (!self->around_is_read)
        gf_read_surroundings(run->expected, run->actual, run->x, run->y, run->count, self->around);
    self->around_is_read = true;
    for (int c = 0; c < 4; c++)
        if (gf_sample_distance(run->wanted[i].channel[c], run->found[i].channel[c]) > tolerance &&
            !gf_is_antialiasing(self->around, i, c))
            return false;
    return true;
}

/* Also makes the pixels that do not count equal, so that the tally need not know of them. */
static void mark_run(marker *self, pixel_run *run, tally *total)
{
    uint8_t *marks = gf_image_row(self->marks, run->y) + run->x;
    self->around_is_read = false;
    for (int i = 0; i < run->count; i++) {
        double furthest = 0;
        for (int c = 0; c < 4; c++) {
            const double distance =
                gf_sample_distance(run->wanted[i].channel[c], run->found[i].channel[c]);
            furthest = distance > furthest ? distance : furthest;
        }
        if (furthest == 0)
            continue;
        if (marks[i] == GF_MARK_IGNORED || (self->criteria->ignore_hidden && is_hidden(run, i))) {
            marks[i] = GF_MARK_IGNORED;
            total->difference.ignored += furthest > total->tolerance;
            run->found[i] = run->wanted[i];
        } else if (furthest <= total->tolerance) {
            marks[i] = GF_MARK_TOLERATED;
        } else if (is_excused(self, run, i, total->tolerance)) {
            marks[i] = GF_MARK_EXCUSED;
            total->difference.excused++;
            run->found[i] = run->wanted[i];
        } else {
            marks[i] = mark_for_levels(furthest / gf_wide_tolerance(1, total->range));
        }
    }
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

static bool have_one_size(const gf_layout *a, const gf_layout *b)
{
    return a->width == b->width && a->height == b->height;
}

/* A raw one does not go by way of 8-bit levels, whose rounding could take it below a whole number.
 */
static double tolerance_in(gf_sample range, const gf_criteria *criteria, gf_sample actual)
{
    return criteria->tolerance_is_raw
               ? criteria->tolerance * gf_sample_white(range) / gf_sample_white(actual)
               : gf_wide_tolerance(criteria->tolerance, range);
}

/* Goes over the pixels that both images have. `marking` may be NULL. */
static gf_difference compare(const gf_image *expected, const gf_image *actual,
                             const gf_criteria *criteria, marker *marking)
{
    const gf_layout *layout = &actual->layout;
    const int width = gf_min(expected->layout.width, layout->width);
    const int height = gf_min(expected->layout.height, layout->height);
    const gf_sample range = gf_wide_range(expected->layout.sample, layout->sample);
    tally total = {range, tolerance_in(range, criteria, layout->sample), {0}, {.comparable = true}};
    pixel_run run = {.expected = expected, .actual = actual};
    for (run.y = 0; run.y < height; run.y++) {
        if (gf_stored_alike(expected, actual, 0, run.y, width))
            continue;
        for (run.x = 0; run.x < width; run.x += GF_WIDE_RUN) {
            run.count = gf_min(GF_WIDE_RUN, width - run.x);
            if (gf_stored_alike(expected, actual, run.x, run.y, run.count))
                continue;
            gf_widen(expected, run.x, run.y, run.count, range, run.wanted);
            gf_widen(actual, run.x, run.y, run.count, range, run.found);
            if (marking)
                mark_run(marking, &run, &total);
            tally_run(&total, &run);
        }
    }
    total.difference.max_difference =
        total.difference.max_difference * gf_sample_white(layout->sample) / gf_sample_white(range);
    total.difference.psnr = psnr(&total, layout);
    return total.difference;
}

gf_difference gf_compare(const gf_image *expected, const gf_image *actual, double tolerance)
{
    return gf_compare_within(expected, actual, &(gf_criteria){.tolerance = tolerance});
}

gf_difference gf_compare_within(const gf_image *expected, const gf_image *actual,
                                const gf_criteria *criteria)
{
    return have_one_size(&expected->layout, &actual->layout)
               ? compare(expected, actual, criteria, NULL)
               : (gf_difference){.comparable = false};
}

static void mark_rectangle(const gf_image *marks, gf_rectangle area, uint8_t mark)
{
    const int64_t right = (int64_t)area.x + area.width;
    const int64_t bottom = (int64_t)area.y + area.height;
    const int left = gf_max(area.x, 0);
    const int64_t width = (right < marks->layout.width ? right : marks->layout.width) - left;
    for (int y = gf_max(area.y, 0); width > 0 && y < bottom && y < marks->layout.height; y++)
        memset(gf_image_row(marks, y) + left, mark, (size_t)width);
}

/* Transparent counts as black, as in a filter's mask. */
static void mark_white(const gf_image *marks, const gf_image *mask)
{
    const gf_layout *layout = &mask->layout;
    for (int y = 0; y < layout->height; y++) {
        for (int x = 0; x < layout->width; x += GF_WIDE_RUN) {
            gf_wide_pixel pixels[GF_WIDE_RUN];
            const int count = gf_min(GF_WIDE_RUN, layout->width - x);
            gf_widen(mask, x, y, count, GF_F32, pixels);
            for (int i = 0; i < count; i++) {
                const float *rgba = pixels[i].channel;
                if ((2126.0 * rgba[0] + 7152.0 * rgba[1] + 722.0 * rgba[2]) * rgba[3] >= 5000)
                    gf_image_row(marks, y)[x + i] = GF_MARK_IGNORED;
            }
        }
    }
}

static void mark_overhang(const gf_image *marks, const gf_layout *image, const gf_layout *other)
{
    mark_rectangle(marks,
                   (gf_rectangle){other->width, 0, image->width - other->width, image->height},
                   GF_MARK_GREATEST);
    mark_rectangle(marks,
                   (gf_rectangle){0, other->height, image->width, image->height - other->height},
                   GF_MARK_GREATEST);
}

bool gf_compare_and_mark(const gf_image *expected, const gf_image *actual,
                         const gf_criteria *criteria, gf_difference *difference, gf_image *marks,
                         gf_error *error)
{
    const gf_layout *a = &expected->layout;
    const gf_layout *b = &actual->layout;
    const gf_layout both = {gf_max(a->width, b->width), gf_max(a->height, b->height), 1, false,
                            GF_U8};
    /* calloc's pages cost nothing until they are written, and most pictures match. */
    *marks = (gf_image){both, calloc((size_t)both.height, (size_t)both.width), both.width};
    marker marking = {.criteria = criteria, .marks = marks};
    if (!marks->pixels ||
        (criteria->ignore_antialiasing && !(marking.around = malloc(sizeof *marking.around))))
        return gf_fail_memory(error);

    for (size_t i = 0; i < criteria->ignored_count; i++)
        mark_rectangle(marks, criteria->ignored[i], GF_MARK_IGNORED);
    for (size_t i = 0; i < criteria->mask_count; i++)
        mark_white(marks, &criteria->masks[i]);
    mark_overhang(marks, a, b);
    mark_overhang(marks, b, a);
    *difference = compare(expected, actual, criteria, &marking);
    if (!have_one_size(a, b))
        *difference = (gf_difference){.comparable = false};
    free(marking.around);
    return true;
}
