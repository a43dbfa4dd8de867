#include "cli/resume/journal_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/integers.h"
#include "cli/signals.h"
#include "io/content.h"
#include "io/output_file.h"
#include "io/paths.h"

static const char header[] = "gfilter-journal 1\n";
static const char *const kind_names[] = {"",         "written",  "replacing",
                                         "replaced", "finished", "pending"};

static void print_stamp(FILE *stream, const file_stamp *stamp)
{
    fprintf(stream, "\t%" PRIu64 ":%" PRIu64 ":%" PRIu64 ":%016" PRIx64, stamp->size, stamp->inode,
            stamp->changed, stamp->hash);
}

void journal_file_print(FILE *stream, const char *name, const journal_entry *entry)
{
    fprintf(stream, "%s\t%016" PRIx64 "\t", kind_names[entry->kind], entry->settings);
    gf_print_field(stream, name);
    print_stamp(stream, &entry->result);
    if (entry->kind == RECORD_WRITTEN)
        print_stamp(stream, &entry->source);
    fputc('\n', stream);
}

/* Each record ends in a hash, so its fixed length shows up a line that a crash cut short. */
static bool parse_hash(const char *text, uint64_t *hash)
{
    if (!text || strspn(text, "0123456789abcdef") != 16 || text[16])
        return false;
    *hash = strtoull(text, NULL, 16);
    return true;
}

static bool parse_stamp(char *text, file_stamp *stamp)
{
    uint64_t *const numbers[] = {&stamp->size, &stamp->inode, &stamp->changed};
    for (size_t i = 0; text && i < GF_COUNT_OF(numbers); i++)
        *numbers[i] = strtoull(strsep(&text, ":"), NULL, 10);
    return parse_hash(text, &stamp->hash);
}

/* Returns the record's path, within `line`, or NULL if the line is not a whole record. */
static const char *parse_record(char *line, journal_entry *entry)
{
    *entry = (journal_entry){0};
    line[strcspn(line, "\n")] = '\0';
    const char *kind = strsep(&line, "\t");
    for (record_kind each = RECORD_WRITTEN; each <= RECORD_PENDING; each++)
        if (strcmp(kind, kind_names[each]) == 0)
            entry->kind = each;
    if (entry->kind == RECORD_NONE || !parse_hash(strsep(&line, "\t"), &entry->settings))
        return NULL;
    char *name = strsep(&line, "\t");
    if (!parse_stamp(strsep(&line, "\t"), &entry->result) ||
        (entry->kind == RECORD_WRITTEN && !parse_stamp(strsep(&line, "\t"), &entry->source)))
        return NULL;
    gf_unescape_field(name);
    return name;
}

static bool set_lock(int descriptor, short type)
{
    return fcntl(descriptor, F_OFD_SETLKW, &(struct flock){.l_type = type}) == 0;
}

/* Lets go of the journal, which the rewrite is about to replace. Returns whether there was one. */
static bool wait_for_rewrite(const char *path, int descriptor)
{
    const int successor = gf_temporary_open_rival(path);
    if (successor < 0)
        return false;
    close(descriptor);
    flock(successor, LOCK_SH);
    close(successor);
    return true;
}

/* A rewrite may put another file under the name while we wait for the lock. It gives up that lock
 * before its rename, so a writer must also look for its temporary file. */
static int open_locked(const char *path, int flags)
{
    for (;;) {
        const int descriptor = open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
        if (descriptor < 0)
            return -1;
        const bool locked = set_lock(descriptor, flags == O_RDONLY ? F_RDLCK : F_WRLCK);
        if (locked && flags != O_RDONLY && wait_for_rewrite(path, descriptor))
            continue;
        gf_distrust_cache(AT_FDCWD, path);
        struct stat opened;
        struct stat named;
        if (locked && fstat(descriptor, &opened) == 0 && stat(path, &named) == 0) {
            if (gf_same_file(&opened, &named))
                return descriptor;
            errno = ESTALE;
        }
        const int failure = errno;
        close(descriptor);
        errno = failure;
        if (errno != ENOENT && errno != ESTALE)
            return -1;
    }
}

/* `stream` is left NULL if there is no journal. */
static bool open_stream(const char *path, int flags, FILE **stream, gf_error *error)
{
    const int descriptor = open_locked(path, flags);
    *stream = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (*stream || (descriptor < 0 && !(flags & O_CREAT) && (errno == ENOENT || errno == ENOTDIR)))
        return true;
    gf_set_system_error(error, path, "cannot open the journal");
    if (descriptor >= 0)
        close(descriptor);
    return false;
}

/* Copies the records that stay to `copy`, if there is one, and counts them. */
static bool scan(FILE *stream, const char *path, const journal_visitor *visitor, FILE *copy,
                 size_t *kept, gf_error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    if (getline(&line, &capacity, stream) > 0 && strcmp(line, header) != 0)
        ok = gf_fail(error, GF_ERROR_INPUT,
                     "%s: not a journal that this version can read; finish that run with the "
                     "gfilter that began it, or delete the file",
                     path);
    while (ok && line && getline(&line, &capacity, stream) > 0) {
        journal_entry entry;
        const char *name = parse_record(line, &entry);
        if (name)
            entry.kind = visitor->visit(visitor->context, name, &entry);
        if (name && entry.kind != RECORD_NONE && copy) {
            journal_file_print(copy, name, &entry);
            ++*kept;
        }
    }
    ok = ok && (feof(stream) || gf_fail_system(error, path, "cannot read the journal"));
    free(line);
    return ok;
}

bool journal_file_read(const char *path, const journal_visitor *visitor, gf_error *error)
{
    FILE *stream = NULL;
    if (!open_stream(path, O_RDONLY, &stream, error))
        return false;
    if (!stream)
        return true;
    const bool ok = scan(stream, path, visitor, NULL, NULL, error);
    fclose(stream);
    return ok;
}

bool journal_file_rewrite(const char *path, const journal_visitor *visitor, gf_error *error)
{
    FILE *stream = NULL;
    if (!open_stream(path, visitor->add ? O_RDWR | O_CREAT : O_RDWR, &stream, error))
        return false;
    if (!stream)
        return true;
    const gf_output_options options = {.overwrite = true, .temporaries = &temporary_files};
    gf_output_file *file = gf_output_file_open(path, &options, error);
    FILE *copy = file ? gf_output_file_stream(file, error) : NULL;
    size_t kept = 0;
    if (copy)
        fputs(header, copy);
    bool ok = copy && scan(stream, path, visitor, copy, &kept, error);
    if (ok && visitor->add)
        visitor->add(visitor->context, copy);
    const bool empty = ok && !visitor->add && kept == 0;
    if (empty) {
        /* The temporary file goes first, so that a kill leaves none without a journal. */
        gf_output_file_close(file);
        file = NULL;
        ok = unlink(path) == 0 || gf_fail_system(error, path, "cannot remove the journal");
    }
    fclose(stream); /* SMB cannot rename over an open file */
    ok = ok && (empty || gf_output_file_commit(file, error));
    gf_output_file_close(file);
    return ok;
}

/* What must go before a new record: the header, or the end of a line that a crash cut short. */
static const char *lead_in(int descriptor, off_t size)
{
    char last = '\0';
    if (size == 0)
        return header;
    return pread(descriptor, &last, 1, size - 1) == 1 && last == '\n' ? "" : "\n";
}

static bool append_record(int descriptor, const char *name, const journal_entry *entry)
{
    const off_t size = lseek(descriptor, 0, SEEK_END);
    const int copy = size < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    FILE *stream = copy < 0 ? NULL : fdopen(copy, "a");
    if (!stream) {
        if (copy >= 0)
            close(copy);
        return false;
    }
    fputs(lead_in(descriptor, size), stream);
    journal_file_print(stream, name, entry);
    const bool complete = !ferror(stream);
    if (fclose(stream) == 0 && complete)
        return true;
    /* Half a header would make the journal unreadable. */
    const int failure = errno;
    if (ftruncate(descriptor, size) == 0)
        errno = failure;
    return false;
}

bool journal_file_append(const char *path, const char *name, const journal_entry *entry,
                         gf_error *error)
{
    /* Others need not wait for the disk too, so the lock goes first. */
    const int descriptor = open_locked(path, O_RDWR | O_CREAT | O_APPEND);
    const bool ok = (descriptor >= 0 && append_record(descriptor, name, entry) &&
                     set_lock(descriptor, F_UNLCK) &&
                     (entry->kind != RECORD_REPLACING || fsync(descriptor) == 0)) ||
                    gf_fail_system(error, path, "cannot write the journal");
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}
