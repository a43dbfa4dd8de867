#include "cli/batch/inputs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/batch/name_list.h"
#include "cli/batch/selection.h"
#include "cli/batch/walk.h"
#include "cli/console.h"
#include "io/paths.h"

typedef struct {
    task_list *list;
    const cli_options *options;
    bool standard_input_taken;
    char operand[PATH_MAX]; /* the relative path of the one in hand */
    gf_bytes folders;       /* the file_identity of each that was named */
    gf_bytes subfolders;    /* and of each that was passed over for want of -r */
} lister;

static cli_task *append_task(task_list *list, const char *path, const char *relative,
                             gf_error *error)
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
    /* A relative path that is not the input's end, as --base can make, follows its NUL. */
    const size_t length = strlen(path);
    const size_t tail = strlen(relative);
    const bool is_end = tail <= length && strcmp(path + length - tail, relative) == 0;
    char *input = gf_path_printf(error, "%s%c%s", path, '\0', is_end ? "" : relative);
    if (!input)
        return NULL;
    list->items[list->count] =
        (cli_task){.input = input, .relative = input + (is_end ? length - tail : length + 1)};
    return &list->items[list->count++];
}

/* Returns what is wrong with the input, or NULL. */
static const char *examine(cli_task *task, bool in_place)
{
    struct stat status;
    const bool found = gf_path_is_standard(task->input) ? fstat(STDIN_FILENO, &status) == 0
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

static bool is_read_by_a_filter(const cli_options *options, const char *path)
{
    for (int i = 0; i < options->filter_count; i++) {
        const filter_argument *filter = &options->filters[i];
        if ((filter->mask && gf_paths_are_same_file(filter->mask, path)) ||
            (gf_path_names_image(filter->spec) && gf_paths_are_same_file(filter->spec, path)))
            return true;
    }
    return false;
}

/* A mask or a kernel that lies among the photos is none of them. Replacing it would also change the
 * settings, so that the run could not be resumed. */
static bool spare_filters_picture(const lister *self, const char *path)
{
    if (!self->options->in_place || !is_read_by_a_filter(self->options, path))
        return false;
    say(SAY_WARNING, "%s: is a filter's mask or kernel, so it is left as it is", path);
    self->list->passed_over++;
    return true;
}

static bool add_file(const lister *self, const char *path, const char *relative,
                     const char *problem, gf_error *error)
{
    cli_task *task = append_task(self->list, path, relative, error);
    if (!task)
        return false;
    const char *trouble = examine(task, self->options->in_place);
    if (problem || trouble)
        return (task->problem = gf_path_printf(error, "%s", problem ? problem : trouble)) != NULL;
    return true;
}

/* What a walk finds goes by its path in the folder, after the folder's own relative path. */
static const char *after_operand(const lister *self, const char *inside, char joined[2 * PATH_MAX])
{
    if (!*self->operand)
        return inside;
    snprintf(joined, (size_t)2 * PATH_MAX, "%s/%s", self->operand, inside);
    return joined;
}

static bool add_found_file(void *context, const char *path, const char *inside, const char *problem,
                           gf_error *error)
{
    const lister *self = context;
    char joined[2 * PATH_MAX];
    if (spare_filters_picture(self, path))
        return true;
    if (!add_file(self, path, after_operand(self, inside, joined), problem, error))
        return false;
    self->list->items[self->list->count - 1].in_folder = true;
    return true;
}

static bool leaves_out(void *context, const char *path, const char *inside, bool is_folder)
{
    const lister *self = context;
    char joined[2 * PATH_MAX];
    return is_excluded(self->options, path, after_operand(self, inside, joined), is_folder);
}

static bool add_folder(lister *self, const char *path, file_identity identity, gf_error *error)
{
    const cli_options *options = self->options;
    if (options->output)
        return gf_fail(error, GF_ERROR_ARGUMENT, "%s: is a folder; write it to another with -o %s",
                       path, options->output);
    folder_walk walk = {
        .recursive = options->recursive,
        .excluded = {options->output_folder, options->check.golden, options->check.diff},
        .visit = add_found_file,
        .leaves_out = leaves_out,
        .context = self,
        .subfolders = &self->subfolders,
        .warnings = console_warnings,
    };
    const bool ok = gf_bytes_append(&self->folders, &identity, sizeof identity, error) &&
                    walk_folder(&walk, path, error);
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

/* The shell's `*` and `find` name files and folders one by one, and --exclude is meant for them
 * too. So an operand is judged by the path that was typed, or by its name if that path is absolute.
 */
static bool is_excluded_operand(const lister *self, const char *path, bool is_folder)
{
    const cli_options *options = self->options;
    const char *name = path + strlen(path);
    while (name > path && name[-1] == '/')
        name--;
    while (name > path && name[-1] != '/')
        name--;
    return is_excluded(options, path,
                       options->base  ? self->operand
                       : *path == '/' ? name
                                      : path,
                       is_folder);
}

static bool add_operand(void *context, const char *path, gf_error *error)
{
    lister *self = context;
    const cli_options *options = self->options;
    if (gf_path_is_standard(path)) {
        if (options->output_folder || options->in_place)
            return gf_fail(error, GF_ERROR_ARGUMENT,
                           "standard input has no name to write under; use the form IN OUT");
        return take_standard_input(self, error) && add_file(self, path, path, NULL, error);
    }
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    const bool is_folder = exists && S_ISDIR(status.st_mode);
    if (!relative_path_of(options, path, is_folder, self->operand))
        return exists ? gf_fail(error, GF_ERROR_ARGUMENT,
                                "%s: is not below %s; give --base a folder that holds every input",
                                path, options->base)
                      : add_file(self, path, gf_path_name(path), NULL, error);
    if (is_excluded_operand(self, path, is_folder)) {
        say(SAY_DETAIL, "%s: passed over: excluded", path);
        self->list->passed_over++;
        return true;
    }
    if (is_folder)
        return add_folder(self, path, identity_of(&status), error);
    /* One that is named alone can only have been meant. */
    const bool is_alone = options->input_count == 1 && !options->files_from;
    return (!is_alone && spare_filters_picture(self, path)) ||
           add_file(self, path, self->operand, NULL, error);
}

static bool add_all(lister *self, gf_error *error)
{
    const cli_options *options = self->options;
    if (options->base && !gf_path_is_folder(options->base))
        return gf_fail(error, GF_ERROR_ARGUMENT, "--base: %s: is not a folder", options->base);
    for (int i = 0; i < options->filter_count; i++)
        if (options->filters[i].mask && gf_path_is_standard(options->filters[i].mask))
            self->standard_input_taken = true;
    for (int i = 0; i < options->input_count; i++)
        if (!add_operand(self, options->inputs[i], error))
            return false;
    const char *names = options->files_from;
    return !names || ((!gf_path_is_standard(names) || take_standard_input(self, error)) &&
                      read_name_list(names, options->null_separated, add_operand, self, error));
}

/* A subfolder that is an operand as well was not missed. */
static size_t count_missed_subfolders(const lister *self)
{
    const size_t size = sizeof(file_identity);
    const size_t named = self->folders.size / size;
    if (named == 0)
        return 0;
    qsort(self->folders.data, named, size, compare_identities);
    size_t missed = 0;
    for (size_t at = 0; at < self->subfolders.size; at += size)
        missed += !bsearch(self->subfolders.data + at, self->folders.data, named, size,
                           compare_identities);
    return missed;
}

bool fail_no_images(const task_list *list, const cli_options *options, gf_error *error)
{
    const char *hint = !list->passed_over ? ""
                       : options->excluded.size || options->recursive
                           ? "; -v shows what was passed over, and why"
                           : "; -r looks in subfolders too, and -v shows what was passed over";
    gf_error_set(error, GF_ERROR_INPUT, "no images found%s", hint);
    gf_error_prefix(error, "%s", options->input_count ? options->inputs[0] : options->files_from);
    return false;
}

bool list_inputs(task_list *list, const cli_options *options, gf_error *error)
{
    lister self = {.list = list, .options = options};
    /* A check of nothing fails too, but only after its reports have listed the goldens. */
    const bool may_be_empty = options->check.golden && !options->dry_run;
    const bool ok = add_all(&self, error) &&
                    (list->count > 0 || may_be_empty || fail_no_images(list, options, error));
    if (list->count > 0)
        list->missed_subfolders = count_missed_subfolders(&self);
    gf_bytes_free(&self.folders);
    gf_bytes_free(&self.subfolders);
    return ok;
}
