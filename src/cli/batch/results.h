/* Prints what came of each task: results on standard output, the rest on standard error. */
#ifndef CLI_RESULTS_H
#define CLI_RESULTS_H

#include "cli/task.h"

typedef struct {
    const cli_options *options;
    size_t counts[STATUS_COUNT];
    bool header_printed;
} result_printer;

void print_result(result_printer *printer, const cli_task *task, const task_result *result);

/* Dies quietly if the reader of a pipe has gone, as other commands do. */
bool flush_results(gf_error *error);

#endif
