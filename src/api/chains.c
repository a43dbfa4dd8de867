#include "api/chains.h"

#include <limits.h>
#include <stdlib.h>

#include "api/buffer.h"
#include "api/call.h"

_Static_assert((int)GFILTER_BORDER_REFLECT == GF_BORDER_REFLECT &&
                   (int)GFILTER_BORDER_MIRROR == GF_BORDER_MIRROR &&
                   (int)GFILTER_BORDER_WRAP == GF_BORDER_WRAP &&
                   (int)GFILTER_BORDER_ZERO == GF_BORDER_ZERO &&
                   (int)GFILTER_BORDER_KEEP == GF_BORDER_KEEP,
               "borders are converted by a cast");

static bool create_chain(const gfilter_chain_options *options, gfilter_chain **chain,
                         gf_error *error)
{
    *chain = NULL;
    gfilter_chain_options given;
    if (!gf_read_structure(options, &given, gfilter_chain_options, error))
        return false;
    if ((unsigned)given.border > GFILTER_BORDER_KEEP)
        return gf_fail(error, GF_ERROR_ARGUMENT, "%d is not a gfilter_border", (int)given.border);
    gf_chain *filters = gf_chain_create((gf_border)given.border, given.linear != 0, error);
    if (!filters)
        return false;
    if (!(*chain = malloc(sizeof **chain))) {
        gf_chain_free(filters);
        return gf_fail_memory(error);
    }
    **chain = (gfilter_chain){.filters = filters};
    return true;
}

gfilter_status gfilter_chain_create(const gfilter_chain_options *options, gfilter_chain **chain,
                                    gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    const bool made = gf_require(chain, &call.error) && create_chain(options, chain, &call.error);
    return gf_call_end(&call, made, error);
}

void gfilter_chain_free(gfilter_chain *chain)
{
    if (chain)
        gf_chain_free(chain->filters);
    free(chain);
}

/* `mask` starts as zeros, and is the caller's to release. */
static bool read_filter_options(const gfilter_filter_options *options, gf_filter_options *settings,
                                gf_buffer *mask, gf_error *error)
{
    gfilter_filter_options given;
    if (!gf_read_structure_grown_at(regions, options, &given, gfilter_filter_options, error) ||
        (given.region_count > 0 && !gf_require(given.regions, error)) ||
        (given.mask && !gf_buffer_for_reading(mask, given.mask, "mask", error)))
        return false;
    if (given.region_count > INT_MAX)
        return gf_fail(error, GF_ERROR_LIMIT, "too many regions");
    if ((unsigned)given.method > GFILTER_METHOD_FFT)
        return gf_fail(error, GF_ERROR_ARGUMENT, "unknown method %d", (int)given.method);
    _Static_assert((int)GFILTER_METHOD_DIRECT == GF_METHOD_DIRECT &&
                       (int)GFILTER_METHOD_FFT == GF_METHOD_FFT,
                   "methods are converted by a cast");
    *settings = (gf_filter_options){.iterations = given.iterations,
                                    .normalize = given.flags & GFILTER_NORMALIZE,
                                    .flip = given.flags & GFILTER_FLIP,
                                    .has_anchor = given.flags & GFILTER_ANCHOR,
                                    .anchor_x = given.anchor_x,
                                    .anchor_y = given.anchor_y,
                                    .absolute = given.flags & GFILTER_ABS,
                                    .has_scale = given.scale != 0 || given.flags & GFILTER_SCALE,
                                    .scale = given.scale,
                                    .offset = given.offset,
                                    .offset_is_raw = given.flags & GFILTER_RAW_OFFSET,
                                    .method = (gf_method)given.method,
                                    .deconvolve = given.deconvolve,
                                    .luma = given.flags & GFILTER_LUMA,
                                    .regions = gf_rectangles(given.regions),
                                    .region_count = (int)given.region_count,
                                    .mask = given.mask ? &mask->usable : NULL};
    return gf_check_flags(given.flags,
                          GFILTER_NORMALIZE | GFILTER_FLIP | GFILTER_ANCHOR | GFILTER_ABS |
                              GFILTER_LUMA | GFILTER_SCALE | GFILTER_RAW_OFFSET,
                          error);
}

gfilter_status gfilter_chain_add(gfilter_chain *chain, const char *filter,
                                 const gfilter_filter_options *options, gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    gf_filter_options settings;
    gf_buffer mask = {0};
    const bool added = gf_require(chain, &call.error) && gf_require(filter, &call.error) &&
                       read_filter_options(options, &settings, &mask, &call.error) &&
                       gf_chain_add(chain->filters, filter, &settings,
                                    options ? options->search_path : NULL, &call.error);
    gf_buffer_release(&mask);
    return gf_call_end(&call, added, error);
}

gfilter_status gfilter_chain_add_weights(gfilter_chain *chain, const double *weights, int width,
                                         int height, const gfilter_filter_options *options,
                                         gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    gf_filter_options settings;
    gf_buffer mask = {0};
    const bool added =
        gf_require(chain, &call.error) && gf_require(weights, &call.error) &&
        read_filter_options(options, &settings, &mask, &call.error) &&
        gf_chain_add_weights(chain->filters, weights, width, height, &settings, &call.error);
    gf_buffer_release(&mask);
    return gf_call_end(&call, added, error);
}

void gfilter_chain_keep_nan(gfilter_chain *chain)
{
    if (chain)
        chain->keep_nan = true;
}

gfilter_status gfilter_chain_output_size(const gfilter_chain *chain, int *width, int *height,
                                         gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    const bool known = gf_require(width, &call.error) && gf_require(height, &call.error) &&
                       gf_check_given_size(*width, *height, &call.error) &&
                       gf_chain_output_size(gf_filters_of(chain), width, height, &call.error);
    return gf_call_end(&call, known, error);
}
