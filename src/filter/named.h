/* The filters that are computed from arguments. docs/filters.md gives each formula. */
#ifndef GF_NAMED_H
#define GF_NAMED_H

#include "filter/filter.h"

enum {
    GF_MAX_PARAMETERS = 3
};

typedef struct {
    const char *name;
    double fallback;
    double lowest;
    double highest;
    const char *reason; /* for the range, where that is not plain; or NULL */
} gf_parameter;

typedef struct {
    const char *name;
    const char *summary;
    /* Makes the terms from arguments that are within range. The caller frees the filter. */
    bool (*make)(const double *arguments, gf_filter *filter, gf_error *error);
    gf_parameter parameters[GF_MAX_PARAMETERS + 1]; /* these too end at a null name */
} gf_named_filter;

/* Ends at a null name. */
extern const gf_named_filter gf_named_filters[];

#endif
