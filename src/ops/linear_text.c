/* A linear filter described: for fingerprints, whose bytes are frozen, and for people. */
#include <stdio.h>

#include "base/integers.h"
#include "ops/fourier.h"
#include "ops/linear.h"

static bool put_kernel(gf_bytes *out, const gf_kernel *kernel, gf_error *error)
{
    const double shape[] = {kernel->width, kernel->height, kernel->anchor_x, kernel->anchor_y};
    bool written = gf_fingerprint_numbers(out, shape, GF_COUNT_OF(shape), error);
    for (size_t i = 0; written && i < gf_kernel_count(kernel); i++)
        written = gf_fingerprint_numbers(out, &(double){(float)kernel->weights[i]}, 1, error);
    return written;
}

static bool put_term(gf_bytes *out, const gf_linear *term, gf_error *error)
{
    const bool separable = gf_linear_is_separable(term);
    const double kind[] = {separable, gf_linear_gain(term)};
    if (!gf_fingerprint_numbers(out, kind, GF_COUNT_OF(kind), error))
        return false;
    return separable ? put_kernel(out, &term->column, error) && put_kernel(out, &term->row, error)
                     : put_kernel(out, &term->whole, error);
}

bool gf_linear_fingerprint(const gf_filter *filter, gf_bytes *out, gf_error *error)
{
    const double settings[] = {
        filter->term_count, filter->diffusion_weight, filter->combine,
        filter->amount,     filter->threshold,        filter->iterations,
        filter->absolute,   filter->offset,           gf_linear_is_smoothing(filter),
    };
    bool written = gf_fingerprint_numbers(out, settings, GF_COUNT_OF(settings), error);
    for (int i = 0; written && i < filter->term_count; i++)
        written = put_term(out, &filter->terms[i], error);
    return written;
}

/* Rows that gfilter reads back as they stand, in aligned columns. */
static bool print_rows(const double *weights, int width, int height, gf_bytes *text,
                       gf_error *error)
{
    const int count = width * height;
    int column_width = 0;
    for (int i = 0; height > 1 && i < count; i++)
        column_width = gf_max(column_width, snprintf(NULL, 0, "%.7g", weights[i] + 0.0));
    for (int i = 0; i < count; i++)
        if (!gf_bytes_printf(text, error, "%s%*.7g%s", i % width == 0 ? "    " : "  ", column_width,
                             weights[i] + 0.0, i % width == width - 1 ? "\n" : ""))
            return false;
    return true;
}

static bool print_factor(const char *name, const gf_kernel *factor, gf_bytes *text, gf_error *error)
{
    return gf_bytes_printf(text, error, "  %s:\n", name) &&
           print_rows(factor->weights, (int)gf_kernel_count(factor), 1, text, error);
}

static bool print_term(const char *name, const gf_linear *term, gf_bytes *text, gf_error *error)
{
    const gf_kernel window = gf_linear_window(term);
    if (!gf_bytes_printf(text, error, "  %s: %d x %d, anchor %d,%d, sum %.7g\n", name, window.width,
                         window.height, window.anchor_x, window.anchor_y,
                         gf_linear_sum(term) + 0.0))
        return false;
    if (term->whole.weights &&
        !print_rows(term->whole.weights, window.width, window.height, text, error))
        return false;
    if (term->is_box)
        return gf_bytes_printf(text, error, "    every weight is 1/%d\n",
                               window.width * window.height);
    return !gf_linear_is_separable(term) || (print_factor("column", &term->column, text, error) &&
                                             print_factor("row", &term->row, text, error));
}

static bool print_method(const gf_filter *filter, gf_bytes *text, gf_error *error)
{
    if (gf_linear_is_identity(filter))
        return gf_bytes_printf(text, error, "the kernel changes nothing and is left out");
    if (filter->diffusion_weight > 0)
        return gf_bytes_printf(text, error, "diffusion at rate %.7g", filter->diffusion_weight / 4);
    const gf_linear *term = &filter->terms[filter->term_count - 1];
    const gf_kernel window = gf_linear_window(term);
    char transforms[64];
    snprintf(transforms, sizeof transforms, "Fourier transforms of %d x %d tiles",
             gf_tile_length(window.width), gf_tile_length(window.height));
    const char *method = filter->by_fft                 ? transforms
                         : gf_linear_is_separable(term) ? "separable (column, then row)"
                                                        : "dense";
    if (filter->deconvolve)
        return gf_bytes_printf(text, error, "%s; undone by %d Richardson-Lucy step%s", method,
                               filter->deconvolve, filter->deconvolve == 1 ? "" : "s");
    switch (filter->combine) {
    case GF_COMBINE_SUM:
        return gf_bytes_printf(text, error, "%s; the sum of both kernels' results", method);
    case GF_COMBINE_MAGNITUDE:
        return gf_bytes_printf(text, error, "%s; the magnitude of both kernels' results", method);
    case GF_COMBINE_UNSHARP:
        return gf_bytes_printf(text, error,
                               "%s; in + %.7g * (in - blur) where they differ by %.7g or more",
                               method, filter->amount, filter->threshold) &&
               (!filter->has_limit ||
                gf_bytes_printf(text, error, ", within %.7g levels of in", filter->limit));
    default:
        return gf_bytes_printf(text, error, "%s", method);
    }
}

bool gf_linear_explain(const gf_filter *filter, gf_bytes *text, gf_error *error)
{
    const bool pair = filter->term_count == 2;
    return print_term(pair ? "first kernel" : "kernel", &filter->terms[0], text, error) &&
           (!pair || print_term("second kernel", &filter->terms[1], text, error)) &&
           gf_bytes_printf(text, error, "  plan: ") && print_method(filter, text, error);
}
