/* What earlier runs have done for this run's tasks, and the rules that keep a photo from being
 * filtered twice. docs/batches.md states them. */
#ifndef CLI_JOURNAL_H
#define CLI_JOURNAL_H

#include "cli/batch/task_list.h"
#include "cli/resume/stamp.h"

typedef struct journal journal;

/* Only reads. Refuses a run in place that could filter a photo twice. */
journal *journal_load(const cli_options *options, const gf_chain *chain, const task_list *tasks,
                      gf_error *error);

/* With --resume, clears away what killed runs left. Without, forgets what finished ones did. */
bool journal_begin(journal *self, gf_error *error);

/* A hash of all that decides the bytes of an output, besides its source and its name. */
uint64_t journal_settings(const journal *self);

/* These two may run on many threads, for different tasks. */
bool journal_is_done(journal *self, const cli_task *task, bool *done, gf_error *error);
/* `result` is the open output. `source` is NULL for a replacement. */
bool journal_record(journal *self, const cli_task *task, const file_stamp *source, int result,
                    gf_error *error);

/* Only a clean run in place counts as finished. */
bool journal_finish(journal *self, bool clean, gf_error *error);

/* Accepts NULL. */
void journal_free(journal *self);

#endif
