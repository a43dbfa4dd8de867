/* Taking paths apart and putting them together. The caller frees each `char *` returned. */
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

#include <sys/stat.h>

#include "base/error.h"

#define JOURNAL_NAME ".gfilter-journal"

/* "-" stands for standard input or output. */
bool path_is_standard(const char *path);

/* What follows the last slash. */
const char *path_name(const char *path);

/* What follows the last dot of the name, or the empty string at the path's end. */
const char *path_extension(const char *path);

/* Whether the extension is an image format's, even one that gfilter cannot read. */
bool path_names_image(const char *path);

/* What comes before the name; "." if nothing does. */
char *path_folder(const char *path, gf_error *error);
char *path_join(const char *folder, const char *name, gf_error *error);
char *path_printf(gf_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The part of `path` below `folder`, or NULL if it lies elsewhere. Compares the text alone. */
const char *path_below(const char *path, const char *folder);

/* Creates the folders that lead to the file at `path`. */
bool make_parent_folders(const char *path, gf_error *error);

/* Both follow links. "-" is not a regular file, whatever lies under that name. */
bool path_is_folder(const char *path);
bool path_is_regular_file(const char *path, struct stat *status);

bool same_file(const struct stat *a, const struct stat *b);

/* Both exist, and lead to one file or folder. */
bool paths_are_same_file(const char *a, const char *b);

/* Both lie in one existing folder, whether or not they exist themselves. */
bool paths_share_folder(const char *a, const char *b);

/* Sets the error to "PATH: ACTION: what errno says". */
void set_system_error(gf_error *error, const char *path, const char *action);
#define fail_system(error, path, action) (set_system_error(error, path, action), false)

#endif
