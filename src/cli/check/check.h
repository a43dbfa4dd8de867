/* --check: compares each result with its golden image, and reports on them all. */
#ifndef CLI_CHECK_H
#define CLI_CHECK_H

#include <stdio.h>

#include "cli/batch/task_list.h"
#include "io/golden_file.h"

typedef struct check_run check_run;

/* Pairs the tasks with their goldens, and refuses a run that would write over what it reads.
 * Both arguments must outlive the result. */
check_run *check_begin(const cli_options *options, const task_list *tasks, gf_error *error);

/* These three may be called from many threads at once. The first opens a task's golden for a result
 * of that sample type, and the caller closes what it returns. */
gf_check *check_open(const check_run *run, const cli_task *task, gf_sample sample,
                     const gf_read_options *reading, gf_error *error);

/* What the report's pictures hold so far. */
size_t check_memory_held(const check_run *run);

/* Judges a task's whole result, and writes what --diff and --update ask for. */
bool check_pixels(check_run *run, const cli_task *task, gf_check *golden, const gf_image *upright,
                  const gf_reader *origin, task_result *result, gf_error *error);

/* Call it for every task, failed ones too, in input order. Prints a line if there is news. */
void check_record(check_run *run, const cli_task *task, task_result *result);

/* The value of "check" in --json. */
void check_print_json(FILE *stream, const struct check_result *check);

/* Looks for goldens without an input and writes the reports. Returns an exit status. */
int check_finish(check_run *run);

/* Accepts NULL. */
void check_free(check_run *run);

#endif
