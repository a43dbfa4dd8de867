/* Finds the images in a folder. */
#ifndef CLI_WALK_H
#define CLI_WALK_H

#include <stddef.h>

#include "base/bytes.h"

typedef struct {
    bool recursive;
    const char *excluded[3]; /* folders not to enter; any may be NULL or not exist */
    /* Gets each file whose extension is an image's, in the order of their names' bytes. `relative`
     * is the end of `path`. `problem` is NULL, or says why this file or subfolder is unreadable. */
    bool (*visit)(void *context, const char *path, const char *relative, const char *problem,
                  gf_error *error);
    /* May be NULL. Whether to leave out this file, or this folder and all in it. */
    bool (*leaves_out)(void *context, const char *path, const char *relative, bool is_folder);
    void *context;
    gf_bytes *subfolders; /* may be NULL; gets the file_identity of each that only -r would enter */
    gf_warnings warnings;
    size_t passed_over; /* counts up */
} folder_walk;

/* Links to files are followed; links to folders are not, so there are no loops. */
bool walk_folder(folder_walk *walk, const char *folder, gf_error *error);

#endif
