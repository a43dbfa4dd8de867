#include "cli/resume/journal_places.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/paths.h"

/* The length of the input's start that the user typed as a folder. */
static int root_length(const cli_task *task)
{
    return (int)(task->relative - task->input);
}

static bool same_root(const cli_task *a, const cli_task *b)
{
    return root_length(a) == root_length(b) &&
           strncmp(a->input, b->input, (size_t)root_length(a)) == 0;
}

static bool resolve_root(const cli_task *task, char *real, gf_error *error)
{
    char *root = gf_path_printf(error, "%.*s.", root_length(task), task->input);
    const bool ok = root && (realpath(root, real) || gf_fail_system(error, root, "cannot read"));
    free(root);
    return ok;
}

/* Leaves the empty string if only the root of the file system holds both. */
static void climb_until_above(char *folder, const char *other)
{
    while (*folder && strcmp(folder, other) != 0 && !gf_path_below(other, folder))
        *strrchr(folder, '/') = '\0';
}

char *journal_home(const task_list *tasks, gf_error *error)
{
    char first[PATH_MAX] = "";
    char common[PATH_MAX] = "";
    const cli_task *previous = NULL;
    for (size_t i = 0; i < tasks->count; i++) {
        const cli_task *task = &tasks->items[i];
        char root[PATH_MAX];
        if (!task->output || (previous && same_root(previous, task)))
            continue;
        if (!resolve_root(task, root, error))
            return NULL;
        if (!previous) {
            memcpy(first, root, strlen(root) + 1);
            memcpy(common, root, strlen(root) + 1);
        }
        climb_until_above(common, root);
        previous = task;
    }
    return gf_path_printf(error, "%s", *common && access(common, W_OK) == 0 ? common : first);
}

bool visit_new_folders(const char *path, const char *previous, folder_visitor *visit, void *context,
                       gf_error *error)
{
    size_t shared = 0;
    while (path[shared] && path[shared] == previous[shared])
        shared++;
    for (const char *slash = strchr(path + shared, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *folder = gf_path_printf(error, "%.*s", (int)(slash + 1 - path), path);
        const bool ok = folder && visit(context, folder, error);
        free(folder);
        if (!ok)
            return false;
    }
    return true;
}
