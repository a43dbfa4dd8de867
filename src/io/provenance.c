#include "io/provenance.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/content.h"
#include "io/paths.h"

enum {
    VERSION = 1,
    NOTE_SIZE = 64,
};

/* Little-endian. At 48 bytes it fits into an ext4 inode, and so costs no block of its own. */
typedef struct {
    uint32_t version;
    uint32_t kind;
    uint64_t settings;
    uint64_t content;
    uint64_t size;
    uint64_t modified;
    /* Size and date alone would pass another BMP, copied over this one within a tick of the clock
     * or with the same preserved date: copying keeps the attributes of the file written to. */
    uint64_t samples;
} stored_form;

static bool describe(int descriptor, const gf_provenance *provenance, stored_form *stored)
{
    struct stat status;
    uint64_t samples = 0;
    if (fstat(descriptor, &status) != 0 || !gf_hash_samples(descriptor, status.st_size, &samples))
        return false;
    *stored = (stored_form){
        .version = htole32(VERSION),
        .kind = htole32(provenance->kind),
        .settings = htole64(provenance->settings),
        .content = htole64(provenance->content),
        .size = htole64((uint64_t)status.st_size),
        .modified = htole64(gf_nanoseconds(status.st_mtim)),
        .samples = htole64(samples),
    };
    return true;
}

bool gf_provenance_write(int descriptor, const gf_provenance *provenance)
{
    stored_form stored;
    return describe(descriptor, provenance, &stored) &&
           fsetxattr(descriptor, GF_PROVENANCE_ATTRIBUTE, &stored, sizeof stored, 0) == 0;
}

/* Leaves the comparison with the file to the caller. */
static gf_provenance_state fetch(const char *path, stored_form *stored)
{
    const ssize_t length = getxattr(path, GF_PROVENANCE_ATTRIBUTE, stored, sizeof *stored);
    if (length < 0 && errno == ENOTSUP)
        return GF_PROVENANCE_UNSUPPORTED;
    return length == sizeof *stored && le32toh(stored->version) == VERSION &&
                   le32toh(stored->kind) <= GF_FILE_REPLACEMENT
               ? GF_PROVENANCE_DOUBTFUL
               : GF_PROVENANCE_NONE;
}

bool gf_has_provenance(const char *path)
{
    stored_form stored;
    return fetch(path, &stored) == GF_PROVENANCE_DOUBTFUL;
}

void gf_provenance_copy(int descriptor, const char *path)
{
    stored_form stored;
    if (fetch(path, &stored) == GF_PROVENANCE_DOUBTFUL)
        fsetxattr(descriptor, GF_PROVENANCE_ATTRIBUTE, &stored, sizeof stored, 0);
    else
        fremovexattr(descriptor, GF_PROVENANCE_ATTRIBUTE);
}

gf_provenance_state gf_provenance_read(const char *path, gf_provenance *provenance)
{
    stored_form stored;
    const gf_provenance_state state = fetch(path, &stored);
    if (state != GF_PROVENANCE_DOUBTFUL)
        return state;
    *provenance = (gf_provenance){(gf_file_kind)le32toh(stored.kind), le64toh(stored.settings),
                                  le64toh(stored.content)};
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return state;
    stored_form now;
    const bool unchanged =
        describe(descriptor, provenance, &now) && memcmp(&now, &stored, sizeof now) == 0;
    close(descriptor);
    return unchanged ? GF_PROVENANCE_VALID : state;
}

bool gf_is_ownership_note_name(const char *name)
{
    return fnmatch(".gfilter-????????????????.own", name, 0) == 0;
}

static int open_note(const char *path, int flags)
{
    char real[PATH_MAX];
    if (!realpath(path, real))
        return -1;
    const char *name = gf_path_name(real);
    char note[PATH_MAX + 32];
    snprintf(note, sizeof note, "%.*s.gfilter-%016" PRIx64 ".own", (int)(name - real), real,
             (uint64_t)XXH3_64bits(name, strlen(name)));
    return open(note, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
}

/* The file systems that need notes keep dates too coarsely to rely on, so all content counts. */
static bool word_note(int descriptor, char *text)
{
    struct stat status;
    uint64_t hash = 0;
    if (fstat(descriptor, &status) != 0 || !gf_hash_content(descriptor, status.st_size, &hash))
        return false;
    snprintf(text, NOTE_SIZE, "gfilter-own %d %jd %016" PRIx64 " ", VERSION,
             (intmax_t)status.st_size, hash);
    return true;
}

void gf_ownership_note_write(const char *path, int descriptor, gf_file_kind kind, bool create)
{
    const int note = open_note(path, O_WRONLY | O_TRUNC | (create ? O_CREAT : 0));
    if (note < 0)
        return;
    /* A note that is lost or torn only costs one more backup. */
    char text[NOTE_SIZE];
    if (word_note(descriptor, text))
        dprintf(note, "%s%d\n", text, (int)kind);
    close(note);
}

static bool read_note(const char *path, gf_file_kind *kind)
{
    const int note = open_note(path, O_RDONLY);
    if (note < 0)
        return false;
    char stored[NOTE_SIZE] = "";
    const bool has_text = read(note, stored, sizeof stored - 1) > 0;
    close(note);
    const int descriptor = has_text ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    char text[NOTE_SIZE];
    const bool fits = word_note(descriptor, text) && strncmp(stored, text, strlen(text)) == 0;
    close(descriptor);
    if (fits)
        *kind = (gf_file_kind)(stored[strlen(text)] - '0');
    return fits;
}

bool gf_is_own_file(const char *path, gf_file_kind *kind)
{
    gf_provenance provenance;
    if (gf_provenance_read(path, &provenance) != GF_PROVENANCE_VALID &&
        !read_note(path, &provenance.kind))
        return false;
    if (kind)
        *kind = provenance.kind;
    return provenance.kind == GF_FILE_RESULT || provenance.kind == GF_FILE_DRAWING;
}
