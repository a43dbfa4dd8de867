#include "cli/batch/selection.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/paths.h"

/* Copies a path without its empty and "." names, so that "./a//b/" becomes "a/b". */
static bool tidy(const char *path, char tidied[PATH_MAX])
{
    if (strlen(path) >= PATH_MAX)
        return false;
    char *end = tidied;
    if (*path == '/')
        *end++ = '/';
    for (const char *first = end; *(path += strspn(path, "/"));) {
        const size_t length = strcspn(path, "/");
        if (length > 1 || *path != '.') {
            if (end > first)
                *end++ = '/';
            end = mempcpy(end, path, length);
        }
        path += length;
    }
    *end = '\0';
    return true;
}

/* Drops names from the path's end until the rest is the base. Asking the file system finds the
 * base however either is spelt, and links below it keep the names that were typed. */
static bool climb_to_base(const char *base, const char *path, char relative[PATH_MAX])
{
    char above[PATH_MAX];
    if (snprintf(above, sizeof above, "%s", path) >= PATH_MAX)
        return false;
    while (!gf_paths_are_same_file(*above ? above : ".", base)) {
        size_t length = strlen(above);
        while (length > 0 && above[length - 1] == '/')
            above[--length] = '\0';
        if (length == 0 || strcmp(gf_path_name(above), "..") == 0)
            return false;
        above[gf_path_name(above) - above] = '\0';
    }
    return tidy(path + strlen(above), relative);
}

/* For a path that does not pass through the base as it is typed, as when the working folder lies
 * below the base. A file keeps its own name even if it is a link. */
static bool resolve_below_base(const char *base, const char *path, bool is_folder,
                               char relative[PATH_MAX])
{
    const char *name = is_folder ? "" : gf_path_name(path);
    char typed[PATH_MAX];
    char folder[PATH_MAX];
    char whole[PATH_MAX];
    return snprintf(typed, sizeof typed, "%.*s%s", (int)(strlen(path) - strlen(name)), path,
                    is_folder ? "" : ".") < PATH_MAX &&
           realpath(typed, folder) &&
           snprintf(whole, sizeof whole, "%s/%s", folder, name) < PATH_MAX &&
           climb_to_base(base, whole, relative);
}

bool relative_path_of(const cli_options *options, const char *path, bool is_folder,
                      char relative[PATH_MAX])
{
    if (options->base)
        return climb_to_base(options->base, path, relative) ||
               resolve_below_base(options->base, path, is_folder, relative);
    snprintf(relative, PATH_MAX, "%s", is_folder ? "" : gf_path_name(path));
    return true;
}

/* A wildcard stays within one name, unless the pattern has two stars in a row. At its start those
 * also stand for no folder at all. */
static bool matches_path(const char *pattern, const char *path)
{
    const int flags = strstr(pattern, "**") ? 0 : FNM_PATHNAME;
    return fnmatch(pattern, path, flags) == 0 ||
           (strncmp(pattern, "**/", 3) == 0 && matches_path(pattern + 3, path));
}

/* Tries the path and each folder along it. `by_name` lets a pattern without a slash count. */
static bool matches_along(const char *glob, const char *path, bool is_folder, bool by_name)
{
    char pattern[PATH_MAX];
    char part[PATH_MAX];
    if (!tidy(glob, pattern) || !tidy(path, part))
        return false;
    const bool is_path = strchr(pattern, '/') || strncmp(glob, "./", 2) == 0;
    const bool only_folders = !*gf_path_name(glob);
    for (; *part && (is_path || by_name); is_folder = true) {
        const char *name = gf_path_name(part);
        if ((is_folder || !only_folders) && strcmp(name, "..") != 0 &&
            matches_path(pattern, is_path ? part : name))
            return true;
        part[name > part ? name - part - 1 : 0] = '\0';
    }
    return false;
}

/* The path as typed counts too, since that is what a shell completes. But not its folders' names:
 * `--exclude tmp` must not empty a run on /tmp/photos. */
bool glob_matches(const char *glob, const char *path, const char *relative, bool is_folder)
{
    return matches_along(glob, relative, is_folder, true) ||
           matches_along(glob, path, is_folder, false);
}

bool is_excluded(const cli_options *options, const char *path, const char *relative, bool is_folder)
{
    const char *globs = (const char *)options->excluded.data;
    for (size_t at = 0; at < options->excluded.size; at += strlen(globs + at) + 1)
        if (glob_matches(globs + at, path, relative, is_folder))
            return true;
    return false;
}

bool would_take(const cli_options *options, const char *folder, const char *relative,
                char path[PATH_MAX])
{
    char start[PATH_MAX];
    if (!gf_path_is_folder(folder) || !relative_path_of(options, folder, true, start))
        return false;
    const char *inside = *start ? gf_path_below(relative, start) : relative;
    return inside && (options->recursive || !strchr(inside, '/')) &&
           snprintf(path, PATH_MAX, "%s/%s", folder, inside) < PATH_MAX &&
           !is_excluded(options, path, relative, false);
}
