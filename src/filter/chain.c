#include "filter/chain.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "filter/spec.h"
#include "ops/deconvolve.h"
#include "ops/linear.h"
#include "ops/table.h"

/* Keeps an offset finite at any depth. */
static const double MAX_OFFSET = 1e30;

static const char *const BORDER_NAMES[] = {
    [GF_BORDER_CLAMP] = "clamp", [GF_BORDER_REFLECT] = "reflect", [GF_BORDER_MIRROR] = "mirror",
    [GF_BORDER_WRAP] = "wrap",   [GF_BORDER_ZERO] = "zero",       [GF_BORDER_KEEP] = "keep",
};

const char *gf_border_name(gf_border border)
{
    return BORDER_NAMES[border];
}

bool gf_border_parse(const char *name, gf_border *border, gf_error *error)
{
    for (size_t i = 0; i < GF_COUNT_OF(BORDER_NAMES); i++) {
        if (strcmp(name, BORDER_NAMES[i]) == 0) {
            *border = (gf_border)i;
            return true;
        }
    }
    return gf_fail(error, GF_ERROR_ARGUMENT,
                   "unknown border '%.200s'; choose clamp, reflect, mirror, wrap, zero or keep",
                   name);
}

gf_chain *gf_chain_create(gf_border border, bool linear, gf_error *error)
{
    gf_chain *chain = calloc(1, sizeof *chain);
    if (!chain) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    chain->border = border;
    chain->linear = linear;
    return chain;
}

static void free_filter(gf_filter *filter)
{
    for (int i = 0; i < 2; i++) {
        gf_kernel_free(&filter->terms[i].whole);
        gf_kernel_free(&filter->terms[i].column);
        gf_kernel_free(&filter->terms[i].row);
    }
    gf_selection_free(&filter->selection);
    gf_bytes_free(&filter->label);
}

void gf_chain_free(gf_chain *chain)
{
    for (int i = 0; chain && i < chain->count; i++)
        free_filter(&chain->filters[i]);
    free(chain);
}

static bool check_options(const gf_operation *operation, const gf_filter_options *options,
                          gf_error *error)
{
    if (options->iterations < 0)
        return gf_fail(error, GF_ERROR_ARGUMENT, "the number of iterations cannot be negative");
    if (options->iterations > GF_MAX_ITERATIONS)
        return gf_fail(error, GF_ERROR_LIMIT, "too many iterations: the limit is %d",
                       GF_MAX_ITERATIONS);
    if (options->deconvolve < 0 || options->deconvolve > GF_MAX_ITERATIONS)
        return gf_fail(error, GF_ERROR_ARGUMENT, "a deconvolution takes 1 to %d steps",
                       GF_MAX_ITERATIONS);
    if (options->method == GF_METHOD_FFT && !operation->shape_kernels)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "this filter has no kernel to apply by Fourier transform");
    if (options->has_anchor && !operation->shape_kernels)
        return gf_fail(error, GF_ERROR_ARGUMENT, "this filter has no kernel; %s",
                       gf_hint(GF_HINT_ANCHOR));
    if (operation->output_size && options->iterations > 1)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "a filter that changes the size cannot be repeated");
    if (operation->output_size && options->luma)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "a filter that changes the size cannot work on brightness alone");
    if (operation->output_size && (options->region_count || options->mask))
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "a filter that changes the size takes no region or mask");
    return true;
}

static bool apply_options(gf_filter *filter, const gf_filter_options *options, gf_error *error)
{
    const gf_operation *operation = filter->operation;
    if (!check_options(operation, options, error) ||
        (options->deconvolve && !gf_check_deconvolvable(filter, error)))
        return false;
    filter->deconvolve = options->deconvolve;
    filter->iterations = options->iterations ? options->iterations : 1;
    filter->luma = options->luma;
    filter->absolute = options->absolute;
    filter->has_scale = options->has_scale && options->scale != 1;
    filter->scale = options->scale;
    if (filter->has_scale && !(fabs(filter->scale) <= FLT_MAX))
        return gf_fail(error, GF_ERROR_ARGUMENT, "the scale must be a number within +-%g", FLT_MAX);
    *(options->offset_is_raw ? &filter->raw_offset : &filter->offset) += options->offset;
    if (!(fabs(filter->offset) <= MAX_OFFSET && fabs(filter->raw_offset) <= MAX_OFFSET))
        return gf_fail(error, GF_ERROR_ARGUMENT, "the offset must be a number within +-%g",
                       MAX_OFFSET);
    return (!operation->shape_kernels || operation->shape_kernels(filter, options, error)) &&
           gf_selection_create(&filter->selection, options, error);
}

static bool blame(const gf_filter *filter, gf_error *error)
{
    gf_error_prefix(error, "%s", (const char *)filter->label.data);
    return false;
}

/* On success the chain owns what the filter held. */
static bool append(gf_chain *chain, gf_filter *filter, const gf_filter_options *options,
                   gf_error *error)
{
    if (chain->count == GF_MAX_FILTERS)
        return gf_fail(error, GF_ERROR_LIMIT, "too many filters: the limit is %d in a chain; %s",
                       GF_MAX_FILTERS, gf_hint(GF_HINT_ITERATIONS));
    if (!apply_options(filter, options ? options : &(gf_filter_options){0}, error))
        return blame(filter, error);
    chain->filters[chain->count++] = *filter;
    *filter = (gf_filter){0};
    return true;
}

bool gf_chain_add(gf_chain *chain, const char *spec, const gf_filter_options *options,
                  const char *search_path, gf_error *error)
{
    gf_filter filter = {0};
    const bool added =
        gf_read_spec(spec, search_path, &filter, error) && append(chain, &filter, options, error);
    free_filter(&filter);
    return added;
}

bool gf_chain_add_weights(gf_chain *chain, const double *weights, int width, int height,
                          const gf_filter_options *options, gf_error *error)
{
    gf_filter filter = {.operation = &gf_linear_operation, .term_count = 1};
    /* The size is refused before any weight is read. */
    const bool added =
        gf_linear_check_size(width, height, options ? options : &(gf_filter_options){0}, error) &&
        gf_bytes_printf(&filter.label, error, "matrix") &&
        gf_kernel_create(&filter.terms[0].whole, width, height, weights, error) &&
        append(chain, &filter, options, error);
    free_filter(&filter);
    return added;
}

bool gf_chain_output_size(const gf_chain *chain, int *width, int *height, gf_error *error)
{
    for (int i = 0; chain && i < chain->count; i++) {
        const gf_filter *filter = &chain->filters[i];
        const gf_operation *operation = filter->operation;
        if (!gf_selection_fits(&filter->selection, *width, *height, error) ||
            (operation->output_size && !operation->output_size(filter, width, height, error)))
            return blame(filter, error);
    }
    return true;
}

bool gf_filter_changes_pixels(const gf_filter *filter)
{
    return !gf_filter_is_identity(filter) || gf_filter_adjusts(filter);
}
