/* The public chain, and what the calls that run one need of it. It may be NULL. */
#ifndef GF_CHAINS_H
#define GF_CHAINS_H

#include "filter/chain.h"
#include "gfilter.h"

struct gfilter_chain {
    gf_chain *filters;
    bool keep_nan;
};

static inline const gf_chain *gf_filters_of(const gfilter_chain *chain)
{
    return chain ? chain->filters : NULL;
}

#endif
