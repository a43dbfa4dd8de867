#include "base/kernel.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"

bool gf_kernel_check_size(int width, int height, gf_error *error)
{
    if (width < 1 || height < 1)
        return gf_fail(error, GF_ERROR_ARGUMENT, "a kernel needs at least one weight");
    const int limit = width == 1 || height == 1 ? GF_MAX_KERNEL_LENGTH : GF_MAX_KERNEL_SIDE;
    if (gf_max(width, height) > limit)
        return gf_fail(error, GF_ERROR_LIMIT,
                       "the kernel is too large: the limit is %d x %d weights, or %d in a single "
                       "row or column",
                       GF_MAX_KERNEL_SIDE, GF_MAX_KERNEL_SIDE, GF_MAX_KERNEL_LENGTH);
    return true;
}

bool gf_kernel_create(gf_kernel *kernel, int width, int height, const double *weights,
                      gf_error *error)
{
    if (!gf_kernel_check_size(width, height, error))
        return false;
    *kernel = (gf_kernel){width, height, width / 2, height / 2, NULL};
    kernel->weights = calloc(gf_kernel_count(kernel), sizeof *kernel->weights);
    if (!kernel->weights)
        return gf_fail_memory(error);
    if (weights)
        memcpy(kernel->weights, weights, gf_kernel_count(kernel) * sizeof *weights);
    return true;
}

void gf_kernel_free(gf_kernel *kernel)
{
    free(kernel->weights);
    *kernel = (gf_kernel){0};
}

bool gf_kernel_turn(const gf_kernel *kernel, gf_orientation orientation, gf_kernel *turned,
                    gf_error *error)
{
    const bool swaps = gf_orientation_swaps_axes(orientation);
    const int width = swaps ? kernel->height : kernel->width;
    const int height = swaps ? kernel->width : kernel->height;
    if (!gf_kernel_create(turned, width, height, NULL, error))
        return false;
    const gf_index_map map = gf_orientation_map(orientation, width, height);
    const double *anchor = gf_kernel_at(kernel, kernel->anchor_x, kernel->anchor_y);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const double *weight = &kernel->weights[map.origin + x * map.step_x + y * map.step_y];
            *gf_kernel_at(turned, x, y) = *weight;
            if (weight == anchor) {
                turned->anchor_x = x;
                turned->anchor_y = y;
            }
        }
    }
    return true;
}

void gf_kernel_flip(gf_kernel *kernel)
{
    const size_t count = gf_kernel_count(kernel);
    for (size_t i = 0; i < count / 2; i++) {
        const double weight = kernel->weights[i];
        kernel->weights[i] = kernel->weights[count - 1 - i];
        kernel->weights[count - 1 - i] = weight;
    }
    kernel->anchor_x = kernel->width - 1 - kernel->anchor_x;
    kernel->anchor_y = kernel->height - 1 - kernel->anchor_y;
}

double gf_kernel_sum(const gf_kernel *kernel)
{
    double sum = 0;
    double size = 0;
    for (size_t i = 0; i < gf_kernel_count(kernel); i++) {
        sum += kernel->weights[i];
        size += fabs(kernel->weights[i]);
    }
    return fabs(sum) <= 1e-6 * size ? 0 : sum;
}

void gf_kernel_normalize(gf_kernel *kernel)
{
    const double sum = gf_kernel_sum(kernel);
    for (size_t i = 0; sum != 0 && i < gf_kernel_count(kernel); i++)
        kernel->weights[i] /= sum;
}

bool gf_kernel_check_weights(const gf_kernel *kernel, gf_error *error)
{
    for (int y = 0; y < kernel->height; y++)
        for (int x = 0; x < kernel->width; x++)
            if (!(fabs(*gf_kernel_at(kernel, x, y)) <= FLT_MAX))
                return gf_fail(error, GF_ERROR_ARGUMENT,
                               "weight %d of row %d is not finite as a 32-bit float", x + 1, y + 1);
    return true;
}
