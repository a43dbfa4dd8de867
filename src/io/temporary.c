/* A temporary file is named after its target and locked while its writer lives. So whoever next
 * writes the same target finds what a killed process left, and can tell that it is abandoned. */
#include "io/temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/content.h"
#include "io/paths.h"

enum {
    MAX_WRITERS = 100, /* of one target at once */
    WRITABLE = S_IWUSR | S_IWGRP | S_IWOTH,
};

bool gf_is_temporary_name(const char *name)
{
    return fnmatch(".gfilter-????????????????.tmp", name, 0) == 0;
}

static void name_temporary(const char *target, uint64_t writer, char *name)
{
    snprintf(name, GF_TEMPORARY_NAME_SIZE, ".gfilter-%016" PRIx64 ".tmp",
             (uint64_t)XXH3_64bits_withSeed(target, strlen(target), writer));
}

static bool is_in_use(int descriptor)
{
    return flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

int gf_temporary_open_rival(const char *path)
{
    const char *target = gf_path_name(path);
    char name[GF_TEMPORARY_NAME_SIZE];
    name_temporary(target, 0, name);
    char beside[PATH_MAX + GF_TEMPORARY_NAME_SIZE];
    snprintf(beside, sizeof beside, "%.*s%s", (int)(target - path), path, name);
    const int descriptor = gf_open_to_examine(AT_FDCWD, beside);
    if (descriptor < 0 || is_in_use(descriptor))
        return descriptor;
    close(descriptor);
    return -1;
}

static bool is_named(int descriptor, int folder, const char *name, struct stat *opened)
{
    struct stat named;
    return fstat(descriptor, opened) == 0 &&
           fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && gf_same_file(opened, &named);
}

bool gf_temporary_is_intact(const gf_temporary *temporary, int descriptor)
{
    struct stat status;
    return is_named(descriptor, temporary->folder, temporary->name, &status);
}

/* Write protection is what tells a preserved file from an abandoned one. */
static bool remove_if_abandoned(int folder, const char *name)
{
    const int descriptor = gf_open_to_examine(folder, name);
    if (descriptor < 0)
        return false;
    struct stat status;
    const bool removed = !is_in_use(descriptor) && is_named(descriptor, folder, name, &status) &&
                         status.st_mode & WRITABLE && unlinkat(folder, name, 0) == 0;
    close(descriptor);
    return removed;
}

void gf_temporaries_sweep(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (gf_is_temporary_name(entry->d_name))
            remove_if_abandoned(dirfd(entries), entry->d_name);
    closedir(entries);
}

void gf_temporaries_hold(gf_temporaries *all)
{
    if (all)
        pthread_rwlock_rdlock(&all->running);
}

void gf_temporaries_release(gf_temporaries *all)
{
    if (all)
        pthread_rwlock_unlock(&all->running);
}

void gf_temporaries_abandon(gf_temporaries *all)
{
    pthread_rwlock_wrlock(&all->running);
    pthread_mutex_lock(&all->list_lock);
    const gf_temporary *temporary = NULL;
    LIST_FOREACH(temporary, &all->list, link)
    {
        unlinkat(temporary->folder, temporary->name, 0);
    }
}

static void remember(gf_temporary *temporary, const char *name)
{
    memcpy(temporary->name, name, sizeof temporary->name);
    if (!temporary->owner)
        return;
    pthread_mutex_lock(&temporary->owner->list_lock);
    LIST_INSERT_HEAD(&temporary->owner->list, temporary, link);
    pthread_mutex_unlock(&temporary->owner->list_lock);
}

void gf_temporary_forget(gf_temporary *temporary)
{
    if (temporary->owner) {
        pthread_mutex_lock(&temporary->owner->list_lock);
        LIST_REMOVE(temporary, link);
        pthread_mutex_unlock(&temporary->owner->list_lock);
    }
    *temporary->name = '\0';
}

void gf_temporary_preserve(gf_temporary *temporary, int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) == 0)
        fchmod(descriptor, status.st_mode & ALLPERMS & ~(mode_t)WRITABLE);
    gf_temporary_forget(temporary);
}

void gf_temporary_remove(gf_temporary *temporary)
{
    if (!*temporary->name)
        return;
    unlinkat(temporary->folder, temporary->name, 0);
    gf_temporary_forget(temporary);
}

static int try_name(gf_temporary *temporary, const char *name, mode_t mode)
{
    gf_temporaries_hold(temporary->owner);
    const int descriptor =
        openat(temporary->folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor >= 0)
        remember(temporary, name);
    gf_temporaries_release(temporary->owner);
    if (descriptor < 0)
        return -1;

    flock(descriptor, LOCK_EX);
    if (gf_temporary_is_intact(temporary, descriptor))
        return descriptor;
    /* Another process took it for abandoned in the moment before it was locked. */
    gf_temporary_forget(temporary);
    close(descriptor);
    errno = EEXIST;
    return -1;
}

int gf_temporary_create(gf_temporary *temporary, const char *target, mode_t mode)
{
    for (uint64_t writer = 0; writer < MAX_WRITERS;) {
        char name[GF_TEMPORARY_NAME_SIZE] = "";
        name_temporary(target, writer, name);
        const int descriptor = try_name(temporary, name, mode);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
        if (!remove_if_abandoned(temporary->folder, name))
            writer++;
    }
    errno = EBUSY;
    return -1;
}
