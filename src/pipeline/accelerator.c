#include "pipeline/accelerator.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/integers.h"
#include "pipeline/cost.h"
#include "pipeline/devices.h"
#include "pipeline/self_test.h"
#include "plan/rows.h"

enum {
    UNTOUCHED,
    SEARCHING,
    OPENING,
    READY,
    GONE,
};

enum {
    /* Enough to overlap copying, transfers and kernels. More would only pin memory, and spin in the
     * driver on cores that could be decoding. */
    USUAL_LANES = 4,
    /* A band that is too large for the caches holds its lane mostly to be copied. */
    MAX_LANES = 8,
    LARGE_BAND_BYTES = 16 << 20,
};

struct gf_accelerator {
    const gf_engine_options *options;
    atomic_int state;
    _Atomic pid_t starter_process; /* 0 until it is started */
    bool has_starter;
    pthread_t starter;
    _Atomic double started_at; /* in the background, by gf_now */
    gf_cl_info info;
    gf_cl_device *device;

    bool starts_codec;
    atomic_bool codec_gone;
    pthread_mutex_t codec_lock; /* for the next two */
    gf_cl_jpeg *codec;
    gf_error codec_failure; /* its kind is 0 for none */

    pthread_mutex_t lock;
    pthread_cond_t changed; /* the start has ended, or a lane has come back */
    gf_lane *idle[MAX_LANES];
    int idle_count;
    int busy_count;
};

gf_accelerator *gf_accelerator_create(const gf_engine_options *options, gf_error *error)
{
    gf_accelerator *self = malloc(sizeof *self);
    if (!self) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    *self = (gf_accelerator){.options = options,
                             .codec_lock = PTHREAD_MUTEX_INITIALIZER,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&self->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    return self;
}

void gf_accelerator_free(gf_accelerator *self)
{
    if (!self)
        return;
    /* A forked child must leave its parent's thread and device alone. */
    if (gf_accelerator_is_inherited(self)) {
        free(self);
        return;
    }
    if (self->has_starter)
        pthread_join(self->starter, NULL);
    for (int i = 0; i < self->idle_count; i++)
        self->idle[i]->operations->destroy(self->idle[i]);
    gf_cl_jpeg_free(self->codec);
    gf_cl_close(self->device);
    free(self);
}

static bool open_and_test(gf_accelerator *self, gf_error *error)
{
    self->device = gf_cl_open(&self->info, &self->options->tracer, error);
    if (!self->device)
        return false;
    gf_lane *lane = gf_cl_lane_create(self->device, error);
    if (!lane)
        return false;
    self->idle[self->idle_count++] = lane;
    if (gf_cl_is_trusted(&self->info))
        return true;
    if (!gf_quick_self_test(lane, error))
        return false;
    gf_cl_set_trusted(&self->info, true);
    return true;
}

gf_cl_jpeg *gf_accelerator_codec(gf_accelerator *self, gf_error *error)
{
    gf_error *failure = &self->codec_failure;
    pthread_mutex_lock(&self->codec_lock);
    if (!self->codec && !failure->kind) {
        self->codec = gf_cl_jpeg_create(self->device, failure);
        if (self->codec && !gf_cl_jpeg_is_trusted(self->codec))
            gf_cl_jpeg_self_test(self->codec, failure);
    }
    pthread_mutex_unlock(&self->codec_lock);
    if (!failure->kind)
        return self->codec;
    *error = *failure;
    return NULL;
}

void gf_accelerator_give_up_codec(gf_accelerator *self, const gf_error *cause)
{
    if (!atomic_exchange(&self->codec_gone, true))
        gf_warn(&self->options->warnings, "coding JPEG on the CPU: %s", cause->message);
}

bool gf_accelerator_codes(gf_accelerator *self)
{
    return !atomic_load(&self->codec_gone);
}

/* `found` tells a device that is absent from one that is broken. */
static bool start(gf_accelerator *self, bool *found, gf_error *error)
{
    const double began = gf_now();
    *found = gf_find_device(self->options->device, &self->options->notes, &self->info, error);
    if (*found)
        atomic_store(&self->state, OPENING);
    const bool ready = *found && open_and_test(self, error);
    if (ready && self->starts_codec && !gf_accelerator_codec(self, error))
        gf_accelerator_give_up_codec(self, error);
    pthread_mutex_lock(&self->lock);
    atomic_store(&self->state, ready ? READY : GONE);
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    gf_trace_since(&self->options->tracer, "start OpenCL", began);
    if (ready)
        gf_warn(&self->options->notes, "OpenCL device: %s (%s, driver %s)", self->info.name,
                self->info.platform, self->info.driver);
    else if (*found)
        gf_error_prefix(error, "%s", self->info.name);
    return ready;
}

bool gf_accelerator_start(gf_accelerator *self, gf_error *error)
{
    bool found = false;
    self->starter_process = getpid();
    return start(self, &found, error);
}

static void *start_for_auto(void *context)
{
    gf_accelerator *self = context;
    fesetenv(FE_DFL_ENV);
    gf_error error;
    bool found = false;
    if (!start(self, &found, &error))
        gf_warn(found ? &self->options->warnings : &self->options->notes, "using the CPU: %s",
                error.message);
    return NULL;
}

void gf_accelerator_start_in_background(gf_accelerator *self, bool with_codec)
{
    double never = 0;
    atomic_compare_exchange_strong(&self->started_at, &never, gf_now());
    int untouched = UNTOUCHED;
    if (!atomic_compare_exchange_strong(&self->state, &untouched, SEARCHING))
        return;
    self->starter_process = getpid();
    self->starts_codec = with_codec;
    self->has_starter = pthread_create(&self->starter, NULL, start_for_auto, self) == 0;
    if (!self->has_starter)
        atomic_store(&self->state, GONE);
}

bool gf_accelerator_is_inherited(const gf_accelerator *self)
{
    const pid_t starter = atomic_load(&self->starter_process);
    return starter != 0 && starter != getpid();
}

bool gf_accelerator_is_expected(gf_accelerator *self)
{
    const int state = atomic_load(&self->state);
    return state != UNTOUCHED && state != GONE;
}

const gf_cl_info *gf_accelerator_opening(gf_accelerator *self)
{
    return atomic_load(&self->state) == OPENING ? &self->info : NULL;
}

void gf_accelerator_await(gf_accelerator *self)
{
    pthread_mutex_lock(&self->lock);
    while (atomic_load(&self->state) == OPENING)
        pthread_cond_wait(&self->changed, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

static bool is_starting(gf_accelerator *self)
{
    const int state = atomic_load(&self->state);
    return state == SEARCHING || state == OPENING;
}

void gf_accelerator_await_usual_start(gf_accelerator *self)
{
    if (!is_starting(self))
        return;
    const double deadline = self->started_at + GF_GPU_START_SECONDS;
    const struct timespec until = {(time_t)deadline, (long)(fmod(deadline, 1) * 1e9)};
    pthread_mutex_lock(&self->lock);
    while (is_starting(self) && pthread_cond_timedwait(&self->changed, &self->lock, &until) == 0) {
    }
    pthread_mutex_unlock(&self->lock);
}

const gf_cl_info *gf_accelerator_ready(gf_accelerator *self)
{
    return atomic_load(&self->state) == READY ? &self->info : NULL;
}

const gf_cl_info *gf_accelerator_info(const gf_accelerator *self)
{
    return &self->info;
}

bool gf_accelerator_can_run(const gf_accelerator *self, const gf_plan *plan, gf_error *error)
{
    if (gf_cl_can_run(&self->info, plan, error))
        return true;
    gf_error_prefix(error, "%s", self->info.name);
    return false;
}

/* `fitting` such windows fit the device at once. */
static int lanes_for(const gf_layout *window, int fitting)
{
    const bool large = gf_row_size(window) * (size_t)window->height >= LARGE_BAND_BYTES;
    return large && fitting >= 2 * MAX_LANES ? MAX_LANES : gf_max(gf_min(fitting, USUAL_LANES), 1);
}

/* Counts the caller as busy. Returns an idle lane, or NULL if the caller is to make one. */
static gf_lane *take_turn(gf_accelerator *self, int most)
{
    pthread_mutex_lock(&self->lock);
    while (self->busy_count >= most)
        pthread_cond_wait(&self->changed, &self->lock);
    self->busy_count++;
    gf_lane *lane = self->idle_count > 0 ? self->idle[--self->idle_count] : NULL;
    pthread_mutex_unlock(&self->lock);
    return lane;
}

bool gf_accelerator_lend(gf_accelerator *self, const gf_layout *largest,
                         bool (*work)(gf_lane *lane, void *context, gf_error *error), void *context,
                         gf_error *error)
{
    const int fitting = gf_cl_max_rows(&self->info, largest) / largest->height;
    gf_lane *lane = take_turn(self, lanes_for(largest, fitting));
    if (!lane)
        lane = gf_cl_lane_create(self->device, error);
    const bool ok = lane && work(lane, context, error);
    if (!ok && error->kind == GF_ERROR_DEVICE)
        gf_error_prefix(error, "%s", self->info.name);
    /* After a failure its queue may hold anything; after a huge band, other lanes' memory. */
    const bool reusable = ok && fitting >= USUAL_LANES;
    if (!reusable && lane)
        lane->operations->destroy(lane);

    pthread_mutex_lock(&self->lock);
    if (reusable)
        self->idle[self->idle_count++] = lane;
    self->busy_count--;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return ok;
}

static bool execute(gf_lane *lane, void *band, gf_error *error)
{
    return gf_execute(lane, band, error);
}

bool gf_accelerator_execute(gf_accelerator *self, const gf_band *band, gf_error *error)
{
    const gf_rows rows = {band->first_row, band->first_row + band->rows};
    const gf_layout largest = gf_plan_footprint(band->plan, rows).largest;
    return gf_accelerator_lend(self, &largest, execute, (void *)band, error);
}

void gf_accelerator_give_up(gf_accelerator *self, const gf_error *cause)
{
    if (atomic_exchange(&self->state, GONE) == READY)
        gf_warn(&self->options->warnings, "finishing on the CPU: %s", cause->message);
}
