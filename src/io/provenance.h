/* What a file says of how gfilter wrote it: an extended attribute, set before the file gets its
 * name, so that no kill or rename can part the two. docs/overwriting.md defines the formats. */
#ifndef GF_PROVENANCE_H
#define GF_PROVENANCE_H

#include <stdbool.h>
#include <stdint.h>

#define GF_PROVENANCE_ATTRIBUTE "user.gfilter"

/* The numbers are stored. */
typedef enum {
    GF_FILE_RESULT = 0,      /* an image or a report that can be made again */
    GF_FILE_DRAWING = 1,     /* the same, of hits or of differences */
    GF_FILE_REPLACEMENT = 2, /* a photo filtered in place: the only copy */
} gf_file_kind;

typedef struct {
    gf_file_kind kind;
    uint64_t settings; /* the writer's hash of what decided the bytes, or 0 */
    uint64_t content;  /* for a replacement, gf_hash_content; else 0 */
} gf_provenance;

/* After the last write and any change of date. Fails where there are no extended attributes. */
bool gf_provenance_write(int descriptor, const gf_provenance *provenance);

/* Gives the file the attribute that the one at `path` has, or none. */
void gf_provenance_copy(int descriptor, const char *path);

typedef enum {
    GF_PROVENANCE_NONE,
    GF_PROVENANCE_UNSUPPORTED, /* by the file system */
    GF_PROVENANCE_DOUBTFUL,    /* the file has been touched or edited since, or cannot be read */
    GF_PROVENANCE_VALID,
} gf_provenance_state;

/* Fills `provenance` in the last two cases. Follows links. */
gf_provenance_state gf_provenance_read(const char *path, gf_provenance *provenance);

/* Whether there is one at all, which is quicker to tell. */
bool gf_has_provenance(const char *path);

/* Whether gfilter wrote the file, could write it again, and finds it unchanged. Follows links.
 * `kind` may be NULL. */
bool gf_is_own_file(const char *path, gf_file_kind *kind);

/* Where the attribute does not hold, a hidden note beside a file can vouch for it instead. Brings
 * the note of `path` up to date with the open file; one that is missing is made only on request. */
void gf_ownership_note_write(const char *path, int descriptor, gf_file_kind kind, bool create);
bool gf_is_ownership_note_name(const char *name);

#endif
