#include "io/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "io/backup.h"
#include "io/content.h"
#include "io/paths.h"

enum {
    MAX_LINKS = 40,
    WRITE_BEHIND_STEP = 512 << 10,
    MAX_ATTEMPTS = 100, /* to take a name that others keep writing to */
};

struct gf_output_file {
    const char *path;
    gf_output_options options;
    struct stat source;
    bool keeps_source;

    int folder;                 /* holds `name` and `temporary` */
    char folder_text[PATH_MAX]; /* for messages: empty, or ends in a slash */
    char name[NAME_MAX + 1];
    bool replaces;
    struct stat replaced;

    gf_temporary temporary; /* without a name when writing directly */
    int descriptor;
    FILE *stream;
    off_t written_behind;
    bool hashed;
    uint64_t hash;
};

static bool fail_writing(const gf_output_file *file, gf_error *error)
{
    return gf_fail_system(error, file->path, "cannot write");
}

static bool open_folder(gf_output_file *file, const char *path, gf_error *error)
{
    const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
    int folder = openat(file->folder, *path ? path : ".", flags);
    if (folder < 0 && file->folder == AT_FDCWD && file->options.make_folders) {
        if (!gf_make_parent_folders(file->path, error))
            return false;
        folder = open(*path ? path : ".", flags);
    }
    const int failure = errno;
    const size_t start = *path == '/' ? 0 : strlen(file->folder_text);
    snprintf(file->folder_text + start, sizeof file->folder_text - start, "%s", path);
    if (folder < 0)
        return gf_fail(error, GF_ERROR_IO, "%s: cannot write into the folder %s: %s", file->path,
                       *file->folder_text ? file->folder_text : ".", strerror(failure));
    if (file->folder >= 0)
        close(file->folder);
    file->folder = folder;
    return true;
}

/* Moves `folder` and `name` on to `path`, which is relative to `folder`, and is cut short. */
static bool step_to(gf_output_file *file, char *path, gf_error *error)
{
    const size_t start = (size_t)(gf_path_name(path) - path);
    if (snprintf(file->name, sizeof file->name, "%s", path + start) > NAME_MAX) {
        errno = ENAMETOOLONG;
        return fail_writing(file, error);
    }
    path[start] = '\0';
    return open_folder(file, path, error);
}

/* /dev/stdout leads to such a link: it stands for an open file, not for a name. */
static bool is_descriptor_link(const gf_output_file *file)
{
    struct statfs system;
    return fstatfs(file->folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* Sets `replaces` and `replaced` by what has the name now. */
static bool look_at_target(gf_output_file *file)
{
    file->replaces = fstatat(file->folder, file->name, &file->replaced, AT_SYMLINK_NOFOLLOW) == 0;
    return file->replaces || (errno == ENOENT && *file->name);
}

/* Follows links by hand, since their target need not exist yet. */
static bool find_target(gf_output_file *file, gf_error *error)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s", file->path) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return fail_writing(file, error);
    }
    for (int links = 0; links < MAX_LINKS; links++) {
        if (!step_to(file, path, error))
            return false;
        if (!look_at_target(file))
            return fail_writing(file, error);
        if (!file->replaces || !S_ISLNK(file->replaced.st_mode) || is_descriptor_link(file))
            return true;
        const ssize_t length = readlinkat(file->folder, file->name, path, sizeof path - 1);
        if (length < 0)
            return fail_writing(file, error);
        path[length] = '\0';
    }
    errno = ELOOP;
    return fail_writing(file, error);
}

static int open_target(gf_output_file *file)
{
    if (file->replaces && !S_ISREG(file->replaced.st_mode))
        return open(file->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    /* A rename would get round write protection, which the owner set for a reason. */
    if (file->replaces && faccessat(file->folder, file->name, W_OK, 0) != 0 && errno != ENOENT)
        return -1;
    file->temporary = (gf_temporary){.owner = file->options.temporaries, .folder = file->folder};
    /* Nobody may read the new version of a private file before it has the old one's permissions. */
    return gf_temporary_create(&file->temporary, file->name, file->replaces ? 0600 : 0666);
}

static bool open_descriptor(gf_output_file *file, gf_error *error)
{
    const bool is_standard = gf_path_is_standard(file->path);
    if (!is_standard && !find_target(file, error))
        return false;
    file->descriptor = is_standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open_target(file);
    return file->descriptor >= 0 || fail_writing(file, error);
}

gf_output_file *gf_output_file_open(const char *path, const gf_output_options *options,
                                    gf_error *error)
{
    gf_output_file *file = malloc(sizeof *file);
    if (!file) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    *file =
        (gf_output_file){.path = path, .options = *options, .descriptor = -1, .folder = AT_FDCWD};
    if (options->source)
        file->source = *options->source;
    file->options.source = S_ISREG(file->source.st_mode) ? &file->source : NULL;
    if (open_descriptor(file, error))
        return file;
    gf_output_file_close(file);
    return NULL;
}

int gf_output_file_descriptor(const gf_output_file *file)
{
    return file->descriptor;
}

FILE *gf_output_file_stream(gf_output_file *file, gf_error *error)
{
    if (!file->stream && !(file->stream = fdopen(file->descriptor, "w")))
        fail_writing(file, error);
    return file->stream;
}

void gf_output_file_write_behind(gf_output_file *file)
{
    if (!file->replaces || !*file->temporary.name)
        return;
    const off_t end = lseek(file->descriptor, 0, SEEK_CUR) / WRITE_BEHIND_STEP * WRITE_BEHIND_STEP;
    if (end <= file->written_behind)
        return;
    sync_file_range(file->descriptor, file->written_behind, end - file->written_behind,
                    SYNC_FILE_RANGE_WRITE);
    file->written_behind = end;
}

void gf_output_file_keep_source(gf_output_file *file)
{
    file->keeps_source = true;
}

bool gf_output_file_hash(gf_output_file *file, uint64_t *hash, gf_error *error)
{
    struct stat status;
    file->hashed = file->hashed || (fstat(file->descriptor, &status) == 0 &&
                                    gf_hash_content(file->descriptor, status.st_size, &file->hash));
    *hash = file->hash;
    return file->hashed || gf_fail_system(error, file->path, "cannot read what was written");
}

/* Access control lists, tags and ratings: as many as the file system and our rights allow. */
static void copy_attributes(const gf_output_file *file)
{
    const ssize_t size = listxattr(file->path, NULL, 0);
    char *names = size > 0 ? malloc((size_t)size + XATTR_SIZE_MAX) : NULL;
    if (!names)
        return;
    char *value = names + size;
    const ssize_t listed = listxattr(file->path, names, (size_t)size);
    for (ssize_t at = 0; at < listed; at += (ssize_t)strlen(names + at) + 1) {
        const ssize_t length = getxattr(file->path, names + at, value, XATTR_SIZE_MAX);
        if (length >= 0 && strcmp(names + at, GF_PROVENANCE_ATTRIBUTE) != 0)
            fsetxattr(file->descriptor, names + at, value, (size_t)length, 0);
    }
    free(names);
}

static bool copy_permissions(const gf_output_file *file)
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

static bool flush(const gf_output_file *file)
{
    if (file->stream && (fflush(file->stream) != 0 || ferror(file->stream)))
        return false;
    /* Network file systems report a full disk on close. Closing a copy keeps the lock. */
    const int copy = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) == 0;
}

static void copy_time(const gf_output_file *file)
{
    /* FUSE drivers may ignore a call that leaves out the time of access. */
    const struct timespec times[] = {{.tv_nsec = UTIME_NOW}, file->source.st_mtim};
    if (file->options.preserve_times && file->options.source &&
        futimens(file->descriptor, times) != 0)
        gf_warn(&file->options.warnings, "cannot set the modification time of %s: %s", file->path,
                strerror(errno));
}

static bool is_replacement(const gf_output_file *file)
{
    return file->options.kind == GF_FILE_REPLACEMENT;
}

/* Returns whether the file system took it. */
static bool write_provenance(const gf_output_file *file)
{
    const gf_provenance provenance = {file->options.kind, file->options.settings,
                                      is_replacement(file) ? file->hash : 0};
    return gf_provenance_write(file->descriptor, &provenance);
}

typedef enum {
    FATE_DESTROYED,
    FATE_SAME_BYTES,
    FATE_BACKED_UP,
} target_fate;

static target_fate judge_target(const gf_output_file *file)
{
    if (is_replacement(file))
        return file->keeps_source ? FATE_BACKED_UP : FATE_DESTROYED;
    if (file->options.overwrite || file->replaced.st_size == 0 || gf_is_own_file(file->path, NULL))
        return FATE_DESTROYED;
    return gf_same_content(file->descriptor, file->folder, file->name) ? FATE_SAME_BYTES
                                                                       : FATE_BACKED_UP;
}

typedef enum {
    ATTEMPT_FAILED,
    ATTEMPT_OVERTAKEN, /* someone else has changed what has the name */
    ATTEMPT_DONE,
} attempt;

static attempt take_free_name(gf_output_file *file, gf_error *error)
{
    if (gf_rename_to_free_name(file->folder, file->temporary.name, file->name))
        return ATTEMPT_DONE;
    if (errno == EEXIST)
        return ATTEMPT_OVERTAKEN;
    fail_writing(file, error);
    return ATTEMPT_FAILED;
}

/* Some SMB clients remove the target before they find that they cannot rename. The temporary file
 * may then be all that is left of a photo. */
static attempt recover_from_rename(gf_output_file *file, gf_error *error)
{
    fail_writing(file, error);
    if (look_at_target(file) && file->replaces)
        return ATTEMPT_FAILED;
    if (gf_rename_to_free_name(file->folder, file->temporary.name, file->name))
        return ATTEMPT_DONE;
    gf_error_set(error, GF_ERROR_IO,
                 "%s: the file system removed it and then failed (%s); the new file is kept as "
                 "%s%s, so rename that",
                 file->path, strerror(errno), file->folder_text, file->temporary.name);
    gf_temporary_preserve(&file->temporary, file->descriptor);
    return ATTEMPT_FAILED;
}

static attempt take_used_name(gf_output_file *file, gf_error *error)
{
    const struct stat judged = file->replaced;
    if (!look_at_target(file) || !file->replaces || !gf_same_version(&judged, &file->replaced))
        return ATTEMPT_OVERTAKEN;
    return renameat(file->folder, file->temporary.name, file->folder, file->name) == 0
               ? ATTEMPT_DONE
               : recover_from_rename(file, error);
}

/* A backup stays even if what follows fails: another writer may by then rely on it. */
static attempt back_up_and_take_name(gf_output_file *file, gf_error *error)
{
    gf_backup backup;
    if (!gf_back_up(file->folder, file->name, &backup)) {
        if (errno == ENOENT)
            return ATTEMPT_OVERTAKEN;
        gf_set_system_error(error, file->path, "cannot keep it as a backup, so left alone");
        return ATTEMPT_FAILED;
    }
    const attempt outcome =
        backup.moved ? take_free_name(file, error) : take_used_name(file, error);
    if (outcome == ATTEMPT_FAILED && backup.moved &&
        gf_rename_to_free_name(file->folder, backup.name, file->name))
        return outcome;
    if (is_replacement(file))
        gf_warn(&file->options.warnings, "the original is kept as %s%s", file->folder_text,
                backup.name);
    else
        gf_warn(&file->options.warnings,
                "%s is not known as an earlier result, so it is kept as %s%s", file->path,
                file->folder_text, backup.name);
    return outcome;
}

static attempt replace_target(gf_output_file *file, gf_error *error)
{
    const target_fate fate = judge_target(file);
    /* Bytes that were somebody's original must not turn into a result, which may be destroyed. */
    bool recorded = fate == FATE_SAME_BYTES;
    if (recorded)
        gf_provenance_copy(file->descriptor, file->path);
    else
        recorded = write_provenance(file);
    if ((S_ISREG(file->replaced.st_mode) && !copy_permissions(file)) ||
        fsync(file->descriptor) != 0) {
        fail_writing(file, error);
        return ATTEMPT_FAILED;
    }
    const bool backs_up = fate == FATE_BACKED_UP;
    const attempt outcome =
        backs_up ? back_up_and_take_name(file, error) : take_used_name(file, error);
    /* A note appears only beside a backup, where it keeps the next run from adding another. */
    if (outcome == ATTEMPT_DONE && !recorded)
        gf_ownership_note_write(file->path, file->descriptor, file->options.kind,
                                backs_up && !is_replacement(file));
    return outcome;
}

static attempt try_to_take_name(gf_output_file *file, gf_error *error)
{
    if (is_replacement(file) &&
        !(file->replaces && gf_same_version(&file->source, &file->replaced))) {
        gf_error_set(error, GF_ERROR_IO,
                     "%s: changed by another program during this run, so left alone", file->path);
        return ATTEMPT_FAILED;
    }
    if (file->replaces)
        return replace_target(file, error);
    write_provenance(file);
    return take_free_name(file, error);
}

static bool take_name(gf_output_file *file, gf_error *error)
{
    if (!gf_temporary_is_intact(&file->temporary, file->descriptor)) {
        gf_temporary_forget(&file->temporary);
        errno = EBUSY;
        return fail_writing(file, error);
    }
    for (int attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
        /* A name that was free mostly still is, and the rename itself finds out. */
        if (file->replaces || attempts > 0) {
            gf_distrust_cache(file->folder, file->name);
            if (!look_at_target(file))
                return fail_writing(file, error);
        }
        const attempt outcome = try_to_take_name(file, error);
        if (outcome == ATTEMPT_DONE)
            gf_temporary_forget(&file->temporary);
        if (outcome != ATTEMPT_OVERTAKEN)
            return outcome == ATTEMPT_DONE;
    }
    errno = EBUSY;
    return fail_writing(file, error);
}

bool gf_output_file_commit(gf_output_file *file, gf_error *error)
{
    if (!flush(file))
        return fail_writing(file, error);
    if (!*file->temporary.name)
        return true;
    uint64_t hash = 0;
    if (is_replacement(file) && !gf_output_file_hash(file, &hash, error))
        return false;
    copy_time(file);
    gf_temporaries_hold(file->options.temporaries);
    const bool ok = take_name(file, error);
    gf_temporaries_release(file->options.temporaries);
    return ok;
}

void gf_output_file_close(gf_output_file *file)
{
    if (!file)
        return;
    gf_temporary_remove(&file->temporary);
    if (file->stream)
        fclose(file->stream);
    else if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->folder >= 0)
        close(file->folder);
    free(file);
}
