/* Cuts plain kernel text into tokens. Copying a scanner is the way to look ahead. */
#ifndef GF_TOKENS_H
#define GF_TOKENS_H

#include "kernel_text/characters.h"

typedef enum {
    GF_TOKEN_END,
    GF_TOKEN_NEWLINE,
    GF_TOKEN_NUMBER,
    GF_TOKEN_WORD,
    GF_TOKEN_OPEN,
    GF_TOKEN_CLOSE,
    GF_TOKEN_COMMA, /* or whatever else parts the cells of a row */
    GF_TOKEN_SEMICOLON,
    GF_TOKEN_TIMES,
    GF_TOKEN_DIVIDE,
    GF_TOKEN_EQUALS,
} gf_token_kind;

typedef struct {
    gf_token_kind kind;
    const char *start;
    size_t length;
    double value; /* of a number; it may not be finite */
} gf_token;

typedef struct {
    const gf_plain_text *text;
    gf_token token; /* the one not yet consumed */
    /* A spreadsheet's export: semicolons part cells, and a comma between digits is decimal. */
    bool spreadsheet;
    gf_error *error;
} gf_scanner;

/* Makes the first token at or after `position` the current one. */
void gf_scan_from(gf_scanner *scanner, const char *position);
void gf_scan_next(gf_scanner *scanner);

/* Consumes the current token if it is of that kind. */
bool gf_scan_accept(gf_scanner *scanner, gf_token_kind kind);
void gf_scan_skip_newlines(gf_scanner *scanner);

/* Consumes a number that is finite as a float. */
bool gf_scan_number(gf_scanner *scanner, double *value);

/* Consumes a number that can be divided by. */
bool gf_scan_divisor(gf_scanner *scanner, double *value);

bool gf_token_contains(const gf_token *token, char c);

/* Puts the line and column of `position` before the scanner's error. */
void gf_scan_locate(const gf_scanner *scanner, const char *position);

#define gf_scan_fail(scanner, position, ...)                                                       \
    (gf_error_set((scanner)->error, GF_ERROR_ARGUMENT, __VA_ARGS__),                               \
     gf_scan_locate(scanner, position), false)

/* Fails at the current token, quoting it before `complaint`. */
bool gf_scan_reject(const gf_scanner *scanner, const char *complaint);

#endif
