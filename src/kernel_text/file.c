/* Kernel text from a file or a pipe. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel_text/kernel_text.h"

static bool fail_from_errno(gf_error *error)
{
    if (errno == EISDIR)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "this is a folder, not a kernel file; name a file in it, or add it to "
                       "GFILTER_PATH");
    return gf_fail(error, GF_ERROR_IO, "cannot read the kernel file: %s", strerror(errno));
}

/* Stops just past the limit, so that an endless pipe is refused too. */
static bool read_text(int descriptor, gf_bytes *text, gf_error *error)
{
    enum {
        PIECE = 1 << 16
    };
    while (text->size <= GF_MAX_KERNEL_TEXT) {
        if (!gf_bytes_reserve(text, PIECE, error))
            return false;
        const ssize_t count = read(descriptor, text->data + text->size, PIECE);
        if (count == 0)
            break;
        if (count > 0)
            text->size += (size_t)count;
        else if (errno != EINTR)
            return fail_from_errno(error);
    }
    return true;
}

static gf_kernel_format format_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    const bool libvips = dot && (strcasecmp(dot, ".mat") == 0 || strcasecmp(dot, ".con") == 0);
    return libvips ? GF_KERNEL_LIBVIPS : GF_KERNEL_ROWS;
}

bool gf_load_kernel(const char *path, gf_kernel *kernel, double *offset, gf_error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return fail_from_errno(error);
    gf_bytes text = {0};
    const bool loaded =
        read_text(descriptor, &text, error) &&
        gf_parse_kernel(text.data, text.size, format_of(path), kernel, offset, error);
    /* The better message, if it applies. */
    if (!loaded)
        gf_check_not_pointer(text.data, text.size, GF_ERROR_ARGUMENT, error);
    close(descriptor);
    gf_bytes_free(&text);
    return loaded;
}
