/* The course of a check: each image's verdict, the files it leads to, and the end of the run. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/check/results.h"
#include "cli/console.h"
#include "cli/destination.h"
#include "cli/escape.h"
#include "io/output_file.h"
#include "io/paths.h"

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
    *run =
        (check_run){.options = options, .tasks = tasks, .results = results, .count = tasks->count};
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
        report_pictures_free(result->pictures);
    }
    free(run->results);
    free(run);
}

/* Leaves `golden` without pixels if there is no such file, or a damaged one is to be replaced. */
static bool load_golden(const cli_options *options, const char *path, task_result *result,
                        gf_image *golden, gf_error *error)
{
    const int descriptor = gf_path_is_standard(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                     : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT || gf_fail_system(error, path, "cannot read the golden");
    const gf_read_options reading = {.max_pixels = options->max_pixels,
                                     .first_frame = options->first_frame,
                                     .pixels_only = true,
                                     .warnings = result_warnings(result)};
    const bool loaded = gf_load_image(descriptor, &reading, golden, error);
    close(descriptor);
    if (loaded)
        return true;
    *golden = (gf_image){0};
    gf_error_prefix(error, "%s", path);
    if (!options->check.update || error->kind != GF_ERROR_INPUT)
        return false;
    gf_warn(&reading.warnings, "replacing %s", error->message);
    return true;
}

static check_verdict judge(const check_options *options, const check_result *check)
{
    if (!check->difference.comparable)
        return VERDICT_SHAPE;
    const double differing = (double)check->difference.differing;
    const double pixels = (double)check->actual.width * check->actual.height;
    /* One division, so that 7 pixels of 1000 are the very double that "0.7%" was read as. */
    const double amount = options->max_differing_is_percent ? differing * 100 / pixels : differing;
    return amount > options->max_differing ? VERDICT_DIFFERENT : VERDICT_MATCH;
}

static gf_output_file *create_with_folders(const cli_options *options, const char *path,
                                           gf_file_kind kind, gf_error *error)
{
    gf_output_options output = output_options(options, kind, console_warnings);
    output.make_folders = true;
    output.overwrite |= kind == GF_FILE_RESULT && gf_path_names_image(path); /* a golden */
    return gf_output_file_open(path, &output, error);
}

static bool save_image(const cli_options *options, const char *path, gf_file_kind kind,
                       gf_format format, const gf_image *image, gf_error *error)
{
    gf_output_file *file = create_with_folders(options, path, kind, error);
    if (!file)
        return false;
    const gf_write_options writing = {.format = format, .compression = options->write.compression};
    const bool encoded = gf_save_image(gf_output_file_descriptor(file), image, &writing, error);
    if (!encoded)
        gf_error_prefix(error, "%s", path);
    const bool saved = encoded && gf_output_file_commit(file, error);
    gf_output_file_close(file);
    return saved;
}

static bool save_difference(const cli_options *options, const char *path, const gf_image *golden,
                            const gf_image *actual, gf_error *error)
{
    const gf_view view = gf_whole_view(&golden->layout, &actual->layout, GF_MAX_SIDE);
    const gf_format named = gf_format_named(gf_path_extension(path));
    gf_image picture;
    if (!gf_draw_difference(golden, actual, options->check.tolerance, view, &picture, error)) {
        gf_error_prefix(error, "%s", path);
        return false;
    }
    const bool saved =
        save_image(options, path, GF_FILE_DRAWING, named ? named : GF_FORMAT_PNG, &picture, error);
    gf_image_free(&picture);
    return saved;
}

static bool update_golden(const cli_options *options, check_result *check, const gf_image *actual,
                          gf_error *error)
{
    const gf_format format = actual->layout.sample == GF_F32 ? GF_FORMAT_PFM : GF_FORMAT_PNG;
    if (format == GF_FORMAT_PFM && actual->layout.has_alpha)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "%s: no golden can hold floats with alpha; add --depth 16",
                       check->new_golden);
    if (gf_format_named(gf_path_extension(check->new_golden)) != format)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "%s: a golden must hold the result exactly, so name a .%s file",
                       check->new_golden, gf_format_extension(format));
    if (!save_image(options, check->new_golden, GF_FILE_RESULT, format, actual, error))
        return false;
    check->accepted = true;
    return true;
}

static bool write_evidence(check_run *run, check_result *check, const gf_image *golden,
                           const gf_image *actual, gf_error *error)
{
    const cli_options *options = run->options;
    const bool changed = check->verdict != VERDICT_MATCH;
    /* A picture asked for by name is always written, so that an old one cannot mislead. */
    if (check->diff && golden->pixels && (changed || !run->diff_is_folder) &&
        !save_difference(options, check->diff, golden, actual, error))
        return false;
    if (!options->check.report || !changed)
        return true;
    const picture_subject subject = {golden->pixels ? golden : NULL, actual,
                                     options->check.tolerance, &check->difference};
    if (report_pictures_make(&subject, run->picture_bytes, &check->pictures, error))
        return true;
    gf_error_prefix(error, "%s: cannot draw it for the report", check->task->input);
    return false;
}

bool check_pixels(check_run *run, const cli_task *task, const gf_image *upright,
                  task_result *result, gf_error *error)
{
    const cli_options *options = run->options;
    check_result *check = &run->results[task - run->tasks->items];
    gf_image golden = {0};
    if (!load_golden(options, check->golden, result, &golden, error))
        return false;
    check->expected = golden.layout;
    check->actual = upright->layout;
    if (golden.pixels)
        check->difference = gf_compare(&golden, upright, options->check.tolerance);
    check->verdict = golden.pixels ? judge(&options->check, check) : VERDICT_MISSING;

    const bool written = write_evidence(run, check, &golden, upright, error);
    gf_image_free(&golden);
    if (!written || (options->check.update && is_failure(check) &&
                     !update_golden(options, check, upright, error)))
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
    check_result *check = &run->results[task - run->tasks->items];
    if (result->status == STATUS_ERROR) {
        check->verdict = VERDICT_ERROR;
        check->accepted = false;
        check->trouble = strdup(result->error.message);
    } else if (result->status == STATUS_SKIPPED) {
        check->verdict = VERDICT_SKIPPED;
    } else if (check->verdict != VERDICT_MATCH && !run->options->json) {
        print_line(check);
    }
    run->picture_bytes += report_pictures_settle(&check->pictures, run->picture_bytes);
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
    gf_output_file *file = create_with_folders(run->options, path, GF_FILE_RESULT, error);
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
    for (size_t i = run->tasks->count; i < run->count; i++)
        print_extra(run, &run->results[i]);
    if (!searched || !save_report(run, options->junit, print_junit, &error) ||
        !save_report(run, options->report, print_html, &error)) {
        say(SAY_ERROR, "%s", error.message);
        return EXIT_TROUBLE;
    }
    const check_totals totals = count_verdicts(run);
    return totals.errors ? EXIT_TROUBLE : totals.failed ? EXIT_DIFFERENT : EXIT_SUCCESS;
}
