#include "cli/job_pixels.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/integers.h"
#include "cli/console.h"
#include "cli/destination.h"
#include "cli/mark.h"
#include "io/file_job.h"
#include "io/paths.h"

struct job_pixels {
    run_context *run;
    const cli_task *task;
    task_result *result;
    gf_reader *reader;
    gf_file_job *job;
    gf_check *golden; /* NULL without --check */
    size_t memory_taken;
};

gf_read_options job_read_options(const run_context *run, const cli_task *task, int threads,
                                 task_result *result)
{
    return (gf_read_options){
        .max_pixels = run->options->max_pixels,
        .first_frame = run->options->first_frame,
        .will_be_replaced = task->replaces_input,
        .pixels_only = !task->output,
        .to_srgb = run->options->to_srgb,
        .threads = threads,
        .warnings = result_warnings(result),
    };
}

static void say_note(void *context, const char *message)
{
    const job_pixels *self = context;
    say(SAY_DETAIL, "%s: %s", self->task->input, message);
}

static gf_file_request request_for(job_pixels *self, gf_format format)
{
    const cli_options *options = self->run->options;
    const cli_task *task = self->task;
    gf_file_request request = {
        .engine = self->run->engine,
        .chain = self->run->chain,
        .reader = self->reader,
        .input_name = gf_path_is_standard(task->input) ? "standard input" : task->input,
        .output_name =
            task->output && gf_path_is_standard(task->output) ? "standard output" : task->output,
        .write = options->write,
        .top = options->top,
        .stats = options->stats,
        .digest = options->check.hash,
        .picture = options->mark || options->check.golden,
        .compared = options->check.hash || options->check.golden,
        .depth = options->depth,
        .max_pixels = options->max_pixels,
        .keep_nan = options->keep_nan,
        .verify = options->verify,
        .warnings = result_warnings(self->result),
    };
    /* Where the picture serves only to be marked, its range need not be clamped first. */
    if (options->mark && options->stretch && !task->output && !request.compared) {
        request.keep_nan = true;
        if (request.chain && !options->linear && !options->depth)
            request.depth = 32;
    }
    request.write.format = task->output ? format : GF_FORMAT_UNKNOWN;
    request.write.notes = (gf_warnings){say_note, self};
    return request;
}

static bool open_golden(job_pixels *self, int threads, gf_error *error)
{
    const gf_read_options reading = job_read_options(self->run, self->task, threads, self->result);
    self->golden = check_open(self->run->check, self->task, gf_file_job_layout(self->job).sample,
                              &reading, error);
    return self->golden != NULL;
}

/* A job's share of the budget is its share of the threads. */
static void reserve_memory(job_pixels *self, int threads)
{
    run_context *run = self->run;
    const gf_layout *layout = &self->result->layout;
    const char *mark = run->options->mark;
    const size_t afterwards = gf_max_size(mark ? marked_picture_memory(mark, layout) : 0,
                                          self->golden ? gf_check_memory(self->golden, layout) : 0);
    const size_t share = run->memory.budget / (size_t)run->threads * (size_t)threads;
    self->memory_taken =
        afterwards + gf_file_job_fit(self->job, share > afterwards ? share - afterwards : 0);
    memory_take(&run->memory, (size_t)(self->task - run->tasks.items), self->memory_taken);
}

job_pixels *job_pixels_plan(run_context *run, const cli_task *task, gf_reader *reader,
                            gf_format format, int threads, gf_progress progress,
                            task_result *result, gf_error *error)
{
    job_pixels *self = malloc(sizeof *self);
    if (!self) {
        (void)gf_fail_memory(error);
        blame_input(task, error);
        return NULL;
    }
    *self = (job_pixels){.run = run, .task = task, .result = result, .reader = reader};
    gf_file_request request = request_for(self, format);
    request.threads = threads;
    request.progress = progress;
    if (!(self->job = gf_file_job_plan(&request, error)) ||
        (run->check && !open_golden(self, threads, error))) {
        job_pixels_free(self);
        return NULL;
    }
    result->layout = gf_file_job_layout(self->job);
    reserve_memory(self, threads);
    return self;
}

static bool use_picture(const job_pixels *self, const gf_image *picture, gf_error *error)
{
    const run_context *run = self->run;
    const char *mark = run->options->mark;
    const gf_output_options drawing =
        output_options(run->options, GF_FILE_DRAWING, result_warnings(self->result));
    return (!mark || write_marked_picture(mark, drawing, picture, run->options->stretch,
                                          self->result, error)) &&
           (!run->check || check_pixels(run->check, self->task, self->golden, picture, self->reader,
                                        self->result, error));
}

static void warn_of_omissions(const cli_options *options, task_result *result)
{
    const gf_warnings warnings = result_warnings(result);
    const uint64_t nans = result->outcome.stats.nans;
    if (options->top_is_implied && result->outcome.top_count == GF_MAX_TOP)
        gf_warn(&warnings, "the list ends at %d peaks; a stricter --threshold shortens it",
                GF_MAX_TOP);
    /* JSON has a member for this. */
    if (nans > 0 && !options->json)
        gf_warn(&warnings, "the statistics leave out %" PRIu64 " NaN pixel%s", nans,
                nans == 1 ? "" : "s");
}

bool job_pixels_run(job_pixels *self, gf_output_file *output, gf_error *error)
{
    gf_file_result made;
    bool ok = gf_file_job_run(self->job, output, &made, error);
    self->result->outcome = made.outcome;
    self->result->digest = made.digest;
    warn_of_omissions(self->run->options, self->result);
    if (ok && made.outcome.unverified)
        self->result->status = STATUS_DIFFERENT;
    else
        ok = ok && use_picture(self, &made.picture, error);
    gf_image_free(&made.picture);
    return ok;
}

void job_pixels_free(job_pixels *self)
{
    if (!self)
        return;
    gf_check_close(self->golden);
    gf_file_job_free(self->job);
    if (self->run->check)
        memory_set_aside(&self->run->memory, check_memory_held(self->run->check));
    memory_return(&self->run->memory, self->memory_taken);
    free(self);
}
