/* Which files a run takes (--exclude), and the relative paths that they go by (--base). */
#ifndef CLI_SELECTION_H
#define CLI_SELECTION_H

#include <limits.h>

#include "cli/options/options.h"

/* The relative path of an operand. Without --base that is a file's name, and empty for a folder.
 * False if it does not lie below the base. */
bool relative_path_of(const cli_options *options, const char *path, bool is_folder,
                      char relative[PATH_MAX]);

/* Whether the glob matches this file or folder, or a folder along its relative path. */
bool glob_matches(const char *glob, const char *path, const char *relative, bool is_folder);

/* Whether a glob of --exclude does. */
bool is_excluded(const cli_options *options, const char *path, const char *relative,
                 bool is_folder);

/* Whether the run would take a file of this relative path from the operand `folder`, if there were
 * one. If so, `path` is where it would lie. */
bool would_take(const cli_options *options, const char *folder, const char *relative,
                char path[PATH_MAX]);

#endif
