/* Reduces kernel text to the ASCII that the grammar is written in. */
#ifndef GF_CHARACTERS_H
#define GF_CHARACTERS_H

#include <stddef.h>

#include "base/error.h"

/* Two strings that run in step, with one item for each character, so that columns stay true. */
typedef struct {
    char *ascii;      /* lines end in \n, comments are spaces, and what has no likeness is '?' */
    wchar_t *written; /* the characters themselves */
} gf_plain_text;

/* Free the text even after a failure. */
bool gf_plain_text_read(const void *data, size_t size, gf_plain_text *text, gf_error *error);
void gf_plain_text_free(gf_plain_text *text);

/* As much of a stretch of `ascii` as fits, the way it was written, in UTF-8. */
void gf_plain_text_quote(const gf_plain_text *text, const char *start, size_t length, char *quote,
                         size_t size);

/* Whether a character of `ascii` stands for a letter, of any script. */
bool gf_plain_text_is_letter(const gf_plain_text *text, const char *position);

#endif
