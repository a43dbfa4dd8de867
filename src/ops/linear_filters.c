/* The linear filters that are computed from arguments. */
#include <math.h>

#include "base/integers.h"
#include "ops/linear.h"
#include "ops/portable_math.h"

enum {
    MAX_SIGMA = 500,
    MAX_RADIUS = GF_MAX_KERNEL_SIDE / 2,
    MAX_AMOUNT = 1000000,
};

static bool make_cross(gf_filter *filter, double centre, double side, gf_error *error)
{
    const double weights[] = {0, side, 0, side, centre, side, 0, side, 0};
    filter->term_count = 1;
    return gf_kernel_create(&filter->terms[0].whole, 3, 3, weights, error);
}

static bool make_sharpen(const double *arguments, gf_filter *filter, gf_error *error)
{
    return make_cross(filter, 1 + 4 * arguments[0], -arguments[0], error);
}

static bool make_laplace(const double *arguments, gf_filter *filter, gf_error *error)
{
    if (arguments[0] == 0)
        return gf_fail(error, GF_ERROR_ARGUMENT, "weight must be above 0, or nothing diffuses");
    filter->diffusion_weight = arguments[0];
    return make_cross(filter, 1 - arguments[0], arguments[0] / 4, error);
}

static bool add_gaussian(gf_filter *filter, double sigma, gf_error *error)
{
    gf_linear *term = &filter->terms[filter->term_count++];
    const int radius = (int)(4 * sigma + 0.5);
    const int length = 2 * radius + 1;
    if (!gf_kernel_create(&term->row, length, 1, NULL, error))
        return false;
    for (int x = -radius; x <= radius; x++)
        term->row.weights[radius + x] = x == 0 ? 1 : gf_exp(-(x * x) / (2 * sigma * sigma));
    gf_kernel_normalize(&term->row);
    return gf_kernel_create(&term->column, 1, length, term->row.weights, error);
}

static bool make_blur(const double *arguments, gf_filter *filter, gf_error *error)
{
    return add_gaussian(filter, arguments[0], error);
}

static bool make_unsharp(const double *arguments, gf_filter *filter, gf_error *error)
{
    filter->combine = GF_COMBINE_UNSHARP;
    filter->amount = arguments[1];
    filter->threshold = arguments[2];
    filter->has_limit = isfinite(arguments[3]);
    filter->limit = arguments[3];
    return add_gaussian(filter, arguments[0], error);
}

/* Turns a sampled Gaussian into -sigma^2 times its second derivative. With the samples' own
 * variance in the place of sigma^2, the weights sum to zero although the tails are cut off. */
static void differentiate_twice(gf_kernel *gaussian, double sigma)
{
    const int radius = (int)gf_kernel_count(gaussian) / 2;
    double *centre = gaussian->weights + radius;
    double variance = 0;
    for (int x = -radius; x <= radius; x++)
        variance += x * x * centre[x];
    for (int x = -radius; x <= radius; x++)
        centre[x] *= (variance - x * x) / (sigma * sigma);
}

static bool make_log(const double *arguments, gf_filter *filter, gf_error *error)
{
    filter->combine = GF_COMBINE_SUM;
    for (int i = 0; i < 2; i++) {
        if (!add_gaussian(filter, arguments[0], error))
            return false;
        gf_linear *term = &filter->terms[i];
        differentiate_twice(i == 0 ? &term->row : &term->column, arguments[0]);
    }
    return true;
}

static bool make_dog(const double *arguments, gf_filter *filter, gf_error *error)
{
    if (arguments[0] >= arguments[1])
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "sigma1 (%g) must be less than sigma2 (%g), as in dog:1,2", arguments[0],
                       arguments[1]);
    filter->combine = GF_COMBINE_SUM;
    if (!add_gaussian(filter, arguments[0], error) || !add_gaussian(filter, arguments[1], error))
        return false;
    gf_kernel *subtracted = &filter->terms[1].row;
    for (int x = 0; x < subtracted->width; x++)
        subtracted->weights[x] = -subtracted->weights[x];
    return true;
}

static bool make_box(const double *arguments, gf_filter *filter, gf_error *error)
{
    const int size = (int)arguments[0];
    gf_linear *term = &filter->terms[filter->term_count++];
    term->is_box = true;
    if (!gf_kernel_create(&term->row, size, 1, NULL, error))
        return false;
    for (int x = 0; x < size; x++)
        term->row.weights[x] = 1;
    return gf_kernel_create(&term->column, 1, size, term->row.weights, error);
}

static bool make_sobel(const double *arguments, gf_filter *filter, gf_error *error)
{
    static const double across[] = {-1, 0, 1, -2, 0, 2, -1, 0, 1};
    static const double down[] = {-1, -2, -1, 0, 0, 0, 1, 2, 1};
    (void)arguments;
    filter->combine = GF_COMBINE_MAGNITUDE;
    filter->term_count = 2;
    return gf_kernel_create(&filter->terms[0].whole, 3, 3, across, error) &&
           gf_kernel_create(&filter->terms[1].whole, 3, 3, down, error);
}

/* A shape with a soft edge, symmetric about its centre. */
typedef struct {
    double reach; /* the distance at which it has faded to nothing */
    double sine;
    double cosine;
} shape;

/* Also drops the crumbs that rounding leaves where an edge passes exactly through a pixel. */
static double unit_range(double value)
{
    return value < 1e-9 ? 0 : value > 1 ? 1 : value;
}

static double disc_cover(const shape *disc, int x, int y)
{
    return unit_range(disc->reach - sqrt(x * x + y * y));
}

static double line_cover(const shape *line, int x, int y)
{
    const double along = x * line->cosine - y * line->sine;
    const double across = x * line->sine + y * line->cosine;
    return unit_range(line->reach - fabs(along)) * unit_range(1 - fabs(across));
}

/* The smallest centred kernel that holds the shape, with a sum of 1. */
static bool draw(gf_filter *filter, const shape *figure, double (*cover)(const shape *, int, int),
                 gf_error *error)
{
    /* The ends of a slanted line are cut where they alone would need a larger kind of kernel. */
    const int side =
        2 * figure->reach - 1 <= GF_MAX_DIRECT_SIDE ? GF_MAX_DIRECT_SIDE : GF_MAX_KERNEL_SIDE;
    const int bound = gf_min((int)figure->reach + 1, side / 2);
    int radius_x = 0;
    int radius_y = 0;
    for (int y = -bound; y <= bound; y++) {
        for (int x = -bound; x <= bound; x++) {
            if (cover(figure, x, y) > 0) {
                radius_x = gf_max(radius_x, x);
                radius_y = gf_max(radius_y, y);
            }
        }
    }
    gf_kernel *kernel = &filter->terms[filter->term_count++].whole;
    if (!gf_kernel_create(kernel, 2 * radius_x + 1, 2 * radius_y + 1, NULL, error))
        return false;
    for (int y = 0; y < kernel->height; y++)
        for (int x = 0; x < kernel->width; x++)
            *gf_kernel_at(kernel, x, y) = cover(figure, x - radius_x, y - radius_y);
    gf_kernel_normalize(kernel);
    return true;
}

static bool make_disc(const double *arguments, gf_filter *filter, gf_error *error)
{
    const shape disc = {.reach = arguments[0] + 0.5};
    return draw(filter, &disc, disc_cover, error);
}

static bool make_motion(const double *arguments, gf_filter *filter, gf_error *error)
{
    shape line = {.reach = (arguments[0] + 1) / 2};
    gf_sin_cos_degrees(arguments[1], &line.sine, &line.cosine);
    return draw(filter, &line, line_cover, error);
}

const gf_named_filter gf_linear_filters[] = {
    {"sharpen",
     "sharpens the finest detail, 3 x 3",
     make_sharpen,
     {{"amount", 1, -MAX_AMOUNT, MAX_AMOUNT, .whole = false}}},
    {"unsharp",
     "unsharp mask: adds back what a blur takes away",
     make_unsharp,
     {{"sigma", 2, 0, MAX_SIGMA, .whole = false},
      {"amount", 1, -MAX_AMOUNT, MAX_AMOUNT, .whole = false},
      {"threshold", 0, 0, MAX_AMOUNT, .whole = false},
      {"limit", INFINITY, 0, MAX_AMOUNT, .rare = true}}},
    {"blur", "Gaussian blur", make_blur, {{"sigma", 2, 0, MAX_SIGMA, .whole = false}}},
    {"gaussian", "another name for blur", make_blur, {{"sigma", 2, 0, MAX_SIGMA, .whole = false}}},
    {"box",
     "the mean of a square",
     make_box,
     {{"size", 3, 1, GF_MAX_KERNEL_LENGTH, .whole = true}}},
    {"disc",
     "the mean of a disc, like a lens out of focus",
     make_disc,
     {{"radius", 5, 0, MAX_RADIUS, .whole = false}}},
    {"motion",
     "the mean of a line; degrees anticlockwise",
     make_motion,
     {{"length", 15, 1, GF_MAX_KERNEL_SIDE, .whole = false},
      {"angle", 0, -36000, 36000, .whole = false}}},
    {"laplace",
     "one step of diffusion, to be repeated",
     make_laplace,
     {{"weight", 0.9, 0, 1,
       .reason = "outside that range the diffusion is unstable and explodes"}}},
    {"sobel", "edges: the gradient's magnitude", make_sobel, {{0}}},
    {"log",
     "Laplacian of Gaussian: finds spots of one size",
     make_log,
     {{"sigma", 2, 0.25, MAX_SIGMA, .whole = false}}},
    {"dog",
     "difference of Gaussians: keeps a band of detail",
     make_dog,
     {{"sigma1", 1, 0, MAX_SIGMA, .whole = false},
      {"sigma2", 2, 0.125, MAX_SIGMA, .whole = false}}},
    {0},
};
