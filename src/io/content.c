#include "io/content.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#define XXH_INLINE_ALL /* for a state on the stack */
#include <xxhash.h>

#ifndef FUSE_SUPER_MAGIC /* before the headers of Linux 5.17 */
#define FUSE_SUPER_MAGIC 0x65735546
#endif

enum {
    CHUNK = 64 << 10,
    SAMPLE = 4096,
};

static bool add_range(XXH3_state_t *state, int descriptor, off_t start, off_t end)
{
    char buffer[CHUNK];
    while (start < end) {
        const size_t wanted = end - start < CHUNK ? (size_t)(end - start) : sizeof buffer;
        const ssize_t length = pread(descriptor, buffer, wanted, start);
        if (length <= 0)
            return length == 0;
        XXH3_64bits_update(state, buffer, (size_t)length);
        start += length;
    }
    return true;
}

bool gf_hash_content(int descriptor, off_t size, uint64_t *hash)
{
    XXH3_state_t state;
    XXH3_64bits_reset(&state);
    const bool ok = add_range(&state, descriptor, 0, size);
    *hash = XXH3_64bits_digest(&state);
    return ok;
}

bool gf_hash_samples(int descriptor, off_t size, uint64_t *hash)
{
    if (size / 3 < SAMPLE)
        return gf_hash_content(descriptor, size, hash);
    XXH3_state_t state;
    XXH3_64bits_reset(&state);
    bool ok = true;
    for (off_t i = 0; ok && i < 3; i++) {
        const off_t start = (size - SAMPLE) * i / 2;
        ok = add_range(&state, descriptor, start, start + SAMPLE);
    }
    *hash = XXH3_64bits_digest(&state);
    return ok;
}

int gf_open_to_examine(int folder, const char *name)
{
    return openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

bool gf_is_on_fuse(int descriptor)
{
    struct statfs system;
    return fstatfs(descriptor, &system) == 0 && system.f_type == FUSE_SUPER_MAGIC;
}

void gf_distrust_cache(int folder, const char *name)
{
    const int descriptor = gf_open_to_examine(folder, name);
    if (descriptor < 0)
        return;
    struct statx status;
    if (gf_is_on_fuse(descriptor)) {
        statx(descriptor, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status);
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    }
    close(descriptor);
}

static bool same_bytes(int first, int second)
{
    char a[CHUNK];
    char b[CHUNK];
    for (off_t at = 0;;) {
        const ssize_t length = pread(first, a, sizeof a, at);
        if (length < 0 || pread(second, b, sizeof b, at) != length ||
            memcmp(a, b, (size_t)length) != 0)
            return false;
        if (length == 0)
            return true;
        at += length;
    }
}

bool gf_same_content(int descriptor, int folder, const char *name)
{
    struct stat ours;
    struct stat theirs;
    if (fstat(descriptor, &ours) != 0 || fstatat(folder, name, &theirs, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(theirs.st_mode) || ours.st_size != theirs.st_size)
        return false;
    const int other = gf_open_to_examine(folder, name);
    if (other < 0)
        return false;
    const bool same = same_bytes(descriptor, other);
    close(other);
    return same;
}
