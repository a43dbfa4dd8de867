/* Reduces kernel text in any common encoding to plain ASCII. */
#ifndef GF_CHARACTERS_H
#define GF_CHARACTERS_H

#include <stddef.h>

#include "base/error.h"

/* Returns a string, for the caller to free, with one byte for each character, so that columns stay
 * true. Lines end in \n, comments are spaces, and a character with no ASCII likeness is '?'. */
char *gf_plain_text(const void *data, size_t size, gf_error *error);

#endif
