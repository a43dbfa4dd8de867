/* Where journals lie. */
#ifndef CLI_JOURNAL_PLACES_H
#define CLI_JOURNAL_PLACES_H

#include "cli/batch/task_list.h"

/* The folder for a new journal of a run in place, as a real path: the deepest that holds all that
 * the operands named. Some task must have an output. The caller frees it. */
char *journal_home(const task_list *tasks, gf_error *error);

typedef bool folder_visitor(void *context, const char *folder, gf_error *error);

/* Visits the folders on the way to `path` that are not also on the way to `previous`, from the top
 * down. Over sorted paths, that is each folder once. */
bool visit_new_folders(const char *path, const char *previous, folder_visitor *visit, void *context,
                       gf_error *error);

#endif
