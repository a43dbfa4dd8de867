/* Keeps a run within the process's limits on address space and open files (ulimit -v, -d, -n). */
#ifndef CLI_RESOURCES_H
#define CLI_RESOURCES_H

#include <stddef.h>

/* Call it before any thread starts. `threads`, 0 for every CPU, is lowered to as many as fit. */
void fit_address_space(int *threads);

/* How many files can be worked on at once: at least 1. */
size_t most_open_jobs(void);

#endif
