/* --junit: the XML that CI systems read, with a test case for each image. */
#include "cli/check/results.h"
#include "cli/escape.h"

static const char *outcome_element(const check_result *result)
{
    if (result->verdict == VERDICT_ERROR)
        return "error";
    if (is_failure(result))
        return "failure";
    return is_passed_over(result) ? "skipped" : NULL;
}

static void print_case(FILE *stream, const check_run *run, const check_result *result)
{
    fputs("    <testcase classname=\"", stream);
    print_markup(stream, run->options->check.golden);
    fputs("\" name=\"", stream);
    print_markup(stream, result_name(result));
    const char *element = outcome_element(result);
    if (!element) {
        fputs("\"/>\n", stream);
        return;
    }
    /* Some systems show only the attribute, and others only the text. */
    fprintf(stream, "\">\n      <%s message=\"", element);
    print_finding(stream, result, print_markup);
    fputs("\">", stream);
    print_finding(stream, result, print_markup);
    fprintf(stream, "</%s>\n    </testcase>\n", element);
}

void print_junit(FILE *stream, const check_run *run)
{
    const check_totals totals = count_verdicts(run);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", stream);
    fprintf(stream,
            "  <testsuite name=\"gfilter\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
            "skipped=\"%zu\">\n",
            run->count, totals.failed, totals.errors, totals.skipped);
    for (size_t i = 0; i < run->count; i++)
        print_case(stream, run, &run->results[i]);
    fputs("  </testsuite>\n</testsuites>\n", stream);
}
