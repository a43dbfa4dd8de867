#include "pipeline/flow.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/integers.h"
#include "base/parallel.h"
#include "pipeline/losses.h"

enum {
    LEAST_ROWS_SKIPPED = 16 /* at once */
};

typedef struct task task;

typedef struct {
    const gf_flow *flow;
    atomic_bool failed;

    bool unpacks; /* the source's rows are decoded side by side, not read in turn */

    /* These belong to whichever task is reading. */
    int next_row; /* of the next band */
    int rows_read;
    /* The latest window, which ends at `rows_read`. Its worker refills it only when it reads. */
    gf_image last_window;

    pthread_mutex_t lock; /* for the rest */
    bool is_being_read;
    task *idle;    /* waiting to read, the latest first */
    task *waiting; /* for their turn to write */
    int rows_written;
    double rows_done;
    gf_error *error;
} shared;

/* One thread's band. */
struct task {
    shared *all;
    gf_worker *worker;
    gf_band band;
    double share_reported;
    gf_error error;
    task *next_waiting;
    bool is_idle, being_written, written;
    pthread_cond_t turn;
};

static void fail_all(shared *all, const gf_error *error)
{
    pthread_mutex_lock(&all->lock);
    if (!atomic_exchange(&all->failed, true))
        *all->error = *error;
    for (task *waiter = all->waiting; waiter; waiter = waiter->next_waiting)
        pthread_cond_signal(&waiter->turn);
    pthread_mutex_unlock(&all->lock);
}

static bool report_progress(void *context, double done)
{
    task *self = context;
    shared *all = self->all;
    const gf_job *job = all->flow->job;
    if (!job->progress.report)
        return !atomic_load(&all->failed);

    pthread_mutex_lock(&all->lock);
    /* A band that starts again on another device is not counted twice. */
    if (done > self->share_reported) {
        all->rows_done += (done - self->share_reported) * self->band.rows;
        self->share_reported = done;
    }
    const double share = all->rows_done / job->plan->output.height;
    const bool go_on = !atomic_load(&all->failed) &&
                       job->progress.report(job->progress.context, share < 1 ? share : 1);
    pthread_mutex_unlock(&all->lock);
    return go_on;
}

static bool hold_window(const gf_flow *flow, gf_worker *worker, gf_image *store, gf_error *error)
{
    gf_layout largest = flow->job->input.layout;
    largest.height = gf_max(flow->cut.window_rows, gf_min(LEAST_ROWS_SKIPPED, largest.height));
    return gf_pixel_store_hold(&worker->window, &largest, store, error);
}

/* Reads on to row `end`, through `store` as often as it takes. */
static bool read_up_to(shared *all, int end, const gf_image *store, gf_error *error)
{
    const gf_source *source = &all->flow->job->source;
    while (all->rows_read < end) {
        const double start = gf_now();
        const gf_image rows =
            gf_image_rows(store, 0, gf_min(end - all->rows_read, store->layout.height));
        if (!source->read(source->context, &rows, error))
            return false;
        all->rows_read += rows.layout.height;
        gf_trace_since(all->flow->tracer, "decode", start);
    }
    return true;
}

/* Takes the rows that the last window already holds from there, and the rest from the source. */
static bool read_window(task *self, gf_rows window)
{
    shared *all = self->all;
    const gf_source *source = &all->flow->job->source;
    gf_image store;
    if (!hold_window(all->flow, self->worker, &store, &self->error))
        return false;
    self->band.window = gf_image_rows(&store, 0, gf_row_count(window));
    if (all->unpacks)
        return source->reserve(source->context, window.top, gf_row_count(window), &self->error);

    if (!read_up_to(all, window.top, &store, &self->error))
        return false;
    const int known = all->rows_read - window.top;
    if (known > 0)
        memmove(store.pixels,
                gf_image_row(&all->last_window, all->last_window.layout.height - known),
                (size_t)known * (size_t)store.stride);
    all->last_window = self->band.window;
    const gf_image fresh = gf_image_rows(&store, known, gf_row_count(window) - known);
    return read_up_to(all, window.bottom, &fresh, &self->error);
}

/* The last to come is the first to read. A source that keeps only a few threads busy then leaves
 * the others asleep, and their memory untouched. */
static void begin_reading(task *self)
{
    shared *all = self->all;
    pthread_mutex_lock(&all->lock);
    while (all->is_being_read) {
        self->is_idle = true;
        self->next_waiting = all->idle;
        all->idle = self;
        while (self->is_idle)
            pthread_cond_wait(&self->turn, &all->lock);
    }
    all->is_being_read = true;
    pthread_mutex_unlock(&all->lock);
}

/* At the end, all wake at once: one after another would take a millisecond. */
static void end_reading(shared *all, bool is_over)
{
    pthread_mutex_lock(&all->lock);
    all->is_being_read = false;
    for (bool wakes = true; wakes && all->idle; wakes = is_over) {
        task *next = all->idle;
        all->idle = next->next_waiting;
        next->is_idle = false;
        pthread_cond_signal(&next->turn);
    }
    pthread_mutex_unlock(&all->lock);
}

/* Returns false when there is no band left to take. */
static bool take_band(task *self)
{
    shared *all = self->all;
    const gf_flow *flow = all->flow;
    const gf_job *job = flow->job;
    const int height = job->plan->output.height;

    begin_reading(self);
    bool taken = all->next_row < height && !atomic_load(&all->failed);
    if (taken) {
        const gf_rows rows = {all->next_row, gf_min(all->next_row + flow->cut.rows, height)};
        const gf_rows window = gf_plan_footprint(job->plan, rows).window;
        all->next_row = rows.bottom;
        self->band.first_row = rows.top;
        self->band.rows = gf_row_count(rows);
        self->band.window_top = window.top;
        if (job->input.pixels)
            self->band.window = gf_image_rows(&job->input, window.top, gf_row_count(window));
        else
            taken = read_window(self, window);
        if (!taken)
            fail_all(all, &self->error);
    }
    end_reading(all, !taken || all->next_row == height);
    return taken;
}

static bool unpack_window(task *self)
{
    const gf_flow *flow = self->all->flow;
    const gf_source *source = &flow->job->source;
    if (!self->all->unpacks)
        return true;
    const double start = gf_now();
    const bool ok =
        source->unpack(source->context, &self->band.window, self->band.window_top, &self->error);
    gf_trace_since(flow->tracer, "decode", start);
    return ok;
}

/* The band's rows of `whole` if that has pixels, else room in `store` if they are `wanted`. */
static bool find_rows(task *self, const gf_image *whole, bool wanted, gf_layout layout,
                      gf_pixel_store *store, gf_image *rows)
{
    layout.height = self->band.rows;
    if (whole->pixels)
        *rows = gf_image_rows(whole, self->band.first_row, layout.height);
    return whole->pixels || !wanted || gf_pixel_store_hold(store, &layout, rows, &self->error);
}

/* Whether the sink can be handed the very rows that were read. A device that was asked for by name
 * runs even a chain that changes nothing. */
static bool passes_through(const gf_flow *flow)
{
    const gf_job *job = flow->job;
    return job->plan->copies && !job->output.pixels && !gf_job_measures(job) &&
           !(job->chain && flow->route.required);
}

static bool compute_band(task *self)
{
    const gf_flow *flow = self->all->flow;
    const gf_job *job = flow->job;
    gf_worker *worker = self->worker;
    gf_band *band = &self->band;
    if (passes_through(flow)) {
        band->output = band->window;
        return true;
    }
    const bool has_output = job->plan->general.output != 0;
    const bool counts = gf_job_counts_losses(job, has_output);
    if (!find_rows(self, &job->output, has_output, job->plan->output, &worker->output,
                   &band->output) ||
        !find_rows(self, &(gf_image){0}, counts, gf_plan_ranked_layout(job->plan), &worker->ranked,
                   &band->ranked))
        return false;

    double start = gf_now();
    if (!gf_worker_compute(worker, &flow->route, band, &self->error))
        return false;
    if (counts)
        gf_count_losses(job, &band->ranked, &worker->losses);
    gf_trace_since(flow->tracer, "filter", start);
    if (!job->verify)
        return true;
    start = gf_now();
    const bool ok = gf_worker_verify(worker, &flow->route, band, &self->error);
    gf_trace_since(flow->tracer, "verify", start);
    return ok;
}

/* With the lock held. Takes the task whose band comes next off the list, if it is there. */
static task *take_next_waiting(shared *all)
{
    task **link = &all->waiting;
    while (*link && (*link)->band.first_row != all->rows_written)
        link = &(*link)->next_waiting;
    task *next = *link;
    if (next)
        *link = next->next_waiting;
    return next;
}

/* Whoever finds its turn has come also writes the bands that wait behind it. Waking each one's
 * thread for that would, with many cores, take longer than the writing. */
static bool write_in_turn(task *self)
{
    shared *all = self->all;
    const gf_sink *sink = &all->flow->job->sink;
    pthread_mutex_lock(&all->lock);
    self->written = false;
    self->next_waiting = all->waiting;
    all->waiting = self;
    for (task *next; !atomic_load(&all->failed) && (next = take_next_waiting(all));) {
        next->being_written = true;
        pthread_mutex_unlock(&all->lock);
        const double start = gf_now();
        const bool ok = sink->write(sink->context, &next->band.output, next->band.first_row,
                                    &next->worker->packed, &self->error);
        gf_trace_since(all->flow->tracer, "encode", start);
        if (!ok)
            fail_all(all, &self->error);
        pthread_mutex_lock(&all->lock);
        all->rows_written += next->band.rows;
        next->written = true;
        next->being_written = false;
        pthread_cond_signal(&next->turn);
    }
    while (self->being_written || (!self->written && !atomic_load(&all->failed)))
        pthread_cond_wait(&self->turn, &all->lock);
    /* After a failure, which woke all of them, no waiting task may outlive its thread. */
    if (atomic_load(&all->failed))
        all->waiting = NULL;
    pthread_mutex_unlock(&all->lock);
    return !atomic_load(&all->failed);
}

static bool write_band(task *self)
{
    const gf_flow *flow = self->all->flow;
    const gf_sink *sink = &flow->job->sink;
    const gf_band *band = &self->band;
    if (flow->job->output.pixels || !sink->write)
        return true;

    gf_bytes *packed = &self->worker->packed;
    packed->size = 0;
    if (sink->pack) {
        const double start = gf_now();
        if (!sink->pack(sink->context, &band->output, band->first_row, packed, &self->error))
            return false;
        gf_trace_since(flow->tracer, "compress", start);
    }
    return write_in_turn(self);
}

static void work(void *context, int thread)
{
    shared *all = context;
    const gf_flow *flow = all->flow;
    task self = {.all = all, .worker = flow->workers[thread], .turn = PTHREAD_COND_INITIALIZER};
    self.band = gf_worker_band(self.worker, flow->job);
    self.band.progress = (gf_progress){report_progress, &self};
    while (take_band(&self)) {
        self.share_reported = 0;
        if (!unpack_window(&self) || !compute_band(&self) || !write_band(&self) ||
            !(report_progress(&self, 1) || gf_fail(&self.error, GF_ERROR_CANCELLED, "cancelled")))
            fail_all(all, &self.error);
    }
}

bool gf_flow_run(const gf_flow *flow, gf_error *error)
{
    const gf_job *job = flow->job;
    const int height = job->input.layout.height;
    const gf_rows needed =
        gf_plan_footprint(job->plan, (gf_rows){0, job->plan->output.height}).window;
    shared all = {.flow = flow,
                  .unpacks = !job->input.pixels && job->source.unpack && flow->cut.workers > 1 &&
                             gf_row_count(needed) == height,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .error = error};
    gf_run_threads(flow->cut.workers, work, &all);
    if (atomic_load(&all.failed))
        return false;

    /* Rows that no band needs are read all the same, so that a damaged file is always noticed. */
    gf_image store;
    return job->input.pixels || needed.bottom == height ||
           (hold_window(flow, flow->workers[0], &store, error) &&
            read_up_to(&all, height, &store, error));
}
