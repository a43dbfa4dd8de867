#include "filter/chain.h"

#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "filter/filter.h"
#include "filter/spec.h"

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

void gf_chain_free(gf_chain *chain)
{
    for (int i = 0; chain && i < chain->count; i++)
        gf_filter_free(&chain->filters[i]);
    free(chain);
}

/* On success the chain owns what the filter held. */
static bool append(gf_chain *chain, gf_filter *filter, const gf_filter_options *options,
                   gf_error *error)
{
    if (chain->count == GF_MAX_FILTERS)
        return gf_fail(error, GF_ERROR_LIMIT,
                       "too many filters: the limit is %d in a chain; -i repeats one",
                       GF_MAX_FILTERS);
    if (!gf_filter_finish(filter, options ? options : &(gf_filter_options){0}, error)) {
        gf_error_prefix(error, "%s", (const char *)filter->label.data);
        return false;
    }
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
    gf_filter_free(&filter);
    return added;
}

bool gf_chain_add_weights(gf_chain *chain, const double *weights, int width, int height,
                          const gf_filter_options *options, gf_error *error)
{
    gf_filter filter = {.term_count = 1};
    const bool added = gf_bytes_printf(&filter.label, error, "matrix") &&
                       gf_kernel_create(&filter.terms[0].whole, width, height, weights, error) &&
                       append(chain, &filter, options, error);
    gf_filter_free(&filter);
    return added;
}
