#include "cli/batch/inputs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/batch/walk.h"
#include "cli/console.h"
#include "cli/paths.h"

typedef struct {
    task_list *list;
    const cli_options *options;
    bool standard_input_taken;
} lister;

static cli_task *append_task(task_list *list, const char *path, gf_error *error)
{
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 16;
        cli_task *items = reallocarray(list->items, capacity, sizeof *items);
        if (!items) {
            (void)gf_fail_memory(error);
            return NULL;
        }
        list->items = items;
        list->capacity = capacity;
    }
    char *input = path_printf(error, "%s", path);
    if (!input)
        return NULL;
    list->items[list->count] = (cli_task){.input = input};
    return &list->items[list->count++];
}

/* Returns what is wrong with the input, or NULL. */
static const char *examine(cli_task *task, bool in_place)
{
    struct stat status;
    const bool found = path_is_standard(task->input) ? fstat(STDIN_FILENO, &status) == 0
                                                     : lstat(task->input, &status) == 0;
    task->is_link = found && S_ISLNK(status.st_mode);
    if (!found || (task->is_link && stat(task->input, &status) != 0))
        return strerror(errno);
    task->identity = identity_of(&status);
    if (in_place && !S_ISREG(status.st_mode))
        return "only a regular file can be replaced";
    if (in_place && !(task->real_path = realpath(task->input, NULL)))
        return strerror(errno);
    return NULL;
}

static bool add_file(const lister *self, const char *path, const char *relative,
                     const char *problem, gf_error *error)
{
    cli_task *task = append_task(self->list, path, error);
    if (!task)
        return false;
    task->relative = task->input + (relative - path);
    const char *trouble = examine(task, self->options->in_place);
    if (problem || trouble)
        return (task->problem = path_printf(error, "%s", problem ? problem : trouble)) != NULL;
    return true;
}

static bool add_found_file(void *context, const char *path, const char *relative,
                           const char *problem, gf_error *error)
{
    const lister *self = context;
    if (!add_file(self, path, relative, problem, error))
        return false;
    self->list->items[self->list->count - 1].in_folder = true;
    return true;
}

static bool add_folder(lister *self, const char *path, gf_error *error)
{
    const cli_options *options = self->options;
    if (options->output)
        return gf_fail(error, GF_ERROR_ARGUMENT, "%s: is a folder; write it to another with -o %s",
                       path, options->output);
    folder_walk walk = {
        .recursive = options->recursive,
        .excluded = {options->output_folder, options->check.golden, options->check.diff},
        .visit = add_found_file,
        .context = self,
        .warnings = console_warnings,
    };
    const bool ok = walk_folder(&walk, path, error);
    self->list->passed_over += walk.passed_over;
    return ok;
}

static bool take_standard_input(lister *self, gf_error *error)
{
    if (self->standard_input_taken)
        return gf_fail(error, GF_ERROR_ARGUMENT, "standard input can be read only once");
    self->standard_input_taken = true;
    return true;
}

static bool add_operand(lister *self, const char *path, gf_error *error)
{
    if (path_is_standard(path)) {
        if (self->options->output_folder || self->options->in_place)
            return gf_fail(error, GF_ERROR_ARGUMENT,
                           "standard input has no name to write under; use the form IN OUT");
        if (!take_standard_input(self, error))
            return false;
    } else if (path_is_folder(path)) {
        return add_folder(self, path, error);
    }
    return add_file(self, path, path_name(path), NULL, error);
}

static bool add_lines(lister *self, FILE *stream, gf_error *error)
{
    const char *name = self->options->files_from;
    const char separator = self->options->null_separated ? '\0' : '\n';
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (ssize_t length; ok && (length = getdelim(&line, &capacity, separator, stream)) > 0;) {
        if (line[length - 1] == separator)
            line[--length] = '\0';
        if (strlen(line) < (size_t)length)
            ok = gf_fail(error, GF_ERROR_ARGUMENT, "%s: holds NUL bytes; add -0", name);
        else if (length > 0)
            ok = add_operand(self, line, error);
    }
    ok = ok && (feof(stream) || fail_system(error, name, "cannot read"));
    free(line);
    return ok;
}

static bool add_listed(lister *self, gf_error *error)
{
    const char *name = self->options->files_from;
    if (path_is_standard(name))
        return take_standard_input(self, error) && add_lines(self, stdin, error);
    FILE *stream = fopen(name, "re");
    if (!stream)
        return fail_system(error, name, "cannot read");
    const bool ok = add_lines(self, stream, error);
    fclose(stream);
    return ok;
}

bool list_inputs(task_list *list, const cli_options *options, gf_error *error)
{
    lister self = {.list = list, .options = options};
    for (int i = 0; i < options->input_count; i++)
        if (!add_operand(&self, options->inputs[i], error))
            return false;
    if (options->files_from && !add_listed(&self, error))
        return false;
    if (list->count > 0)
        return true;
    gf_error_set(error, GF_ERROR_INPUT, "no images found%s",
                 list->passed_over && !options->recursive ? "; -r looks in subfolders too" : "");
    gf_error_prefix(error, "%s", options->input_count ? options->inputs[0] : options->files_from);
    return false;
}
