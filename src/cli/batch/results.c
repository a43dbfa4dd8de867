#include "cli/batch/results.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "base/escape.h"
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

static void print_json_member(const char *key, const char *text)
{
    if (!text || !*text)
        return;
    printf(", \"%s\": ", key);
    gf_print_json_string(stdout, text);
}

static void print_json_top(const gf_outcome *outcome)
{
    fputs(", \"top\": [", stdout);
    for (size_t i = 0; i < outcome->top_count; i++) {
        const gf_top_pixel *hit = &outcome->top[i];
        printf("%s{\"x\": %d, \"y\": %d, \"brightness\": ", i ? ", " : "", hit->x, hit->y);
        print_number(hit->brightness, true);
        fputs(", \"color\": [", stdout);
        print_color(hit, ", ", true);
        fputs("]}", stdout);
    }
    putchar(']');
}

static void print_json_convergence(const gf_convergence *convergence)
{
    printf(", \"inpaint\": {\"cycles\": %d, \"residual\": ", convergence->cycles);
    print_number(convergence->residual, true);
    fputs(", \"error\": ", stdout);
    print_number(convergence->error, true);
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
            print_json_top(&result->outcome);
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

static void print_top(result_printer *printer, const cli_task *task, const gf_outcome *outcome)
{
    if (!printer->header_printed)
        puts("file\trank\tx\ty\tbrightness\tr\tg\tb");
    printer->header_printed = true;
    for (size_t i = 0; i < outcome->top_count; i++) {
        const gf_top_pixel *hit = &outcome->top[i];
        gf_print_field(stdout, task->input);
        printf("\t%zu\t%d\t%d\t", i + 1, hit->x, hit->y);
        print_number(hit->brightness, false);
        putchar('\t');
        print_color(hit, "\t", false);
        putchar('\n');
    }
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
    if (options->json || options->top.count || options->dry_run || options->check.hash)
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
