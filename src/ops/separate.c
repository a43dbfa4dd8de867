#include "ops/separate.h"

#include <math.h>

enum {
    SMALLEST_SIDE = 5 /* below this, one pass is as quick as two */
};

/* Relative, for each weight: the five roundings that meet in one comparison stay within it. */
static const double TOLERANCE = 0x1p-21;

static double rounded_at(const gf_kernel *kernel, int x, int y)
{
    return (float)*gf_kernel_at(kernel, x, y);
}

static void find_largest(const gf_kernel *kernel, int *pivot_x, int *pivot_y)
{
    *pivot_x = *pivot_y = 0;
    for (int y = 0; y < kernel->height; y++) {
        for (int x = 0; x < kernel->width; x++) {
            if (fabs(rounded_at(kernel, x, y)) > fabs(rounded_at(kernel, *pivot_x, *pivot_y))) {
                *pivot_x = x;
                *pivot_y = y;
            }
        }
    }
}

/* Euclid's algorithm, which is exact on floats because fmod is. */
static double common_divisor(const gf_kernel *kernel, int y)
{
    double divisor = 0;
    for (int x = 0; x < kernel->width; x++) {
        for (double other = fabs(rounded_at(kernel, x, y)); other != 0;) {
            const double rest = fmod(divisor, other);
            divisor = other;
            other = rest;
        }
    }
    return divisor;
}

static bool is_product(const gf_kernel *kernel, const gf_kernel *column, const gf_kernel *row)
{
    for (int y = 0; y < kernel->height; y++) {
        for (int x = 0; x < kernel->width; x++) {
            const double weight = rounded_at(kernel, x, y);
            if (fabs(column->weights[y] * row->weights[x] - weight) > TOLERANCE * fabs(weight))
                return false;
        }
    }
    return true;
}

bool gf_separate(const gf_kernel *kernel, gf_kernel *column, gf_kernel *row, gf_error *error)
{
    int pivot_x = 0;
    int pivot_y = 0;
    find_largest(kernel, &pivot_x, &pivot_y);
    const double pivot = rounded_at(kernel, pivot_x, pivot_y);
    if (kernel->width < SMALLEST_SIDE || kernel->height < SMALLEST_SIDE || pivot == 0)
        return true;
    if (!gf_kernel_create(column, 1, kernel->height, NULL, error) ||
        !gf_kernel_create(row, kernel->width, 1, NULL, error))
        return false;
    column->anchor_y = kernel->anchor_y;
    row->anchor_x = kernel->anchor_x;

    /* With the row in lowest terms, a kernel that is an exact product gets exact factors. */
    const double divisor = common_divisor(kernel, pivot_y);
    const double unit = ldexp(divisor, ilogb(pivot / divisor));
    for (int x = 0; x < kernel->width; x++)
        row->weights[x] = (float)(rounded_at(kernel, x, pivot_y) / unit);
    for (int y = 0; y < kernel->height; y++)
        column->weights[y] = (float)(rounded_at(kernel, pivot_x, y) / row->weights[pivot_x]);

    if (!is_product(kernel, column, row)) {
        gf_kernel_free(column);
        gf_kernel_free(row);
    }
    return true;
}
