#include "cli/batch/task_list.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/integers.h"
#include "cli/batch/inputs.h"
#include "cli/destination.h"
#include "io/paths.h"

#define TASK_AT(pointer) (*(cli_task *const *)(pointer))

cli_task **task_list_sorted(const task_list *list, int (*compare)(const void *, const void *),
                            gf_error *error)
{
    cli_task **sorted = calloc(list->count + 1, sizeof(cli_task *));
    if (!sorted) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < list->count; i++)
        sorted[i] = &list->items[i];
    qsort(sorted, list->count, sizeof(cli_task *), compare);
    return sorted;
}

/* Replacing one of two hard links leaves the other as it was, so in place each is a file. */
static int compare_files(const cli_task *a, const cli_task *b)
{
    const int order = compare_identities(&a->identity, &b->identity);
    return order ? order
                 : strcmp(a->real_path ? a->real_path : "", b->real_path ? b->real_path : "");
}

/* Of the ways to one file, the one to keep comes first: not a link, and early. */
static int by_file(const void *a, const void *b)
{
    const cli_task *first = TASK_AT(a);
    const cli_task *second = TASK_AT(b);
    const int order = compare_files(first, second);
    if (order || first->is_link != second->is_link)
        return order ? order : first->is_link - second->is_link;
    return (first > second) - (first < second);
}

typedef struct {
    uint64_t hash;
    const char *path;
    cli_task *task;
} spelling;

static int by_spelling(const void *a, const void *b)
{
    const spelling *first = a;
    const spelling *second = b;
    if (first->hash != second->hash)
        return first->hash < second->hash ? -1 : 1;
    return (first->task > second->task) - (first->task < second->task);
}

/* Calls `clash` for each task whose path, which may be NULL, is an earlier task's: to the letter,
 * or as far as the file system can tell. */
static bool find_namesakes(const task_list *list, const char *(*path_of)(const cli_task *),
                           bool (*clash)(const cli_task *earlier, cli_task *task, gf_error *error),
                           gf_error *error)
{
    spelling *all = calloc(list->count + 1, sizeof *all);
    if (!all)
        return gf_fail_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const char *path = path_of(&list->items[i]);
        if (path)
            all[count++] = (spelling){caseless_hash(path), path, &list->items[i]};
    }
    qsort(all, count, sizeof *all, by_spelling);
    bool ok = true;
    for (size_t i = 1; ok && i < count; i++)
        for (size_t j = i; ok && j-- > 0 && all[j].hash == all[i].hash;)
            if (strcmp(all[j].path, all[i].path) == 0 ||
                are_spellings_of_one_path(all[j].path, all[i].path))
                ok = clash(all[j].task, all[i].task, error);
    free(all);
    return ok;
}

static const char *path_to_replace(const cli_task *task)
{
    return task->problem || task->is_duplicate ? NULL : task->real_path;
}

static bool mark_as_duplicate(const cli_task *earlier, cli_task *task, gf_error *error)
{
    (void)earlier;
    (void)error;
    task->is_duplicate = true;
    return true;
}

static bool mark_duplicates(task_list *list, const cli_options *options, gf_error *error)
{
    cli_task **sorted = task_list_sorted(list, by_file, error);
    if (!sorted)
        return false;
    const cli_task *kept = NULL;
    for (size_t i = 0; i < list->count; i++) {
        cli_task *task = sorted[i];
        if (task->problem)
            continue;
        /* Under another name, a file has another golden. */
        task->is_duplicate =
            kept && compare_files(kept, task) == 0 &&
            (!options->check.golden || strcmp(kept->relative, task->relative) == 0);
        if (!task->is_duplicate)
            kept = task;
    }
    free(sorted);
    return find_namesakes(list, path_to_replace, mark_as_duplicate, error);
}

static void index_file(task_list *list, const char *path)
{
    struct stat status;
    if (path && stat(path, &status) == 0)
        list->inputs[list->input_count++] = identity_of(&status);
}

/* Kernel files, masks, rules and the list of names are inputs too. */
static bool index_inputs(task_list *list, const cli_options *options, gf_error *error)
{
    const gf_bytes *ignored = &options->check.ignore_masks;
    /* `ignored` holds fewer paths than bytes. */
    const size_t most = list->count + 2 * (size_t)GF_MAX_FILTERS + ignored->size + 2;
    list->inputs = calloc(most, sizeof *list->inputs);
    if (!list->inputs)
        return gf_fail_memory(error);
    for (size_t i = 0; i < list->count; i++) {
        const cli_task *task = &list->items[i];
        list->inputs[list->input_count++] = task->identity;
        if (!spelling_set_add(&list->spellings, task->input, task->identity.device, error))
            return false;
    }
    spelling_set_sort(&list->spellings);
    for (int i = 0; i < options->filter_count; i++) {
        index_file(list, options->filters[i].spec);
        index_file(list, options->filters[i].mask);
    }
    const char *paths = (const char *)ignored->data;
    for (size_t at = 0; at < ignored->size; at += strlen(paths + at) + 1)
        index_file(list, paths + at);
    index_file(list, options->check.rules);
    index_file(list, options->files_from);
    qsort(list->inputs, list->input_count, sizeof *list->inputs, compare_identities);
    return true;
}

static bool identify_regular_file(const char *path, file_identity *identity)
{
    struct stat status;
    if (!gf_path_is_regular_file(path, &status))
        return false;
    *identity = identity_of(&status);
    return true;
}

static bool protect(const task_list *list, const char *path, bool in_any_spelling, gf_error *error)
{
    struct stat status;
    char reached[PATH_MAX];
    if (!will_reach_file(path, &status, reached))
        return true;
    const file_identity file = identity_of(&status);
    if (!bsearch(&file, list->inputs, list->input_count, sizeof file, compare_identities) &&
        !(in_any_spelling && spelling_set_has(&list->spellings, reached)))
        return true;
    gf_error_set(error, GF_ERROR_ARGUMENT,
                 "is an input, and would be overwritten; write elsewhere (only --in-place replaces "
                 "photos)");
    gf_error_prefix(error, "%s", path);
    return false;
}

bool task_list_protect(const task_list *list, const char *path, gf_error *error)
{
    return protect(list, path, true, error);
}

static char *name_in_folder(const cli_options *options, const char *relative, gf_error *error)
{
    char *path = gf_path_join(options->output_folder, relative, error);
    const gf_format format = options->write.format;
    if (!path || format == GF_FORMAT_UNKNOWN || format == gf_format_named(gf_path_extension(path)))
        return path;
    const size_t stem =
        gf_path_names_image(path) ? (size_t)(gf_path_extension(path) - path) - 1 : strlen(path);
    char *renamed = gf_path_printf(error, "%.*s.%s", (int)stem, path, gf_format_extension(format));
    free(path);
    return renamed;
}

static bool assign_output(const task_list *list, cli_task *task, const cli_options *options,
                          gf_error *error)
{
    if (options->output_folder) {
        task->output = name_in_folder(options, task->relative, error);
    } else if (options->in_place) {
        task->output = gf_path_printf(error, "%s", task->input);
        task->replaces_input = true;
    } else if (options->output) {
        file_identity file;
        task->output = gf_path_printf(error, "%s", options->output);
        task->replaces_input = identify_regular_file(options->output, &file) &&
                               compare_identities(&file, &task->identity) == 0;
    } else {
        return true;
    }
    /* OUT may be IN, so it may be IN in other letters too. */
    return task->output &&
           (task->replaces_input || protect(list, task->output, !options->output, error));
}

static const char *output_of(const cli_task *task)
{
    return task->output;
}

static bool refuse_collision(const cli_task *earlier, cli_task *task, gf_error *error)
{
    if (strcmp(earlier->output, task->output) != 0)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "%s and %s would both be written to %s, where letter case does not count; "
                       "rename one",
                       earlier->input, task->input, task->output);
    return gf_fail(error, GF_ERROR_ARGUMENT,
                   "%s and %s would both be written to %s; rename one, or give a folder above both "
                   "with -r",
                   earlier->input, task->input, task->output);
}

static bool same_destination(const char *a, const char *b)
{
    file_identity file;
    if (!a || !b)
        return false;
    if (identify_regular_file(a, &file))
        return gf_paths_are_same_file(a, b);
    return strcmp(a, b) == 0 || are_spellings_of_one_path(a, b) ||
           (strcmp(gf_path_name(a), gf_path_name(b)) == 0 && gf_paths_share_folder(a, b));
}

/* The files that a run writes besides its images. */
static bool check_side_outputs(const task_list *list, const cli_options *options, gf_error *error)
{
    if (options->mark && list->count > 1)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "--mark writes one picture, so it takes one input");
    const char *const paths[] = {list->count ? list->items[0].output : NULL,
                                 options->mark,
                                 options->trace,
                                 options->check.report,
                                 options->check.junit,
                                 options->check.summary};
    for (size_t i = 1; i < GF_COUNT_OF(paths); i++) {
        if (paths[i] && !task_list_protect(list, paths[i], error))
            return false;
        if (same_destination(paths[i], options->check.golden))
            return gf_fail(error, GF_ERROR_ARGUMENT,
                           "%s: is the golden image, and would be overwritten", paths[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (same_destination(paths[i], paths[earlier]))
                return gf_fail(error, GF_ERROR_ARGUMENT, "%s: is named for two outputs", paths[i]);
    }
    return spare_photo(options, options->mark, error);
}

bool in_shard(const cli_options *options, const char *relative)
{
    return options->shard == 0 ||
           XXH3_64bits(relative, strlen(relative)) % (uint64_t)options->shard_count ==
               (uint64_t)options->shard - 1;
}

static void free_task(cli_task *task)
{
    free(task->input);
    free(task->output);
    free(task->real_path);
    free(task->problem);
}

static void keep_shard(task_list *list, const cli_options *options)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (in_shard(options, list->items[i].relative))
            list->items[kept++] = list->items[i];
        else
            free_task(&list->items[i]);
    }
    list->count = kept;
}

/* Other tools take -o for the output file. */
static bool refuse_folder_named_as_image(const task_list *list, const char *folder, gf_error *error)
{
    if (!folder || list->count != 1 || list->items[0].in_folder || !gf_path_names_image(folder) ||
        access(folder, F_OK) == 0)
        return true;
    return gf_fail(
        error, GF_ERROR_ARGUMENT,
        "%s: -o names a folder; leave -o out to write this file, or add a / to create the folder",
        folder);
}

/* Every shard checks the whole list, so that all agree on duplicates and collisions. */
bool task_list_build(task_list *list, const cli_options *options, gf_error *error)
{
    *list = (task_list){0};
    if (!list_inputs(list, options, error) || !mark_duplicates(list, options, error) ||
        !index_inputs(list, options, error))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        cli_task *task = &list->items[i];
        if (!task->problem && !task->is_duplicate && !assign_output(list, task, options, error))
            return false;
    }
    if (!find_namesakes(list, output_of, refuse_collision, error) ||
        !check_side_outputs(list, options, error) ||
        !refuse_folder_named_as_image(list, options->output_folder, error))
        return false;
    list->found = list->count;
    keep_shard(list, options);
    return true;
}

void task_list_free(task_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free_task(&list->items[i]);
    free(list->items);
    free(list->inputs);
    spelling_set_free(&list->spellings);
    *list = (task_list){0};
}
