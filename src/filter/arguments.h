/* The arguments of a named filter: "2,1.5" or "sigma=2,amount=1.5". */
#ifndef GF_ARGUMENTS_H
#define GF_ARGUMENTS_H

#include "ops/filter.h"

/* Fills in every argument of a named filter. `text` is what follows the colon, or NULL without one.
 */
bool gf_read_arguments(gf_filter *filter, const char *text, gf_error *error);

/* Makes 8-bit levels of its raw ones, for a picture of these samples. */
void gf_convert_raw_arguments(gf_filter *filter, gf_sample sample);

/* "name:key=value,..." */
typedef struct {
    char text[128];
} gf_synopsis;

gf_synopsis gf_write_arguments(const gf_filter *filter);

/* How to write it: the same with the defaults, unless the operation has a syntax of its own. */
gf_synopsis gf_write_form(const gf_operation *operation, const gf_named_filter *named);

#endif
