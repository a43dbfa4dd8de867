/* `linear` is every filter that is made of one or two kernels. It is planned as `correlate`,
 * `fourier` or `iterate`, with `premultiply` before and `combine` after where alpha or the filter
 * needs them. */
#ifndef GF_LINEAR_H
#define GF_LINEAR_H

#include "ops/filter.h"

/* Those that are computed from arguments. docs/filters.md gives each formula. */
extern const gf_named_filter gf_linear_filters[];

static inline bool gf_linear_is_separable(const gf_linear *term)
{
    return term->row.weights != NULL;
}

/* The term's size and anchor, without weights. */
gf_kernel gf_linear_window(const gf_linear *term);
double gf_linear_gain(const gf_linear *term);
double gf_linear_sum(const gf_linear *term);

/* Fails if a written kernel of this size is too large for the method that it would get. */
bool gf_linear_check_size(int width, int height, const gf_filter_options *options, gf_error *error);

bool gf_linear_is_identity(const gf_filter *filter);

/* Whether it is a weighted mean, which filters alpha too. */
bool gf_linear_is_smoothing(const gf_filter *filter);

/* linear_plan.c */
gf_value gf_plan_linear(gf_planner *planner, const gf_filter *filter, gf_value from);

/* linear_text.c */
bool gf_linear_fingerprint(const gf_filter *filter, gf_bytes *out, gf_error *error);
bool gf_linear_explain(const gf_filter *filter, gf_bytes *text, gf_error *error);

#endif
