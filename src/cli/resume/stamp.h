/* Tells later whether a file still has the same content, mostly without reading it. */
#ifndef CLI_STAMP_H
#define CLI_STAMP_H

#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"

typedef struct {
    uint64_t size;
    uint64_t inode;
    /* The ctime, in nanoseconds; unlike the mtime, it cannot be set back. 0 if it proves nothing.
     */
    uint64_t changed;
    uint64_t hash; /* XXH3 of the content */
} file_stamp;

file_stamp stamp_without_hash(const struct stat *status);

/* Leaves the descriptor's position alone. `path` is for the message. */
bool stamp_file(int descriptor, const char *path, file_stamp *stamp, gf_error *error);
bool stamp_path(const char *path, file_stamp *stamp, gf_error *error);

/* Whether nothing has touched the file between the two, so that the old hash still holds. */
bool stamp_is_current(const file_stamp *old, const file_stamp *now);

/* A missing file does not match. One that had to be read to tell has its stamp refreshed. */
bool stamp_matches(file_stamp *stamp, const char *path, bool *matches, gf_error *error);

#endif
