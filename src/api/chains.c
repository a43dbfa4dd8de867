/* The public chain is the private one under another name. */
#include "api/call.h"
#include "filter/chain.h"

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
    *chain = (gfilter_chain *)gf_chain_create((gf_border)given.border, given.linear != 0, error);
    return *chain != NULL;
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
    gf_chain_free((gf_chain *)chain);
}

static bool read_filter_options(const gfilter_filter_options *options, gf_filter_options *settings,
                                gf_error *error)
{
    gfilter_filter_options given;
    if (!gf_read_structure(options, &given, gfilter_filter_options, error))
        return false;
    *settings = (gf_filter_options){.iterations = given.iterations,
                                    .normalize = given.flags & GFILTER_NORMALIZE,
                                    .flip = given.flags & GFILTER_FLIP,
                                    .has_anchor = given.flags & GFILTER_ANCHOR,
                                    .anchor_x = given.anchor_x,
                                    .anchor_y = given.anchor_y,
                                    .absolute = given.flags & GFILTER_ABS,
                                    .offset = given.offset};
    return gf_check_flags(given.flags,
                          GFILTER_NORMALIZE | GFILTER_FLIP | GFILTER_ANCHOR | GFILTER_ABS, error);
}

gfilter_status gfilter_chain_add(gfilter_chain *chain, const char *filter,
                                 const gfilter_filter_options *options, gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    gf_filter_options settings;
    const bool added = gf_require(chain, &call.error) && gf_require(filter, &call.error) &&
                       read_filter_options(options, &settings, &call.error) &&
                       gf_chain_add((gf_chain *)chain, filter, &settings,
                                    options ? options->search_path : NULL, &call.error);
    return gf_call_end(&call, added, error);
}

gfilter_status gfilter_chain_add_weights(gfilter_chain *chain, const double *weights, int width,
                                         int height, const gfilter_filter_options *options,
                                         gfilter_error *error)
{
    gf_call call;
    gf_call_begin(&call);
    gf_filter_options settings;
    const bool added =
        gf_require(chain, &call.error) && gf_require(weights, &call.error) &&
        read_filter_options(options, &settings, &call.error) &&
        gf_chain_add_weights((gf_chain *)chain, weights, width, height, &settings, &call.error);
    return gf_call_end(&call, added, error);
}
