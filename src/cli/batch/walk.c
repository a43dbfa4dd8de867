#include "cli/batch/walk.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "cli/console.h"
#include "cli/output_file.h"
#include "cli/paths.h"
#include "codec/codec.h"

typedef struct {
    folder_walk *walk;
    const char *root;
} walker;

static bool walk_entries(const walker *self, const char *folder, gf_error *error);

static bool visit(const walker *self, const char *path, const char *problem, gf_error *error)
{
    const char *relative = path_below(path, self->root);
    return self->walk->visit(self->walk->context, path, relative ? relative : path, problem, error);
}

static bool pass_over(const walker *self, const char *path, const char *reason)
{
    say(SAY_DETAIL, "%s: passed over: %s", path, reason);
    self->walk->passed_over++;
    return true;
}

/* Looked up each time, since another shard may create the output folder while we walk. */
static bool is_excluded(const walker *self, const char *folder)
{
    for (size_t i = 0; i < GF_COUNT_OF(self->walk->excluded); i++)
        if (self->walk->excluded[i] && paths_are_same_file(self->walk->excluded[i], folder))
            return true;
    return false;
}

/* A link into the tree or above it is a loop or an alias. Any other hides photos. */
static bool pass_over_folder_link(const walker *self, const char *path)
{
    char root[PATH_MAX];
    char target[PATH_MAX];
    if (self->walk->recursive && realpath(self->root, root) && realpath(path, target) &&
        strcmp(root, target) != 0 && !path_below(target, root) && !path_below(root, target))
        gf_warn(&self->walk->warnings,
                "%s: links to folders are not followed; name it as an input to include it", path);
    return pass_over(self, path, "a link to a folder");
}

static bool take_file(const walker *self, const char *path, gf_error *error)
{
    if (strncmp(path_name(path), "._", 2) == 0)
        return pass_over(self, path, "macOS metadata");
    if (gf_format_named(path_extension(path)) != GF_FORMAT_UNKNOWN)
        return visit(self, path, NULL, error);
    const char *foreign = gf_foreign_format_named(path_extension(path));
    if (!foreign)
        return pass_over(self, path, "not named like an image");
    char problem[128];
    snprintf(problem, sizeof problem, "cannot read %s; convert it to PNG or JPEG first", foreign);
    return visit(self, path, problem, error);
}

static bool take_entry(const walker *self, const char *path, int type, gf_error *error)
{
    struct stat status;
    if (type == DT_UNKNOWN && lstat(path, &status) == 0)
        type = (int)IFTODT(status.st_mode);
    if (type == DT_LNK) {
        /* A broken link counts as a file, so that it is reported if it is named like an image. */
        type = stat(path, &status) == 0 ? (int)IFTODT(status.st_mode) : DT_REG;
        if (type == DT_DIR)
            return pass_over_folder_link(self, path);
    }
    if (type == DT_REG || type == DT_UNKNOWN)
        return take_file(self, path, error);
    if (type != DT_DIR)
        return pass_over(self, path, "not a regular file");
    if (is_excluded(self, path))
        return true;
    if (!self->walk->recursive)
        return pass_over(self, path, "a subfolder, and there is no -r");
    return walk_entries(self, path, error);
}

static int is_content(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, JOURNAL_NAME) != 0 &&
           !is_temporary_name(name);
}

static bool walk_entries(const walker *self, const char *folder, gf_error *error)
{
    /* The command sets no locale, so alphasort compares bytes. */
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_content, alphasort);
    if (count < 0)
        return errno == ENOMEM ? gf_fail_memory(error)
                               : visit(self, folder, strerror(errno), error);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *path = ok ? path_join(folder, entries[i]->d_name, error) : NULL;
        ok = path && take_entry(self, path, entries[i]->d_type, error);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool walk_folder(folder_walk *walk, const char *folder, gf_error *error)
{
    return walk_entries(&(walker){walk, folder}, folder, error);
}
