#include "cli/job.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/destination.h"
#include "cli/job_pixels.h"
#include "io/paths.h"

typedef struct {
    run_context *run;
    const cli_options *options;
    const cli_task *task;
    task_result *result;
    int threads;
    gf_progress progress;
    gf_tracer tracer;

    int input;
    struct stat source;
    file_stamp source_stamp; /* only for the journal of an output folder */
    gf_reader *reader;
    bool is_foreign; /* not damaged, but of a kind that cannot be read at all */
    job_pixels *pixels;
    destination destination;
    gf_output_file *output;
} job;

/* Another run may have filtered the photo since it was listed, or an editor saved it. From here on,
 * the output file watches for that. */
static bool check_unchanged(const job *self, gf_error *error)
{
    const file_identity *listed = &self->task->identity;
    if (self->source.st_ino == listed->inode && self->source.st_size == listed->size &&
        gf_nanoseconds(self->source.st_mtim) == gf_nanoseconds(listed->modified))
        return true;
    gf_error_set(error, GF_ERROR_IO, "changed by another program during this run, so left alone");
    return blame_input(self->task, error);
}

static bool open_input(job *self, gf_error *error)
{
    const cli_task *task = self->task;
    self->input = gf_path_is_standard(task->input) ? dup(STDIN_FILENO)
                                                   : open(task->input, O_RDONLY | O_CLOEXEC);
    if (self->input < 0 || fstat(self->input, &self->source) != 0)
        return gf_fail_system(error, task->input, "cannot read");
    if (S_ISCHR(self->source.st_mode) && isatty(self->input))
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "the input is a terminal; pipe an image in, or name a file");
    if (task->replaces_input)
        return check_unchanged(self, error);
    return !self->run->journal || stamp_file(self->input, task->input, &self->source_stamp, error);
}

static bool read_header(job *self, gf_error *error)
{
    const cli_task *task = self->task;
    const gf_read_options options = job_read_options(self->run, task, self->threads, self->result);
    const double start = gf_now();
    self->reader = gf_reader_open(self->input, &options, error);
    gf_trace_since(&self->tracer, "read header", start);
    if (!self->reader) {
        self->is_foreign = error->kind == GF_ERROR_INPUT &&
                           (gf_format_named(gf_path_extension(task->input)) == GF_FORMAT_UNKNOWN ||
                            gf_is_foreign_file(self->input));
        return blame_input(task, error);
    }
    return !task->output || settle_destination(self->options, task, gf_reader_info(self->reader),
                                               options.warnings, &self->destination, error);
}

static bool open_output(job *self, gf_error *error)
{
    const gf_file_kind kind = self->task->replaces_input ? GF_FILE_REPLACEMENT : GF_FILE_RESULT;
    gf_output_options options = output_options(self->options, kind, result_warnings(self->result));
    options.make_folders = self->options->output_folder != NULL;
    options.source = &self->source;
    options.preserve_times = self->options->preserve_times;
    options.settings = self->run->settings;
    self->output = gf_output_file_open(self->task->output, &options, error);
    return self->output != NULL;
}

/* May be called again. */
static void close_input(job *self)
{
    job_pixels_free(self->pixels);
    if (self->reader)
        gf_reader_close(self->reader);
    if (self->input >= 0)
        close(self->input);
    self->pixels = NULL;
    self->reader = NULL;
    self->input = -1;
}

/* A photo's record goes ahead of its replacement, so that no kill can hide that it was filtered.
 * A copy's record follows it: if that is lost, the copy is only made again. */
static bool commit(job *self, gf_error *error)
{
    journal *log = self->run->journal;
    const cli_task *task = self->task;
    if (gf_reader_info(self->reader)->may_be_damaged)
        gf_output_file_keep_source(self->output);
    close_input(self);
    if (task->replaces_input)
        return (!log || journal_record(log, task, &self->source_stamp, self->output, error)) &&
               gf_output_file_commit(self->output, error);
    return confirm_destination(&self->destination, task, gf_output_file_descriptor(self->output),
                               error) &&
           gf_output_file_commit(self->output, error) &&
           (!log || journal_record(log, task, &self->source_stamp, self->output, error));
}

static bool process(job *self, gf_error *error)
{
    if (!open_input(self, error) || !read_header(self, error))
        return false;
    self->pixels = job_pixels_plan(self->run, self->task, self->reader, self->destination.format,
                                   self->threads, self->progress, self->result, error);
    if (!self->pixels || (self->task->output && !open_output(self, error)) ||
        !job_pixels_run(self->pixels, self->output, error))
        return false;
    if (!self->output || self->result->outcome.unverified)
        return true;
    const double start = gf_now();
    const bool ok = commit(self, error);
    gf_trace_since(&self->tracer, "commit", start);
    return ok;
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
             gf_path_is_regular_file(task->output, &status))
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
        .threads = threads,
        .progress = progress,
        .tracer = timeline_tracer(run->timeline),
        .input = -1,
    };
    gf_error *error = &result->error;
    if (task->problem) {
        gf_error_set(error, GF_ERROR_INPUT, "%s", task->problem);
        blame_input(task, error);
        result->status = STATUS_ERROR;
        self.is_foreign = gf_foreign_format_named(gf_path_extension(task->input)) != NULL;
    } else if (!find_reason_to_skip(&self, error)) {
        result->status = STATUS_ERROR;
    } else if (result->reason) {
        result->status = STATUS_SKIPPED;
    } else if (!run->options->dry_run) {
        const double start = gf_now();
        if (!process(&self, error))
            result->status = STATUS_ERROR;
        close_input(&self);
        gf_output_file_close(self.output);
        timeline_file(run->timeline, task->input, start);
    }
    if (result->status == STATUS_OK || result->status == STATUS_SKIPPED || self.is_foreign)
        run->settled++;
}
