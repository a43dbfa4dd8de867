/* What earlier runs have done for this run's tasks, and the record of what this one does. */
#ifndef CLI_JOURNAL_H
#define CLI_JOURNAL_H

#include "cli/batch/task_list.h"
#include "cli/resume/stamp.h"
#include "io/output_file.h"

/* A hash of all that decides the bytes of an output, besides its source and its name. */
bool hash_settings(const cli_options *options, const gf_chain *chain, uint64_t *settings,
                   gf_error *error);

typedef struct journal journal;

/* Only reads. Refuses a run in place that could filter a photo twice. */
journal *journal_load(const cli_options *options, uint64_t settings, const task_list *tasks,
                      gf_error *error);

/* With --resume, clears away what killed runs left. Without, sets aside what finished ones did. */
bool journal_begin(journal *self, gf_error *error);

/* A guess that touches no file: whether --resume has a record of the task with these settings. It
 * holds until the task starts. */
bool journal_has_record(journal *self, const cli_task *task);

/* These two may run on many threads, for different tasks. `source` is not read for a replacement.
 */
bool journal_is_done(journal *self, const cli_task *task, bool *done, gf_error *error);
bool journal_record(journal *self, const cli_task *task, const file_stamp *source,
                    gf_output_file *result, gf_error *error);

/* `complete` if nothing is left that another run could do. */
bool journal_finish(journal *self, bool complete, gf_error *error);

/* Accepts NULL. */
void journal_free(journal *self);

#endif
