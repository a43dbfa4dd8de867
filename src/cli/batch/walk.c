#include "cli/batch/walk.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "cli/console.h"
#include "cli/resume/journal_file.h"
#include "cli/task.h"
#include "codec/codec.h"
#include "io/paths.h"
#include "io/provenance.h"
#include "io/temporary.h"

typedef struct {
    folder_walk *walk;
    const char *root;
} walker;

static bool walk_entries(const walker *self, const char *folder, gf_error *error);

static const char *below_root(const walker *self, const char *path)
{
    const char *relative = gf_path_below(path, self->root);
    return relative ? relative : path;
}

static bool visit(const walker *self, const char *path, const char *problem, gf_error *error)
{
    return self->walk->visit(self->walk->context, path, below_root(self, path), problem, error);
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
        if (self->walk->excluded[i] && gf_paths_are_same_file(self->walk->excluded[i], folder))
            return true;
    return false;
}

/* A link into the tree or above it is a loop or an alias. Any other hides photos. */
static bool pass_over_folder_link(const walker *self, const char *path)
{
    char root[PATH_MAX];
    char target[PATH_MAX];
    if (self->walk->recursive && realpath(self->root, root) && realpath(path, target) &&
        strcmp(root, target) != 0 && !gf_path_below(target, root) && !gf_path_below(root, target))
        gf_warn(&self->walk->warnings,
                "%s: links to folders are not followed; name it as an input to include it", path);
    return pass_over(self, path, "a link to a folder");
}

/* Hidden ones, such as .git, are no surprise to anyone. */
static bool pass_over_subfolder(const walker *self, const char *path, gf_error *error)
{
    struct stat status;
    if (self->walk->subfolders && *gf_path_name(path) != '.' && stat(path, &status) == 0) {
        const file_identity identity = identity_of(&status);
        if (!gf_bytes_append(self->walk->subfolders, &identity, sizeof identity, error))
            return false;
    }
    return pass_over(self, path, "a subfolder, and there is no -r");
}

static bool take_file(const walker *self, const char *path, gf_error *error)
{
    if (strncmp(gf_path_name(path), "._", 2) == 0)
        return pass_over(self, path, "macOS metadata");
    const gf_format format = gf_format_named(gf_path_extension(path));
    if (gf_format_is_for_data(format))
        return pass_over(self, path, "a data file, which is read only when named");
    if (format != GF_FORMAT_UNKNOWN)
        return visit(self, path, NULL, error);
    const char *foreign = gf_foreign_format_named(gf_path_extension(path));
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
    /* A broken link counts as a file, so that it is reported if it is named like an image. */
    const bool is_link = type == DT_LNK;
    if (is_link)
        type = stat(path, &status) == 0 ? (int)IFTODT(status.st_mode) : DT_REG;
    const folder_walk *walk = self->walk;
    if (walk->leaves_out &&
        walk->leaves_out(walk->context, path, below_root(self, path), type == DT_DIR))
        return pass_over(self, path, "excluded");
    if (is_link && type == DT_DIR)
        return pass_over_folder_link(self, path);
    if (type == DT_REG || type == DT_UNKNOWN)
        return take_file(self, path, error);
    if (type != DT_DIR)
        return pass_over(self, path, "not a regular file");
    if (is_excluded(self, path))
        return true;
    return walk->recursive ? walk_entries(self, path, error)
                           : pass_over_subfolder(self, path, error);
}

static int is_content(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, JOURNAL_NAME) != 0 &&
           !gf_is_temporary_name(name) && !gf_is_ownership_note_name(name);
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
        char *path = ok ? gf_path_join(folder, entries[i]->d_name, error) : NULL;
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
