/* Numbers as people write them, whatever the locale. */
#ifndef GF_NUMBER_H
#define GF_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

/* Reads all of the text as a decimal such as -1.5e3 or 0.5f, or a fraction of two. A comma counts
 * as a decimal point. "inf", "nan" and 1/0 are read, so that the caller can say what is wrong. */
bool gf_parse_number(const char *text, size_t length, double *value);

/* Whether a level ends in "raw", which makes it count in the picture's own range. If so, `length`
 * is cut to the number before that. */
bool gf_strip_raw(const char *text, size_t *length);

static inline bool gf_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool gf_is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

#endif
