#include "base/number.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool parse_decimal(const char *text, size_t length, double *value)
{
    char copy[400];
    if (length > 1 && (text[length - 1] == 'f' || text[length - 1] == 'F') &&
        !gf_is_letter(text[length - 2]))
        length--;
    if (length == 0 || length >= sizeof copy)
        return false;
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)(text[i] == ',' ? '.' : text[i]);
    copy[length] = '\0';
    /* strtod would read ImageMagick's radius and sigma, 0x2, as hexadecimal. */
    if (strpbrk(copy, "xX"))
        return false;

    /* The "C" locale is built in: asking for it allocates nothing. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    char *end = NULL;
    *value = strtod_l(copy, &end, plain);
    freelocale(plain);
    return end != copy && end[strspn(end, " ")] == '\0';
}

bool gf_parse_number(const char *text, size_t length, double *value)
{
    const char *slash = memchr(text, '/', length);
    if (!slash)
        return parse_decimal(text, length, value);
    const size_t before = (size_t)(slash - text);
    double denominator = 1;
    if (!parse_decimal(text, before, value) ||
        !parse_decimal(slash + 1, length - before - 1, &denominator))
        return false;
    *value /= denominator;
    return true;
}

bool gf_strip_raw(const char *text, size_t *length)
{
    static const char suffix[] = "raw";
    const size_t letters = sizeof suffix - 1;
    size_t end = *length;
    while (end > 0 && text[end - 1] == ' ')
        end--;
    const bool raw = end > letters && strncasecmp(text + end - letters, suffix, letters) == 0;
    if (raw)
        *length = end - letters;
    return raw;
}
