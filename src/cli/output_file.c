/* A temporary file is named after its target and locked while its writer lives. So whoever next
 * writes the same target finds what a killed process left, and can tell that it is abandoned. */
#include "cli/output_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/queue.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <xxhash.h>

#include "cli/paths.h"

enum {
    MAX_LINKS = 40,
    WRITE_BEHIND_STEP = 512 << 10,
    MAX_WRITERS = 100, /* of one target at once */
};

struct output_file {
    const char *path;
    int descriptor;
    FILE *stream;
    int folder; /* holds `name` and `temporary` */
    char name[NAME_MAX + 1];
    char temporary[32]; /* empty when writing directly */
    bool replaces;
    struct stat replaced;
    off_t written_behind;
    LIST_ENTRY(output_file) link;
};

static LIST_HEAD(, output_file) temporaries = LIST_HEAD_INITIALIZER(temporaries);
static pthread_mutex_t temporaries_lock = PTHREAD_MUTEX_INITIALIZER;

bool is_temporary_name(const char *name)
{
    return fnmatch(".gfilter-????????????????.tmp", name, 0) == 0;
}

static bool is_named(int descriptor, int folder, const char *name)
{
    struct stat opened;
    struct stat named;
    return fstat(descriptor, &opened) == 0 &&
           fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && same_file(&opened, &named);
}

static bool remove_if_abandoned(int folder, const char *name)
{
    const int descriptor = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const bool in_use = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    const bool removed =
        !in_use && is_named(descriptor, folder, name) && unlinkat(folder, name, 0) == 0;
    close(descriptor);
    return removed;
}

void output_files_sweep(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (is_temporary_name(entry->d_name))
            remove_if_abandoned(dirfd(entries), entry->d_name);
    closedir(entries);
}

void output_files_abandon(void)
{
    pthread_mutex_lock(&temporaries_lock);
    const output_file *file = NULL;
    LIST_FOREACH(file, &temporaries, link)
    {
        unlinkat(file->folder, file->temporary, 0);
    }
}

/* Moves `folder` and `name` on to `path`, which is relative to `folder`, and is cut short. */
static bool step_to(output_file *file, char *path)
{
    const size_t start = (size_t)(path_name(path) - path);
    if (snprintf(file->name, sizeof file->name, "%s", path + start) > NAME_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    path[start] = '\0';
    const int folder = openat(file->folder, start ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    if (file->folder >= 0)
        close(file->folder);
    file->folder = folder;
    return true;
}

/* /dev/stdout leads to such a link: it stands for an open file, not for a name. */
static bool is_descriptor_link(const output_file *file)
{
    struct statfs system;
    return fstatfs(file->folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* Follows links by hand, since their target need not exist yet. */
static bool find_target(output_file *file)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s", file->path) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (int links = 0; links < MAX_LINKS; links++) {
        if (!step_to(file, path))
            return false;
        file->replaces =
            fstatat(file->folder, file->name, &file->replaced, AT_SYMLINK_NOFOLLOW) == 0;
        if (!file->replaces)
            return errno == ENOENT && *file->name;
        if (!S_ISLNK(file->replaced.st_mode) || is_descriptor_link(file))
            return true;
        const ssize_t length = readlinkat(file->folder, file->name, path, sizeof path - 1);
        if (length < 0)
            return false;
        path[length] = '\0';
    }
    errno = ELOOP;
    return false;
}

static void forget_temporary(output_file *file)
{
    pthread_mutex_lock(&temporaries_lock);
    LIST_REMOVE(file, link);
    pthread_mutex_unlock(&temporaries_lock);
    *file->temporary = '\0';
}

static bool try_temporary(output_file *file, const char *name)
{
    /* Nobody may read the new version of a private file before it has the old one's permissions. */
    const mode_t mode = file->replaces ? 0600 : 0666;
    pthread_mutex_lock(&temporaries_lock);
    file->descriptor = openat(file->folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file->descriptor >= 0) {
        memcpy(file->temporary, name, sizeof file->temporary);
        LIST_INSERT_HEAD(&temporaries, file, link);
    }
    pthread_mutex_unlock(&temporaries_lock);
    if (file->descriptor < 0)
        return false;

    flock(file->descriptor, LOCK_EX);
    if (is_named(file->descriptor, file->folder, name))
        return true;
    /* Another process took it for abandoned in the moment before it was locked. */
    forget_temporary(file);
    close(file->descriptor);
    file->descriptor = -1;
    errno = EEXIST;
    return false;
}

static bool create_temporary(output_file *file)
{
    for (uint64_t writer = 0; writer < MAX_WRITERS;) {
        char name[sizeof file->temporary];
        snprintf(name, sizeof name, ".gfilter-%016" PRIx64 ".tmp",
                 (uint64_t)XXH3_64bits_withSeed(file->name, strlen(file->name), writer));
        if (try_temporary(file, name))
            return true;
        if (errno != EEXIST)
            return false;
        if (!remove_if_abandoned(file->folder, name))
            writer++;
    }
    errno = EBUSY;
    return false;
}

static bool open_descriptor(output_file *file)
{
    if (path_is_standard(file->path)) {
        file->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        return file->descriptor >= 0;
    }
    if (!find_target(file))
        return false;
    if (!file->replaces)
        return create_temporary(file);
    if (!S_ISREG(file->replaced.st_mode)) {
        file->descriptor = open(file->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
        return file->descriptor >= 0;
    }
    /* A rename would get round write protection, which the owner set for a reason. */
    return faccessat(file->folder, file->name, W_OK, 0) == 0 && create_temporary(file);
}

output_file *output_file_open(const char *path, gf_error *error)
{
    output_file *file = malloc(sizeof *file);
    if (!file) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    *file = (output_file){.path = path, .descriptor = -1, .folder = AT_FDCWD};
    if (open_descriptor(file))
        return file;
    set_system_error(error, path, "cannot write");
    output_file_close(file);
    return NULL;
}

int output_file_descriptor(const output_file *file)
{
    return file->descriptor;
}

FILE *output_file_stream(output_file *file, gf_error *error)
{
    if (!file->stream && !(file->stream = fdopen(file->descriptor, "w")))
        set_system_error(error, file->path, "cannot write");
    return file->stream;
}

void output_file_write_behind(output_file *file)
{
    if (!file->replaces || !*file->temporary)
        return;
    const off_t end = lseek(file->descriptor, 0, SEEK_CUR) / WRITE_BEHIND_STEP * WRITE_BEHIND_STEP;
    if (end <= file->written_behind)
        return;
    sync_file_range(file->descriptor, file->written_behind, end - file->written_behind,
                    SYNC_FILE_RANGE_WRITE);
    file->written_behind = end;
}

/* Access control lists, tags and ratings: as many as the file system and our rights allow. */
static void copy_attributes(const output_file *file)
{
    const ssize_t size = listxattr(file->path, NULL, 0);
    char *names = size > 0 ? malloc((size_t)size + XATTR_SIZE_MAX) : NULL;
    if (!names)
        return;
    char *value = names + size;
    const ssize_t listed = listxattr(file->path, names, (size_t)size);
    for (ssize_t at = 0; at < listed; at += (ssize_t)strlen(names + at) + 1) {
        const ssize_t length = getxattr(file->path, names + at, value, XATTR_SIZE_MAX);
        if (length >= 0)
            fsetxattr(file->descriptor, names + at, value, (size_t)length, 0);
    }
    free(names);
}

static bool copy_permissions(const output_file *file)
{
    const struct stat *old = &file->replaced;
    mode_t mode = old->st_mode & ALLPERMS;
    /* Only root can give a file away. If the group changes too, it gets what everyone had. */
    if (fchown(file->descriptor, old->st_uid, old->st_gid) != 0 &&
        fchown(file->descriptor, (uid_t)-1, old->st_gid) != 0)
        mode = (mode & (S_IRWXU | S_IRWXO)) | (mode & S_IRWXO) << 3;
    copy_attributes(file);
    /* A memory card's file system has no permissions to set. */
    return fchmod(file->descriptor, mode) == 0 || errno == EPERM || errno == ENOTSUP;
}

static bool flush(const output_file *file)
{
    if (file->stream && (fflush(file->stream) != 0 || ferror(file->stream)))
        return false;
    /* Network file systems report a full disk on close. Closing a copy keeps the lock. */
    const int copy = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) == 0;
}

static bool rename_temporary(output_file *file)
{
    if (file->replaces && !(copy_permissions(file) && fsync(file->descriptor) == 0))
        return false;
    /* Where locks do not work, the name may by now be another writer's. */
    if (!is_named(file->descriptor, file->folder, file->temporary)) {
        forget_temporary(file);
        errno = EBUSY;
        return false;
    }
    if (renameat(file->folder, file->temporary, file->folder, file->name) != 0)
        return false;
    forget_temporary(file);
    return true;
}

bool output_file_commit(output_file *file, gf_error *error)
{
    return (flush(file) && (!*file->temporary || rename_temporary(file))) ||
           fail_system(error, file->path, "cannot write");
}

void output_file_close(output_file *file)
{
    if (!file)
        return;
    if (*file->temporary) {
        unlinkat(file->folder, file->temporary, 0);
        forget_temporary(file);
    }
    if (file->stream)
        fclose(file->stream);
    else if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->folder >= 0)
        close(file->folder);
    free(file);
}
