#include "base/text.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "base/integers.h"

bool gf_append_as_utf8(gf_bytes *utf8, const char *encoding, const void *text, size_t size,
                       gf_error *error)
{
    size_t room = 3 * size;
    if (size == 0 || !gf_bytes_reserve(utf8, room, error))
        return size == 0;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return errno == ENOMEM ? gf_fail_memory(error)
                               : gf_fail(error, GF_ERROR_INPUT, "iconv lacks %s", encoding);
    char *from = (char *)text;
    char *to = (char *)utf8->data + utf8->size;
    const bool ok = iconv(converter, &from, &size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    if (ok)
        utf8->size = (size_t)((uint8_t *)to - utf8->data);
    return ok || gf_fail(error, GF_ERROR_INPUT, "the text is not in %s", encoding);
}

bool gf_check_not_pointer(const void *start, size_t size, gf_error_kind kind, gf_error *error)
{
    char text[256] = {0};
    if (size)
        memcpy(text, start, gf_min_size(size, sizeof text - 1));
    const char *remedy = NULL;
    if (strstr(text, "version http") && strstr(text, "\noid sha256:"))
        remedy = "a Git LFS pointer, not the file itself; fetch that with 'git lfs pull'";
    else if (strstr(text, "/annex/objects/"))
        remedy = "a git-annex pointer, not the file itself; fetch that with 'git annex get'";
    return !remedy || gf_fail(error, kind, "this is %s", remedy);
}
