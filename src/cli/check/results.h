/* What the parts of --check share. */
#ifndef CLI_CHECK_RESULTS_H
#define CLI_CHECK_RESULTS_H

#include <stdatomic.h>

#include "cli/check/check.h"
#include "golden/report_pictures.h"

typedef enum {
    VERDICT_ERROR, /* first, so that a task which never reached a verdict cannot pass */
    VERDICT_DIFFERENT,
    VERDICT_SHAPE,
    VERDICT_MISSING, /* an input without a golden */
    VERDICT_EXTRA,   /* a golden without an input */
    VERDICT_SKIPPED,
    VERDICT_MATCH,
    VERDICT_COUNT,
} check_verdict;

typedef struct check_result {
    const cli_task *task; /* NULL for an extra golden */
    char *golden;         /* the file to compare with */
    char *new_golden;     /* where --update writes, else NULL */
    char *diff;           /* where --diff writes, else NULL */

    check_verdict verdict;
    bool accepted; /* by --update, so no failure */
    gf_judgement judgement;
    char *trouble;                /* the message of an error, if there was memory to keep it */
    gf_report_pictures *pictures; /* or NULL */
} check_result;

struct check_run {
    const cli_options *options;
    const task_list *tasks;
    bool golden_is_folder;
    bool diff_is_folder;
    bool nothing_to_check; /* so the reports list every golden, lest they look like a pass */
    check_result *results; /* one for each task, then the extra goldens */
    size_t count;
    atomic_size_t picture_bytes; /* of the results recorded so far */
};

static inline bool is_failure(const check_result *result)
{
    return result->verdict > VERDICT_ERROR && result->verdict < VERDICT_SKIPPED &&
           !result->accepted;
}

/* Neither passed nor failed. */
static inline bool is_passed_over(const check_result *result)
{
    return result->verdict == VERDICT_SKIPPED ||
           (result->verdict == VERDICT_EXTRA && result->accepted);
}

static inline const char *result_name(const check_result *result)
{
    return result->task ? result->task->input : result->golden;
}

/* pairs.c */
bool pair_with_goldens(check_run *run, gf_error *error);
/* For a result that turns out to be floats, although no name said so: x.tif.png becomes x.tif.pfm.
 */
void pair_floats(const check_run *run, check_result *result);

/* extras.c */
bool find_extra_goldens(check_run *run, gf_error *error);

/* text.c */
typedef struct {
    size_t passed;
    size_t updated;
    size_t failed;
    size_t errors;
    size_t skipped;
} check_totals;

check_totals count_verdicts(const check_run *run);
const char *verdict_name(const check_result *result);
/* What came of the check, as words to follow the name. File names go through `print`. */
void print_finding(FILE *stream, const check_result *result, void (*print)(FILE *, const char *));

/* junit.c and html.c */
void print_junit(FILE *stream, const check_run *run);
void print_html(FILE *stream, const check_run *run);

#endif
