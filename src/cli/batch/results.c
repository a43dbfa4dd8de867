#include "cli/batch/results.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/integers.h"
#include "cli/check/check.h"
#include "cli/console.h"
#include "cli/signals.h"
#include "io/paths.h"

/* Nine digits tell any two floats apart, and hold a 16-bit colour's brightness exactly. */
static void print_number(double value, bool json)
{
    if (json && !isfinite(value))
        fputs(isnan(value) ? "null" : value > 0 ? "1e999" : "-1e999", stdout);
    else
        printf("%.9g", isnan(value) ? NAN : value + 0.0);
}

static void print_color(const gf_top_pixel *hit, const char *separator, bool json)
{
    for (int c = 0; c < 3; c++) {
        fputs(c ? separator : "", stdout);
        print_number(hit->color[c], json);
    }
}

/* Rounded first, so that no position is printed as minus zero. */
static void print_coordinate(const char *before, int pixel, float shift, bool subpixel)
{
    if (!subpixel)
        printf("%s%d", before, pixel);
    else
        printf("%s%.4f", before, round((pixel + (double)shift) * 1e4) / 1e4 + 0.0);
}

static void print_json_number(const char *key, double value)
{
    printf(", \"%s\": ", key);
    print_number(value, true);
}

static void print_json_member(const char *key, const char *text)
{
    if (!text || !*text)
        return;
    printf(", \"%s\": ", key);
    gf_print_json_string(stdout, text);
}

static void print_json_top(const gf_outcome *outcome, bool subpixel)
{
    fputs(", \"top\": [", stdout);
    for (size_t i = 0; i < outcome->top_count; i++) {
        const gf_top_pixel *hit = &outcome->top[i];
        print_coordinate(i ? ", {\"x\": " : "{\"x\": ", hit->x, hit->shift[0], subpixel);
        print_coordinate(", \"y\": ", hit->y, hit->shift[1], subpixel);
        print_json_number("brightness", hit->brightness);
        fputs(", \"color\": [", stdout);
        print_color(hit, ", ", true);
        fputs("]}", stdout);
    }
    putchar(']');
}

static void print_json_stats(const gf_statistics *stats)
{
    fputs(", \"stats\": {\"min\": ", stdout);
    print_number(stats->min, true);
    print_json_number("max", stats->max);
    print_json_number("mean", stats->mean);
    print_json_number("stddev", stats->stddev);
    printf(", \"pixels\": %" PRIu64 ", \"nan\": %" PRIu64 "}", stats->count, stats->nans);
}

static void print_json_convergence(const gf_convergence *convergence)
{
    printf(", \"inpaint\": {\"cycles\": %d", convergence->cycles);
    print_json_number("residual", convergence->residual);
    print_json_number("error", convergence->error);
    printf(", \"converged\": %s}", convergence->fell_short ? "false" : "true");
}

static bool has_pixels(const cli_options *options, const task_result *result)
{
    return !options->dry_run && result->status != STATUS_SKIPPED && result->status != STATUS_ERROR;
}

static void print_json(const cli_options *options, const cli_task *task, const task_result *result)
{
    static const char *const statuses[] = {"ok", "skipped", "different", "error"};
    fputs("{\"input\": ", stdout);
    gf_print_json_string(stdout, task->input);
    print_json_member("status", statuses[result->status]);
    print_json_member("reason", result->reason);
    if (result->status == STATUS_ERROR)
        print_json_member("error", result->error.message);
    else if (result->outcome.unverified == 0)
        print_json_member("output", task->output);
    if (options->dry_run)
        fputs(", \"dry_run\": true", stdout);
    if (has_pixels(options, result)) {
        printf(", \"width\": %d, \"height\": %d", result->layout.width, result->layout.height);
        print_json_member("device", result->outcome.device);
        if (result->outcome.convergence.solved)
            print_json_convergence(&result->outcome.convergence);
        if (options->top.count)
            print_json_top(&result->outcome, options->top.subpixel);
        if (options->stats)
            print_json_stats(&result->outcome.stats);
        print_json_member("hash", result->digest.text);
    }
    if (result->check && result->status != STATUS_ERROR) {
        fputs(", \"check\": ", stdout);
        check_print_json(stdout, result->check);
    }
    fputs(", \"warnings\": [", stdout);
    const char *separator = "";
    for (const char *each = NULL; (each = result_next_warning(result, each)); separator = ", ") {
        fputs(separator, stdout);
        gf_print_json_string(stdout, each);
    }
    puts("]}");
}

static void print_top(const result_printer *printer, const cli_task *task,
                      const gf_outcome *outcome)
{
    const bool subpixel = printer->options->top.subpixel;
    if (!printer->header_printed)
        puts("file\trank\tx\ty\tbrightness\tr\tg\tb");
    for (size_t i = 0; i < outcome->top_count; i++) {
        const gf_top_pixel *hit = &outcome->top[i];
        gf_print_field(stdout, task->input);
        printf("\t%zu", i + 1);
        print_coordinate("\t", hit->x, hit->shift[0], subpixel);
        print_coordinate("\t", hit->y, hit->shift[1], subpixel);
        putchar('\t');
        print_number(hit->brightness, false);
        putchar('\t');
        print_color(hit, "\t", false);
        putchar('\n');
    }
}

static void print_stats(const result_printer *printer, const cli_task *task,
                        const gf_statistics *stats)
{
    const double figures[] = {stats->min, stats->max, stats->mean, stats->stddev};
    if (!printer->header_printed)
        puts("file\tmin\tmax\tmean\tstddev");
    gf_print_field(stdout, task->input);
    for (size_t i = 0; i < GF_COUNT_OF(figures); i++) {
        putchar('\t');
        print_number(figures[i], false);
    }
    putchar('\n');
}

/* `second` may be NULL. */
static void print_row(const char *first, const char *second)
{
    gf_print_field(stdout, first);
    if (second) {
        putchar('\t');
        gf_print_field(stdout, second);
    }
    putchar('\n');
}

static void print_text(result_printer *printer, const cli_task *task, const task_result *result)
{
    const cli_options *options = printer->options;
    if (options->dry_run && result->status == STATUS_OK)
        print_row(task->input, task->output);
    if (!has_pixels(options, result))
        return;
    if (options->top.count)
        print_top(printer, task, &result->outcome);
    if (options->stats)
        print_stats(printer, task, &result->outcome.stats);
    printer->header_printed = true;
    if (*result->digest.text)
        print_row(result->digest.text, task->input);
}

static void print_where(const cli_options *options, const cli_task *task, const task_result *result)
{
    static const char *const codings[2][2] = {{"", ", encoded there"},
                                              {", decoded there", ", decoded and encoded there"}};
    const gf_outcome *outcome = &result->outcome;
    if (*outcome->declined)
        say(SAY_DETAIL, "%s: coded by the CPU: %s", task->input, outcome->declined);
    say(SAY_DETAIL, "%s: %d x %d on %s%s%s", task->input, result->layout.width,
        result->layout.height, outcome->device,
        codings[outcome->coding.decodes][outcome->coding.encodes],
        options->verify ? ", verified" : "");
}

static void print_messages(const cli_options *options, const cli_task *task,
                           const task_result *result)
{
    for (const char *each = NULL; (each = result_next_warning(result, each));)
        say(SAY_WARNING, "%s: %s", task->input, each);
    if (result->status == STATUS_ERROR)
        say(SAY_ERROR, "%s", result->error.message);
    else if (result->status == STATUS_SKIPPED)
        say(SAY_DETAIL, "%s: skipped: %s", task->input, result->reason);
    else if (result->outcome.unverified)
        say(SAY_ERROR, "%s: %s and the plain C path disagree in %llu values%s; run --self-test",
            task->input, result->outcome.device, (unsigned long long)result->outcome.unverified,
            task->output ? ", so the result was not kept" : "");
    else if (!options->dry_run)
        print_where(options, task, result);
}

void print_result(result_printer *printer, const cli_task *task, const task_result *result)
{
    const cli_options *options = printer->options;
    printer->counts[result->status]++;
    print_messages(options, task, result);
    if (options->json || options->top.count || options->stats || options->dry_run ||
        options->check.hash)
        console_status("");
    if (options->json)
        print_json(options, task, result);
    else
        print_text(printer, task, result);
}

bool flush_results(gf_error *error)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    if (errno == EPIPE)
        die_of_signal(SIGPIPE);
    return gf_fail_system(error, "standard output", "cannot write");
}
