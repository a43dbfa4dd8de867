/* Which golden belongs to which input. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/integers.h"
#include "cli/check/results.h"
#include "cli/destination.h"
#include "io/paths.h"

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static bool has_folder_input(const task_list *tasks)
{
    for (size_t i = 0; i < tasks->count; i++)
        if (tasks->items[i].in_folder)
            return true;
    return false;
}

/* `path` stands for a folder if it is one, is written as one, or has to serve several inputs. */
static bool decide_if_folder(const check_run *run, const char *path, bool *folder, gf_error *error)
{
    *folder = gf_path_is_folder(path) || !*gf_path_name(path) || run->tasks->count > 1 ||
              run->options->shard || has_folder_input(run->tasks);
    if (*folder && exists(path) && !gf_path_is_folder(path))
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "%s: is a file, but several inputs or a folder need a folder here", path);
    return true;
}

/* PNG holds everything but floats. */
static gf_format golden_format(const cli_options *options, const cli_task *task)
{
    gf_format result = options->write.format;
    if (result == GF_FORMAT_UNKNOWN)
        result = gf_format_named(gf_path_extension(task->output ? task->output : task->input));
    const bool floats = options->depth ? options->depth == 32 : result == GF_FORMAT_PFM;
    return floats ? GF_FORMAT_PFM : GF_FORMAT_PNG;
}

/* The extension is added, not replaced, so that x.png and x.jpg stay apart. */
static char *path_in_format(const char *folder, const char *relative, gf_format format,
                            gf_error *error)
{
    char *path = gf_path_join(folder, relative, error);
    if (!path || gf_format_named(gf_path_extension(relative)) == format)
        return path;
    char *extended = gf_path_printf(error, "%s.%s", path, gf_format_extension(format));
    free(path);
    return extended;
}

static char *lossless_golden(const check_run *run, const cli_task *task, gf_error *error)
{
    const char *golden = run->options->check.golden;
    if (!run->golden_is_folder)
        return gf_path_printf(error, "%s", golden);
    return path_in_format(golden, task->relative, golden_format(run->options, task), error);
}

/* Another program's JPEG may also be compared with an earlier JPEG of the same name. That golden
 * comes second, unless the lossless name is the twin of another input. */
static bool consider_namesake(const check_run *run, check_result *result, gf_error *error)
{
    char *namesake = gf_path_join(run->options->check.golden, result->task->relative, error);
    if (!namesake)
        return false;
    char *twin = gf_path_printf(error, "%s.%s", result->task->input,
                                gf_path_extension(result->finding.golden));
    if (twin && strcmp(namesake, result->finding.golden) != 0 && exists(namesake) &&
        (!exists(result->finding.golden) || exists(twin))) {
        char *lossless = result->finding.golden;
        result->finding.golden = namesake;
        namesake = lossless;
    }
    const bool considered = twin != NULL;
    free(twin);
    free(namesake);
    return considered;
}

static bool pair_task(const check_run *run, check_result *result, gf_error *error)
{
    const check_options *check = &run->options->check;
    const cli_task *task = result->task;
    if (!(result->finding.name = gf_path_printf(error, "%s", task->input)) ||
        !(result->finding.golden = lossless_golden(run, task, error)))
        return false;
    if (check->update &&
        !(result->new_golden = gf_path_printf(error, "%s", result->finding.golden)))
        return false;
    if (run->golden_is_folder && run->options->filter_count == 0 &&
        !consider_namesake(run, result, error))
        return false;
    if (!check->diff)
        return true;
    result->diff = run->diff_is_folder
                       ? path_in_format(check->diff, task->relative, GF_FORMAT_PNG, error)
                       : gf_path_printf(error, "%s", check->diff);
    return result->diff != NULL;
}

void pair_floats(const check_run *run, check_result *result)
{
    const char *ending = gf_path_extension(result->finding.golden);
    if (!run->golden_is_folder || gf_format_named(ending) != GF_FORMAT_PNG ||
        exists(result->finding.golden) ||
        gf_format_named(gf_path_extension(result->task->relative)) == GF_FORMAT_PNG)
        return;
    const size_t offset = (size_t)(ending - result->finding.golden);
    memcpy(result->finding.golden + offset, "pfm", sizeof "pfm");
    if (result->new_golden)
        memcpy(result->new_golden + offset, "pfm", sizeof "pfm");
}

typedef struct {
    const char *path;
    const cli_task *task;
    dev_t device;
    ino_t inode;
} claim;

static int by_path(const void *a, const void *b)
{
    return strcmp(((const claim *)a)->path, ((const claim *)b)->path);
}

static int by_inode(const void *first, const void *second)
{
    const claim *a = first;
    const claim *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return a->inode < b->inode ? -1 : a->inode > b->inode;
}

static bool identify(const char *path, claim *identity)
{
    struct stat status;
    if (!path || !gf_path_is_regular_file(path, &status))
        return false;
    *identity = (claim){.path = path, .device = status.st_dev, .inode = status.st_ino};
    return true;
}

static bool is_claimed(const claim *sorted, size_t count, const char *path)
{
    claim target;
    return identify(path, &target) && bsearch(&target, sorted, count, sizeof target, by_inode);
}

static bool spare_goldens(const claim *goldens, size_t count, const char *written, gf_error *error)
{
    if (is_claimed(goldens, count, written))
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "%s: is a golden image, and only --update may replace one", written);
    return true;
}

static bool protect_what_is_read(const check_run *run, claim *goldens, gf_error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < run->count; i++)
        count += identify(run->results[i].finding.golden, &goldens[count]);
    qsort(goldens, count, sizeof *goldens, by_inode);

    const cli_options *options = run->options;
    bool safe = spare_goldens(goldens, count, options->check.report, error) &&
                spare_goldens(goldens, count, options->check.junit, error) &&
                spare_goldens(goldens, count, options->check.summary, error) &&
                spare_goldens(goldens, count, options->mark, error) &&
                spare_goldens(goldens, count, options->trace, error);
    for (size_t i = 0; safe && i < run->count; i++) {
        const check_result *result = &run->results[i];
        safe = spare_goldens(goldens, count, result->diff, error) &&
               spare_goldens(goldens, count, result->task->output, error) &&
               (!result->diff || task_list_protect(run->tasks, result->diff, error)) &&
               spare_photo(options, result->diff, error) &&
               (!result->new_golden || task_list_protect(run->tasks, result->new_golden, error));
    }
    return safe;
}

static bool spare_masks(const claim *masks, size_t count, const char *written, gf_error *error)
{
    return !is_claimed(masks, count, written) ||
           gf_fail(error, GF_ERROR_ARGUMENT,
                   "%s: is an input, as a mask of the rules, and would be overwritten", written);
}

/* The task list guards the other inputs, but is made before the rules are read. */
static bool protect_masks(const check_run *run, gf_error *error)
{
    const gf_bytes *paths = rules_masks(run->rules);
    if (paths->size == 0)
        return true;
    claim *masks = calloc(paths->size, sizeof *masks); /* there are fewer paths than bytes */
    if (!masks)
        return gf_fail_memory(error);
    size_t count = 0;
    for (const char *path = NULL; (path = gf_next_string(paths, path));)
        count += identify(path, &masks[count]);
    qsort(masks, count, sizeof *masks, by_inode);

    const cli_options *options = run->options;
    const char *const others[] = {options->mark, options->trace, options->check.report,
                                  options->check.junit, options->check.summary};
    bool safe = true;
    for (size_t i = 0; safe && i < GF_COUNT_OF(others); i++)
        safe = spare_masks(masks, count, others[i], error);
    for (size_t i = 0; safe && i < run->count; i++) {
        const check_result *result = &run->results[i];
        safe = spare_masks(masks, count, result->diff, error) &&
               spare_masks(masks, count, result->new_golden, error) &&
               spare_masks(masks, count, result->task->output, error);
    }
    free(masks);
    return safe;
}

enum {
    WRITES_PER_TASK = 3
};

static bool refuse_collisions(const check_run *run, claim *writes, gf_error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < run->count; i++) {
        const check_result *result = &run->results[i];
        const char *paths[WRITES_PER_TASK] = {result->new_golden, result->diff,
                                              result->task->output};
        for (size_t k = 0; k < WRITES_PER_TASK; k++)
            if (paths[k] && !result->task->is_duplicate && !result->task->problem)
                writes[count++] = (claim){.path = paths[k], .task = result->task};
    }
    qsort(writes, count, sizeof *writes, by_path);
    for (size_t i = 1; i < count; i++)
        if (by_path(&writes[i - 1], &writes[i]) == 0)
            return gf_fail(error, GF_ERROR_ARGUMENT,
                           "%s: would be written twice, for %s and for %s", writes[i].path,
                           writes[i - 1].task->input, writes[i].task->input);
    return true;
}

bool pair_with_goldens(check_run *run, gf_error *error)
{
    const check_options *check = &run->options->check;
    if (!decide_if_folder(run, check->golden, &run->golden_is_folder, error) ||
        (check->diff && !decide_if_folder(run, check->diff, &run->diff_is_folder, error)))
        return false;
    for (size_t i = 0; i < run->count; i++) {
        run->results[i].task = &run->tasks->items[i];
        if (!pair_task(run, &run->results[i], error))
            return false;
    }
    claim *claims = calloc(run->count + 1, WRITES_PER_TASK * sizeof *claims);
    if (!claims)
        return gf_fail_memory(error);
    const bool safe = protect_what_is_read(run, claims, error) && protect_masks(run, error) &&
                      refuse_collisions(run, claims, error);
    free(claims);
    return safe;
}
