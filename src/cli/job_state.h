/* What the two halves of a job share: job.c handles its files, and job_pixels.c its pixels. */
#ifndef CLI_JOB_STATE_H
#define CLI_JOB_STATE_H

#include <stdatomic.h>

#include "cli/job.h"
#include "cli/output_file.h"

typedef struct {
    run_context *run;
    const cli_options *options;
    const cli_task *task;
    task_result *result;
    gf_tracer tracer;

    int input;
    gf_reader *reader;
    const gf_image_info *info;
    file_stamp source_stamp;

    gf_job work;
    gf_layout upright_layout; /* of the result */
    gf_image upright;         /* the whole result, for those who cannot take it in bands */
    gf_digester *digester;
    size_t memory_taken;

    gf_format format;
    output_file *output;
    gf_writer *writer;
    gf_sink writer_sink; /* zeros unless the writer takes the bands as they come */
    atomic_bool writer_failed;
} job;

/* Once the reader is open and the format chosen: settles the work, and waits for its memory. */
void job_plan(job *self);

/* Once `output` is open, if there is one: fills the result, and `upright` where that is needed,
 * and writes the whole file. Errors name the input or the output. */
bool job_compute(job *self, gf_error *error);

#endif
