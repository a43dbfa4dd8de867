#include "base/escape.h"
#include "golden/report.h"

static void print_case(FILE *stream, const gf_report *report, const gf_finding *finding)
{
    static const char *const elements[] = {
        [GF_FAILED] = "failure", [GF_IN_ERROR] = "error", [GF_PASSED_OVER] = "skipped"};
    fputs("    <testcase classname=\"", stream);
    gf_print_markup(stream, report->title);
    fputs("\" name=\"", stream);
    gf_print_markup(stream, finding->name);
    const char *element = elements[gf_standing_of(finding)];
    if (!element) {
        fputs("\"/>\n", stream);
        return;
    }
    /* Some systems show only the attribute, and others only the text. */
    fprintf(stream, "\">\n      <%s message=\"", element);
    gf_print_finding(stream, finding, gf_print_markup);
    fputs("\">", stream);
    gf_print_finding(stream, finding, gf_print_markup);
    fprintf(stream, "</%s>\n    </testcase>\n", element);
}

void gf_print_junit(FILE *stream, const gf_report *report)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", stream);
    fprintf(stream,
            "  <testsuite name=\"gfilter\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
            "skipped=\"%zu\">\n",
            report->count, gf_count_standing(report, GF_FAILED),
            gf_count_standing(report, GF_IN_ERROR), gf_count_standing(report, GF_PASSED_OVER));
    for (size_t i = 0; i < report->count; i++)
        print_case(stream, report, &report->findings[i]);
    fputs("  </testsuite>\n</testsuites>\n", stream);
}
