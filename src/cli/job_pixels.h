/* What the options ask of a file's pixels, put to the library: job.c handles the files. */
#ifndef CLI_JOB_PIXELS_H
#define CLI_JOB_PIXELS_H

#include "cli/job.h"
#include "io/output_file.h"

gf_read_options job_read_options(const run_context *run, const cli_task *task, int threads,
                                 task_result *result);

typedef struct job_pixels job_pixels;

/* Settles the work, and waits for its memory. `format` counts only if the task has an output. */
job_pixels *job_pixels_plan(run_context *run, const cli_task *task, gf_reader *reader,
                            gf_format format, int threads, gf_progress progress,
                            task_result *result, gf_error *error);

/* Fills the result, writes the whole of `output` if there is one, and does what --mark and --check
 * ask. An output whose outcome is unverified must not be kept. Errors name the file at fault. */
bool job_pixels_run(job_pixels *self, gf_output_file *output, gf_error *error);

/* Before the reader is closed. Accepts NULL. */
void job_pixels_free(job_pixels *self);

#endif
