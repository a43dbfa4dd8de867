/* The course of a check: each image's verdict from the library, and the end of the run. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/batch/inputs.h"
#include "cli/check/results.h"
#include "cli/console.h"
#include "cli/destination.h"
#include "cli/escape.h"
#include "io/paths.h"

/* No shard has an input. A renderer that failed early has not even made its folder, whose name is
 * then listed like a missing file's. */
static bool finds_nothing(const task_list *tasks)
{
    for (size_t i = 0; i < tasks->count; i++) {
        const char *input = tasks->items[i].input;
        if (gf_path_names_image(input) || gf_path_is_standard(input) || access(input, F_OK) == 0)
            return false;
    }
    return tasks->count == tasks->found;
}

check_run *check_begin(const cli_options *options, const task_list *tasks, gf_error *error)
{
    check_run *run = calloc(1, sizeof *run);
    check_result *results = calloc(tasks->count + 1, sizeof *results);
    if (!run || !results) {
        free(run);
        free(results);
        (void)gf_fail_memory(error);
        return NULL;
    }
    *run = (check_run){.options = options,
                       .tasks = tasks,
                       .results = results,
                       .count = tasks->count,
                       .nothing_to_check = finds_nothing(tasks)};
    if (pair_with_goldens(run, error))
        return run;
    check_free(run);
    return NULL;
}

void check_free(check_run *run)
{
    if (!run)
        return;
    for (size_t i = 0; i < run->count; i++) {
        check_result *result = &run->results[i];
        free(result->golden);
        free(result->new_golden);
        free(result->diff);
        free(result->trouble);
        gf_report_pictures_free(result->pictures);
    }
    free(run->results);
    free(run);
}

static check_result *result_for(const check_run *run, const cli_task *task)
{
    return &run->results[task - run->tasks->items];
}

static gf_criteria criteria_of(const check_options *options)
{
    return (gf_criteria){options->tolerance, options->max_differing,
                         options->max_differing_is_percent};
}

gf_check *check_open(const check_run *run, const cli_task *task, gf_sample sample,
                     const gf_read_options *reading, gf_error *error)
{
    const cli_options *options = run->options;
    check_result *check = result_for(run, task);
    if (sample == GF_F32)
        pair_floats(run, check);
    const gf_check_request request = {
        .golden = check->golden,
        .criteria = criteria_of(&options->check),
        .update = check->new_golden,
        .diff = check->diff,
        .draw_match = !run->diff_is_folder,
        .filtered = options->filter_count > 0,
        .reading = *reading,
        .compression = options->write.compression,
        .output = output_options(options, GF_FILE_RESULT, reading->warnings),
    };
    return gf_check_open(&request, error);
}

size_t check_memory(const check_run *run, const gf_check *golden, const gf_layout *actual)
{
    return gf_check_memory(golden, actual) +
           (run->options->check.report ? gf_report_pictures_memory() : 0);
}

static bool draw_for_report(check_run *run, check_result *check, const gf_image *golden,
                            const gf_image *actual, gf_error *error)
{
    const gf_picture_subject subject = {golden, actual, run->options->check.tolerance,
                                        &check->judgement.difference};
    if (gf_report_pictures_make(&subject, run->picture_bytes, &check->pictures, error))
        return true;
    gf_error_prefix(error, "%s: cannot draw it for the report", check->task->input);
    return false;
}

bool check_pixels(check_run *run, const cli_task *task, gf_check *golden, const gf_image *upright,
                  const gf_reader *origin, task_result *result, gf_error *error)
{
    static const check_verdict verdicts[] = {
        [GF_VERDICT_MATCH] = VERDICT_MATCH,
        [GF_VERDICT_DIFFERENT] = VERDICT_DIFFERENT,
        [GF_VERDICT_OTHER_SIZE] = VERDICT_SHAPE,
        [GF_VERDICT_MISSING] = VERDICT_MISSING,
    };
    const check_options *options = &run->options->check;
    check_result *check = result_for(run, task);
    if (!gf_check_judge(golden, upright, origin, &check->judgement, error))
        return false;
    check->verdict = verdicts[check->judgement.verdict];
    const bool changed = check->verdict != VERDICT_MATCH;
    check->accepted = changed && options->update;
    if (changed && options->report &&
        !draw_for_report(run, check, gf_check_golden(golden), upright, error))
        return false;
    result->check = check;
    if (is_failure(check))
        result->status = STATUS_DIFFERENT;
    return true;
}

static void print_line(const check_result *check)
{
    console_status("");
    print_plain(stdout, result_name(check));
    fputs(": ", stdout);
    print_finding(stdout, check, print_plain);
    putchar('\n');
}

void check_record(check_run *run, const cli_task *task, task_result *result)
{
    check_result *check = result_for(run, task);
    if (result->status == STATUS_ERROR) {
        check->verdict = VERDICT_ERROR;
        check->accepted = false;
        check->trouble = strdup(result->error.message);
    } else if (result->status == STATUS_SKIPPED) {
        check->verdict = VERDICT_SKIPPED;
    } else if (check->verdict != VERDICT_MATCH && !run->options->json) {
        print_line(check);
    }
    run->picture_bytes += gf_report_pictures_settle(&check->pictures, run->picture_bytes);
}

static void print_extra(const check_run *run, const check_result *extra)
{
    if (!run->options->json) {
        print_line(extra);
        return;
    }
    fputs("{\"input\": ", stdout);
    print_json_string(stdout, extra->golden);
    printf(", \"status\": \"%s\", \"check\": ", extra->accepted ? "skipped" : "different");
    check_print_json(stdout, extra);
    puts(", \"warnings\": []}");
}

static bool save_report(const check_run *run, const char *path,
                        void (*print)(FILE *, const check_run *), gf_error *error)
{
    if (!path)
        return true;
    gf_output_options output = output_options(run->options, GF_FILE_RESULT, console_warnings);
    output.make_folders = true;
    gf_output_file *file = gf_output_file_open(path, &output, error);
    FILE *stream = file ? gf_output_file_stream(file, error) : NULL;
    if (stream)
        print(stream, run);
    const bool saved = stream && gf_output_file_commit(file, error);
    gf_output_file_close(file);
    return saved;
}

int check_finish(check_run *run)
{
    const check_options *options = &run->options->check;
    gf_error error;
    const bool searched = find_extra_goldens(run, &error);
    for (size_t i = run->tasks->count; i < run->count && !run->nothing_to_check; i++)
        print_extra(run, &run->results[i]);
    if (!searched || !save_report(run, options->junit, print_junit, &error) ||
        !save_report(run, options->report, print_html, &error) ||
        (run->nothing_to_check && run->tasks->count == 0 &&
         !fail_no_images(run->tasks, run->options, &error))) {
        say(SAY_ERROR, "%s", error.message);
        return EXIT_TROUBLE;
    }
    const check_totals totals = count_verdicts(run);
    return totals.errors ? EXIT_TROUBLE : totals.failed ? EXIT_DIFFERENT : EXIT_SUCCESS;
}
