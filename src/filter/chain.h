/* The filters that the user asked for, in order, independent of any image. */
#ifndef GF_CHAIN_H
#define GF_CHAIN_H

#include <stdint.h>

#include "base/bytes.h"
#include "base/image.h"

#define GF_MAX_FILTERS 64
#define GF_MAX_ITERATIONS 10000000

typedef enum {
    GF_BORDER_CLAMP,
    GF_BORDER_REFLECT,
    GF_BORDER_MIRROR,
    GF_BORDER_WRAP,
    GF_BORDER_ZERO,
    GF_BORDER_KEEP,
} gf_border;

/* The options that follow a -k. All zeros changes nothing. */
typedef struct {
    int iterations; /* 0 counts as 1 */
    bool normalize;
    bool flip;
    bool has_anchor;
    int anchor_x;
    int anchor_y;
    bool absolute;
    double offset; /* in 8-bit levels */
    /* Only these pixels change. Both are in the displayed picture, and the chain copies them. */
    const gf_rectangle *regions;
    int region_count;
    const gf_image *mask;
    const char *mask_name; /* for messages, or NULL */
} gf_filter_options;

/* Once built, a chain may be read by many threads. */
typedef struct gf_chain gf_chain;

gf_chain *gf_chain_create(gf_border border, bool linear, gf_error *error);
void gf_chain_free(gf_chain *chain);

/* `spec` is what follows -k: a name with arguments, a file's path or a matrix. `search_path` is a
 * list of folders like GFILTER_PATH, or NULL. `options` may be NULL. */
bool gf_chain_add(gf_chain *chain, const char *spec, const gf_filter_options *options,
                  const char *search_path, gf_error *error);

/* Adds a kernel given as rows of weights. */
bool gf_chain_add_weights(gf_chain *chain, const double *weights, int width, int height,
                          const gf_filter_options *options, gf_error *error);

/* Appends bytes that are equal for two chains only if they give the same pixels, however they were
 * spelled. Resume journals store a hash of them, so they are a frozen format. */
bool gf_chain_fingerprint(const gf_chain *chain, gf_bytes *out, gf_error *error);

/* Appends the text of --explain. */
bool gf_chain_explain(const gf_chain *chain, gf_bytes *text, gf_error *error);

/* Appends the text of --list-filters. */
bool gf_list_filters(const char *search_path, gf_bytes *text, gf_error *error);

bool gf_border_parse(const char *name, gf_border *border, gf_error *error);

#endif
