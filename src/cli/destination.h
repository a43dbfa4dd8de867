/* What may be written at a task's output, once the input's header is known. */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "cli/task.h"

/* The format that the name at `path` asks for, else `fallback`. Fails for one that gfilter knows of
 * but cannot write. */
bool format_for_path(const char *path, gf_format fallback, gf_format *format, gf_error *error);

/* Chooses the format, or refuses an output that looks like a mistake. Errors name the output. */
bool settle_destination(const cli_options *options, const cli_task *task,
                        const gf_image_info *input, gf_format *format, gf_error *error);

/* Fails if a drawing written to `path`, which may be NULL, would replace a camera's photo. */
bool spare_photo(const cli_options *options, const char *path, gf_error *error);

#endif
