#include "codec/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_to_write(int cause, gf_error *error)
{
    return gf_fail(error, GF_ERROR_IO, "cannot write: %s", strerror(cause));
}

bool gf_output_write(int descriptor, gf_span bytes, gf_error *error)
{
    while (bytes.size) {
        const ssize_t written = write(descriptor, bytes.data, bytes.size);
        if (written > 0)
            bytes = gf_span_after(bytes, (size_t)written);
        else if (written == 0 || errno != EINTR)
            return fail_to_write(written == 0 ? ENOSPC : errno, error);
    }
    return true;
}

bool gf_output_tell(int descriptor, uint64_t *offset)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) ||
        (fcntl(descriptor, F_GETFL) & O_APPEND))
        return false;
    const off_t position = lseek(descriptor, 0, SEEK_CUR);
    *offset = (uint64_t)position;
    return position >= 0;
}

bool gf_output_seek(int descriptor, uint64_t offset, gf_error *error)
{
    return lseek(descriptor, (off_t)offset, SEEK_SET) >= 0 || fail_to_write(errno, error);
}
