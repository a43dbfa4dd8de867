#include "cli/resume/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "io/content.h"
#include "io/paths.h"

/* A memory card keeps times in steps of 10 ms to 2 s. Until that step is over, the file can change
 * again without showing it. */
static bool may_change_unseen(struct timespec changed)
{
    return changed.tv_nsec % 10000000 == 0 && changed.tv_sec + 2 >= time(NULL);
}

file_stamp stamp_without_hash(const struct stat *status)
{
    return (file_stamp){
        .size = (uint64_t)status->st_size,
        .inode = status->st_ino,
        .changed = may_change_unseen(status->st_ctim) ? 0 : gf_nanoseconds(status->st_ctim),
    };
}

bool stamp_file(int descriptor, const char *path, file_stamp *stamp, gf_error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return gf_fail_system(error, path, "cannot read");
    *stamp = stamp_without_hash(&status);
    return gf_hash_content(descriptor, status.st_size, &stamp->hash) ||
           gf_fail_system(error, path, "cannot read");
}

bool stamp_path(const char *path, file_stamp *stamp, gf_error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return gf_fail_system(error, path, "cannot read");
    const bool ok = stamp_file(descriptor, path, stamp, error);
    close(descriptor);
    return ok;
}

bool stamp_is_current(const file_stamp *old, const file_stamp *now)
{
    return old->changed && now->changed == old->changed && now->inode == old->inode &&
           now->size == old->size;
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
    *matches = stamp_is_current(stamp, &now);
    if (*matches)
        return true;
    if (!stamp_path(path, &now, error))
        return false;
    *matches = now.hash == stamp->hash;
    if (*matches)
        *stamp = now;
    return true;
}
