/* The filters that the user asked for, in order, independent of any image. */
#ifndef GF_CHAIN_H
#define GF_CHAIN_H

#include "ops/filter.h"

#define GF_MAX_FILTERS 64
#define GF_MAX_ITERATIONS 10000000

/* Once built, a chain may be read by many threads. */
typedef struct gf_chain {
    gf_border border;
    bool linear;
    int count;
    gf_filter filters[GF_MAX_FILTERS];
} gf_chain;

gf_chain *gf_chain_create(gf_border border, bool linear, gf_error *error);
void gf_chain_free(gf_chain *chain);

/* `spec` is what follows -k: a name with arguments, a file's path or a matrix. `search_path` is a
 * list of folders like GFILTER_PATH, or NULL. `options` may be NULL. */
bool gf_chain_add(gf_chain *chain, const char *spec, const gf_filter_options *options,
                  const char *search_path, gf_error *error);

/* Adds a kernel given as rows of weights. */
bool gf_chain_add_weights(gf_chain *chain, const double *weights, int width, int height,
                          const gf_filter_options *options, gf_error *error);

/* Turns the displayed size of a picture into that of its result. Fails if the chain does not suit
 * the picture, as when a mask has another size. `chain` may be NULL. */
bool gf_chain_output_size(const gf_chain *chain, int *width, int *height, gf_error *error);

typedef struct {
    gf_layout input; /* as stored */
    gf_orientation orientation;
    bool has_output;
    gf_sample output;
    bool keep_nan;
    bool unrounded; /* the result is also wanted before it is rounded */
} gf_plan_request;

/* A NULL chain plans a plain copy or change of depth. */
gf_plan *gf_chain_plan(const gf_chain *chain, const gf_plan_request *request, gf_error *error);

/* Appends bytes that are equal for two chains only if they give the same pixels, however they were
 * spelled. Resume journals store a hash of them, so they are a frozen format. */
bool gf_chain_fingerprint(const gf_chain *chain, gf_bytes *out, gf_error *error);

/* Appends the text of --explain. */
bool gf_chain_explain(const gf_chain *chain, gf_bytes *text, gf_error *error);

/* Appends the text of --list-filters. */
bool gf_list_filters(const char *search_path, gf_bytes *text, gf_error *error);

/* False for one that plans and fingerprints leave out. */
bool gf_filter_changes_pixels(const gf_filter *filter);

const char *gf_border_name(gf_border border);
bool gf_border_parse(const char *name, gf_border *border, gf_error *error);

#endif
