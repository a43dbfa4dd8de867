/* Tells later whether a file still has the same content, mostly without reading it. */
#ifndef CLI_STAMP_H
#define CLI_STAMP_H

#include <stdint.h>

#include "base/error.h"

typedef struct {
    uint64_t size;
    uint64_t inode;
    uint64_t changed; /* the ctime, in nanoseconds; unlike the mtime, it cannot be set back */
    uint64_t hash;    /* XXH3 of the content */
} file_stamp;

/* Leaves the descriptor's position alone. `path` is for the message. */
bool stamp_file(int descriptor, const char *path, file_stamp *stamp, gf_error *error);

/* A missing file does not match. One that had to be read to tell has its stamp refreshed. */
bool stamp_matches(file_stamp *stamp, const char *path, bool *matches, gf_error *error);

#endif
