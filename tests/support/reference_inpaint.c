/* Laplace's equation by Cholesky's method, with an unknown for every pixel. */
#include <math.h>
#include <stdlib.h>

#include "support/reference.h"

/* Pixels are numbered along the shorter side first, which keeps the band narrow. */
typedef struct {
    int width;
    int height;
    int band;
    int count;
    const double *shares;
    double *factor; /* row i holds columns i - band to i */
} equations;

static size_t pixel_of(const equations *system, int i)
{
    if (system->band == system->width)
        return (size_t)i;
    const div_t place = div(i, system->band);
    return (size_t)place.rem * (size_t)system->width + (size_t)place.quot;
}

static bool is_free(const equations *system, int i)
{
    return system->shares[pixel_of(system, i)] >= 0.5;
}

static double *entry(const equations *system, int row, int column)
{
    return &system->factor[(size_t)(row + 1) * (size_t)system->band + (size_t)column];
}

static int find_neighbours(const equations *system, int i, int neighbours[4])
{
    int count = 0;
    const int along = div(i, system->band).rem;
    if (along > 0)
        neighbours[count++] = i - 1;
    if (along + 1 < system->band)
        neighbours[count++] = i + 1;
    if (i >= system->band)
        neighbours[count++] = i - system->band;
    if (i + system->band < system->count)
        neighbours[count++] = i + system->band;
    return count;
}

static int first_column(const equations *system, int row)
{
    return row > system->band ? row - system->band : 0;
}

static void factorise(const equations *system)
{
    for (int i = 0; i < system->count; i++) {
        int neighbours[4];
        const int count = is_free(system, i) ? find_neighbours(system, i, neighbours) : 0;
        *entry(system, i, i) = count ? count : 1;
        for (int n = 0; n < count; n++)
            if (neighbours[n] < i && is_free(system, neighbours[n]))
                *entry(system, i, neighbours[n]) = -1;
        for (int j = first_column(system, i); j <= i; j++) {
            double sum = *entry(system, i, j);
            for (int k = first_column(system, i); k < j; k++)
                sum -= *entry(system, i, k) * *entry(system, j, k);
            *entry(system, i, j) = j < i ? sum / *entry(system, j, j) : sqrt(sum);
        }
    }
}

/* Changes only the free pixels. */
static void solve(const equations *system, double *plane)
{
    double *values = reference_new_plane((size_t)system->count);
    for (int i = 0; i < system->count; i++) {
        int neighbours[4];
        const int count = is_free(system, i) ? find_neighbours(system, i, neighbours) : 0;
        double sum = 0;
        for (int n = 0; n < count; n++)
            sum += is_free(system, neighbours[n]) ? 0 : plane[pixel_of(system, neighbours[n])];
        for (int k = first_column(system, i); k < i; k++)
            sum -= *entry(system, i, k) * values[k];
        values[i] = sum / *entry(system, i, i);
    }
    for (int i = system->count - 1; i >= 0; i--) {
        values[i] /= *entry(system, i, i);
        for (int k = first_column(system, i); k < i; k++)
            values[k] -= *entry(system, i, k) * values[i];
        if (is_free(system, i))
            plane[pixel_of(system, i)] = values[i];
    }
    free(values);
}

static void solve_with_alpha(const equations *system, double *colour, const double *alpha_before,
                             const double *alpha_after)
{
    double *weighted = reference_new_plane((size_t)system->count);
    for (int i = 0; i < system->count; i++)
        weighted[i] = alpha_before[i] * colour[i];
    solve(system, weighted);
    for (int i = 0; i < system->count; i++)
        if (system->shares[i] >= 0.5)
            colour[i] = alpha_after[i] > 0 ? weighted[i] / alpha_after[i] : 0;
    free(weighted);
}

void reference_inpaint(reference_image *image, const char *spec, const gf_filter_options *options,
                       gf_border border)
{
    (void)spec;
    (void)border;
    const int width = image->layout.width;
    const int height = image->layout.height;
    gf_filter_options hole = *options;
    const gf_rectangle interior = {1, 1, width - 2, height - 2};
    if (!hole.region_count && !hole.mask) {
        hole.regions = &interior;
        hole.region_count = 1;
    }
    double *shares = reference_shares(&image->layout, &hole);
    equations system = {width,          height, width < height ? width : height,
                        width * height, shares, NULL};
    system.factor = calloc((size_t)system.count, ((size_t)system.band + 1) * sizeof(double));
    factorise(&system);

    const int last = image->layout.channels - 1;
    double *last_before = reference_new_plane((size_t)system.count);
    for (int i = 0; i < system.count; i++)
        last_before[i] = image->planes[last][i];
    solve(&system, image->planes[last]);
    for (int c = 0; c < last; c++) {
        if (image->layout.has_alpha)
            solve_with_alpha(&system, image->planes[c], last_before, image->planes[last]);
        else
            solve(&system, image->planes[c]);
    }
    /* A colour has the errors of two solutions, if it is divided by alpha. */
    image->error_bound += (1 + image->layout.has_alpha) * 0.05 / 255;
    free(last_before);
    free(system.factor);
    free(shares);
}
