/* The rules that keep a photo from being filtered twice in place; docs/batches.md states them.
 * The functions are those of journal.h, for such a run. */
#ifndef CLI_IN_PLACE_H
#define CLI_IN_PLACE_H

#include "cli/resume/journal_set.h"

typedef struct in_place_run in_place_run;

in_place_run *in_place_load(journal_set *set, uint64_t settings, gf_error *error);

/* For a run without --resume, which is to filter every photo, whatever earlier runs have done. */
bool in_place_start_afresh(in_place_run *run, gf_error *error);

bool in_place_is_done(in_place_run *run, const cli_task *task, bool *done, gf_error *error);
bool in_place_record(in_place_run *run, const cli_task *task, const file_stamp *result,
                     gf_error *error);
bool in_place_finish(in_place_run *run, gf_error *error);

/* Accepts NULL. */
void in_place_free(in_place_run *run);

#endif
