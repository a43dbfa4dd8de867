/* Runs a list of tasks on worker threads, and prints their results in order. */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "cli/job.h"

/* Returns the exit status that the results call for. */
int batch_run(run_context *run);

#endif
