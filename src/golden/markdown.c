#include "base/escape.h"
#include "base/integers.h"
#include "golden/report.h"

enum {
    MOST_ROWS = 1000, /* GitHub drops a summary of over 1 MiB whole */
    MOST_REGIONS = 3,
};

static void print_row(FILE *stream, const gf_finding *finding)
{
    const char *emphasis = gf_group_of(finding) == GF_GROUP_FAILED ? "**" : "";
    fputs("| ", stream);
    gf_print_markdown_text(stream, finding->name);
    fprintf(stream, " | %s%s%s | ", emphasis, gf_verdict_name(finding), emphasis);
    gf_print_finding(stream, finding, gf_print_markdown_text);
    fputs(" |", stream);
    const gf_regions *regions = &finding->judgement.regions;
    for (size_t i = 0; i < gf_min_size(regions->listed, MOST_REGIONS); i++) {
        const gf_rectangle *bounds = &regions->largest[i].bounds;
        fprintf(stream, " `%d,%d,%d,%d`", bounds->x, bounds->y, bounds->width, bounds->height);
    }
    if (regions->count > MOST_REGIONS)
        fprintf(stream, " and %zu more", regions->count - MOST_REGIONS);
    fputs(" |\n", stream);
}

void gf_print_markdown(FILE *stream, const gf_report *report)
{
    fputs("### gfilter: ", stream);
    gf_print_totals(stream, report);
    fputs("\n\n| Picture | Verdict | Finding | Changed regions (X,Y,W,H) |\n|---|---|---|---|\n",
          stream);
    size_t rows = 0;
    for (gf_finding_group group = 0; group < GF_GROUP_COUNT; group++)
        for (size_t i = 0; i < report->count; i++)
            if (gf_group_of(&report->findings[i]) == group && rows++ < MOST_ROWS)
                print_row(stream, &report->findings[i]);
    if (rows > MOST_ROWS)
        fprintf(stream, "\n%zu more are not listed.\n", rows - MOST_ROWS);
}
