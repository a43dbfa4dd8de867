#include "kernel_text/preamble.h"

#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "base/number.h"

/* Reads digits, if there are any. Large values stop growing, well past every limit. */
static bool read_digits(const char **cursor, int *value)
{
    if (!gf_is_digit(**cursor))
        return false;
    for (*value = 0; gf_is_digit(**cursor); ++*cursor)
        *value = gf_min(*value * 10 + (**cursor - '0'), 1000000);
    return true;
}

static bool read_marked_digits(const char **cursor, const char *marks, int *value)
{
    if (!**cursor || !strchr(marks, **cursor) || !gf_is_digit((*cursor)[1]))
        return false;
    ++*cursor;
    return read_digits(cursor, value);
}

/* WIDTH[xHEIGHT][+X+Y]: */
static bool accept_imagemagick_header(gf_scanner *scanner, gf_preamble *preamble)
{
    const char *at = scanner->token.start;
    gf_preamble header = *preamble;
    if (!read_digits(&at, &header.width))
        return false;
    if (!read_marked_digits(&at, "xX*", &header.height))
        header.height = header.width;
    header.anchor_x = (header.width - 1) / 2;
    header.anchor_y = (header.height - 1) / 2;
    if (read_marked_digits(&at, "+", &header.anchor_x) &&
        !read_marked_digits(&at, "+", &header.anchor_y))
        return false;
    at += strspn(at, " ");
    if (*at != ':')
        return false;
    *preamble = header;
    preamble->imagemagick = true;
    gf_scan_from(scanner, at + 1);
    return true;
}

static bool check_declared_size(const gf_scanner *scanner, const char *position,
                                const gf_preamble *preamble)
{
    if (!gf_kernel_check_size(preamble->width, preamble->height, scanner->error)) {
        gf_scan_locate(scanner, position);
        return false;
    }
    if (preamble->anchor_x >= preamble->width || preamble->anchor_y >= preamble->height)
        return gf_scan_fail(scanner, position, "the anchor +%d+%d is outside the %d x %d kernel",
                            preamble->anchor_x, preamble->anchor_y, preamble->width,
                            preamble->height);
    return true;
}

static bool ends_line(const gf_scanner *scanner)
{
    return scanner->token.kind == GF_TOKEN_NEWLINE || scanner->token.kind == GF_TOKEN_END;
}

/* Passes over lines with only empty cells. */
static void skip_empty_lines(gf_scanner *scanner)
{
    for (gf_scanner ahead = *scanner;;) {
        if (gf_scan_accept(&ahead, GF_TOKEN_NEWLINE))
            *scanner = ahead;
        else if (!gf_scan_accept(&ahead, GF_TOKEN_COMMA) &&
                 !gf_scan_accept(&ahead, GF_TOKEN_SEMICOLON))
            return;
    }
}

/* Whether a word has a letter that a weight would not have, even a mistyped one. */
static bool is_name(const gf_scanner *scanner)
{
    const gf_token *word = &scanner->token;
    bool after_digit = false;
    for (const char *at = word->start; at < word->start + word->length; at++) {
        if (gf_plain_text_is_letter(scanner->text, at) &&
            !strchr(after_digit ? "lIOeEfF" : "lIO", *at))
            return true;
        after_digit = after_digit || gf_is_digit(*at);
    }
    return false;
}

static bool has_digit(const gf_token *word)
{
    for (size_t i = 0; i < word->length; i++)
        if (gf_is_digit(word->start[i]))
            return true;
    return false;
}

/* A title has no number, and opens no bracket for the next line. Nor may it be a row with an odd
 * sign on every weight, such as '1' or a long dash: those would be dropped in silence. So it must
 * have as many names as words of that kind, or be one long stroke. */
static bool skip_title(gf_scanner *scanner)
{
    gf_scanner ahead = *scanner;
    int names = 0, odd_weights = 0, signs = 0, depth = 0;
    bool stroke = false;
    for (; !ends_line(&ahead); gf_scan_next(&ahead)) {
        const gf_token *token = &ahead.token;
        if (token->kind == GF_TOKEN_NUMBER)
            return false;
        depth += (token->kind == GF_TOKEN_OPEN) - (token->kind == GF_TOKEN_CLOSE);
        /* "1x" or "-l" may be a mistyped weight, and "3x3" or a date part of a title. */
        if (token->kind != GF_TOKEN_WORD || strchr("0123456789+-.#", *token->start))
            continue;
        if (is_name(&ahead))
            names++;
        else if (has_digit(token))
            odd_weights++;
        else
            stroke = signs++ == 0 && token->length >= 3;
    }
    if (depth > 0 || names < odd_weights || (names == 0 && !stroke))
        return false;
    *scanner = ahead;
    return true;
}

/* WIDTH HEIGHT [SCALE [OFFSET]] */
static bool read_libvips_header(gf_scanner *scanner, gf_preamble *preamble)
{
    const char *start = scanner->token.start;
    double fields[] = {0, 0, 1, 0};
    for (size_t i = 0; i < GF_COUNT_OF(fields) && !ends_line(scanner); i++) {
        if (!(i == 2 ? gf_scan_divisor : gf_scan_number)(scanner, &fields[i]))
            return false;
        while (gf_scan_accept(scanner, GF_TOKEN_COMMA) ||
               gf_scan_accept(scanner, GF_TOKEN_SEMICOLON))
            continue;
    }
    if (!ends_line(scanner) || fields[0] < 1 || fields[0] != floor(fields[0]) || fields[1] < 1 ||
        fields[1] != floor(fields[1]))
        return gf_scan_fail(scanner, start,
                            "a .mat or .con file starts with libvips's header, 'width height scale "
                            "offset'; for plain rows, name the file .txt");
    preamble->width = (int)fmin(fields[0], 1e6);
    preamble->height = (int)fmin(fields[1], 1e6);
    preamble->divisor = fields[2];
    preamble->offset = fields[3];
    return check_declared_size(scanner, start, preamble);
}

/* "kernel =" or "const float kernel[3][5] =", whose two sizes count as declared. */
static bool read_declaration(gf_scanner *scanner, gf_preamble *preamble)
{
    const char *start = scanner->token.start;
    gf_scanner ahead = *scanner;
    if (!gf_scan_accept(&ahead, GF_TOKEN_WORD))
        return true;
    while (ahead.token.kind == GF_TOKEN_WORD)
        gf_scan_next(&ahead);
    int sizes[2] = {0};
    for (int i = 0; i < 2 && *ahead.token.start == '['; i++) {
        const char *at = ahead.token.start;
        int size = 0;
        if (read_marked_digits(&at, "[", &size) && *at == ']')
            sizes[i] = size;
        at += strcspn(at, "]\n");
        gf_scan_from(&ahead, at + (*at == ']'));
    }
    if (!gf_scan_accept(&ahead, GF_TOKEN_EQUALS))
        return true;
    *scanner = ahead;
    gf_scan_skip_newlines(scanner);
    if (sizes[0] == 0 || sizes[1] == 0)
        return true;
    preamble->height = sizes[0];
    preamble->width = sizes[1];
    return check_declared_size(scanner, start, preamble);
}

/* "1/16 *" or "(1/16) *". */
static bool read_factor(gf_scanner *scanner, gf_preamble *preamble)
{
    gf_scanner ahead = *scanner;
    const bool bracketed = *ahead.token.start == '(' && gf_scan_accept(&ahead, GF_TOKEN_OPEN);
    gf_scanner factor = ahead;
    if (!gf_scan_accept(&ahead, GF_TOKEN_NUMBER))
        return true;
    const bool divided = gf_scan_accept(&ahead, GF_TOKEN_DIVIDE);
    if ((divided && !gf_scan_accept(&ahead, GF_TOKEN_NUMBER)) ||
        (bracketed && !gf_scan_accept(&ahead, GF_TOKEN_CLOSE)) ||
        !gf_scan_accept(&ahead, GF_TOKEN_TIMES))
        return true;
    /* In "2 * 3 4" the factor could belong to one weight alone. */
    if (ahead.token.kind == GF_TOKEN_NUMBER)
        return true;
    *scanner = ahead;
    gf_scan_skip_newlines(scanner);
    return gf_scan_number(&factor, &preamble->multiplier) &&
           (!gf_scan_accept(&factor, GF_TOKEN_DIVIDE) ||
            gf_scan_divisor(&factor, &preamble->divisor));
}

/* Only calls that leave the numbers as they are written: not flipud( or transpose(. */
static bool is_constructor(const gf_token *word)
{
    static const char *const endings[] = {"array", "matrix", "tensor", "float32", "float64"};
    for (size_t i = 0; i < GF_COUNT_OF(endings); i++) {
        const size_t length = strlen(endings[i]);
        if (word->length >= length &&
            memcmp(word->start + word->length - length, endings[i], length) == 0)
            return word->start[word->length] == '(';
    }
    return false;
}

bool gf_read_preamble(gf_scanner *scanner, gf_kernel_format format, gf_preamble *preamble)
{
    *preamble = (gf_preamble){.multiplier = 1, .divisor = 1};
    do
        skip_empty_lines(scanner);
    while (skip_title(scanner));
    const char *start = scanner->token.start;
    if (scanner->token.kind == GF_TOKEN_END)
        return true;
    if (format == GF_KERNEL_LIBVIPS)
        return read_libvips_header(scanner, preamble);
    if (accept_imagemagick_header(scanner, preamble))
        return check_declared_size(scanner, start, preamble);
    if (!read_declaration(scanner, preamble) || !read_factor(scanner, preamble))
        return false;
    for (; is_constructor(&scanner->token); preamble->open_calls++) {
        gf_scan_from(scanner, scanner->token.start + scanner->token.length + 1);
        gf_scan_skip_newlines(scanner);
    }
    return true;
}

/* What follows the rows inside a call, such as ", dtype=np.float32", up to its bracket. */
static bool close_call(gf_scanner *scanner)
{
    while (gf_scan_accept(scanner, GF_TOKEN_COMMA) || gf_scan_accept(scanner, GF_TOKEN_WORD) ||
           gf_scan_accept(scanner, GF_TOKEN_EQUALS) || gf_scan_accept(scanner, GF_TOKEN_NEWLINE))
        continue;
    if (*scanner->token.start != ')')
        return gf_scan_fail(scanner, scanner->token.start, "a ')' is missing");
    gf_scan_next(scanner);
    return true;
}

bool gf_read_postamble(gf_scanner *scanner, gf_preamble *preamble)
{
    for (;;) {
        double factor = 1;
        gf_scan_skip_newlines(scanner);
        if (gf_scan_accept(scanner, GF_TOKEN_DIVIDE)) {
            if (!gf_scan_divisor(scanner, &factor))
                return false;
            preamble->divisor *= factor;
        } else if (gf_scan_accept(scanner, GF_TOKEN_TIMES)) {
            if (!gf_scan_number(scanner, &factor))
                return false;
            preamble->multiplier *= factor;
        } else if (preamble->open_calls > 0) {
            if (!close_call(scanner))
                return false;
            preamble->open_calls--;
        } else if (!gf_scan_accept(scanner, GF_TOKEN_SEMICOLON) &&
                   !gf_scan_accept(scanner, GF_TOKEN_COMMA)) {
            return scanner->token.kind == GF_TOKEN_END ||
                   gf_scan_reject(scanner, "follows the end of the kernel");
        }
    }
}
