/* Works out what the text after -k stands for: a name, a file or a matrix. */
#ifndef GF_SPEC_H
#define GF_SPEC_H

#include "ops/filter.h"

/* Gives an empty filter its operation, label, and arguments or terms. The caller frees it, even
 * after a failure. */
bool gf_read_spec(const char *spec, const char *search_path, gf_filter *filter, gf_error *error);

#endif
