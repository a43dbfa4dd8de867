/* The picture that --mark writes. */
#ifndef CLI_MARK_H
#define CLI_MARK_H

#include "cli/task.h"

/* Writes an 8-bit copy of `upright`, with a numbered ring on each of the result's hits. */
bool write_marked_picture(const char *path, const gf_image *upright, task_result *result,
                          gf_error *error);

#endif
