#include "base/escape.h"

#include <ctype.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_CHARACTER = 4,
    LAST_CODE_POINT = 0x10FFFF,
};

static const char named_controls[] = "\t\n\r";
static const char control_letters[] = "tnr";

/* The length of the UTF-8 character at `text`, or 0 if there is none. */
static size_t decode_character(const char *text, uint32_t *code)
{
    *code = (unsigned char)*text;
    if (isascii(*text))
        return 1;
    /* Without memory for this, the bytes are escaped, which loses nothing. */
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)decoder == -1)
        return 0;
    /* With room for one character, it stops behind the first. */
    wchar_t character = 0;
    char *in = (char *)text;
    iconv(decoder, &in, &(size_t){strnlen(text, LONGEST_CHARACTER)}, &(char *){(char *)&character},
          &(size_t){sizeof character});
    iconv_close(decoder);
    *code = (uint32_t)character;
    return *code <= LAST_CODE_POINT ? (size_t)(in - text) : 0;
}

/* Terminals obey both ranges of control characters, and XML forbids U+FFFE and U+FFFF. */
static bool is_printable(uint32_t code)
{
    return code >= 0x20 && (code < 0x7F || code > 0x9F) && (code | 1) != 0xFFFF;
}

/* Each character of `special` is printed as the replacement with the same index. */
static void print_replacing(FILE *stream, const char *text, const char *special,
                            const char *const *replacements)
{
    while (*text) {
        uint32_t code = 0;
        const size_t length = decode_character(text, &code);
        if (length > 0 && is_printable(code)) {
            const char *found = strchr(special, *text);
            if (found)
                fputs(replacements[found - special], stream);
            else
                fwrite(text, 1, length, stream);
            text += length;
            continue;
        }
        const char *named = strchr(named_controls, *text);
        if (named)
            fprintf(stream, "\\%c", control_letters[named - named_controls]);
        else
            fprintf(stream, "\\x%02x", (unsigned char)*text);
        text++;
    }
}

void gf_print_plain(FILE *stream, const char *text)
{
    print_replacing(stream, text, "", (const char *const[]){""});
}

void gf_print_field(FILE *stream, const char *text)
{
    print_replacing(stream, text, "\\", (const char *const[]){"\\\\"});
}

void gf_print_markup(FILE *stream, const char *text)
{
    print_replacing(stream, text, "&<>\"'",
                    (const char *const[]){"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"});
}

void gf_print_markdown_text(FILE *stream, const char *text)
{
    print_replacing(stream, text, "&<|\\`*_[~$",
                    (const char *const[]){"&amp;", "&lt;", "\\|", "\\\\", "\\`", "\\*", "\\_",
                                          "\\[", "\\~", "\\$"});
}

void gf_print_json_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    while (*text) {
        uint32_t code = 0;
        const size_t length = decode_character(text, &code);
        if (length == 0)
            fprintf(stream, "\\udc%02x", (unsigned char)*text);
        else if (!is_printable(code))
            fprintf(stream, "\\u%04x", code);
        else if (code == '"' || code == '\\')
            fprintf(stream, "\\%c", *text);
        else
            fwrite(text, 1, length, stream);
        text += length ? length : 1;
    }
    fputc('"', stream);
}

void gf_unescape_field(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (in[0] != '\\' || !in[1]) {
            *out++ = *in;
            continue;
        }
        const char *letter = strchr(control_letters, *++in);
        if (letter) {
            *out++ = named_controls[letter - control_letters];
        } else if (*in == 'x' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2])) {
            *out++ = (char)strtol((const char[]){in[1], in[2], '\0'}, NULL, 16);
            in += 2;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
}
