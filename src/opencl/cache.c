#include "opencl/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/integers.h"

enum {
    LARGEST_ENTRY = GF_CL_CACHE_BYTES / 2,
    /* Trimming goes well below the bound, so that it is rarely needed. */
    BYTES_AFTER_TRIMMING = GF_CL_CACHE_BYTES / 4 * 3,
    BLOCK_BYTES = 4096, /* that even the smallest file takes */
    KEY_DIGITS = 32,
    /* An entry's time is that of its last use, to within this, which spares most runs a write. */
    STALE_SECONDS = 3600,
};

#define TEMPORARY_MARK ".gfilter-"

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
    struct stat status;
    if (hit && fstat(file, &status) == 0 && status.st_mtime < time(NULL) - STALE_SECONDS)
        futimens(file, NULL);
    close(file);
    if (!hit)
        gf_bytes_free(contents);
    return hit;
}

bool gf_cl_cache_read(XXH128_hash_t key, void *record, size_t size)
{
    gf_bytes contents = {0};
    const bool hit = gf_cl_cache_load(key, &contents) && contents.size == size;
    if (hit)
        memcpy(record, contents.data, size);
    gf_bytes_free(&contents);
    return hit;
}

typedef struct {
    char name[KEY_DIGITS + sizeof TEMPORARY_MARK "XXXXXX"];
    struct timespec used;
    size_t size;
} candidate;

static bool is_named_like_ours(const char *name)
{
    const char *rest = name + strspn(name, "0123456789abcdef");
    return rest == name + KEY_DIGITS &&
           (!*rest || (strlen(rest) == strlen(TEMPORARY_MARK "XXXXXX") &&
                       strncmp(rest, TEMPORARY_MARK, strlen(TEMPORARY_MARK)) == 0));
}

/* Returns the size of them all. */
static size_t list_candidates(DIR *folder, gf_bytes *list)
{
    size_t total = 0;
    gf_error ignored;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (!is_named_like_ours(entry->d_name) ||
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode) || status.st_uid != geteuid())
            continue;
        candidate found = {.used = status.st_mtim,
                           .size = gf_round_up((size_t)status.st_size, BLOCK_BYTES)};
        memcpy(found.name, entry->d_name, strlen(entry->d_name));
        total += gf_bytes_append(list, &found, sizeof found, &ignored) ? found.size : 0;
    }
    return total;
}

/* The folder may be anyone's, and other programs too name files by a hash. So an entry must prove
 * itself by its checksum. A temporary file is one that a killed process left. */
static bool is_ours(DIR *folder, const char *name)
{
    if (name[KEY_DIGITS])
        return true;
    const XXH128_hash_t key = {.low64 = strtoull(name + KEY_DIGITS / 2, NULL, 16)};
    const int file = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (file < 0)
        return false;
    gf_bytes contents = {0};
    const bool ours = read_entry(file, key, &contents);
    gf_bytes_free(&contents);
    close(file);
    return ours;
}

static int newest_first(const void *a, const void *b)
{
    const struct timespec *first = &((const candidate *)a)->used;
    const struct timespec *second = &((const candidate *)b)->used;
    if (first->tv_sec != second->tv_sec)
        return first->tv_sec < second->tv_sec ? 1 : -1;
    return (first->tv_nsec < second->tv_nsec) - (first->tv_nsec > second->tv_nsec);
}

/* Needs no lock: to another process an entry that goes is a miss, and one that it has open stays
 * readable. */
static void trim(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    gf_bytes list = {0};
    if (list_candidates(folder, &list) > GF_CL_CACHE_BYTES) {
        candidate *candidates = (void *)list.data;
        const size_t count = list.size / sizeof *candidates;
        qsort(candidates, count, sizeof *candidates, newest_first);
        size_t total = 0;
        for (size_t i = 0; i < count; i++) {
            if (!is_ours(folder, candidates[i].name))
                continue;
            total += candidates[i].size;
            if (total > BYTES_AFTER_TRIMMING)
                unlinkat(dirfd(folder), candidates[i].name, 0);
        }
    }
    gf_bytes_free(&list);
    closedir(folder);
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
    if (size > LARGEST_ENTRY - sizeof(XXH64_hash_t) || !entry_path(key, "", path) ||
        !entry_path(key, TEMPORARY_MARK "XXXXXX", temporary))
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
    path[strlen(path) - KEY_DIGITS] = '\0';
    trim(path);
}

void gf_cl_cache_remove(XXH128_hash_t key)
{
    char path[PATH_MAX];
    if (entry_path(key, "", path))
        unlink(path);
}
