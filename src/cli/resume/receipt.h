/* The receipt of version 1.0: an extended attribute of the journal's folder, which a clean run in
 * place left for all its photos together. It is read, but no longer written. */
#ifndef CLI_RECEIPT_H
#define CLI_RECEIPT_H

#include "cli/batch/task_list.h"

void receipt_remove(const char *folder);

/* Whether a run with these settings left exactly these files as they are now. */
bool receipt_covers(const char *folder, uint64_t settings, const task_list *tasks);

#endif
