#include "support/reference_filters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/testing.h"

static reference_kernel blank(int width, int height)
{
    double *weights = calloc((size_t)width * (size_t)height, sizeof *weights);
    assert_non_null(weights);
    return (reference_kernel){width, height, width / 2, height / 2, weights};
}

static void scale(const reference_kernel *kernel, double factor)
{
    for (int i = 0; i < kernel->width * kernel->height; i++)
        kernel->weights[i] *= factor;
}

static reference_kernel normalized(reference_kernel kernel)
{
    double sum = 0;
    for (int i = 0; i < kernel.width * kernel.height; i++)
        sum += kernel.weights[i];
    if (fabs(sum) > 1e-9)
        scale(&kernel, 1 / sum);
    return kernel;
}

static reference_kernel matrix(const char *text)
{
    reference_kernel kernel = blank((int)strlen(text), 1);
    int count = 0;
    int height = 1;
    for (char *end = NULL; *text; text = end + (*end == ';')) {
        kernel.weights[count++] = strtod(text, &end);
        assert_ptr_not_equal(end, text);
        height += *end == ';';
    }
    return (reference_kernel){count / height, height, count / height / 2, height / 2,
                              kernel.weights};
}

static reference_kernel cross(double centre, double side)
{
    const reference_kernel kernel = blank(3, 3);
    for (int i = 1; i < 9; i += 2)
        kernel.weights[i] = side;
    kernel.weights[4] = centre;
    return kernel;
}

static reference_term gaussian(double sigma)
{
    const int radius = (int)(4 * sigma + 0.5);
    const reference_term term = {blank(2 * radius + 1, 1), blank(1, 2 * radius + 1)};
    for (int i = -radius; i <= radius; i++)
        term.first.weights[i + radius] = term.second.weights[i + radius] =
            exp(-0.5 * pow(i / sigma, 2));
    return (reference_term){normalized(term.first), normalized(term.second)};
}

static reference_term box(int size)
{
    const reference_term term = {blank(size, 1), blank(1, size)};
    for (int i = 0; i < size; i++)
        term.first.weights[i] = term.second.weights[i] = 1.0 / size;
    return term;
}

/* In one piece, unlike the product's two separable terms. */
static reference_kernel laplacian_of_gaussian(double sigma)
{
    const reference_term bell = gaussian(sigma);
    const int radius = bell.first.anchor_x;
    const double *g = bell.first.weights + radius;
    double variance = 0;
    for (int x = -radius; x <= radius; x++)
        variance += g[x] * x * x;
    const reference_kernel kernel = blank(2 * radius + 1, 2 * radius + 1);
    double *weight = kernel.weights;
    for (int y = -radius; y <= radius; y++)
        for (int x = -radius; x <= radius; x++)
            *weight++ = (2 * variance - x * x - y * y) / (sigma * sigma) * g[x] * g[y];
    free(bell.first.weights);
    free(bell.second.weights);
    return kernel;
}

static double disc_weight(int x, int y, const double *arguments)
{
    return fmin(fmax(arguments[0] + 0.5 - hypot(x, y), 0), 1);
}

static double motion_weight(int x, int y, const double *arguments)
{
    const double turn = atan2(-y, x) - arguments[1] * M_PI / 180;
    const double along = fabs(hypot(x, y) * cos(turn));
    const double across = fabs(hypot(x, y) * sin(turn));
    return fmin(fmax((arguments[0] + 1) / 2 - along, 0), 1) * fmax(1 - across, 0);
}

static reference_kernel shape(double (*weight)(int, int, const double *), const double *arguments)
{
    const int bound = (int)arguments[0] + 2;
    int right = 0;
    int down = 0;
    for (int y = 0; y <= bound; y++) {
        for (int x = -bound; x <= bound; x++) {
            if (weight(x, y, arguments) > 1e-9) {
                right = abs(x) > right ? abs(x) : right;
                down = y;
            }
        }
    }
    const reference_kernel kernel = blank(2 * right + 1, 2 * down + 1);
    for (int i = 0; i < kernel.width * kernel.height; i++)
        kernel.weights[i] = weight(i % kernel.width - right, i / kernel.width - down, arguments);
    return normalized(kernel);
}

static reference_kernel fixed_or_matrix(const char *spec)
{
    static const struct {
        const char *name;
        const char *rows;
        bool normalize;
    } fixed[] = {
        {"identity", "1", false},
        {"binomial3", "1 2 1; 2 4 2; 1 2 1", true},
        {"binomial5", "1 4 6 4 1; 4 16 24 16 4; 6 24 36 24 6; 4 16 24 16 4; 1 4 6 4 1", true},
        {"emboss", "-2 -1 0; -1 1 1; 0 1 2", false},
        {"laplacian", "0 -1 0; -1 4 -1; 0 -1 0", false},
        {"outline", "-1 -1 -1; -1 8 -1; -1 -1 -1", false},
        {"scharr-x", "-3 0 3; -10 0 10; -3 0 3", false},
        {"scharr-y", "-3 -10 -3; 0 0 0; 3 10 3", false},
        {"sobel-x", "-1 0 1; -2 0 2; -1 0 1", false},
        {"sobel-y", "-1 -2 -1; 0 0 0; 1 2 1", false},
    };
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (strcmp(spec, fixed[i].name) == 0)
            return fixed[i].normalize ? normalized(matrix(fixed[i].rows)) : matrix(fixed[i].rows);
    return matrix(spec);
}

/* If the spec has this name, fills `arguments` from it and from the defaults. */
static bool is_named(const char *spec, const char *name, double first, double second,
                     double arguments[3])
{
    const size_t length = strcspn(spec, ":");
    if (length != strlen(name) || strncmp(spec, name, length) != 0)
        return false;
    memcpy(arguments, (double[]){first, second, 0}, 3 * sizeof *arguments);
    char *end = NULL;
    for (const char *at = spec + length; *at && strncmp(at, ",limit=", 7) != 0; at = end)
        *arguments++ = strtod(at + 1, &end);
    return true;
}

static reference_filter make_filter(const char *spec)
{
    double a[3];
    reference_filter filter = {.term_count = 1};
    reference_term *term = filter.terms;
    if (is_named(spec, "sharpen", 1, 0, a)) {
        term->first = cross(1 + 4 * a[0], -a[0]);
    } else if (is_named(spec, "laplace", 0.9, 0, a)) {
        term->first = cross(1 - a[0], a[0] / 4);
    } else if (is_named(spec, "blur", 2, 0, a) || is_named(spec, "gaussian", 2, 0, a)) {
        *term = gaussian(a[0]);
    } else if (is_named(spec, "box", 3, 0, a)) {
        *term = box((int)a[0]);
    } else if (is_named(spec, "disc", 5, 0, a)) {
        term->first = shape(disc_weight, a);
    } else if (is_named(spec, "motion", 15, 0, a)) {
        term->first = shape(motion_weight, a);
    } else if (is_named(spec, "log", 2, 0, a)) {
        term->first = laplacian_of_gaussian(a[0]);
    } else if (is_named(spec, "unsharp", 2, 1, a)) {
        filter.kind = REFERENCE_UNSHARP;
        filter.amount = a[1];
        filter.threshold = a[2] / 255;
        const char *limit = strstr(spec, "limit=");
        filter.limit = limit ? strtod(limit + strlen("limit="), NULL) / 255 : INFINITY;
        *term = gaussian(a[0]);
    } else if (is_named(spec, "dog", 1, 2, a)) {
        filter.term_count = 2;
        term[0] = gaussian(a[0]);
        term[1] = gaussian(a[1]);
        scale(&filter.terms[1].first, -1);
    } else if (is_named(spec, "sobel", 0, 0, a)) {
        filter = (reference_filter){.kind = REFERENCE_MAGNITUDE, .term_count = 2};
        term[0].first = fixed_or_matrix("sobel-x");
        term[1].first = fixed_or_matrix("sobel-y");
    } else {
        term->first = fixed_or_matrix(spec);
    }
    return filter;
}

static void flip(reference_kernel *kernel)
{
    if (!kernel->weights)
        return;
    const reference_kernel turned = blank(kernel->width, kernel->height);
    const int count = kernel->width * kernel->height;
    for (int i = 0; i < count; i++)
        turned.weights[i] = kernel->weights[count - 1 - i];
    free(kernel->weights);
    kernel->weights = turned.weights;
    kernel->anchor_x = kernel->width - 1 - kernel->anchor_x;
    kernel->anchor_y = kernel->height - 1 - kernel->anchor_y;
}

reference_filter reference_filter_create(const char *spec, const gf_filter_options *options)
{
    reference_filter filter = make_filter(spec);
    reference_term *term = filter.terms;
    if (options->normalize && !term->second.weights)
        normalized(term->first);
    if (options->has_anchor) {
        term->first.anchor_x = options->anchor_x;
        (term->second.weights ? &term->second : &term->first)->anchor_y = options->anchor_y;
    }
    for (int i = 0; options->flip && i < filter.term_count; i++) {
        flip(&term[i].first);
        flip(&term[i].second);
    }
    return filter;
}

void reference_filter_free(reference_filter *filter)
{
    for (int i = 0; i < filter->term_count; i++) {
        free(filter->terms[i].first.weights);
        free(filter->terms[i].second.weights);
    }
}
