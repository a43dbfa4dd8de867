#include "golden/report.h"

size_t gf_count_standing(const gf_report *report, gf_standing standing)
{
    size_t count = 0;
    for (size_t i = 0; i < report->count; i++)
        count += gf_standing_of(&report->findings[i]) == standing;
    return count;
}

void gf_print_totals(FILE *stream, const gf_report *report)
{
    const size_t updated = gf_count_standing(report, GF_UPDATED);
    const size_t passed_over = gf_count_standing(report, GF_PASSED_OVER);
    fprintf(stream, "%zu failed, %zu passed",
            gf_count_standing(report, GF_FAILED) + gf_count_standing(report, GF_IN_ERROR),
            gf_count_standing(report, GF_PASSED));
    if (updated)
        fprintf(stream, ", %zu updated", updated);
    if (passed_over)
        fprintf(stream, ", %zu not checked", passed_over);
}

gf_finding_group gf_group_of(const gf_finding *finding)
{
    const gf_standing standing = gf_standing_of(finding);
    if (standing == GF_FAILED || standing == GF_IN_ERROR)
        return GF_GROUP_FAILED;
    return standing == GF_PASSED ? GF_GROUP_PASSED : GF_GROUP_CHANGED;
}
