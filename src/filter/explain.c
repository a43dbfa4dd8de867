/* The text of --explain. */
#include <stdio.h>

#include "base/integers.h"
#include "filter/filter.h"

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
    if (!gf_filter_convolves(filter))
        return gf_bytes_printf(text, error, "the kernel changes nothing and is left out");
    if (filter->diffusion_weight > 0)
        return gf_bytes_printf(text, error, "diffusion at rate %.7g", filter->diffusion_weight / 4);
    const char *method =
        gf_linear_is_separable(&filter->terms[0]) ? "separable (column, then row)" : "dense";
    switch (filter->combine) {
    case GF_COMBINE_SUM:
        return gf_bytes_printf(text, error, "%s; the sum of both kernels' results", method);
    case GF_COMBINE_MAGNITUDE:
        return gf_bytes_printf(text, error, "%s; the magnitude of both kernels' results", method);
    case GF_COMBINE_UNSHARP:
        return gf_bytes_printf(text, error,
                               "%s; in + %.7g * (in - blur) where they differ by %.7g or more",
                               method, filter->amount, filter->threshold);
    default:
        return gf_bytes_printf(text, error, "%s", method);
    }
}

static bool print_plan(const gf_filter *filter, gf_bytes *text, gf_error *error)
{
    const bool filters_alpha = gf_filter_convolves(filter) && gf_filter_is_smoothing(filter);
    return gf_bytes_printf(text, error, "  plan: ") && print_method(filter, text, error) &&
           (filter->iterations == 1 ||
            gf_bytes_printf(text, error, "; %d iterations", filter->iterations)) &&
           (!filter->absolute || gf_bytes_printf(text, error, "; then absolute values")) &&
           (filter->offset == 0 ||
            gf_bytes_printf(text, error, "; then an offset of %.7g levels", filter->offset)) &&
           gf_bytes_printf(text, error, "\n  alpha: %s\n",
                           filters_alpha ? "smoothed with the colour" : "left alone");
}

bool gf_chain_explain(const gf_chain *chain, gf_bytes *text, gf_error *error)
{
    for (int i = 0; i < chain->count; i++) {
        const gf_filter *filter = &chain->filters[i];
        const bool pair = filter->term_count == 2;
        if (!gf_bytes_printf(text, error, "filter %d: %s\n", i + 1,
                             (const char *)filter->label.data) ||
            !print_term(pair ? "first kernel" : "kernel", &filter->terms[0], text, error) ||
            (pair && !print_term("second kernel", &filter->terms[1], text, error)) ||
            !print_plan(filter, text, error))
            return false;
    }
    return gf_bytes_printf(text, error, "border: %s\nvalues: %s\n", gf_border_name(chain->border),
                           chain->linear ? "linear light" : "as stored");
}
