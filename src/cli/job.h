/* One file's way from its reader, through the engine, to its writer. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include <stdatomic.h>

#include "cli/batch/task_list.h"
#include "cli/check/check.h"
#include "cli/memory.h"
#include "cli/resume/journal.h"
#include "cli/timeline.h"

/* What the jobs of a run share. */
typedef struct {
    const cli_options *options;
    const gf_chain *chain; /* NULL without -k */
    uint64_t settings;     /* see hash_settings; 0 without -k */
    task_list tasks;
    atomic_size_t settled; /* tasks for which no later run could do more */
    int threads;
    memory_pool memory;
    /* Each of these is NULL in a run that does not need it. */
    gf_engine *engine;
    journal *journal;
    check_run *check;
    timeline *timeline;
} run_context;

/* Always leaves a status in `result`, which starts as zeros. */
void job_run(run_context *run, const cli_task *task, int threads, gf_progress progress,
             task_result *result);

#endif
