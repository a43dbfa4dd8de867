/* Taking paths apart and putting them together. The caller frees each `char *` returned. */
#ifndef GF_PATHS_H
#define GF_PATHS_H

#include <sys/stat.h>

#include "codec/codec.h"

/* "-" stands for standard input or output. */
bool gf_path_is_standard(const char *path);

/* What follows the last slash. */
const char *gf_path_name(const char *path);

/* What follows the last dot of the name, or the empty string at the path's end. */
const char *gf_path_extension(const char *path);

/* Whether the extension is an image format's, even one that gfilter cannot read. */
bool gf_path_names_image(const char *path);

/* The format that the name asks for, else `fallback`. Fails for one that gfilter knows of but
 * cannot write. */
bool gf_format_for_path(const char *path, gf_format fallback, gf_format *format, gf_error *error);

/* The format of an output: the one `asked` for, unless that is GF_FORMAT_UNKNOWN, else its name's,
 * else the input's, with a warning if the name has an extension. What `replaces` its input must
 * keep that one's format. */
bool gf_choose_format(const char *path, gf_format asked, gf_format input, bool replaces,
                      gf_warnings warnings, gf_format *format, gf_error *error);

/* What comes before the name; "." if nothing does. */
char *gf_path_folder(const char *path, gf_error *error);
char *gf_path_join(const char *folder, const char *name, gf_error *error);
char *gf_path_printf(gf_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The part of `path` below `folder`, or NULL if it lies elsewhere. Compares the text alone. */
const char *gf_path_below(const char *path, const char *folder);

/* Creates the folders that lead to the file at `path`. */
bool gf_make_parent_folders(const char *path, gf_error *error);

/* Both follow links. "-" is not a regular file, whatever lies under that name. */
bool gf_path_is_folder(const char *path);
bool gf_path_is_regular_file(const char *path, struct stat *status);

bool gf_same_file(const struct stat *a, const struct stat *b);

/* The same file, with the same size and modification time. */
bool gf_same_version(const struct stat *a, const struct stat *b);

/* Since 1970, modulo 2^64. */
uint64_t gf_nanoseconds(struct timespec time);

/* Both exist, and lead to one file or folder. */
bool gf_paths_are_same_file(const char *a, const char *b);

/* Both lie in one existing folder, whether or not they exist themselves. */
bool gf_paths_share_folder(const char *a, const char *b);

/* Sets the error to "PATH: ACTION: what errno says". */
void gf_set_system_error(gf_error *error, const char *path, const char *action);
#define gf_fail_system(error, path, action) (gf_set_system_error(error, path, action), false)

#endif
