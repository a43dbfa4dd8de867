/* What the calls that touch files share. */
#ifndef GF_FILES_H
#define GF_FILES_H

#include "api/contexts.h"
#include "io/file_job.h"
#include "io/picture_file.h"

/* gfilter_file_options, in the terms of those who heed them. Like `run`, it must not move. */
typedef struct {
    gf_run run;
    int depth;
    bool preserve_times;
    gf_read_options reading;
    gf_write_options writing;
    gf_output_options output;
} gf_file_settings;

bool gf_read_file_options(const gfilter_file_options *options, gf_file_settings *settings,
                          gf_error *error);

/* Opens a file and puts it through the chain, for the whole result. The caller closes `input` and
 * frees `picture`, which start as zeros, after a failure too. `compared` as in gf_file_request. */
bool gf_picture_from_file(const gfilter_context *context, const gfilter_chain *chain,
                          const char *path, const gf_file_settings *settings, bool compared,
                          gf_input_file *input, gf_image *picture, gf_error *error);

#endif
