#include "cli/escape.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char named_controls[] = "\t\n\r";
static const char control_letters[] = "tnr";

/* The length of the UTF-8 character at `text`, or 0 if there is none. */
static size_t decode_character(const unsigned char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = text[0];
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xC0 || text[0] > 0xF4)
        return 0;
    const size_t length = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3FU);
    }
    const bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least[length] || *code > 0x10FFFF || surrogate ? 0 : length;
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
        const size_t length = decode_character((const unsigned char *)text, &code);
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

void print_plain(FILE *stream, const char *text)
{
    print_replacing(stream, text, "", (const char *const[]){""});
}

void print_field(FILE *stream, const char *text)
{
    print_replacing(stream, text, "\\", (const char *const[]){"\\\\"});
}

void print_markup(FILE *stream, const char *text)
{
    print_replacing(stream, text, "&<>\"'",
                    (const char *const[]){"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"});
}

void print_json_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    while (*text) {
        uint32_t code = 0;
        const size_t length = decode_character((const unsigned char *)text, &code);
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

void unescape_field(char *text)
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
