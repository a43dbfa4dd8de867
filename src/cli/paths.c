#include "cli/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codec/codec.h"

bool path_is_standard(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name + strlen(name);
}

bool path_names_image(const char *path)
{
    const char *extension = path_extension(path);
    return gf_format_named(extension) != GF_FORMAT_UNKNOWN || gf_foreign_format_named(extension);
}

char *path_printf(gf_error *error, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length >= 0)
        return text;
    (void)gf_fail_memory(error);
    return NULL;
}

char *path_folder(const char *path, gf_error *error)
{
    const int length = (int)(path_name(path) - path);
    if (length == 0)
        return path_printf(error, ".");
    return path_printf(error, "%.*s", length > 1 ? length - 1 : 1, path);
}

char *path_join(const char *folder, const char *name, gf_error *error)
{
    return path_printf(error, "%s%s%s", folder, *path_name(folder) ? "/" : "", name);
}

const char *path_below(const char *path, const char *folder)
{
    const size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0)
        return NULL;
    if (!*path_name(folder))
        return path + length;
    return path[length] == '/' ? path + length + 1 : NULL;
}

/* Makes the folder that the first `length` bytes of `path` name. */
static bool make_folder(char *path, size_t length)
{
    const char saved = path[length];
    path[length] = '\0';
    bool made = mkdir(path, 0777) == 0 || errno == EEXIST;
    const size_t parent = (size_t)(path_name(path) - path);
    if (!made && errno == ENOENT && parent > 1 && make_folder(path, parent - 1))
        made = mkdir(path, 0777) == 0 || errno == EEXIST;
    path[length] = saved;
    return made;
}

bool make_parent_folders(const char *path, gf_error *error)
{
    char *folder = path_folder(path, error);
    if (!folder)
        return false;
    const bool made = make_folder(folder, strlen(folder)) ||
                      fail_system(error, folder, "cannot create the folder");
    free(folder);
    return made;
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_regular_file(const char *path, struct stat *status)
{
    return !path_is_standard(path) && stat(path, status) == 0 && S_ISREG(status->st_mode);
}

bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool paths_are_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && same_file(&first, &second);
}

static bool stat_folder_of(const char *path, struct stat *status)
{
    char folder[PATH_MAX];
    return snprintf(folder, sizeof folder, "%.*s.", (int)(path_name(path) - path), path) <
               PATH_MAX &&
           stat(folder, status) == 0;
}

bool paths_share_folder(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat_folder_of(a, &first) && stat_folder_of(b, &second) && same_file(&first, &second);
}

void set_system_error(gf_error *error, const char *path, const char *action)
{
    gf_error_set(error, GF_ERROR_IO, "%s: %s", action, strerror(errno));
    gf_error_prefix(error, "%s", path);
}
