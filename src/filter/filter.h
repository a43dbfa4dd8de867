/* One filter of a chain. Private to this folder: the rest of the program sees plans. */
#ifndef GF_FILTER_H
#define GF_FILTER_H

#include "base/kernel.h"
#include "filter/plan.h"

/* What becomes a gf_term. A written kernel that separates has all three kernels. */
typedef struct {
    gf_kernel whole;
    gf_kernel column;
    gf_kernel row;
    bool is_box; /* every weight is 1, and the result is divided by their number */
} gf_linear;

/* All zeros is an empty filter, and may be freed. */
typedef struct {
    gf_bytes label; /* for people: its name and arguments, or where it came from */
    int term_count;
    gf_linear terms[2];
    double diffusion_weight;
    gf_combine combine;
    double amount;
    double threshold; /* in 8-bit levels, like the offset */
    int iterations;
    bool absolute;
    double offset;
} gf_filter;

struct gf_chain {
    gf_border border;
    bool linear;
    int count;
    gf_filter filters[GF_MAX_FILTERS];
};

static inline bool gf_linear_is_separable(const gf_linear *term)
{
    return term->row.weights != NULL;
}

/* The term's size and anchor, without weights. */
gf_kernel gf_linear_window(const gf_linear *term);
double gf_linear_gain(const gf_linear *term);
double gf_linear_sum(const gf_linear *term);

/* Applies the options to a filter whose terms have been made, and decides what is separable. */
bool gf_filter_finish(gf_filter *filter, const gf_filter_options *options, gf_error *error);
void gf_filter_free(gf_filter *filter);

/* False if its terms return every pixel as it is. */
bool gf_filter_convolves(const gf_filter *filter);
bool gf_filter_changes_pixels(const gf_filter *filter);
bool gf_filter_is_smoothing(const gf_filter *filter);

const char *gf_border_name(gf_border border);

#endif
