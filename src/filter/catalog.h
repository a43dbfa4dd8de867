/* Every filter that has a name: files on the search path, named filters and fixed kernels. */
#ifndef GF_CATALOG_H
#define GF_CATALOG_H

#include <limits.h>

#include "base/embedded.h"
#include "ops/filter.h"

/* Each returns false or NULL if there is none of that name. */
bool gf_find_kernel_file(const char *search_path, const char *name, char path[PATH_MAX]);
const gf_named_filter *gf_find_named_filter(const char *name, const gf_operation **operation);
const gf_embedded_file *gf_find_fixed_kernel(const char *name);

/* Leaves `nearest` empty if no name is spelt much like it. */
bool gf_find_nearest_name(const char *search_path, const char *name, char nearest[NAME_MAX + 1],
                          gf_error *error);

#endif
