#include "cli/aliases.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wctype.h>
#include <xxhash.h>

#include "cli/signals.h"
#include "io/content.h"
#include "io/paths.h"

/* A folder that has yet to be made is no link, so `..` undoes it. */
static bool follow_component(char *folder, const char *name)
{
    char next[PATH_MAX];
    char real[PATH_MAX];
    if (snprintf(next, sizeof next, "%s/%s", folder, name) >= PATH_MAX)
        return false;
    if (realpath(next, real))
        memcpy(folder, real, strlen(real) + 1);
    else if (strcmp(name, "..") == 0)
        folder[gf_path_name(folder) - folder - (*folder == '/')] = '\0';
    else if (strcmp(name, ".") != 0)
        memcpy(folder, next, strlen(next) + 1);
    return true;
}

bool will_reach_file(const char *path, struct stat *status, char *reached)
{
    if (gf_path_is_regular_file(path, status))
        return snprintf(reached, PATH_MAX, "%s", path) < PATH_MAX;
    char rest[PATH_MAX];
    if (!strstr(path, "/..") || snprintf(rest, sizeof rest, "%s", path) >= PATH_MAX ||
        !realpath(*path == '/' ? "/" : ".", reached))
        return false;
    char *position = NULL;
    for (char *name = strtok_r(rest, "/", &position); name; name = strtok_r(NULL, "/", &position))
        if (!follow_component(reached, name))
            return false;
    return gf_path_is_regular_file(reached, status);
}

/* Returns the number of letters, or -1 for a name that is not UTF-8. */
static ssize_t decode_in_capitals(const char *path, wchar_t *letters)
{
    const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!unicode)
        return -1;
    const locale_t previous = uselocale(unicode);
    const ssize_t count = (ssize_t)mbstowcs(letters, path, PATH_MAX);
    for (ssize_t i = 0; i < count; i++)
        letters[i] = (wchar_t)towupper((wint_t)letters[i]);
    uselocale(previous);
    freelocale(unicode);
    return count;
}

uint64_t caseless_hash(const char *path)
{
    wchar_t letters[PATH_MAX];
    const size_t length = strnlen(path, PATH_MAX);
    bool is_ascii = true;
    for (size_t i = 0; i < length; i++)
        is_ascii &= isascii(path[i]);
    ssize_t count = is_ascii ? -1 : decode_in_capitals(path, letters);
    if (count < 0)
        for (count = 0; (size_t)count < length; count++)
            letters[count] = toupper((unsigned char)path[count]);
    return XXH3_64bits(letters, (size_t)count * sizeof *letters);
}

/* No call tells, and an empty folder has no name to try: so it makes one. */
static bool ignores_case(int folder)
{
    gf_temporary probe = {.owner = &temporary_files, .folder = folder};
    const int descriptor = gf_temporary_create(&probe, "", 0600);
    if (descriptor < 0)
        return false;
    char capitals[sizeof probe.name];
    for (size_t i = 0; i < sizeof capitals; i++)
        capitals[i] = (char)toupper((unsigned char)probe.name[i]);
    const bool found = faccessat(folder, capitals, F_OK, 0) == 0;
    gf_temporary_remove(&probe);
    close(descriptor);
    return found;
}

/* The deepest that exists of those in the first `length` bytes: new folders take after it. */
static int open_deepest_folder(const char *path, size_t length)
{
    for (;; length--) {
        if (length > 0 && path[length - 1] != '/')
            continue;
        char name[PATH_MAX + 1];
        snprintf(name, sizeof name, "%.*s.", (int)length, path);
        const int folder = open(name, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (folder >= 0 || length == 0)
            return folder;
    }
}

bool are_spellings_of_one_path(const char *a, const char *b)
{
    size_t shared = 0;
    while (a[shared] && a[shared] == b[shared])
        shared++;
    if (a[shared] == b[shared] || caseless_hash(a) != caseless_hash(b))
        return false;
    const int folder = open_deepest_folder(a, shared);
    if (folder < 0)
        return false;
    const bool ignored = ignores_case(folder);
    close(folder);
    return ignored;
}

typedef struct {
    uint64_t hash;
    char *real_path;
} set_entry;

static set_entry *entries_of(const spelling_set *set, size_t *count)
{
    *count = set->entries.size / sizeof(set_entry);
    return (set_entry *)set->entries.data;
}

static int by_hash(const void *a, const void *b)
{
    const set_entry *first = a;
    const set_entry *second = b;
    return (first->hash > second->hash) - (first->hash < second->hash);
}

bool spelling_set_add(spelling_set *set, const char *path, dev_t device, gf_error *error)
{
    const int descriptor = device == set->plain_device ? -1 : open(path, O_PATH | O_CLOEXEC);
    if (descriptor < 0)
        return true;
    const bool is_on_fuse = gf_is_on_fuse(descriptor);
    close(descriptor);
    if (!is_on_fuse) {
        set->plain_device = device;
        return true;
    }
    set_entry entry = {.real_path = realpath(path, NULL)};
    if (!entry.real_path)
        return errno != ENOMEM || gf_fail_memory(error);
    entry.hash = caseless_hash(entry.real_path);
    if (gf_bytes_append(&set->entries, &entry, sizeof entry, error))
        return true;
    free(entry.real_path);
    return false;
}

void spelling_set_sort(spelling_set *set)
{
    size_t count = 0;
    set_entry *entries = entries_of(set, &count);
    if (count)
        qsort(entries, count, sizeof *entries, by_hash);
}

/* Where case does not count, entries with one hash are one file, so any of them will do. */
bool spelling_set_has(const spelling_set *set, const char *path)
{
    size_t count = 0;
    const set_entry *entries = entries_of(set, &count);
    char real[PATH_MAX];
    if (count == 0 || !realpath(path, real))
        return false;
    const set_entry wanted = {.hash = caseless_hash(real)};
    const set_entry *found = bsearch(&wanted, entries, count, sizeof wanted, by_hash);
    return found && are_spellings_of_one_path(found->real_path, real);
}

void spelling_set_free(spelling_set *set)
{
    size_t count = 0;
    set_entry *entries = entries_of(set, &count);
    for (size_t i = 0; i < count; i++)
        free(entries[i].real_path);
    gf_bytes_free(&set->entries);
}
