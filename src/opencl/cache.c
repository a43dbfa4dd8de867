#include "opencl/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/integers.h"

enum {
    LARGEST_ENTRY = 64 << 20
};

XXH128_hash_t gf_cl_cache_key(const gf_cl_info *info, const void *text, size_t size)
{
    const char *identity[] = {info->name, info->platform, info->driver};
    XXH64_hash_t seed = 0;
    for (size_t i = 0; i < GF_COUNT_OF(identity); i++)
        seed = XXH3_64bits_withSeed(identity[i], strlen(identity[i]), seed);
    return XXH3_128bits_withSeed(text, size, seed);
}

/* An empty GFILTER_CACHE turns the cache off. */
static bool entry_path(XXH128_hash_t key, const char *suffix, char path[PATH_MAX])
{
    static const struct {
        const char *variable, *below;
    } homes[] = {
        {"GFILTER_CACHE", ""}, {"XDG_CACHE_HOME", "/gfilter"}, {"HOME", "/.cache/gfilter"}};
    for (size_t i = 0; i < GF_COUNT_OF(homes); i++) {
        const char *folder = secure_getenv(homes[i].variable);
        if (folder && *folder)
            return snprintf(path, PATH_MAX, "%s%s/%016" PRIx64 "%016" PRIx64 "%s", folder,
                            homes[i].below, key.high64, key.low64, suffix) < PATH_MAX;
        if (folder && i == 0)
            break;
    }
    return false;
}

/* Seeded by the key, so that a file under another's name is a miss too. */
static XXH64_hash_t checksum(XXH128_hash_t key, const void *contents, size_t size)
{
    return XXH3_64bits_withSeed(contents, size, key.low64);
}

static bool read_entry(int file, XXH128_hash_t key, gf_bytes *contents)
{
    struct stat status;
    XXH64_hash_t stored = 0;
    gf_error ignored;
    /* A program is code, so only the user's own files are believed. */
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        status.st_size < (off_t)sizeof stored || status.st_size > LARGEST_ENTRY)
        return false;
    const size_t size = (size_t)status.st_size - sizeof stored;
    if (!gf_bytes_reserve(contents, size, &ignored) ||
        read(file, &stored, sizeof stored) != sizeof stored ||
        read(file, contents->data, size) != (ssize_t)size)
        return false;
    contents->size = size;
    return stored == checksum(key, contents->data, size);
}

bool gf_cl_cache_load(XXH128_hash_t key, gf_bytes *contents)
{
    char path[PATH_MAX];
    const int file = entry_path(key, "", path) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0)
        return false;
    const bool hit = read_entry(file, key, contents);
    close(file);
    if (!hit)
        gf_bytes_free(contents);
    return hit;
}

static void make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

void gf_cl_cache_store(XXH128_hash_t key, const void *contents, size_t size)
{
    char path[PATH_MAX];
    char temporary[PATH_MAX];
    if (!entry_path(key, "", path) || !entry_path(key, ".XXXXXX", temporary))
        return;
    make_parents(path);
    const int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return;
    const XXH64_hash_t sum = checksum(key, contents, size);
    const bool written =
        write(file, &sum, sizeof sum) == sizeof sum && write(file, contents, size) == (ssize_t)size;
    if (close(file) != 0 || !written || rename(temporary, path) != 0)
        unlink(temporary);
}

void gf_cl_cache_remove(XXH128_hash_t key)
{
    char path[PATH_MAX];
    if (entry_path(key, "", path))
        unlink(path);
}
