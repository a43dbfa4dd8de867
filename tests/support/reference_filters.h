/* The manual's filters, written a second time with the C library's functions. */
#ifndef TESTS_REFERENCE_FILTERS_H
#define TESTS_REFERENCE_FILTERS_H

#include "filter/chain.h"

typedef struct {
    int width;
    int height;
    int anchor_x;
    int anchor_y;
    double *weights;
} reference_kernel;

/* `first`, then `second` if that has weights: how the reference affords wide blurs. */
typedef struct {
    reference_kernel first;
    reference_kernel second;
} reference_term;

typedef enum {
    REFERENCE_LINEAR, /* the sum of the terms */
    REFERENCE_MAGNITUDE,
    REFERENCE_UNSHARP,
} reference_kind;

typedef struct {
    reference_kind kind;
    int term_count;
    reference_term terms[2];
    double amount;
    double threshold;
    double limit;
} reference_filter;

/* Knows names with arguments by position, and matrices such as "1 2; 3 4". */
reference_filter reference_filter_create(const char *spec, const gf_filter_options *options);
void reference_filter_free(reference_filter *filter);

#endif
