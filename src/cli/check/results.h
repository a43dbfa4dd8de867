/* What the parts of --check share. */
#ifndef CLI_CHECK_RESULTS_H
#define CLI_CHECK_RESULTS_H

#include <stdatomic.h>

#include "cli/check/check.h"
#include "cli/check/rules.h"
#include "golden/finding.h"

typedef struct check_result {
    const cli_task *task; /* NULL for an extra golden */
    gf_finding finding;
    char *new_golden; /* where --update writes, else NULL */
    char *replaced;   /* after an update, the golden that was read: it may have had another name */
    char *diff;       /* where --diff writes, else NULL */
    check_options terms; /* from rules_apply, while its job runs */
} check_result;

struct check_run {
    const cli_options *options;
    const task_list *tasks;
    check_rules *rules;
    bool golden_is_folder;
    bool diff_is_folder;
    bool nothing_to_check; /* so the reports list every golden, lest they look like a pass */
    check_result *results; /* one for each task, then the extra goldens */
    size_t count;
    gf_page_budget page;      /* of the results recorded so far */
    atomic_size_t held_bytes; /* of all results' pictures */
};

/* pairs.c */
bool pair_with_goldens(check_run *run, gf_error *error);
/* For a result that turns out to be floats, although no name said so: x.tif.png becomes x.tif.pfm.
 */
void pair_floats(const check_run *run, check_result *result);

/* extras.c */
bool find_extra_goldens(check_run *run, gf_error *error);

#endif
