#include "kernel_text/tokens.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/number.h"

static gf_token_kind punctuation_kind(char c, bool spreadsheet)
{
    switch (c) {
    case '\0':
        return GF_TOKEN_END;
    case '\n':
        return GF_TOKEN_NEWLINE;
    case '[':
    case '{':
    case '(':
        return GF_TOKEN_OPEN;
    case ']':
    case '}':
    case ')':
        return GF_TOKEN_CLOSE;
    case ',':
    case '|':
        return GF_TOKEN_COMMA;
    case ';':
        return spreadsheet ? GF_TOKEN_COMMA : GF_TOKEN_SEMICOLON;
    case '*':
        return GF_TOKEN_TIMES;
    case '/':
        return GF_TOKEN_DIVIDE;
    case '=':
        return GF_TOKEN_EQUALS;
    default:
        return GF_TOKEN_WORD;
    }
}

/* For a character after a word's first. */
static bool continues_word(const char *at, bool spreadsheet)
{
    if (*at == ',')
        return spreadsheet && gf_is_digit(at[-1]) && gf_is_digit(at[1]);
    if (*at == '/')
        return gf_is_digit(at[1]);
    return *at != ' ' && *at != '\t' && punctuation_kind(*at, spreadsheet) == GF_TOKEN_WORD;
}

static void scan_word(gf_token *token, bool spreadsheet)
{
    const char *start = token->start;
    const size_t inside = *start == '"' ? strcspn(start + 1, "\"\n") : 0;
    bool is_number = false;
    if (*start == '"' && start[inside + 1] == '"') {
        token->length = inside + 2;
        is_number = gf_parse_number(start + 1, inside, &token->value);
    } else {
        while (continues_word(start + token->length, spreadsheet))
            token->length++;
        is_number = gf_parse_number(start, token->length, &token->value);
    }
    token->kind = is_number ? GF_TOKEN_NUMBER : GF_TOKEN_WORD;
}

void gf_scan_from(gf_scanner *scanner, const char *position)
{
    /* Passed over: blanks, an empty quoted cell, and the dot of MATLAB's .* and ./ */
    for (;; position++) {
        if (position[0] == '"' && position[1] == '"')
            position++;
        else if (*position != ' ' && *position != '\t' &&
                 !(position[0] == '.' && (position[1] == '*' || position[1] == '/')))
            break;
    }
    const gf_token_kind kind = punctuation_kind(*position, scanner->spreadsheet);
    scanner->token = (gf_token){kind, position, kind == GF_TOKEN_END ? 0 : 1, 0};
    if (kind == GF_TOKEN_WORD)
        scan_word(&scanner->token, scanner->spreadsheet);
}

void gf_scan_next(gf_scanner *scanner)
{
    gf_scan_from(scanner, scanner->token.start + scanner->token.length);
}

bool gf_scan_accept(gf_scanner *scanner, gf_token_kind kind)
{
    if (scanner->token.kind != kind)
        return false;
    gf_scan_next(scanner);
    return true;
}

void gf_scan_skip_newlines(gf_scanner *scanner)
{
    while (scanner->token.kind == GF_TOKEN_NEWLINE)
        gf_scan_next(scanner);
}

bool gf_scan_number(gf_scanner *scanner, double *value)
{
    const gf_token *token = &scanner->token;
    if (token->kind != GF_TOKEN_NUMBER)
        return gf_scan_reject(scanner, "is not a number");
    if (!isfinite(token->value))
        return gf_scan_reject(scanner, gf_token_contains(token, '/')
                                           ? "divides by zero or is not finite"
                                           : "is not finite");
    if (fabs(token->value) > FLT_MAX)
        return gf_scan_reject(scanner, "is not finite as a 32-bit float");
    if (!scanner->spreadsheet && gf_token_contains(token, ','))
        return gf_scan_reject(scanner, "is ambiguous: its comma could mark decimals or thousands; "
                                       "write decimals with a point");
    *value = token->value;
    gf_scan_next(scanner);
    return true;
}

bool gf_scan_divisor(gf_scanner *scanner, double *value)
{
    if (scanner->token.kind == GF_TOKEN_NUMBER && scanner->token.value == 0)
        return gf_scan_fail(scanner, scanner->token.start, "division by zero");
    if (gf_token_contains(&scanner->token, '/'))
        return gf_scan_reject(scanner, "is ambiguous as a divisor; write one number");
    return gf_scan_number(scanner, value);
}

bool gf_token_contains(const gf_token *token, char c)
{
    return memchr(token->start, c, token->length) != NULL;
}

void gf_scan_locate(const gf_scanner *scanner, const char *position)
{
    size_t line = 1;
    const char *line_start = scanner->text->ascii;
    for (const char *at = line_start; at < position; at++) {
        if (*at == '\n') {
            line++;
            line_start = at + 1;
        }
    }
    gf_error_prefix(scanner->error, "line %zu, column %td", line, position - line_start + 1);
}

bool gf_scan_reject(const gf_scanner *scanner, const char *complaint)
{
    const gf_token *token = &scanner->token;
    if (token->kind == GF_TOKEN_END || token->kind == GF_TOKEN_NEWLINE)
        return gf_scan_fail(scanner, token->start, "the line ends too soon");
    char quote[41];
    gf_plain_text_quote(scanner->text, token->start, token->length, quote, sizeof quote);
    return gf_scan_fail(scanner, token->start, "'%s' %s", quote, complaint);
}
