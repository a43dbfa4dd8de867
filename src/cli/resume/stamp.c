#include "cli/resume/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#define XXH_INLINE_ALL /* for a state on the stack */
#include <xxhash.h>

#include "io/paths.h"

static file_stamp stamp_without_hash(const struct stat *status)
{
    return (file_stamp){
        .size = (uint64_t)status->st_size,
        .inode = status->st_ino,
        .changed =
            (uint64_t)status->st_ctim.tv_sec * 1000000000 + (uint64_t)status->st_ctim.tv_nsec,
    };
}

bool stamp_file(int descriptor, const char *path, file_stamp *stamp, gf_error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return gf_fail_system(error, path, "cannot read");
    *stamp = stamp_without_hash(&status);
    XXH3_state_t state;
    XXH3_64bits_reset(&state);
    char buffer[1 << 16];
    for (off_t offset = 0; offset < status.st_size;) {
        const ssize_t length = pread(descriptor, buffer, sizeof buffer, offset);
        if (length < 0)
            return gf_fail_system(error, path, "cannot read");
        if (length == 0)
            break;
        XXH3_64bits_update(&state, buffer, (size_t)length);
        offset += length;
    }
    stamp->hash = XXH3_64bits_digest(&state);
    return true;
}

bool stamp_matches(file_stamp *stamp, const char *path, bool *matches, gf_error *error)
{
    *matches = false;
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || gf_fail_system(error, path, "cannot read");
    file_stamp now = stamp_without_hash(&status);
    if (!S_ISREG(status.st_mode) || now.size != stamp->size)
        return true;
    *matches = now.inode == stamp->inode && now.changed == stamp->changed;
    if (*matches)
        return true;

    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return gf_fail_system(error, path, "cannot read");
    const bool ok = stamp_file(descriptor, path, &now, error);
    close(descriptor);
    *matches = ok && now.hash == stamp->hash;
    if (*matches)
        *stamp = now;
    return ok;
}
