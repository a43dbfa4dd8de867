#include "pipeline/flow.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/integers.h"
#include "base/parallel.h"

typedef struct {
    const gf_flow *flow;
    atomic_bool failed;

    pthread_mutex_t reading;
    int next_row; /* of the next band */
    /* The latest window. Its worker cannot refill it without holding `reading`. */
    gf_image last_window;
    int last_top;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t turn;
    int rows_written;
    double rows_done;
    gf_error *error;
} shared;

/* One thread's band. */
typedef struct {
    shared *all;
    gf_worker *worker;
    gf_band band;
    int top; /* in the image */
    double share_reported;
    gf_error error;
} task;

static void fail_all(shared *all, const gf_error *error)
{
    pthread_mutex_lock(&all->lock);
    if (!atomic_exchange(&all->failed, true))
        *all->error = *error;
    pthread_cond_broadcast(&all->turn);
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
    const double share = all->rows_done / job->input.layout.height;
    const bool go_on = !atomic_load(&all->failed) &&
                       job->progress.report(job->progress.context, share < 1 ? share : 1);
    pthread_mutex_unlock(&all->lock);
    return go_on;
}

/* Takes the rows that the last window already holds from there, and the rest from the source. */
static bool read_window(task *self, int top, int rows)
{
    shared *all = self->all;
    const gf_flow *flow = all->flow;
    gf_layout largest = flow->job->input.layout;
    largest.height = gf_cut_window_rows(&flow->cut, flow->job);
    gf_image store;
    if (!gf_pixel_store_hold(&self->worker->window, &largest, &store, &self->error))
        return false;

    const int known = all->last_top + all->last_window.layout.height - top;
    if (known > 0)
        memmove(store.pixels, gf_image_row(&all->last_window, top - all->last_top),
                (size_t)known * (size_t)store.stride);
    self->band.window = all->last_window = gf_image_rows(&store, 0, rows);
    all->last_top = top;
    if (known == rows)
        return true;

    const double start = gf_now();
    const gf_image fresh = gf_image_rows(&store, known, rows - known);
    const bool ok = flow->job->source.read(flow->job->source.context, &fresh, &self->error);
    gf_trace_since(flow->tracer, "decode", start);
    return ok;
}

/* Returns false when there is no band left to take. */
static bool take_band(task *self)
{
    shared *all = self->all;
    const gf_flow *flow = all->flow;
    const gf_image *input = &flow->job->input;
    const int height = input->layout.height;

    pthread_mutex_lock(&all->reading);
    bool taken = all->next_row < height && !atomic_load(&all->failed);
    if (taken) {
        self->top = all->next_row;
        self->band.rows = gf_min(flow->cut.rows, height - self->top);
        all->next_row += self->band.rows;
        const int top = gf_max(self->top - flow->cut.halo, 0);
        const int rows = gf_min(all->next_row + flow->cut.halo, height) - top;
        self->band.first_row = self->top - top;
        if (input->pixels)
            self->band.window = gf_image_rows(input, top, rows);
        else
            taken = read_window(self, top, rows);
        if (!taken)
            fail_all(all, &self->error);
    }
    pthread_mutex_unlock(&all->reading);
    return taken;
}

static bool find_output(task *self)
{
    const gf_flow *flow = self->all->flow;
    const gf_job *job = flow->job;
    gf_band *band = &self->band;
    if (job->output.pixels) {
        band->output = gf_image_rows(&job->output, self->top, band->rows);
        return true;
    }
    if (!job->sink.write)
        return true;
    gf_layout layout = job->input.layout;
    layout.height = band->rows;
    layout.sample = job->output_sample;
    return gf_pixel_store_hold(&self->worker->output, &layout, &band->output, &self->error);
}

/* Whether the sink can be handed the very rows that were read. A device that was asked for by name
 * runs even a chain that changes nothing. */
static bool passes_through(const gf_flow *flow)
{
    const gf_plan *plan = flow->plan;
    return plan->stage_count == 0 && plan->input == plan->output && plan->input != GF_F32 &&
           !flow->job->output.pixels && flow->job->top.count == 0 &&
           !(flow->job->chain && flow->route.required);
}

static bool compute_band(task *self)
{
    const gf_flow *flow = self->all->flow;
    const gf_job *job = flow->job;
    gf_band *band = &self->band;
    if (passes_through(flow)) {
        band->output = band->window;
        return true;
    }
    if (!find_output(self))
        return false;
    if (flow->ranked.pixels)
        band->ranked = gf_image_rows(&flow->ranked, self->top, band->rows);
    band->indices =
        gf_orientation_map(job->orientation, job->input.layout.width, job->input.layout.height);
    band->indices.origin += self->top * band->indices.step_y;

    double start = gf_now();
    if (!gf_worker_compute(self->worker, &flow->route, band, &self->error))
        return false;
    gf_trace_since(flow->tracer, "filter", start);
    if (!job->verify)
        return true;
    start = gf_now();
    const bool ok = gf_worker_verify(self->worker, &flow->route, band, &self->error);
    gf_trace_since(flow->tracer, "verify", start);
    return ok;
}

static bool wait_for_turn(task *self)
{
    shared *all = self->all;
    pthread_mutex_lock(&all->lock);
    while (all->rows_written != self->top && !atomic_load(&all->failed))
        pthread_cond_wait(&all->turn, &all->lock);
    pthread_mutex_unlock(&all->lock);
    return !atomic_load(&all->failed);
}

static bool write_band(task *self)
{
    shared *all = self->all;
    const gf_flow *flow = all->flow;
    const gf_sink *sink = &flow->job->sink;
    if (flow->job->output.pixels || !sink->write)
        return true;

    gf_bytes *packed = &self->worker->packed;
    packed->size = 0;
    double start = gf_now();
    if (sink->pack) {
        if (!sink->pack(sink->context, &self->band.output, self->top, packed, &self->error))
            return false;
        gf_trace_since(flow->tracer, "compress", start);
    }
    if (!wait_for_turn(self))
        return false;
    start = gf_now();
    if (!sink->write(sink->context, &self->band.output, self->top, packed, &self->error))
        return false;
    gf_trace_since(flow->tracer, "encode", start);

    pthread_mutex_lock(&all->lock);
    all->rows_written += self->band.rows;
    pthread_cond_broadcast(&all->turn);
    pthread_mutex_unlock(&all->lock);
    return true;
}

static void work(void *context, int thread)
{
    shared *all = context;
    const gf_flow *flow = all->flow;
    const gf_top_request *top = &flow->job->top;
    task self = {.all = all, .worker = flow->workers[thread]};
    self.band = (gf_band){.plan = flow->plan,
                          .top = top->count > 0 && !top->peaks ? top : NULL,
                          .hits = &self.worker->hits,
                          .progress = {report_progress, &self}};
    while (take_band(&self)) {
        self.share_reported = 0;
        if (!compute_band(&self) || !write_band(&self) ||
            !(report_progress(&self, 1) || gf_fail(&self.error, GF_ERROR_CANCELLED, "cancelled")))
            fail_all(all, &self.error);
    }
}

bool gf_flow_run(const gf_flow *flow, gf_error *error)
{
    shared all = {.flow = flow,
                  .reading = PTHREAD_MUTEX_INITIALIZER,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .turn = PTHREAD_COND_INITIALIZER,
                  .error = error};
    gf_run_threads(flow->cut.workers, work, &all);
    return !atomic_load(&all.failed);
}
