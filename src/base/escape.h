/* File names are any bytes. These print them where only some are allowed. */
#ifndef GF_ESCAPE_H
#define GF_ESCAPE_H

#include <stdio.h>

/* On one line and safe for a terminal: \t, \n and \r, and \xNN for other control characters and
 * for bytes that are not UTF-8. */
void gf_print_plain(FILE *stream, const char *text);

/* The same, with backslashes doubled, so that it can be read back exactly. */
void gf_print_field(FILE *stream, const char *text);

/* As gf_print_plain, for text or a quoted attribute in XML or HTML. */
void gf_print_markup(FILE *stream, const char *text);

/* As gf_print_plain, for a cell of a Markdown table. */
void gf_print_markdown_text(FILE *stream, const char *text);

/* With its quotes. A byte that is not UTF-8 becomes \udcNN, as in Python's file names. */
void gf_print_json_string(FILE *stream, const char *text);

/* Undoes gf_print_field, in place. */
void gf_unescape_field(char *text);

#endif
