/* A file that appears whole or not at all: it is written under a temporary name, then renamed.
 * A symbolic link is followed. A device, a pipe or "-" is written to directly.
 *
 * Only two kinds of file are ever destroyed: gfilter's own, unchanged results, and those that the
 * caller says to replace. Any other that is in the way becomes a numbered backup, unless it is
 * empty or has the very bytes that replace it. Error messages name the file. */
#ifndef GF_OUTPUT_FILE_H
#define GF_OUTPUT_FILE_H

#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"
#include "io/provenance.h"
#include "io/temporary.h"

/* All zeros is a result that destroys nothing but an earlier one. */
typedef struct {
    /* GF_FILE_REPLACEMENT takes the place of `source`, which needs no backup then. The commit fails
     * if that has changed in the meantime. */
    gf_file_kind kind;
    bool overwrite;    /* told to replace whatever is there */
    bool make_folders; /* else the file's folder must exist */
    /* The input as it was before it was read, or NULL. It is copied. */
    const struct stat *source;
    bool preserve_times;         /* take the source's modification time */
    uint64_t settings;           /* for the file's provenance */
    gf_temporaries *temporaries; /* NULL unless the program cleans up on signals */
    gf_warnings warnings;        /* hears of a backup */
} gf_output_options;

typedef struct gf_output_file gf_output_file;

/* `path` must outlive the result. */
gf_output_file *gf_output_file_open(const char *path, const gf_output_options *options,
                                    gf_error *error);

/* Write through one of these two, not both. They stay the file's to close. */
int gf_output_file_descriptor(const gf_output_file *file);
FILE *gf_output_file_stream(gf_output_file *file, gf_error *error);

/* Optional, between writes: starts the disk on what a commit would otherwise have to wait for. */
void gf_output_file_write_behind(gf_output_file *file);

/* Has a replacement keep its source as a backup after all: for one that may be damaged. */
void gf_output_file_keep_source(gf_output_file *file);

/* After the last write to the descriptor: gf_hash_content of the file. It is computed only once. */
bool gf_output_file_hash(gf_output_file *file, uint64_t *hash, gf_error *error);

/* Reports any failed write and gives the file its name. If that replaces a file, the new one gets
 * its permissions and reaches the disk first. Close the old one beforehand: SMB cannot rename over
 * an open file. */
bool gf_output_file_commit(gf_output_file *file, gf_error *error);

/* Without a commit, leaves things as they were before the file was opened. Accepts NULL. */
void gf_output_file_close(gf_output_file *file);

#endif
