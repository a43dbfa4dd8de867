/* Whole files side by side waste less than the stages of one file do, since no thread waits for
 * another. So each worker takes the next file, with one thread unless few files are left. */
#include "cli/batch/batch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "base/parallel.h"
#include "cli/batch/progress.h"
#include "cli/batch/results.h"
#include "cli/console.h"
#include "cli/resources.h"

enum {
    /* How far the workers may run ahead of a slow file whose result must be printed first. */
    RESULTS_PER_WORKER = 128,
    /* About as many pictures as a GPU has under way at once. */
    SPARE_WORKERS = 8,
};

typedef struct {
    task_result result;
    bool ready;
} result_slot;

typedef struct {
    run_context *run;
    int least_threads;    /* for each job: more than 1 where few files may be open at once */
    pthread_mutex_t lock; /* guards all below, except a slot's result while its job runs */
    pthread_cond_t printed;
    pthread_cond_t spares_called;
    bool spares_may_go;
    result_slot *slots; /* a ring */
    size_t slot_count;
    size_t next_to_start;
    size_t next_to_print;
    double work_waiting;
    double work_running;
    struct {
        size_t waiting;
        size_t finished;
        size_t skipped;
    } recorded; /* tasks that the journal has a record of */
    bool cannot_print;
    progress_bar bar;
    result_printer printer;
} batch;

typedef struct {
    batch *owner;
    double work;
    double work_reported;
} running_job;

/* A file's size is the only measure of its work that is known before it is opened. */
static double work_of(const cli_task *task)
{
    return 4096 + (double)task->identity.size;
}

static bool report_progress(void *context, double done)
{
    running_job *job = context;
    batch *self = job->owner;
    pthread_mutex_lock(&self->lock);
    self->bar.work_done += done * job->work - job->work_reported;
    job->work_reported = done * job->work;
    progress_draw(&self->bar);
    pthread_mutex_unlock(&self->lock);
    return true;
}

/* Threads in proportion to the job's share of what is left; running jobs are half done. */
static int threads_for(const batch *self, double work)
{
    const double share = work / (self->work_waiting + self->work_running / 2);
    return gf_max((int)lround(self->run->threads * fmin(share, 1)), self->least_threads);
}

static void print_ready_results(batch *self)
{
    for (result_slot *slot; (slot = &self->slots[self->next_to_print % self->slot_count])->ready;) {
        const cli_task *task = &self->run->tasks.items[self->next_to_print++];
        print_result(&self->printer, task, &slot->result);
        if (self->run->check)
            check_record(self->run->check, task, &slot->result);
        result_free(&slot->result);
        slot->ready = false;

        gf_error error;
        if (!self->cannot_print && !flush_results(&error)) {
            say(SAY_ERROR, "%s", error.message);
            self->cannot_print = true;
        }
    }
    pthread_cond_broadcast(&self->printed);
}

static void count_finished(batch *self, const running_job *job, const task_result *result)
{
    self->work_running -= job->work;
    self->bar.files_done++;
    if (result->status == STATUS_SKIPPED) {
        /* They take no time, so they say nothing of the time left. */
        self->bar.files_skipped++;
        self->bar.work -= job->work;
    } else {
        self->bar.work_done += job->work - job->work_reported;
    }
}

/* A worker that waits for a GPU leaves its core idle, so spare ones join in once a GPU is seen to
 * be in use. A number of threads that the user gave is never exceeded. */
static size_t count_workers(const run_context *run)
{
    const size_t threads = (size_t)run->threads;
    const size_t spares = run->options->threads ? 0 : SPARE_WORKERS;
    return gf_min_size(threads + spares, run->tasks.count);
}

static void call_spares(batch *self)
{
    self->spares_may_go = true;
    pthread_cond_broadcast(&self->spares_called);
}

static bool is_recorded(const run_context *run, const cli_task *task)
{
    return run->journal && journal_has_record(run->journal, task);
}

/* Of the tasks still to start, those with pixels to filter. A record may be out of date, so as many
 * of the recorded ones are taken to be skipped as have been so far. */
static size_t jobs_to_expect(const batch *self)
{
    const size_t skips =
        self->recorded.waiting * (self->recorded.skipped + 1) / (self->recorded.finished + 1);
    return gf_max_size(self->run->tasks.count - self->next_to_start - skips, 1);
}

/* Called with the lock held, which it lets go while the job runs. */
static void run_next(batch *self)
{
    run_context *run = self->run;
    if (run->engine)
        gf_engine_expect(run->engine, jobs_to_expect(self));
    const size_t index = self->next_to_start++;
    const cli_task *task = &run->tasks.items[index];
    result_slot *slot = &self->slots[index % self->slot_count];
    running_job job = {.owner = self, .work = work_of(task)};
    const int threads = threads_for(self, job.work);
    self->work_waiting -= job.work;
    self->work_running += job.work;
    const bool recorded = is_recorded(run, task);
    self->recorded.waiting -= recorded;

    pthread_mutex_unlock(&self->lock);
    const gf_progress progress = {console_is_watched() ? report_progress : NULL, &job};
    job_run(run, task, threads, progress, &slot->result);
    pthread_mutex_lock(&self->lock);

    const char *device = slot->result.outcome.device;
    if (device && strcmp(device, "cpu") != 0)
        call_spares(self);
    self->recorded.finished += recorded;
    self->recorded.skipped += recorded && slot->result.status == STATUS_SKIPPED;
    count_finished(self, &job, &slot->result);
    slot->ready = true;
    print_ready_results(self);
    progress_draw(&self->bar);
}

static void work(void *context, int thread)
{
    batch *self = context;
    pthread_mutex_lock(&self->lock);
    while (thread >= self->run->threads && !self->spares_may_go)
        pthread_cond_wait(&self->spares_called, &self->lock);
    while (self->next_to_start < self->run->tasks.count && !self->cannot_print) {
        if (self->next_to_start - self->next_to_print < self->slot_count)
            run_next(self);
        else
            pthread_cond_wait(&self->printed, &self->lock);
    }
    call_spares(self); /* to leave */
    pthread_mutex_unlock(&self->lock);
}

static void print_summary(const batch *self)
{
    const size_t *counts = self->printer.counts;
    const task_list *tasks = &self->run->tasks;
    if (tasks->count + tasks->passed_over < 2 || self->run->options->dry_run)
        return;
    const double seconds = gf_now() - self->bar.start;
    const size_t done = counts[STATUS_OK] + counts[STATUS_DIFFERENT];
    say(console_is_watched() ? SAY_NOTICE : SAY_DETAIL,
        "%zu done, %zu skipped, %zu failed, %zu passed over in %.1f s (%.1f files/s)", done,
        counts[STATUS_SKIPPED], counts[STATUS_ERROR], tasks->passed_over, seconds,
        (double)done / seconds);
}

int batch_run(run_context *run)
{
    const size_t missed = run->tasks.missed_subfolders;
    if (missed > 0)
        say(SAY_WARNING, "%zu %s passed over; -r looks in subfolders too", missed,
            missed == 1 ? "subfolder was" : "subfolders were");
    const size_t count = run->tasks.count;
    const size_t most_jobs = count > 1 ? most_open_jobs() : SIZE_MAX;
    const size_t workers = gf_min_size(count_workers(run), most_jobs);
    batch self = {
        .run = run,
        .least_threads = workers == most_jobs ? gf_max(run->threads / (int)workers, 1) : 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .printed = PTHREAD_COND_INITIALIZER,
        .spares_called = PTHREAD_COND_INITIALIZER,
        .slot_count = gf_max_size(gf_min_size(workers * RESULTS_PER_WORKER, count), 1),
        .bar = {.start = gf_now(), .files = count},
        .printer = {.options = run->options},
    };
    if (!(self.slots = calloc(self.slot_count, sizeof *self.slots))) {
        say(SAY_ERROR, "out of memory");
        return EXIT_TROUBLE;
    }
    for (size_t i = 0; i < count; i++) {
        self.work_waiting += work_of(&run->tasks.items[i]);
        self.recorded.waiting += is_recorded(run, &run->tasks.items[i]);
    }
    self.bar.work = self.work_waiting;

    gf_run_threads((int)workers, work, &self);
    free(self.slots);
    console_status("");
    print_summary(&self);
    if (self.cannot_print || self.printer.counts[STATUS_ERROR])
        return EXIT_TROUBLE;
    return self.printer.counts[STATUS_DIFFERENT] ? EXIT_DIFFERENT : EXIT_SUCCESS;
}
