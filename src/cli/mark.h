/* The picture that --mark writes. */
#ifndef CLI_MARK_H
#define CLI_MARK_H

#include "cli/task.h"
#include "io/output_file.h"

/* Writes an 8-bit copy of `upright`, with a numbered ring on each of the result's hits. */
bool write_marked_picture(const char *path, gf_output_options output, const gf_image *upright,
                          bool stretch, task_result *result, gf_error *error);

/* What that takes besides `upright`. */
size_t marked_picture_memory(const char *path, const gf_layout *upright);

#endif
