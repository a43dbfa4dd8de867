#include "kernel_text/characters.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"

typedef enum {
    UTF8,
    UTF16_LITTLE,
    UTF16_BIG,
} encoding;

enum {
    INVISIBLE = -1,
    BINARY = -2,
};

/* UTF-16 without a byte order mark shows itself by the zero half of its first character. */
static encoding find_encoding(const uint8_t *bytes, size_t size)
{
    if (size < 2 || size % 2 != 0)
        return UTF8;
    if ((bytes[0] == 0xFF && bytes[1] == 0xFE) || (bytes[0] != 0 && bytes[1] == 0))
        return UTF16_LITTLE;
    if ((bytes[0] == 0xFE && bytes[1] == 0xFF) || (bytes[0] == 0 && bytes[1] != 0))
        return UTF16_BIG;
    return UTF8;
}

/* A byte that does not start a UTF-8 sequence is taken as Windows-1252. */
static uint32_t next_character(const uint8_t **cursor, const uint8_t *end, encoding form)
{
    const uint8_t *at = *cursor;
    if (form != UTF8) {
        *cursor += 2;
        return form == UTF16_BIG ? (uint32_t)at[0] << 8 | at[1] : (uint32_t)at[1] << 8 | at[0];
    }
    *cursor += 1;
    const int extra = at[0] >= 0xF0 ? 3 : at[0] >= 0xE0 ? 2 : at[0] >= 0xC2 ? 1 : 0;
    if (extra == 0 || end - at <= extra)
        return at[0];
    uint32_t code = at[0] & (0x3FU >> extra);
    for (int i = 1; i <= extra; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return at[0];
        code = code << 6 | (at[i] & 0x3FU);
    }
    *cursor += extra;
    return code;
}

static int likeness(uint32_t code)
{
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

static const char *describe_binary(const void *data, size_t size)
{
    static const struct {
        const char *signature;
        const char *description;
    } kinds[] = {
        {"\x89PNG", "this is a PNG image, not a kernel; -k takes a filter's name or a text file"},
        {"\xFF\xD8\xFF",
         "this is a JPEG image, not a kernel; -k takes a filter's name or a text file"},
        {"\x93NUMPY", "this is a binary NumPy file; write the kernel with numpy.savetxt"},
        {"MATLAB ", "this is a binary MATLAB file; write the kernel to a .csv with writematrix"},
        {"PK\3\4", "this is a spreadsheet or an archive, not text; save the kernel as CSV"},
    };
    for (size_t i = 0; i < GF_COUNT_OF(kinds); i++) {
        const size_t length = strlen(kinds[i].signature);
        if (size >= length && memcmp(data, kinds[i].signature, length) == 0)
            return kinds[i].description;
    }
    return "this is not text; a kernel file holds rows of numbers";
}

char *gf_plain_text(const void *data, size_t size, gf_error *error)
{
    char *text = calloc(size + 1, 1);
    if (!text) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    const encoding form = find_encoding(data, size);
    const uint8_t *cursor = data;
    const uint8_t *end = size ? cursor + size : cursor;
    size_t length = 0;
    for (uint32_t previous = 0; cursor != end;) {
        const uint32_t code = next_character(&cursor, end, form);
        const int plain = likeness(code);
        if (plain == BINARY) {
            gf_error_set(error, GF_ERROR_ARGUMENT, "%s", describe_binary(data, size));
            free(text);
            return NULL;
        }
        if (plain != INVISIBLE && !(code == '\n' && previous == '\r'))
            text[length++] = (char)plain;
        previous = code;
    }
    blank_comments(text);
    return text;
}
