/* Turns the operands and --files-from into tasks that have an input, but no output yet. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "cli/batch/task_list.h"

bool list_inputs(task_list *list, const cli_options *options, gf_error *error);

/* Says that the list is empty, and what might fill it. */
bool fail_no_images(const task_list *list, const cli_options *options, gf_error *error);

#endif
