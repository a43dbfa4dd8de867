/* The findings of a run, for people and for CI systems. */
#ifndef GF_REPORT_H
#define GF_REPORT_H

#include "golden/finding.h"

typedef struct {
    const gf_finding *findings; /* with their pictures settled */
    size_t count;
    const char *title;    /* where the goldens are */
    const char *settings; /* a line for the reader */
} gf_report;

/* One page that needs no other file. */
void gf_print_html(FILE *stream, const gf_report *report);

/* A test case for each image. */
void gf_print_junit(FILE *stream, const gf_report *report);

/* A table, for a job's page. */
void gf_print_markdown(FILE *stream, const gf_report *report);

/* What those three share. */

size_t gf_count_standing(const gf_report *report, gf_standing standing);

/* Such as "2 failed, 7 passed". */
void gf_print_totals(FILE *stream, const gf_report *report);

/* People see the findings in these groups, in this order. */
typedef enum {
    GF_GROUP_FAILED,
    GF_GROUP_CHANGED,
    GF_GROUP_PASSED,
    GF_GROUP_COUNT,
} gf_finding_group;

gf_finding_group gf_group_of(const gf_finding *finding);

#endif
