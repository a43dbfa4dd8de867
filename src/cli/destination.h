/* What may be written where: the refusals that come before the library's rule for overwriting. */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "cli/task.h"
#include "io/output_file.h"

/* For any file that the command writes. */
gf_output_options output_options(const cli_options *options, gf_file_kind kind,
                                 gf_warnings warnings);

typedef struct {
    gf_format format;
    /* The file in the way looks like a second input, on a file system that cannot say whose it is.
     * Only its bytes can now show it to be an earlier result. */
    bool suspect;
} destination;

/* Once the input's header is known: chooses the format, or refuses an output that looks like a
 * mistake. Errors name the output. */
bool settle_destination(const cli_options *options, const cli_task *task,
                        const gf_image_info *input, gf_warnings warnings, destination *settled,
                        gf_error *error);

/* Once the output is written: refuses to replace a suspect with anything but its own bytes. */
bool confirm_destination(const destination *settled, const cli_task *task, int written,
                         gf_error *error);

/* Fails if a drawing written to `path`, which may be NULL, would replace a camera's photo. */
bool spare_photo(const cli_options *options, const char *path, gf_error *error);

#endif
