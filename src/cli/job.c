#include "cli/job.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/destination.h"
#include "cli/job_state.h"
#include "cli/mark.h"
#include "cli/paths.h"

/* Another run may have filtered the photo since, or an editor saved it. */
static bool check_unchanged(const job *self, gf_error *error)
{
    const file_identity *listed = &self->task->identity;
    struct stat status;
    if (stat(self->task->output, &status) == 0 && status.st_ino == listed->inode &&
        status.st_size == listed->size && status.st_mtim.tv_sec == listed->modified.tv_sec &&
        status.st_mtim.tv_nsec == listed->modified.tv_nsec)
        return true;
    gf_error_set(error, GF_ERROR_IO, "changed by another program during this run, so left alone");
    return blame_input(self->task, error);
}

static bool open_input(job *self, gf_error *error)
{
    const cli_task *task = self->task;
    self->input =
        path_is_standard(task->input) ? dup(STDIN_FILENO) : open(task->input, O_RDONLY | O_CLOEXEC);
    if (self->input < 0)
        return fail_system(error, task->input, "cannot read");
    if (isatty(self->input))
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "the input is a terminal; pipe an image in, or name a file");
    if (self->run->journal && !task->replaces_input &&
        !stamp_file(self->input, task->input, &self->source_stamp, error))
        return false;

    const gf_read_options options = {
        .max_pixels = self->options->max_pixels,
        .first_frame = self->options->first_frame,
        .will_be_replaced = task->replaces_input,
        .pixels_only = !task->output,
        .warnings = result_warnings(self->result),
    };
    const double start = gf_now();
    self->reader = gf_reader_open(self->input, &options, error);
    gf_trace_since(&self->tracer, "read header", start);
    if (!self->reader)
        return blame_input(self->task, error);
    self->info = gf_reader_info(self->reader);
    return !task->output ||
           settle_destination(self->options, task, self->info, &self->format, error);
}

/* A photo's record goes ahead of its replacement, so that no kill can hide that it was filtered.
 * A copy's record follows it: if that is lost, the copy is only made again. */
static bool commit(const job *self, gf_error *error)
{
    journal *log = self->run->journal;
    const cli_task *task = self->task;
    const int written = output_file_descriptor(self->output);
    if (task->replaces_input)
        return check_unchanged(self, error) &&
               (!log || journal_record(log, task, NULL, written, error)) &&
               output_file_commit(self->output, error);
    return output_file_commit(self->output, error) &&
           (!log || journal_record(log, task, &self->source_stamp, written, error));
}

static bool open_output(job *self, gf_error *error)
{
    const char *path = self->task->output;
    return (!self->options->output_folder || make_parent_folders(path, error)) &&
           (self->output = output_file_open(path, error)) != NULL;
}

static bool process(job *self, gf_error *error)
{
    const cli_options *options = self->options;
    if (!open_input(self, error))
        return false;
    job_plan(self);
    if ((self->task->output && !open_output(self, error)) || !job_compute(self, error))
        return false;
    if (self->result->outcome.unverified) {
        self->result->status = STATUS_DIFFERENT;
        return true;
    }
    if ((options->mark &&
         !write_marked_picture(options->mark, &self->upright, self->result, error)) ||
        (self->run->check &&
         !check_pixels(self->run->check, self->task, &self->upright, self->result, error)))
        return false;
    if (!self->output)
        return true;
    const double start = gf_now();
    const bool ok = commit(self, error);
    gf_trace_since(&self->tracer, "commit", start);
    return ok;
}

static void release(job *self)
{
    if (self->writer)
        gf_writer_close(self->writer);
    output_file_close(self->output);
    if (self->digester)
        gf_digester_free(self->digester);
    gf_image_free(&self->upright);
    if (self->reader)
        gf_reader_close(self->reader);
    if (self->input >= 0)
        close(self->input);
    memory_return(&self->run->memory, self->memory_taken);
}

/* Leaves the reason in the result if there is one. */
static bool find_reason_to_skip(const job *self, gf_error *error)
{
    const cli_task *task = self->task;
    struct stat status;
    bool done = false;
    if (task->is_duplicate)
        self->result->reason = "the same file as another input";
    else if (self->options->no_clobber && task->output &&
             path_is_regular_file(task->output, &status))
        self->result->reason = "the output exists";
    else if (self->options->resume && !journal_is_done(self->run->journal, task, &done, error))
        return false;
    else if (done)
        self->result->reason = "up to date";
    return true;
}

void job_run(run_context *run, const cli_task *task, int threads, gf_progress progress,
             task_result *result)
{
    job self = {
        .run = run,
        .options = run->options,
        .task = task,
        .result = result,
        .tracer = timeline_tracer(run->timeline),
        .input = -1,
        .work = {.threads = threads, .progress = progress},
    };
    gf_error *error = &result->error;
    if (task->problem) {
        gf_error_set(error, GF_ERROR_INPUT, "%s", task->problem);
        blame_input(task, error);
        result->status = STATUS_ERROR;
    } else if (!find_reason_to_skip(&self, error)) {
        result->status = STATUS_ERROR;
    } else if (result->reason) {
        result->status = STATUS_SKIPPED;
    } else if (!run->options->dry_run) {
        const double start = gf_now();
        if (!process(&self, error))
            result->status = STATUS_ERROR;
        release(&self);
        timeline_file(run->timeline, task->input, start);
    }
}
