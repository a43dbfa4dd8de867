#include "kernel_text/characters.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "base/number.h"

enum {
    INVISIBLE = -1,
    BINARY = -2,
    REPLACEMENT = 0xFFFD,
};

/* NULL on failure. */
static iconv_t open_converter(const char *to, const char *from)
{
    iconv_t converter = iconv_open(to, from);
    return (intptr_t)converter == -1 ? NULL : converter;
}

/* UTF-16 without a byte order mark shows itself by the zero half of its first character. */
static const char *encoding_of(const uint8_t *bytes, size_t size)
{
    if (size < 2 || size % 2 != 0)
        return "UTF-8";
    if ((bytes[0] == 0xFF && bytes[1] == 0xFE) || (bytes[0] != 0 && bytes[1] == 0))
        return "UTF-16LE";
    if ((bytes[0] == 0xFE && bytes[1] == 0xFF) || (bytes[0] == 0 && bytes[1] != 0))
        return "UTF-16BE";
    return "UTF-8";
}

/* `text` has room for as many characters as there are bytes. */
static bool decode(const void *data, size_t size, wchar_t *text, size_t *length, gf_error *error)
{
    const char *encoding = encoding_of(data, size);
    const size_t unit = strcmp(encoding, "UTF-8") == 0 ? 1 : 2;
    iconv_t converter = open_converter("WCHAR_T", encoding);
    iconv_t legacy = NULL;
    char *from = (char *)data;
    char *to = (char *)text;
    size_t room = size * sizeof *text;
    bool ok = converter;
    /* A byte that is no part of UTF-8 is Windows-1252: one file may have been through both. */
    while (ok && size && iconv(converter, &from, &size, &to, &room) == (size_t)-1) {
        char *stray = from;
        size_t stray_size = 1;
        ok = legacy || (legacy = open_converter("WCHAR_T", "WINDOWS-1252"));
        if (ok && (unit > 1 || iconv(legacy, &stray, &stray_size, &to, &room) == (size_t)-1)) {
            memcpy(to, &(wchar_t){REPLACEMENT}, sizeof *text);
            to += sizeof *text;
            room -= sizeof *text;
        }
        from += unit;
        size -= unit;
    }
    const int cause = errno;
    if (converter)
        iconv_close(converter);
    if (legacy)
        iconv_close(legacy);
    *length = (size_t)(to - (char *)text) / sizeof *text;
    if (!ok && cause == ENOMEM)
        return gf_fail_memory(error);
    return ok || gf_fail(error, GF_ERROR_IO,
                         "this system's iconv lacks the text's encoding; save it as UTF-8");
}

static int likeness(uint32_t code)
{
    /* 0x93 to 0x96 are quotes and a dash of Windows-1252 that were once taken for Latin-1. */
    static const struct {
        uint32_t first;
        uint32_t last;
        int plain;
    } ranges[] = {
        {'\t', '\t', '\t'},          {'\n', '\n', '\n'},          {'\v', '\f', ' '},
        {'\r', '\r', '\n'},          {0x1A, 0x1A, ' '},           {0x00, 0x1F, BINARY},
        {0x93, 0x94, '"'},           {0x96, 0x96, '-'},           {0xA0, 0xA0, ' '},
        {0xB7, 0xB7, '*'},           {0xD7, 0xD7, '*'},           {0xF7, 0xF7, '/'},
        {0x2000, 0x200A, ' '},       {0x200B, 0x200F, INVISIBLE}, {0x2010, 0x2013, '-'},
        {0x201C, 0x201E, '"'},       {0x2028, 0x2029, '\n'},      {0x202F, 0x202F, ' '},
        {0x2044, 0x2044, '/'},       {0x2212, 0x2212, '-'},       {0x3000, 0x3000, ' '},
        {0xFEFF, 0xFEFF, INVISIBLE},
    };
    if (code >= ' ' && code <= '~')
        return (int)code;
    if (code >= 0xFF01 && code <= 0xFF5E) /* full-width forms */
        return (int)(code - 0xFF01 + '!');
    for (size_t i = 0; i < GF_COUNT_OF(ranges); i++)
        if (code >= ranges[i].first && code <= ranges[i].last)
            return ranges[i].plain;
    return '?';
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Taking a spreadsheet's #REF! for a comment would drop a row in silence. */
static bool is_failed_formula(const char *text)
{
    static const char *const failures[] = {"#DIV/0!", "#N/A",  "#NAME?",
                                           "#NUM!",   "#REF!", "#VALUE!"};
    for (size_t i = 0; i < GF_COUNT_OF(failures); i++)
        if (starts_with(text, failures[i]))
            return true;
    return false;
}

/* MATLAB's % starts a comment, except straight after a number, where it would mean per cent.
 * Markdown's code fence counts as one too. */
static size_t comment_length(const char *at, char previous, bool in_brackets)
{
    if (starts_with(at, "/*")) {
        const char *end = at + 2;
        while (*end && !starts_with(end, "*/"))
            end++;
        return (size_t)(end - at) + (*end ? 2 : 0);
    }
    const bool percent = *at == '%' && (strchr("\n;]", previous) || (in_brackets && at[-1] == ' '));
    const bool fence = previous == '\n' && starts_with(at, "```");
    if (percent || fence || starts_with(at, "//") || (*at == '#' && !is_failed_formula(at)))
        return strcspn(at, "\n");
    return 0;
}

static void blank_comments(char *text)
{
    char previous = '\n';
    bool in_brackets = false;
    for (char *at = text; *at;) {
        const size_t length = strchr("/#%`", *at) ? comment_length(at, previous, in_brackets) : 0;
        for (size_t i = 0; i < length; i++)
            at[i] = at[i] == '\n' ? '\n' : ' ';
        if (*at != ' ' && *at != '\t')
            previous = *at;
        in_brackets = in_brackets || *at == '[';
        at += gf_max_size(length, 1);
    }
}

static bool refuse_binary(const void *data, size_t size, gf_error *error)
{
    static const struct {
        const char *signature;
        const char *description;
        const char *remedy;
    } kinds[] = {
        {"MATLAB ", "a binary MATLAB file", "write the kernel to a .csv with writematrix"},
        {"PK\3\4", "a spreadsheet or an archive, not text", "save the kernel as CSV"},
    };
    for (size_t i = 0; i < GF_COUNT_OF(kinds); i++) {
        const size_t length = strlen(kinds[i].signature);
        if (size >= length && memcmp(data, kinds[i].signature, length) == 0)
            return gf_fail(error, GF_ERROR_ARGUMENT, "this is %s; %s", kinds[i].description,
                           kinds[i].remedy);
    }
    return gf_fail(error, GF_ERROR_ARGUMENT,
                   "this is not text, nor an image in a format that gfilter reads; %s",
                   gf_hint(GF_HINT_KERNEL));
}

bool gf_plain_text_read(const void *data, size_t size, gf_plain_text *text, gf_error *error)
{
    *text = (gf_plain_text){calloc(size + 1, 1), calloc(size + 1, sizeof(wchar_t))};
    if (!text->ascii || !text->written)
        return gf_fail_memory(error);
    size_t count = 0;
    if (!decode(data, size, text->written, &count, error))
        return false;
    wchar_t previous = 0;
    for (size_t i = 0, length = 0; i < count; i++) {
        const wchar_t code = text->written[i];
        const int plain = likeness((uint32_t)code);
        if (plain == BINARY)
            return refuse_binary(data, size, error);
        if (plain != INVISIBLE && !(code == '\n' && previous == '\r')) {
            text->written[length] = code;
            text->ascii[length++] = (char)plain;
        }
        previous = code;
    }
    blank_comments(text->ascii);
    return true;
}

void gf_plain_text_free(gf_plain_text *text)
{
    free(text->ascii);
    free(text->written);
}

void gf_plain_text_quote(const gf_plain_text *text, const char *start, size_t length, char *quote,
                         size_t size)
{
    char *from = (char *)(text->written + (start - text->ascii));
    size_t left = length * sizeof(wchar_t);
    size_t room = size - 1;
    iconv_t converter = open_converter("UTF-8", "WCHAR_T");
    if (converter) {
        iconv(converter, &from, &left, &quote, &room);
        iconv_close(converter);
    }
    *quote = '\0';
}

/* By Unicode's blocks, since iswalpha depends on the locale and counts foreign digits in. */
bool gf_plain_text_is_letter(const gf_plain_text *text, const char *position)
{
    static const wchar_t others[][2] = {
        {0x007F, 0x00BF},   /* Latin-1's signs and fractions */
        {0x02B0, 0x036F},   /* modifiers, with a minus sign among them */
        {0x0660, 0x066D},   /* Arabic digits */
        {0x06F0, 0x06F9},   /* Persian digits */
        {0x0966, 0x096F},   /* Devanagari digits */
        {0x09E6, 0x09EF},   /* Bengali digits */
        {0x0E50, 0x0E59},   /* Thai digits */
        {0x2000, 0x2BFF},   /* punctuation, fractions, mathematics and drawing */
        {0x2E00, 0x2E7F},   /* more punctuation */
        {0x3000, 0x303F},   /* that of East Asia */
        {0x30FC, 0x30FC},   /* what a Japanese keyboard's minus key gives */
        {0xE000, 0xF8FF},   /* private use, as in symbol fonts */
        {0xFE00, 0xFE6F},   /* small and vertical forms */
        {0xFF70, 0xFF70},   /* that minus key at half width */
        {0xFFE0, 0xFFFF},   /* wide signs, and what could not be decoded */
        {0x1D7CE, 0x1D7FF}, /* digits in mathematical styles */
    };
    if (*position != '?')
        return gf_is_letter(*position);
    const wchar_t code = text->written[position - text->ascii];
    for (size_t i = 0; i < GF_COUNT_OF(others); i++)
        if (code >= others[i][0] && code <= others[i][1])
            return false;
    return code != '?';
}
