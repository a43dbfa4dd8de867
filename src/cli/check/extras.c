/* The goldens that belong to no input. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/batch/selection.h"
#include "cli/batch/walk.h"
#include "cli/check/results.h"
#include "cli/console.h"
#include "io/paths.h"

typedef struct {
    check_run *run;
    const char **paired; /* sorted */
    gf_bytes extras;     /* of check_result */
} extra_search;

static int by_path(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Whether this run, and of its shards this one, would have checked an input for the golden. That
 * of x.jpg.png may be x.jpg as well, which may be another shard's. */
static bool awaits_input(const cli_options *options, const char *relative)
{
    char stem[PATH_MAX];
    snprintf(stem, sizeof stem, "%.*s", (int)(gf_path_extension(relative) - 1 - relative),
             relative);
    bool awaited = false;
    for (int i = 0; i < options->input_count; i++) {
        char path[PATH_MAX];
        if (!would_take(options, options->inputs[i], relative, path) ||
            (gf_path_names_image(stem) && !would_take(options, options->inputs[i], stem, path)))
            continue;
        if (gf_path_names_image(stem) && access(path, F_OK) == 0 && !in_shard(options, stem))
            return false;
        awaited = true;
    }
    return awaited && in_shard(options, relative);
}

static bool add_extra(extra_search *search, const char *path, gf_error *error)
{
    const check_run *run = search->run;
    if (!gf_bytes_reserve(&search->extras, sizeof(check_result), error))
        return false;
    check_result extra = {
        .finding = {.name = strdup(path),
                    .golden = strdup(path),
                    .accepted = run->options->check.update && !run->nothing_to_check,
                    .judgement.verdict = GF_VERDICT_EXTRA}};
    if (extra.finding.name && extra.finding.golden)
        return gf_bytes_append(&search->extras, &extra, sizeof extra, error);
    gf_finding_free(&extra.finding);
    return gf_fail_memory(error);
}

static bool note_if_extra(void *context, const char *path, const char *relative,
                          const char *problem, gf_error *error)
{
    extra_search *search = context;
    const check_run *run = search->run;
    if (problem && gf_path_is_folder(path))
        return is_excluded(run->options, path, relative, true) ||
               gf_fail(error, GF_ERROR_IO, "%s: %s", path, problem);
    if (bsearch(&path, search->paired, run->count, sizeof path, by_path) ||
        !(run->nothing_to_check || awaits_input(run->options, relative)) ||
        rules_use_mask(run->rules, path))
        return true;
    return add_extra(search, path, error);
}

/* Moves the extras to the run's results. If that fails, it frees them. */
static bool adopt_extras(check_run *run, gf_bytes *extras, gf_error *error)
{
    check_result *found = (check_result *)extras->data;
    const size_t count = extras->size / sizeof *found;
    check_result *results = realloc(run->results, (run->count + count + 1) * sizeof *results);
    if (results)
        run->results = results;
    for (size_t i = 0; i < count; i++) {
        if (results)
            results[run->count++] = found[i];
        else
            gf_finding_free(&found[i].finding);
    }
    gf_bytes_free(extras);
    return results || gf_fail_memory(error);
}

static const char *first_input_folder(const cli_options *options)
{
    for (int i = 0; i < options->input_count; i++)
        if (gf_path_is_folder(options->inputs[i]))
            return options->inputs[i];
    return NULL;
}

static bool walk_goldens(extra_search *search, const char *input_folder, gf_error *error)
{
    const check_run *run = search->run;
    const cli_options *options = run->options;
    if (!(search->paired = calloc(run->count + 1, sizeof *search->paired)))
        return gf_fail_memory(error);
    for (size_t i = 0; i < run->count; i++)
        search->paired[i] =
            run->results[i].replaced ? run->results[i].replaced : run->results[i].finding.golden;
    qsort(search->paired, run->count, sizeof *search->paired, by_path);

    gf_bytes subfolders = {0};
    folder_walk walk = {
        .recursive = options->recursive || options->base,
        .excluded = {options->check.diff, options->output_folder, input_folder},
        .visit = note_if_extra,
        .context = search,
        .subfolders = &subfolders,
        .warnings = console_warnings,
    };
    const bool walked = walk_folder(&walk, options->check.golden, error);
    const size_t unchecked = subfolders.size / sizeof(file_identity);
    if (walked && unchecked > 0)
        say(SAY_WARNING, "%s: the goldens in %zu subfolder%s were not checked; -r checks them too",
            options->check.golden, unchecked, unchecked == 1 ? "" : "s");
    gf_bytes_free(&subfolders);
    free(search->paired);
    return walked;
}

bool find_extra_goldens(check_run *run, gf_error *error)
{
    const char *golden = run->options->check.golden;
    /* Files named one by one make no claim to be all there are. */
    const char *input_folder = first_input_folder(run->options);
    if (!input_folder && !run->nothing_to_check)
        return true;
    extra_search search = {.run = run};
    struct stat status;
    const bool searched = gf_path_is_folder(golden)
                              ? walk_goldens(&search, input_folder, error)
                              : run->count > 0 || !gf_path_is_regular_file(golden, &status) ||
                                    add_extra(&search, golden, error);
    return adopt_extras(run, &search.extras, error) && searched;
}
