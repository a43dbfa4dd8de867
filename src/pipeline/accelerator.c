#include "pipeline/accelerator.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "opencl/rates.h"
#include "pipeline/devices.h"
#include "pipeline/self_test.h"

enum {
    UNTOUCHED,
    SEARCHING,
    OPENING,
    READY,
    GONE,
};

enum {
    MOST_CODEC_FAULTS = 3 /* in a row */
};

struct gf_accelerator {
    const gf_engine_options *options;
    atomic_int state;
    _Atomic pid_t starter_process; /* 0 until it is started */
    bool has_starter;
    pthread_t starter;
    _Atomic double started_at; /* in the background, by gf_now */
    atomic_bool is_worth_waiting_for;
    gf_cl_info info;
    gf_cl_rates rates;
    _Atomic double encoding_rate; /* which may be measured after the device is ready */
    gf_lane_pool lanes;
    atomic_bool has_passed_over;

    bool starts_codec;
    atomic_int codec_faults; /* in a row */
    atomic_bool codec_gone;
    atomic_bool codec_has_warned;
    pthread_mutex_t codec_lock; /* for the next two */
    gf_cl_jpeg *codec;
    gf_error codec_failure; /* its kind is 0 for none */

    pthread_mutex_t lock;
    pthread_cond_t changed; /* the start has ended, or is no longer worth waiting for */
    gf_cl_device *device;   /* constant once it is ready */
    bool is_closing;
};

gf_accelerator *gf_accelerator_create(const gf_engine_options *options, gf_error *error)
{
    gf_accelerator *self = malloc(sizeof *self);
    if (!self) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    *self = (gf_accelerator){.options = options,
                             .lanes = GF_EMPTY_LANE_POOL,
                             .codec_lock = PTHREAD_MUTEX_INITIALIZER,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&self->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    return self;
}

bool gf_accelerator_abandon(gf_accelerator *self)
{
    /* A driver's own first start compiles too, into a cache of its own. */
    const uint64_t opening_a_device = 0;
    pthread_mutex_lock(&self->lock);
    self->is_closing = true;
    gf_cl_device *device = self->device;
    /* The lock is then kept, which holds the starting thread once the driver lets it go. */
    if (!device && gf_accelerator_is_expected(self) && gf_cl_may_abandon(opening_a_device))
        return true;
    pthread_mutex_unlock(&self->lock);
    return device && gf_cl_abandon_compiler(device);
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
    pthread_mutex_lock(&self->lock);
    self->is_closing = true;
    if (self->device)
        gf_cl_stop_compiling(self->device);
    pthread_mutex_unlock(&self->lock);
    if (self->has_starter)
        pthread_join(self->starter, NULL);
    gf_lane_pool_free(&self->lanes);
    gf_cl_jpeg_free(self->codec);
    gf_cl_close(self->device);
    free(self);
}

static void stop_waiting(gf_accelerator *self)
{
    pthread_mutex_lock(&self->lock);
    self->is_worth_waiting_for = false;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static bool open_device(gf_accelerator *self, gf_error *error)
{
    gf_cl_device *device = gf_cl_open(&self->info, &self->options->tracer, error);
    pthread_mutex_lock(&self->lock);
    self->device = device;
    const bool is_closing = self->is_closing;
    pthread_mutex_unlock(&self->lock);
    return device && (!is_closing || gf_fail(error, GF_ERROR_CANCELLED, "cancelled"));
}

static void adopt_rates(gf_accelerator *self)
{
    if (self->rates.fma > 0)
        self->info.fma_rate = self->rates.fma;
    self->encoding_rate = self->rates.encoding;
}

static bool open_and_test(gf_accelerator *self, gf_error *error)
{
    if (gf_cl_is_trusted(&self->info, &self->rates)) {
        adopt_rates(self);
        atomic_store(&self->state, OPENING);
        return open_device(self, error);
    }
    stop_waiting(self);
    if (!open_device(self, error) ||
        !gf_quick_self_test(self->device, &self->info, &self->rates, error))
        return false;
    adopt_rates(self);
    gf_cl_set_fma_rate(self->device, self->info.fma_rate);
    gf_cl_trust(&self->info, &self->rates);
    return true;
}

static bool prove_codec(gf_accelerator *self, gf_cl_jpeg *codec, gf_error *error)
{
    if (!gf_cl_jpeg_is_trusted(codec)) {
        stop_waiting(self);
        if (!gf_cl_jpeg_self_test(codec, error))
            return false;
    }
    if (!self->info.is_gpu || self->encoding_rate > 0)
        return true;
    gf_cl_rates rates = self->rates;
    if (!gf_cl_measure_encoding(self->device, codec, &rates, error))
        return false;
    self->encoding_rate = rates.encoding;
    gf_cl_trust(&self->info, &rates);
    return true;
}

gf_cl_jpeg *gf_accelerator_codec(gf_accelerator *self, gf_error *error)
{
    gf_error *failure = &self->codec_failure;
    pthread_mutex_lock(&self->codec_lock);
    if (!self->codec && (!failure->kind || failure->kind == GF_ERROR_PENDING)) {
        self->codec = gf_cl_jpeg_create(self->device, failure);
        if (self->codec && !prove_codec(self, self->codec, failure)) {
            gf_cl_jpeg_free(self->codec);
            self->codec = NULL;
        }
    }
    gf_cl_jpeg *codec = self->codec;
    if (!codec)
        *error = *failure;
    pthread_mutex_unlock(&self->codec_lock);
    if (!codec && error->kind != GF_ERROR_PENDING)
        self->codec_gone = true;
    return codec;
}

void gf_accelerator_judge_codec(gf_accelerator *self, const gf_error *failure)
{
    if (!failure) {
        self->codec_faults = 0;
        return;
    }
    if (failure->kind == GF_ERROR_UNSUITED)
        gf_accelerator_pass_over(self, failure);
    const bool is_fault = failure->kind == GF_ERROR_DEVICE;
    if (is_fault && ++self->codec_faults >= MOST_CODEC_FAULTS)
        self->codec_gone = true;
    if (is_fault && !atomic_exchange(&self->codec_has_warned, true))
        gf_warn(&self->options->warnings, "coding JPEG on the CPU: %s", failure->message);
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
    const bool ready = *found && open_and_test(self, error);
    if (ready && self->starts_codec && !gf_accelerator_codec(self, error))
        gf_accelerator_judge_codec(self, error);
    if (ready && self->options->device.kind == GF_DEVICE_AUTO)
        gf_cl_defer_compiling(self->device);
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
    if (!start(self, &found, &error) && error.kind != GF_ERROR_CANCELLED)
        gf_warn(found ? &self->options->warnings : &self->options->notes, "using the CPU: %s",
                error.message);
    return NULL;
}

void gf_accelerator_start_in_background(gf_accelerator *self, const gf_cost *cost, bool with_codec)
{
    /* Under the lock, so that whoever finds it starting also knows whether to wait. */
    pthread_mutex_lock(&self->lock);
    const bool is_first = atomic_load(&self->state) == UNTOUCHED;
    if (is_first) {
        self->started_at = gf_now();
        self->is_worth_waiting_for = gf_cl_has_won(cost->work);
        atomic_store(&self->state, SEARCHING);
    }
    pthread_mutex_unlock(&self->lock);
    if (!is_first)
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

bool gf_accelerator_is_untouched(gf_accelerator *self)
{
    return atomic_load(&self->state) == UNTOUCHED;
}

bool gf_accelerator_is_expected(gf_accelerator *self)
{
    const int state = atomic_load(&self->state);
    return state != UNTOUCHED && state != GONE;
}

const gf_cl_info *gf_accelerator_opening(gf_accelerator *self)
{
    return atomic_load(&self->state) == OPENING && self->is_worth_waiting_for ? &self->info : NULL;
}

void gf_accelerator_await(gf_accelerator *self)
{
    pthread_mutex_lock(&self->lock);
    while (gf_accelerator_opening(self))
        pthread_cond_wait(&self->changed, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

static bool is_due(gf_accelerator *self)
{
    const int state = atomic_load(&self->state);
    return (state == SEARCHING || state == OPENING) && self->is_worth_waiting_for;
}

void gf_accelerator_await_usual_start(gf_accelerator *self)
{
    if (!is_due(self))
        return;
    const double deadline = self->started_at + GF_GPU_START_SECONDS;
    const struct timespec until = {(time_t)deadline, (long)(fmod(deadline, 1) * 1e9)};
    pthread_mutex_lock(&self->lock);
    while (is_due(self) && pthread_cond_timedwait(&self->changed, &self->lock, &until) == 0) {
    }
    pthread_mutex_unlock(&self->lock);
}

const gf_cl_info *gf_accelerator_ready(gf_accelerator *self)
{
    return atomic_load(&self->state) == READY ? &self->info : NULL;
}

bool gf_accelerator_is_compiling(gf_accelerator *self)
{
    return gf_accelerator_ready(self) && gf_cl_is_compiling(self->device);
}

const gf_cl_info *gf_accelerator_info(const gf_accelerator *self)
{
    return &self->info;
}

gf_cl_rates gf_accelerator_rates(gf_accelerator *self)
{
    gf_cl_rates rates = self->rates;
    rates.fma = self->info.fma_rate;
    rates.encoding = self->encoding_rate;
    return rates;
}

bool gf_accelerator_can_run(const gf_accelerator *self, const gf_plan *plan, gf_error *error)
{
    if (gf_cl_can_run(&self->info, plan, error))
        return true;
    gf_error_prefix(error, "%s", self->info.name);
    return false;
}

void gf_accelerator_pass_over(gf_accelerator *self, const gf_error *cause)
{
    if (!atomic_exchange(&self->has_passed_over, true))
        gf_warn(&self->options->notes, "leaving a job to the CPU: %s", cause->message);
}

bool gf_accelerator_lend(gf_accelerator *self, const gf_plan *plan, const gf_layout *largest,
                         gf_lane_work *work, void *context, gf_error *error)
{
    const int fitting = gf_cl_lanes_fitting(&self->info, plan, largest->height);
    if (gf_lane_pool_lend(&self->lanes, self->device, largest, fitting, work, context, error))
        return true;
    if (error->kind == GF_ERROR_DEVICE || error->kind == GF_ERROR_UNSUITED)
        gf_error_prefix(error, "%s", self->info.name);
    return false;
}

void gf_accelerator_give_up(gf_accelerator *self, const gf_error *cause)
{
    if (atomic_exchange(&self->state, GONE) == READY)
        gf_warn(&self->options->warnings, "finishing on the CPU: %s", cause->message);
}
