#include "io/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool gf_path_is_standard(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *gf_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *gf_path_extension(const char *path)
{
    const char *name = gf_path_name(path);
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name + strlen(name);
}

bool gf_path_names_image(const char *path)
{
    const char *extension = gf_path_extension(path);
    return gf_format_named(extension) != GF_FORMAT_UNKNOWN || gf_foreign_format_named(extension);
}

bool gf_format_for_path(const char *path, gf_format fallback, gf_format *format, gf_error *error)
{
    const char *foreign = gf_foreign_format_named(gf_path_extension(path));
    *format = gf_format_named(gf_path_extension(path));
    if (*format == GF_FORMAT_UNKNOWN)
        *format = fallback;
    return !foreign || gf_fail(error, GF_ERROR_ARGUMENT,
                               "%s: cannot write %s; name it .png or .jpg", path, foreign);
}

/* A hidden name's dot starts no extension, and a device's name claims no format. */
static bool has_unknown_extension(const char *path)
{
    struct stat status;
    const char *extension = gf_path_extension(path);
    return *extension && extension - 1 != gf_path_name(path) && !gf_path_names_image(path) &&
           (stat(path, &status) != 0 || S_ISREG(status.st_mode));
}

bool gf_choose_format(const char *path, gf_format asked, gf_format input, bool replaces,
                      gf_warnings warnings, gf_format *format, gf_error *error)
{
    *format = asked == GF_FORMAT_UNKNOWN ? input : asked;
    if (replaces)
        return *format == input ||
               gf_fail(error, GF_ERROR_ARGUMENT,
                       "%s: a replacement keeps the file's format; write to a new name", path);
    if (asked != GF_FORMAT_UNKNOWN)
        return true;
    if (warnings.warn && has_unknown_extension(path))
        gf_warn(&warnings, "%s: the extension .%s is unknown, so the file is written as .%s; %s",
                path, gf_path_extension(path), gf_format_extension(input), gf_hint(GF_HINT_FORMAT));
    return gf_format_for_path(path, input, format, error);
}

char *gf_path_printf(gf_error *error, const char *format, ...)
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

char *gf_path_folder(const char *path, gf_error *error)
{
    const int length = (int)(gf_path_name(path) - path);
    if (length == 0)
        return gf_path_printf(error, ".");
    return gf_path_printf(error, "%.*s", length > 1 ? length - 1 : 1, path);
}

char *gf_path_join(const char *folder, const char *name, gf_error *error)
{
    return gf_path_printf(error, "%s%s%s", folder, *gf_path_name(folder) ? "/" : "", name);
}

const char *gf_path_below(const char *path, const char *folder)
{
    const size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0)
        return NULL;
    if (!*gf_path_name(folder))
        return path + length;
    return path[length] == '/' ? path + length + 1 : NULL;
}

/* Makes the folder that the first `length` bytes of `path` name. */
static bool make_folder(char *path, size_t length)
{
    const char saved = path[length];
    path[length] = '\0';
    bool made = mkdir(path, 0777) == 0 || errno == EEXIST;
    const size_t parent = (size_t)(gf_path_name(path) - path);
    if (!made && errno == ENOENT && parent > 1 && make_folder(path, parent - 1))
        made = mkdir(path, 0777) == 0 || errno == EEXIST;
    path[length] = saved;
    return made;
}

bool gf_make_parent_folders(const char *path, gf_error *error)
{
    char *folder = gf_path_folder(path, error);
    if (!folder)
        return false;
    const bool made = make_folder(folder, strlen(folder)) ||
                      gf_fail_system(error, folder, "cannot create the folder");
    free(folder);
    return made;
}

bool gf_path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool gf_path_is_regular_file(const char *path, struct stat *status)
{
    return !gf_path_is_standard(path) && stat(path, status) == 0 && S_ISREG(status->st_mode);
}

bool gf_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool gf_same_version(const struct stat *a, const struct stat *b)
{
    return gf_same_file(a, b) && a->st_size == b->st_size &&
           gf_nanoseconds(a->st_mtim) == gf_nanoseconds(b->st_mtim);
}

uint64_t gf_nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

bool gf_paths_are_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && gf_same_file(&first, &second);
}

static bool stat_folder_of(const char *path, struct stat *status)
{
    char folder[PATH_MAX];
    return snprintf(folder, sizeof folder, "%.*s.", (int)(gf_path_name(path) - path), path) <
               PATH_MAX &&
           stat(folder, status) == 0;
}

bool gf_paths_share_folder(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat_folder_of(a, &first) && stat_folder_of(b, &second) && gf_same_file(&first, &second);
}

void gf_set_system_error(gf_error *error, const char *path, const char *action)
{
    gf_error_set(error, GF_ERROR_IO, "%s: %s", action, strerror(errno));
    gf_error_prefix(error, "%s", path);
}
