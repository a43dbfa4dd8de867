#include "kernel_text/kernel_text.h"

#include <math.h>
#include <string.h>

#include "base/bytes.h"
#include "base/number.h"
#include "kernel_text/preamble.h"

enum {
    MAX_DEPTH = 2
};

typedef struct {
    const char *start; /* of its first weight */
    int count;
    int indent; /* empty cells before its first weight */
    int commas; /* since the last weight */
    const char *second_comma;
    /* Both in one row, as in "0,25 0,5", give it two readings. */
    const char *comma_between_digits;
    bool has_bare_gap;
} row_state;

typedef struct {
    gf_scanner scanner;
    gf_preamble preamble;
    gf_bytes weights; /* doubles */
    int width;
    int height;
    int indent;
    row_state row;
    const char *brackets[MAX_DEPTH]; /* those that are open */
    int depth;
    bool nested;
    bool semicolon_cells;
    bool has_decimal_point;
    bool has_decimal_comma;
} parser;

/* Whether the line has a `separator` with a digit on either side, however far. */
static bool parts_numbers(const char *line, size_t length, char separator)
{
    bool after_digit = false;
    bool after_separator = false;
    for (size_t i = 0; i < length; i++) {
        if (gf_is_digit(line[i]) && after_separator)
            return true;
        after_digit = after_digit || gf_is_digit(line[i]);
        after_separator = after_separator || (after_digit && line[i] == separator);
    }
    return false;
}

/* Several lines, each with semicolons or each with tabs between its numbers. */
static bool is_table(const char *text, char separator)
{
    int rows = 0;
    for (const char *line = text; *line;) {
        const size_t length = strcspn(line, "\n");
        if (parts_numbers(line, length, separator))
            rows++;
        else if (strcspn(line, "0123456789\n") < length)
            return false;
        line += length + (line[length] == '\n');
    }
    return rows > 1;
}

static bool end_row(parser *self)
{
    const row_state row = self->row;
    self->row = (row_state){0};
    if (row.count == 0)
        return true;
    if (self->height == 0) {
        self->width = row.count;
        self->indent = row.indent;
    }
    if (row.indent != self->indent)
        return gf_scan_fail(&self->scanner, row.start, "%s starts with an empty cell; write 0",
                            row.indent > self->indent ? "this row" : "the first row");
    if (row.count != self->width)
        return gf_scan_fail(&self->scanner, row.start,
                            "ragged rows: this one has %d weight%s, but the first has %d",
                            row.count, row.count == 1 ? "" : "s", self->width);
    self->height++;
    return true;
}

/* Refuses the ways in which a decimal comma could be taken for a separator, or the reverse. */
static bool check_one_reading(parser *self)
{
    const gf_scanner *scanner = &self->scanner;
    const char *start = scanner->token.start;
    row_state *row = &self->row;
    self->has_decimal_point |= gf_token_contains(&scanner->token, '.');
    self->has_decimal_comma |= gf_token_contains(&scanner->token, ',');
    if (scanner->spreadsheet && self->has_decimal_point && self->has_decimal_comma)
        return gf_scan_reject(scanner, "is ambiguous: the text has both decimal points and commas "
                                       "inside numbers; write decimals with a point");
    if (row->count == 0)
        return true;
    if (row->commas == 0 && self->semicolon_cells)
        return gf_scan_fail(scanner, start,
                            "ambiguous: ';' could part rows or cells; put one row on each line");
    row->has_bare_gap |= row->commas == 0;
    const bool joined = start[-1] == ',' && gf_is_digit(start[-2]) && gf_is_digit(start[0]);
    if (joined && !row->comma_between_digits)
        row->comma_between_digits = start - 1;
    const bool leading_zero = joined && start[0] == '0' && gf_is_digit(start[1]);
    if (leading_zero || (row->comma_between_digits && row->has_bare_gap))
        return gf_scan_fail(scanner, leading_zero ? start - 1 : row->comma_between_digits,
                            "ambiguous: this comma could be decimal or part two weights; write "
                            "decimals with a point, and end each row with ';' or a new line");
    return true;
}

static bool read_weight(parser *self)
{
    gf_scanner *scanner = &self->scanner;
    row_state *row = &self->row;
    const char *start = scanner->token.start;
    if (self->nested && self->depth < MAX_DEPTH)
        return gf_scan_reject(scanner, "is outside the brackets of a row");
    if (row->count > 0 && row->commas > 1)
        return gf_scan_fail(scanner, row->second_comma, "empty cell; write 0 for no weight");
    double weight = 0;
    double divisor = 1;
    if (!check_one_reading(self) || !gf_scan_number(scanner, &weight))
        return false;
    if (scanner->token.kind == GF_TOKEN_DIVIDE && self->depth == 0)
        return gf_scan_reject(scanner, "is ambiguous: it could divide one weight or all; write "
                                       "1/4 for one, or [1 2 1] / 4 for all");
    if (gf_scan_accept(scanner, GF_TOKEN_DIVIDE) && !gf_scan_divisor(scanner, &divisor))
        return false;
    weight /= divisor;
    if (row->count++ == 0) {
        row->start = start;
        row->indent = row->commas;
    }
    row->commas = 0;
    if (!gf_kernel_check_size(row->count, self->height + 1, scanner->error) ||
        !gf_kernel_check_size(self->height ? self->width : 1, self->height + 1, scanner->error)) {
        gf_scan_locate(scanner, start);
        return false;
    }
    return gf_bytes_append(&self->weights, &weight, sizeof weight, scanner->error);
}

static bool open_bracket(parser *self)
{
    if (self->depth == MAX_DEPTH)
        return gf_scan_reject(&self->scanner, "is nested too deep: a kernel has two dimensions");
    if (self->row.count > 0 || (self->depth == 1 && !self->nested && self->height > 0))
        return gf_scan_reject(&self->scanner, "does not belong among the weights");
    self->nested |= self->depth == 1;
    self->brackets[self->depth++] = self->scanner.token.start;
    return end_row(self);
}

static bool close_bracket(parser *self)
{
    static const char pairs[] = "[]{}()";
    if (self->depth == 0 ||
        *self->scanner.token.start != strchr(pairs, *self->brackets[self->depth - 1])[1])
        return gf_scan_reject(&self->scanner, "has no opening bracket to match");
    self->depth--;
    return end_row(self);
}

static bool read_token(parser *self)
{
    bool read = true;
    switch (self->scanner.token.kind) {
    case GF_TOKEN_COMMA:
        if (++self->row.commas == 2)
            self->row.second_comma = self->scanner.token.start;
        break;
    case GF_TOKEN_NEWLINE:
        /* A row in brackets of its own may run over several lines. */
        read = self->depth == MAX_DEPTH || end_row(self);
        break;
    case GF_TOKEN_SEMICOLON:
        read = end_row(self);
        break;
    case GF_TOKEN_OPEN:
        read = open_bracket(self);
        break;
    case GF_TOKEN_CLOSE:
        read = close_bracket(self);
        break;
    default:
        return read_weight(self);
    }
    gf_scan_next(&self->scanner);
    return read;
}

static bool read_plain_rows(parser *self)
{
    gf_scanner *scanner = &self->scanner;
    self->semicolon_cells = is_table(scanner->token.start, ';');
    scanner->spreadsheet = self->semicolon_cells || is_table(scanner->token.start, '\t');
    gf_scan_from(scanner, scanner->token.start);
    while (scanner->token.kind != GF_TOKEN_END) {
        if (scanner->token.kind == GF_TOKEN_OPEN)
            return gf_scan_reject(scanner, "is not a number");
        if (!read_token(self))
            return false;
    }
    return end_row(self);
}

/* Moves to the next bracket if only separators come before it, as in "[1 2], [3 4]". */
static bool find_another_row(gf_scanner *scanner)
{
    gf_scanner ahead = *scanner;
    while (gf_scan_accept(&ahead, GF_TOKEN_NEWLINE) || gf_scan_accept(&ahead, GF_TOKEN_COMMA) ||
           gf_scan_accept(&ahead, GF_TOKEN_SEMICOLON))
        continue;
    if (ahead.token.kind != GF_TOKEN_OPEN)
        return false;
    *scanner = ahead;
    return true;
}

static bool read_bracketed_rows(parser *self)
{
    int groups = 0;
    do {
        groups++;
        do {
            if (self->scanner.token.kind == GF_TOKEN_END && self->depth > 0)
                return gf_scan_fail(&self->scanner, self->brackets[self->depth - 1],
                                    "this bracket is never closed");
            if (!read_token(self))
                return false;
        } while (self->depth > 0);
    } while (!self->nested && self->height == groups && find_another_row(&self->scanner));
    return true;
}

/* ImageMagick's weights are one list, in which "-" and "nan" stand for no weight. */
static bool read_list(parser *self)
{
    gf_scanner *scanner = &self->scanner;
    const gf_token *token = &scanner->token;
    const int declared = self->preamble.width * self->preamble.height;
    int count = 0;
    while (token->kind != GF_TOKEN_END) {
        if (gf_scan_accept(scanner, GF_TOKEN_COMMA) || gf_scan_accept(scanner, GF_TOKEN_NEWLINE) ||
            gf_scan_accept(scanner, GF_TOKEN_SEMICOLON))
            continue;
        double weight = 0;
        if ((token->length == 1 && *token->start == '-') ||
            (token->length == 3 && gf_is_letter(*token->start) && isnan(token->value)))
            gf_scan_next(scanner);
        else if (!gf_scan_number(scanner, &weight))
            return false;
        if (count++ < declared &&
            !gf_bytes_append(&self->weights, &weight, sizeof weight, scanner->error))
            return false;
    }
    self->width = count;
    self->height = 1;
    return true;
}

/* A single list may fill a declared size; rows must match it. */
static bool take_declared_size(parser *self, const char *position)
{
    const gf_preamble *declared = &self->preamble;
    const int count = declared->width * declared->height;
    if (self->height == 1 && self->width != count)
        return gf_scan_fail(&self->scanner, position,
                            "a %d x %d kernel needs %d weights, but there are %d", declared->width,
                            declared->height, count, self->width);
    if (self->height != 1 && (self->width != declared->width || self->height != declared->height))
        return gf_scan_fail(&self->scanner, position,
                            "the header says %d x %d, but the rows make %d x %d", declared->width,
                            declared->height, self->width, self->height);
    self->width = declared->width;
    self->height = declared->height;
    return true;
}

static bool read_text(parser *self, gf_kernel_format format)
{
    gf_scanner *scanner = &self->scanner;
    gf_scan_from(scanner, scanner->text->ascii);
    gf_scan_skip_newlines(scanner);
    const char *start = scanner->token.start;
    if (!gf_read_preamble(scanner, format, &self->preamble))
        return false;
    const bool read = self->preamble.imagemagick             ? read_list(self)
                      : scanner->token.kind == GF_TOKEN_OPEN ? read_bracketed_rows(self)
                                                             : read_plain_rows(self);
    if (!read || !gf_read_postamble(scanner, &self->preamble))
        return false;
    if (self->preamble.width > 0)
        return take_declared_size(self, start);
    if (self->height == 0)
        return gf_fail(scanner->error, GF_ERROR_ARGUMENT,
                       "the kernel is empty: no weights were found");
    return true;
}

static bool make_kernel(const parser *self, gf_kernel *kernel, gf_error *error)
{
    const gf_preamble *preamble = &self->preamble;
    if (!gf_kernel_create(kernel, self->width, self->height, (const double *)self->weights.data,
                          error))
        return false;
    if (preamble->imagemagick) {
        kernel->anchor_x = preamble->anchor_x;
        kernel->anchor_y = preamble->anchor_y;
    }
    for (size_t i = 0; i < gf_kernel_count(kernel); i++)
        kernel->weights[i] = kernel->weights[i] * preamble->multiplier / preamble->divisor;
    return gf_kernel_check_weights(kernel, error);
}

bool gf_parse_kernel(const void *data, size_t size, gf_kernel_format format, gf_kernel *kernel,
                     double *offset, gf_error *error)
{
    *kernel = (gf_kernel){0};
    if (size > GF_MAX_KERNEL_TEXT)
        return gf_fail(error, GF_ERROR_LIMIT, "too large for a kernel file: the limit is %zu MiB",
                       GF_MAX_KERNEL_TEXT >> 20);
    gf_plain_text text;
    parser self = {.scanner = {.text = &text, .error = error}};
    const bool parsed = gf_plain_text_read(data, size, &text, error) && read_text(&self, format) &&
                        make_kernel(&self, kernel, error);
    if (!parsed)
        gf_kernel_free(kernel);
    *offset = self.preamble.offset;
    gf_bytes_free(&self.weights);
    gf_plain_text_free(&text);
    return parsed;
}
