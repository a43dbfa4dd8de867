/* A clean run in place removes its journal, and a kill just after that looks to the user like any
 * other. So the run first leaves a receipt, by which --resume can see that nothing is left to do:
 * an extended attribute of the journal's folder, where the file system has them. */
#ifndef CLI_RECEIPT_H
#define CLI_RECEIPT_H

#include "cli/batch/task_list.h"

void receipt_leave(const char *folder, uint64_t settings, const task_list *tasks);
void receipt_remove(const char *folder);

/* Whether a run with these settings left exactly these files as they are now. */
bool receipt_covers(const char *folder, uint64_t settings, const task_list *tasks);

#endif
