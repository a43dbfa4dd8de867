/* Text in the encodings that files keep it in. */
#ifndef GF_TEXT_H
#define GF_TEXT_H

#include "base/bytes.h"

/* Appends the text as UTF-8. Fails with GF_ERROR_INPUT if it is not in `encoding`. */
bool gf_append_as_utf8(gf_bytes *utf8, const char *encoding, const void *text, size_t size,
                       gf_error *error);

/* Fails if these first bytes are the few lines that Git keeps in place of a large file. */
bool gf_check_not_pointer(const void *start, size_t size, gf_error_kind kind, gf_error *error);

#endif
