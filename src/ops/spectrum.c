#include "ops/spectrum.h"

#include <stdlib.h>

#include "base/integers.h"
#include "ops/portable_math.h"

static int reversed(int number, int count)
{
    int result = 0;
    for (int bit = 1; bit < count; bit *= 2)
        result = 2 * result + ((number & bit) != 0);
    return result;
}

/* Rows of complex doubles, so that each bin is rounded to a float only once. */
typedef struct {
    double re[GF_BINS_TOGETHER];
    double im[GF_BINS_TOGETHER];
} lines;

static void butterfly(lines *restrict a, lines *restrict b, gf_phase by)
{
    for (int i = 0; i < GF_BINS_TOGETHER; i++) {
        const double re = by.cosine * b->re[i] - by.sine * b->im[i];
        const double im = by.cosine * b->im[i] + by.sine * b->re[i];
        b->re[i] = a->re[i] - re;
        b->im[i] = a->im[i] - im;
        a->re[i] += re;
        a->im[i] += im;
    }
}

/* The steps of the way there, but anticlockwise, which makes the product a correlation. */
static void transform(lines *x, int length, const gf_phase *by_block, int block)
{
    const int half = length / 2;
    if (half == 0)
        return;
    for (int i = 0; i < half; i++)
        butterfly(&x[i], &x[half + i], by_block[block]);
    transform(x, half, by_block, 2 * block);
    transform(x + half, half, by_block, 2 * block + 1);
}

static double weight_at(const gf_term *term, int x, int y)
{
    return term->separable ? (double)term->column.weights[y] * term->row.weights[x] * term->gain
                           : term->dense.weights[y * term->dense.width + x];
}

/* Leaves `height` lines in `columns` for each GF_BINS_TOGETHER columns of the kernel. */
static void transform_columns(const gf_term *term, const gf_phase *by_block, int height,
                              lines *columns)
{
    const gf_reach reach = gf_term_reach(term);
    const int kernel_width = reach.left + 1 + reach.right;
    for (int first = 0; first < kernel_width; first += GF_BINS_TOGETHER, columns += height) {
        for (int y = 0; y <= reach.up + reach.down; y++)
            for (int x = first; x < gf_min(first + GF_BINS_TOGETHER, kernel_width); x++)
                columns[y].re[x - first] = weight_at(term, x, y);
        transform(columns, height, by_block, 0);
    }
}

static bool fill_bins(const gf_term *term, const gf_phase *by_block, int width, int height,
                      float *bins, gf_error *error)
{
    const gf_reach reach = gf_term_reach(term);
    const int kernel_width = reach.left + 1 + reach.right;
    const size_t groups = gf_divide_up((size_t)kernel_width, GF_BINS_TOGETHER);
    lines *rows = calloc((size_t)width + groups * (size_t)height, sizeof *rows);
    if (!rows)
        return gf_fail_memory(error);
    lines *columns = rows + width;
    transform_columns(term, by_block, height, columns);

    const double scale = 1.0 / width / height;
    for (int y = 0; y < height; y += GF_BINS_TOGETHER) {
        for (int x = 0; x < kernel_width; x++) {
            const lines *column = columns + (ptrdiff_t)(x / GF_BINS_TOGETHER) * height + y;
            for (int i = 0; i < GF_BINS_TOGETHER; i++) {
                rows[x].re[i] = column[i].re[x % GF_BINS_TOGETHER];
                rows[x].im[i] = column[i].im[x % GF_BINS_TOGETHER];
            }
        }
        transform(rows, width, by_block, 0);
        for (int x = 0; x < width; x++) {
            float *bin = bins + gf_bin_index(width, x, y);
            for (int i = 0; i < GF_BINS_TOGETHER; i++) {
                bin[i] = (float)(rows[x].re[i] * scale);
                bin[GF_BINS_TOGETHER + i] = (float)(rows[x].im[i] * scale);
            }
            rows[x] = (lines){{0}, {0}};
        }
    }
    free(rows);
    return true;
}

gf_spectrum gf_plan_spectrum(gf_planner *planner, const gf_term *term, int width, int height)
{
    const int longest = gf_max(width, height);
    const int half = longest / 2;
    gf_complex *forward = gf_planner_allocate(planner, (size_t)half * sizeof *forward);
    gf_complex *backward = gf_planner_allocate(planner, (size_t)longest * sizeof *backward);
    gf_phase *by_block = gf_planner_allocate(planner, (size_t)half * sizeof *by_block);
    float *bins = gf_planner_allocate(planner, (size_t)width * (size_t)height * sizeof(gf_complex));
    if (!forward || !backward || !by_block || !bins)
        return (gf_spectrum){0};

    for (int i = 0; i < half; i++) {
        const gf_phase root = gf_root_of_unity(i, longest);
        const int block = reversed(i, half);
        by_block[block] = root;
        forward[block] = (gf_complex){(float)root.cosine, (float)-root.sine};
        backward[half + i] = (gf_complex){(float)root.cosine, (float)root.sine};
    }
    /* A half of h points has every other root of one twice as long. */
    for (int i = half - 1; i > 0; i--)
        backward[i] = backward[(ptrdiff_t)2 * i];
    if (fill_bins(term, by_block, width, height, bins, planner->error))
        return (gf_spectrum){longest, forward, backward, bins};
    planner->failed = true;
    return (gf_spectrum){0};
}
