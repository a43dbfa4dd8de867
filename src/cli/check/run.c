/* The course of a check: each image's verdict from the library, and the end of the run. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "cli/batch/inputs.h"
#include "cli/check/results.h"
#include "cli/console.h"
#include "cli/destination.h"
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
    if ((run->rules = rules_load(&options->check, error)) && pair_with_goldens(run, error))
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
        gf_finding_free(&result->finding);
        free(result->new_golden);
        free(result->replaced);
        free(result->diff);
        terms_free(&result->terms);
    }
    rules_free(run->rules);
    free(run->results);
    free(run);
}

static check_result *result_for(const check_run *run, const cli_task *task)
{
    return &run->results[task - run->tasks->items];
}

static gf_criteria criteria_of(const check_options *terms)
{
    return (gf_criteria){
        .tolerance = terms->tolerance,
        .tolerance_is_raw = terms->tolerance_is_raw,
        .max_differing = terms->max_differing,
        .max_differing_is_percent = terms->max_differing_is_percent,
        .ignore_antialiasing = terms->ignore_antialiasing,
        .ignore_hidden = terms->ignore_hidden,
        .ignored = (const gf_rectangle *)terms->ignored.data,
        .ignored_count = terms->ignored.size / sizeof(gf_rectangle),
    };
}

gf_check *check_open(const check_run *run, const cli_task *task, gf_sample sample,
                     const gf_read_options *reading, gf_error *error)
{
    const cli_options *options = run->options;
    check_result *check = result_for(run, task);
    if (sample == GF_F32)
        pair_floats(run, check);
    if (!rules_apply(run->rules, task, check->finding.golden, &check->terms, error)) {
        blame_input(task, error);
        return NULL;
    }
    const gf_check_request request = {
        .golden = check->finding.golden,
        .criteria = criteria_of(&check->terms),
        .mask_paths = check->terms.ignore_masks,
        .locate = options->json || options->check.summary,
        .page = options->check.report ? &run->page : NULL,
        .stretch = options->stretch,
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

size_t check_memory_held(const check_run *run)
{
    return run->held_bytes;
}

bool check_pixels(check_run *run, const cli_task *task, gf_check *golden, const gf_image *upright,
                  const gf_reader *origin, task_result *result, gf_error *error)
{
    check_result *check = result_for(run, task);
    const bool judged = gf_check_judge(golden, upright, origin, &check->finding, error);
    run->held_bytes += gf_report_pictures_size(check->finding.pictures);
    if (!judged)
        return false;
    if (check->finding.accepted) {
        check->replaced = check->finding.golden;
        check->finding.golden = check->new_golden;
        check->new_golden = NULL;
    }
    result->check = check;
    if (gf_standing_of(&check->finding) == GF_FAILED)
        result->status = STATUS_DIFFERENT;
    return true;
}

static void print_line(const gf_finding *finding)
{
    console_status("");
    gf_print_plain(stdout, finding->name);
    fputs(": ", stdout);
    gf_print_finding(stdout, finding, gf_print_plain);
    putchar('\n');
}

void check_record(check_run *run, const cli_task *task, task_result *result)
{
    check_result *check = result_for(run, task);
    gf_finding *finding = &check->finding;
    terms_free(&check->terms);
    const size_t held = gf_report_pictures_size(finding->pictures);
    gf_report_pictures_settle(&finding->pictures, finding->judgement.verdict, &run->page);
    run->held_bytes -= held - gf_report_pictures_size(finding->pictures);

    if (result->status == STATUS_ERROR) {
        finding->judgement.verdict = GF_VERDICT_ERROR;
        finding->accepted = false;
        finding->trouble = strdup(result->error.message);
    } else if (result->status == STATUS_SKIPPED) {
        finding->judgement.verdict = GF_VERDICT_SKIPPED;
    } else if (finding->judgement.verdict != GF_VERDICT_MATCH && !run->options->json) {
        print_line(finding);
    }
}

static void print_extra(const check_run *run, const check_result *extra)
{
    if (!run->options->json) {
        print_line(&extra->finding);
        return;
    }
    fputs("{\"input\": ", stdout);
    gf_print_json_string(stdout, extra->finding.name);
    printf(", \"status\": \"%s\", \"check\": ", extra->finding.accepted ? "skipped" : "different");
    check_print_json(stdout, extra);
    puts(", \"warnings\": []}");
}

static bool describe_settings(const cli_options *options, gf_bytes *text, gf_error *error)
{
    const check_options *check = &options->check;
    bool ok = gf_bytes_printf(text, error, "Goldens: %s", check->golden);
    for (int i = 0; ok && i < options->filter_count; i++)
        ok = gf_bytes_printf(text, error, "%s%s",
                             i ? ", " : "; filters: ", options->filters[i].spec);
    return ok &&
           gf_bytes_printf(text, error, "; tolerance: %g%s; pixels that may differ: %g%s%s%s%s%s",
                           check->tolerance, check->tolerance_is_raw ? "raw" : "",
                           check->max_differing, check->max_differing_is_percent ? "%" : "",
                           check->ignore_antialiasing ? "; antialiasing is excused" : "",
                           check->ignore_hidden ? "; hidden colour is ignored" : "",
                           check->rules ? "; rules: " : "", check->rules ? check->rules : "");
}

static bool save_reports(const check_run *run, gf_error *error)
{
    const check_options *check = &run->options->check;
    gf_bytes settings = {0};
    gf_finding *findings = calloc(run->count + 1, sizeof *findings);
    for (size_t i = 0; findings && i < run->count; i++)
        findings[i] = run->results[i].finding;
    const bool ready =
        findings ? describe_settings(run->options, &settings, error) : gf_fail_memory(error);
    const gf_report report = {findings, run->count, check->golden, (const char *)settings.data};
    const gf_output_options output = output_options(run->options, GF_FILE_RESULT, console_warnings);
    const bool saved =
        ready &&
        (!check->junit || gf_save_report(check->junit, gf_print_junit, &report, output, error)) &&
        (!check->summary ||
         gf_save_report(check->summary, gf_print_markdown, &report, output, error)) &&
        (!check->report || gf_save_report(check->report, gf_print_html, &report, output, error));
    gf_bytes_free(&settings);
    free(findings);
    return saved;
}

static int exit_status(const check_run *run)
{
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < run->count; i++) {
        const gf_standing standing = gf_standing_of(&run->results[i].finding);
        if (standing == GF_IN_ERROR)
            return EXIT_TROUBLE;
        if (standing == GF_FAILED)
            status = EXIT_DIFFERENT;
    }
    return status;
}

int check_finish(check_run *run)
{
    gf_error error;
    const bool searched = find_extra_goldens(run, &error);
    for (size_t i = run->tasks->count; i < run->count && !run->nothing_to_check; i++)
        print_extra(run, &run->results[i]);
    if (searched && save_reports(run, &error) &&
        (run->tasks->found > 0 || fail_no_images(run->tasks, run->options, &error)))
        return exit_status(run);
    say(SAY_ERROR, "%s", error.message);
    return EXIT_TROUBLE;
}
