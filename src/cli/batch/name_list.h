/* Reads the list that --files-from names. */
#ifndef CLI_NAME_LIST_H
#define CLI_NAME_LIST_H

#include "base/error.h"

typedef bool name_visitor(void *context, const char *name, gf_error *error);

/* Names that end in NUL are literal. So is a line that names an existing file; other lines lose
 * what Windows, editors and spreadsheets add to them. */
bool read_name_list(const char *path, bool null_separated, name_visitor *visit, void *context,
                    gf_error *error);

#endif
