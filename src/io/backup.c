#include "io/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/content.h"

bool gf_rename_to_free_name(int folder, const char *from, const char *to)
{
    if (renameat2(folder, from, folder, to, RENAME_NOREPLACE) == 0)
        return true;
    /* NFS and FUSE may lack the flag. Any other trouble shows again below. */
    struct stat status;
    if (errno != EEXIST && fstatat(folder, to, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT && renameat(folder, from, folder, to) == 0;
    errno = EEXIST;
    return false;
}

/* A name that leaves no room for the suffix loses its end, but not half of a UTF-8 character. */
static void name_backup(const char *name, unsigned number, size_t longest, gf_backup *backup)
{
    char suffix[16];
    const size_t added = (size_t)snprintf(suffix, sizeof suffix, ".~%u~", number);
    size_t kept = strnlen(name, longest - added);
    while (kept > 0 && (name[kept] & 0xC0) == 0x80)
        kept--;
    memcpy(backup->name, name, kept);
    memcpy(backup->name + kept, suffix, added + 1);
}

/* Creating the backup's name is exclusive everywhere, and a rename is not. So an empty file takes
 * the name first, and the rename replaces only that. */
static bool move_aside(int folder, const char *name, gf_backup *backup)
{
    const int reserved =
        openat(folder, backup->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (reserved < 0)
        return false;
    close(reserved);
    backup->moved = renameat(folder, name, folder, backup->name) == 0;
    const int failure = errno;
    struct stat status;
    /* Over a network, a rename can take effect and still report failure. */
    if (!backup->moved && fstatat(folder, backup->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        status.st_size == 0)
        unlinkat(folder, backup->name, 0);
    errno = failure;
    return backup->moved;
}

static bool holds_same_bytes(int folder, const char *name, const char *backup)
{
    gf_distrust_cache(folder, backup);
    const int descriptor = gf_open_to_examine(folder, name);
    if (descriptor < 0)
        return false;
    const bool same = gf_same_content(descriptor, folder, backup);
    close(descriptor);
    return same;
}

bool gf_back_up(int folder, const char *name, gf_backup *backup)
{
    const long limit = fpathconf(folder, _PC_NAME_MAX);
    const size_t longest = limit > 32 && limit < NAME_MAX ? (size_t)limit : NAME_MAX;
    backup->moved = false;
    for (unsigned number = 1;; number++) {
        name_backup(name, number, longest, backup);
        /* Shortening a backup's own name can give that very name. */
        if (strcmp(backup->name, name) == 0)
            continue;
        /* With a link, the file keeps its name until its successor is ready to take it. */
        if (linkat(folder, name, folder, backup->name, 0) == 0 ||
            (errno != EEXIST && errno != ENOENT && move_aside(folder, name, backup)))
            return true;
        if (errno != EEXIST)
            return false;
        if (holds_same_bytes(folder, name, backup->name))
            return true;
    }
}
