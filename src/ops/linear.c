#include "ops/linear.h"

#include <math.h>

#include "base/integers.h"
#include "ops/separate.h"
#include "ops/table.h"

enum {
    MOST_WEIGHTS_DECONVOLVED_DIRECTLY = 15 * 15 /* frozen: it decides the pixels */
};

gf_kernel gf_linear_window(const gf_linear *term)
{
    const gf_kernel *across = gf_linear_is_separable(term) ? &term->row : &term->whole;
    const gf_kernel *down = gf_linear_is_separable(term) ? &term->column : &term->whole;
    return (gf_kernel){across->width, down->height, across->anchor_x, down->anchor_y, NULL};
}

double gf_linear_gain(const gf_linear *term)
{
    return term->is_box ? 1.0 / (term->row.width * term->column.height) : 1;
}

double gf_linear_sum(const gf_linear *term)
{
    if (term->whole.weights)
        return gf_kernel_sum(&term->whole);
    return gf_kernel_sum(&term->column) * gf_kernel_sum(&term->row) * gf_linear_gain(term);
}

static bool move_anchor(gf_filter *filter, int x, int y, gf_error *error)
{
    if (filter->combine != GF_COMBINE_NONE || filter->diffusion_weight > 0)
        return gf_fail(error, GF_ERROR_ARGUMENT, "this filter is always centred; %s",
                       gf_hint(GF_HINT_ANCHOR));
    gf_linear *term = &filter->terms[0];
    const gf_kernel window = gf_linear_window(term);
    if (x < 0 || x >= window.width || y < 0 || y >= window.height)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "the anchor %d,%d is outside the %d x %d kernel, whose top left is 0,0", x,
                       y, window.width, window.height);
    (gf_linear_is_separable(term) ? &term->row : &term->whole)->anchor_x = x;
    (gf_linear_is_separable(term) ? &term->column : &term->whole)->anchor_y = y;
    return true;
}

static bool takes_fft(int width, int height, const gf_filter_options *options)
{
    if (options->method != GF_METHOD_DEFAULT)
        return options->method == GF_METHOD_FFT;
    return options->deconvolve && gf_max(width, height) <= GF_MAX_KERNEL_SIDE &&
           (int64_t)width * height > MOST_WEIGHTS_DECONVOLVED_DIRECTLY;
}

bool gf_linear_check_size(int width, int height, const gf_filter_options *options, gf_error *error)
{
    const int longer = gf_max(width, height);
    if (takes_fft(width, height, options))
        return longer <= GF_MAX_KERNEL_SIDE ||
               gf_fail(error, GF_ERROR_LIMIT, "the kernel is too large: it is %d x %d, and %s",
                       width, height, gf_hint(GF_HINT_FFT));
    return longer <= GF_MAX_DIRECT_SIDE || gf_min(width, height) <= 1 ||
           gf_fail(error, GF_ERROR_LIMIT,
                   "the kernel is too large: it is %d x %d, and the limit for direct sums is "
                   "%d x %d; %s",
                   width, height, GF_MAX_DIRECT_SIDE, GF_MAX_DIRECT_SIDE, gf_hint(GF_HINT_FFT));
}

static bool choose_method(gf_filter *filter, const gf_filter_options *options, gf_error *error)
{
    /* No first term is larger than the second. */
    const gf_linear *term = &filter->terms[filter->term_count - 1];
    const gf_kernel window = gf_linear_window(term);
    filter->by_fft = takes_fft(window.width, window.height, options);
    /* Diffusion has a formula of its own, which knows neither of these. */
    if (filter->by_fft || filter->deconvolve)
        filter->diffusion_weight = 0;
    return (gf_linear_is_separable(term) && !filter->by_fft) ||
           gf_linear_check_size(window.width, window.height, options, error);
}

static bool finish_term(gf_linear *term, const gf_filter_options *options, gf_error *error)
{
    /* Named filters that are made separable sum to 1 or 0, so there is nothing to normalize. */
    if (gf_linear_is_separable(term)) {
        if (options->flip) {
            gf_kernel_flip(&term->column);
            gf_kernel_flip(&term->row);
        }
        return true;
    }
    if (!gf_kernel_check_weights(&term->whole, error))
        return false;
    /* A deconvolution's steps cancel the sum anyway, but its limit on ratios would not. */
    if (options->normalize || options->deconvolve)
        gf_kernel_normalize(&term->whole);
    if (options->flip)
        gf_kernel_flip(&term->whole);
    return gf_separate(&term->whole, &term->column, &term->row, error);
}

/* Also decides what is separable. */
static bool shape_kernels(gf_filter *filter, const gf_filter_options *options, gf_error *error)
{
    if (options->has_anchor && !move_anchor(filter, options->anchor_x, options->anchor_y, error))
        return false;
    if (!choose_method(filter, options, error))
        return false;
    for (int i = 0; i < filter->term_count; i++)
        if (!finish_term(&filter->terms[i], options, error))
            return false;
    return true;
}

static bool is_impulse(const gf_kernel *kernel)
{
    for (int y = 0; y < kernel->height; y++)
        for (int x = 0; x < kernel->width; x++)
            if ((float)*gf_kernel_at(kernel, x, y) !=
                (x == kernel->anchor_x && y == kernel->anchor_y ? 1.0F : 0.0F))
                return false;
    return true;
}

static bool has_no_negative_weight(const gf_kernel *kernel)
{
    for (size_t i = 0; i < gf_kernel_count(kernel); i++)
        if (kernel->weights[i] < 0)
            return false;
    return true;
}

static bool holds_throughout(const gf_linear *term, bool (*property)(const gf_kernel *))
{
    return term->whole.weights ? property(&term->whole)
                               : property(&term->column) && property(&term->row);
}

bool gf_linear_is_identity(const gf_filter *filter)
{
    /* A deconvolution also makes negative samples 0. */
    if (filter->term_count == 2 || filter->deconvolve)
        return false;
    return (filter->combine == GF_COMBINE_UNSHARP && (float)filter->amount == 0) ||
           holds_throughout(&filter->terms[0], is_impulse);
}

bool gf_linear_is_smoothing(const gf_filter *filter)
{
    /* The slack keeps a sum of exactly 0.999 inside, however its addition rounds. */
    return filter->combine == GF_COMBINE_NONE &&
           holds_throughout(&filter->terms[0], has_no_negative_weight) &&
           fabs(gf_linear_sum(&filter->terms[0]) - 1) <= 0.001 + 1e-9;
}

static const char *alpha(const gf_filter *filter)
{
    return !filter->deconvolve && !gf_linear_is_identity(filter) && gf_linear_is_smoothing(filter)
               ? "smoothed with the colour"
               : NULL;
}

/* It reaches fma, division, sqrt, denormals and the main kernels. */
static const gf_example examples[] = {
    {"float arithmetic",
     {"laplace", "blur:0.6", "sobel"},
     {.iterations = 3},
     .border = GF_BORDER_MIRROR,
     .channels = 2,
     .input = GF_F32,
     .output = GF_F32},
    {0},
};

const gf_operation gf_linear_operation = {
    .name = "linear",
    .examples = examples,
    .filters = gf_linear_filters,
    .shape_kernels = shape_kernels,
    .is_identity = gf_linear_is_identity,
    .plan = gf_plan_linear,
    .fingerprint = gf_linear_fingerprint,
    .explain = gf_linear_explain,
    .alpha = alpha,
    .channelwise = true,
};
