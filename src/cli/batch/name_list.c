#include "cli/batch/name_list.h"

#include <iconv.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/bytes.h"
#include "io/paths.h"

static const char byte_order_mark[] = "\xEF\xBB\xBF";
/* With Ctrl-Z, which `copy` puts after the lists that it joins. */
static const char blanks[] = " \t\x1A";

static bool read_whole(const char *path, gf_bytes *text, gf_error *error)
{
    FILE *stream = gf_path_is_standard(path) ? stdin : fopen(path, "re");
    if (!stream)
        return gf_fail_system(error, path, "cannot read");
    bool ok = true;
    do {
        if ((ok = gf_bytes_reserve(text, BUFSIZ, error)))
            text->size += fread(text->data + text->size, 1, BUFSIZ, stream);
        ok = ok && (!ferror(stream) || gf_fail_system(error, path, "cannot read"));
    } while (ok && !feof(stream));
    if (stream != stdin)
        fclose(stream);
    return ok;
}

/* PowerShell's `>` writes UTF-16, with a mark. Any other list holds the bytes of the names. */
static bool decode(const char *path, gf_bytes *text, gf_error *error)
{
    if (text->size < 2 ||
        (memcmp(text->data, "\xFF\xFE", 2) != 0 && memcmp(text->data, "\xFE\xFF", 2) != 0))
        return true;
    gf_bytes decoded = {0};
    size_t room = 2 * text->size;
    if (!gf_bytes_reserve(&decoded, room, error))
        return false;
    char *in = (char *)text->data;
    char *out = (char *)decoded.data;
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    const bool opened = (intptr_t)decoder != -1;
    const bool ok = (opened && iconv(decoder, &in, &text->size, &out, &room) != (size_t)-1) ||
                    gf_fail_system(error, path, "cannot read it as UTF-16; save it as UTF-8");
    if (opened)
        iconv_close(decoder);
    decoded.size = (size_t)(out - (char *)decoded.data);
    gf_bytes_free(text);
    *text = decoded;
    return ok;
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* The line without blanks and quotes around it, and with slashes for backslashes. */
static void clean(const char *line, char name[PATH_MAX])
{
    line += strspn(line, blanks);
    int length = (int)strnlen(line, PATH_MAX);
    while (length > 0 && strchr(blanks, line[length - 1]))
        length--;
    const int quoted = length >= 2 && line[0] == '"' && line[length - 1] == '"';
    snprintf(name, PATH_MAX, "%.*s", length - 2 * quoted, line + quoted);
    for (char *backslash = name; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
}

/* A missing file is reported as the list spells it. */
static bool take_line(const char *line, name_visitor *visit, void *context, gf_error *error)
{
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    if (exists(line))
        return visit(context, line, error);
    char name[PATH_MAX];
    clean(line, name);
    return !*name || visit(context, exists(name) ? name : line, error);
}

static bool take_lines(char *text, name_visitor *visit, void *context, gf_error *error)
{
    bool ok = true;
    for (char *line; ok && (line = strsep(&text, "\n"));) {
        if (exists(line))
            ok = visit(context, line, error);
        else
            while (ok && line)
                ok = take_line(strsep(&line, "\r"), visit, context, error);
    }
    return ok;
}

static bool take_literally(const char *text, const char *end, name_visitor *visit, void *context,
                           gf_error *error)
{
    for (; text < end; text += strlen(text) + 1)
        if (*text && !visit(context, text, error))
            return false;
    return true;
}

bool read_name_list(const char *path, bool null_separated, name_visitor *visit, void *context,
                    gf_error *error)
{
    gf_bytes bytes = {0};
    bool ok = read_whole(path, &bytes, error) && (null_separated || decode(path, &bytes, error)) &&
              gf_bytes_append(&bytes, "", 1, error);
    char *text = (char *)bytes.data;
    if (ok && null_separated)
        ok = take_literally(text, text + bytes.size, visit, context, error);
    else if (ok && strlen(text) + 1 < bytes.size)
        ok =
            gf_fail(error, GF_ERROR_ARGUMENT,
                    "%s: holds NUL bytes; add -0 if they end the names, or save it as UTF-8", path);
    else if (ok)
        ok = take_lines(text, visit, context, error);
    gf_bytes_free(&bytes);
    return ok;
}
