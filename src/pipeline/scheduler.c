#include "pipeline/scheduler.h"

#include <math.h>

/* What the first pictures on a device wait for besides its start: pinned memory and buffers. */
static const double ramp_seconds = 0.3;

/* Cores that code pictures beside a GPU slow the threads that feed it, so they must add this share
 * to its rate. */
static const double least_help = 0.2;

enum {
    PICTURES_TO_FILL_DEVICE = 8,
    PICTURES_PER_LAP = 128,
};

void gf_scheduler_expect(gf_scheduler *self, size_t jobs)
{
    pthread_mutex_lock(&self->lock);
    self->jobs_expected = jobs;
    pthread_mutex_unlock(&self->lock);
}

/* Seconds of one thread that a device would save, either way of using it. */
static double gain_in_bands(const gf_cost *cost)
{
    return cost->cpu - cost->transfer;
}

static double gain_when_resident(const gf_cost *cost, int threads)
{
    if (cost->coding_cpu == 0)
        return 0;
    return cost->cpu + cost->coding_cpu - fmax(cost->resident_host, GF_DRIVER_SECONDS * threads);
}

typedef struct {
    size_t jobs; /* to come */
    int threads;
    double gain;     /* seconds of one thread, on this job */
    double expected; /* seconds, on all of them */
    double price;
    bool resides;
    bool pays;
} prospect;

/* Whether this job and those expected would repay a GPU's start. Jobs that nobody announced count
 * once they have run, so a long-lived program gets its GPU in the end. Called with the lock held.
 */
static prospect weigh_start(const gf_scheduler *self, const gf_cost *cost, int job_threads)
{
    const bool announced = self->jobs_expected > 0;
    prospect out = {.jobs = announced ? self->jobs_expected : 1};
    out.threads = out.jobs > 1 ? self->options->threads : job_threads;
    const double resident = gain_when_resident(cost, out.threads);
    out.gain = fmax(gain_in_bands(cost), resident);
    out.resides = resident > fmax(gain_in_bands(cost), 0);
    /* Those to come are taken to be like the ones so far. */
    const double usual = (self->gain_seen + out.gain) / (double)(self->jobs_seen + 1);
    out.expected = fmax(announced ? usual * (double)out.jobs / out.threads : -INFINITY,
                        out.gain / job_threads);
    out.price = GF_GPU_START_SECONDS + (out.resides && out.jobs > 1 ? ramp_seconds : 0);
    out.pays = out.expected > 0 && out.expected + self->gain_forgone > out.price;
    return out;
}

bool gf_scheduler_would_start(gf_scheduler *self, const gf_cost *cost, int threads)
{
    pthread_mutex_lock(&self->lock);
    const bool pays = weigh_start(self, cost, threads).pays;
    pthread_mutex_unlock(&self->lock);
    return pays;
}

/* Counts the job, and starts the GPU if that pays. Returns the jobs to come. */
static size_t consider_starting(gf_scheduler *self, const gf_cost *cost, int job_threads)
{
    const gf_engine_options *options = self->options;
    pthread_mutex_lock(&self->lock);
    const prospect start = weigh_start(self, cost, job_threads);
    if (self->jobs_expected > 0) {
        /* Jobs start in another order than they were announced in, so the count stops at the last.
         */
        self->jobs_expected -= start.jobs > 1;
        self->gain_seen += start.gain;
        self->jobs_seen++;
    } else {
        self->gain_forgone += fmax(start.expected, 0);
    }
    const bool explain = !self->explained;
    self->explained = true;
    pthread_mutex_unlock(&self->lock);

    if (explain)
        gf_warn(&options->notes, "%s: the CPU (%s) needs about %.3f s, and a GPU %.1f s to start",
                start.pays ? "looking for a GPU" : "using the CPU", gf_isa_name(options->isa),
                (cost->cpu + cost->coding_cpu) * (double)start.jobs / start.threads, start.price);
    if (start.pays)
        gf_accelerator_start_in_background(self->accelerator, cost, start.resides);
    return start.jobs;
}

static double seconds_on_device(const gf_scheduler *self, const gf_cost *cost)
{
    const gf_cl_rates rates = gf_accelerator_rates(self->accelerator);
    return gf_seconds_on_device(cost, &rates);
}

void gf_scheduler_record(gf_scheduler *self, const gf_cost *cost)
{
    const bool wins =
        gf_accelerator_info(self->accelerator)->is_gpu &&
        seconds_on_device(self, cost) < (cost->cpu + cost->coding_cpu) / self->options->threads;
    if (wins && atomic_exchange(&self->last_win, cost->work) != cost->work)
        gf_cl_record_win(cost->work);
}

void gf_scheduler_enter(gf_scheduler *self)
{
    pthread_mutex_lock(&self->lock);
    self->on_device++;
    pthread_mutex_unlock(&self->lock);
}

/* Times laps of pictures for which the device was kept full. Only the quickest counts: cores that
 * help also slow the device's threads, and must not take that as a call for more help. */
void gf_scheduler_leave(gf_scheduler *self, const gf_cost *cost)
{
    const gf_cl_info *device = gf_accelerator_ready(self->accelerator);
    const double now = gf_now();
    pthread_mutex_lock(&self->lock);
    const bool is_full = device && self->on_device >= PICTURES_TO_FILL_DEVICE / 2;
    self->on_device--;
    self->lap.estimate += is_full ? seconds_on_device(self, cost) : 0;
    const bool has_ended = is_full && ++self->lap.pictures == PICTURES_PER_LAP;
    /* The first lap is spent on pinning memory. */
    if (has_ended && self->lap.began > 0) {
        const double pace = (now - self->lap.began) / self->lap.estimate;
        self->pace = self->pace > 0 ? fmin(self->pace, pace) : pace;
    }
    if (has_ended || !is_full) {
        self->lap.pictures = 0;
        self->lap.estimate = 0;
        self->lap.began = has_ended ? now : 0;
    }
    pthread_mutex_unlock(&self->lock);
}

/* Whether the device sets the pace, and a core that would idle can do a picture before the rest of
 * the batch is done. Called with the lock held. */
static bool spare_core_helps(const gf_scheduler *self, const gf_cost *cost, double estimate,
                             size_t jobs)
{
    if (self->pace == 0 || self->on_device < PICTURES_TO_FILL_DEVICE)
        return false;
    const double on_device = estimate * self->pace;
    const double on_cpu = cost->cpu + cost->coding_cpu;
    /* Twice the estimate, as waiting for the device is not free either. */
    const double spare_cores = self->options->threads - 2 * cost->resident_host / on_device;
    return self->in_bands < spare_cores && spare_cores / on_cpu > least_help / on_device &&
           2 * on_cpu < on_device * (double)jobs;
}

/* Bands that are cut for a device are too large for the CPU's caches. */
static bool may_win_bands(const gf_scheduler *self, const gf_cost *cost)
{
    if (gain_in_bands(cost) <= 0 || !gf_accelerator_is_expected(self->accelerator))
        return false;
    return !gf_accelerator_ready(self->accelerator) ||
           cost->fma / gf_accelerator_rates(self->accelerator).fma <
               cost->cpu / self->options->threads;
}

gf_placement gf_scheduler_place(gf_scheduler *self, const gf_cost *cost, int threads)
{
    const size_t jobs = consider_starting(self, cost, threads);
    const gf_placement otherwise = may_win_bands(self, cost) ? GF_PLACE_BANDS : GF_PLACE_CPU;
    if (gain_when_resident(cost, 1) <= fmax(gain_in_bands(cost), 0))
        return otherwise;

    const double on_cpu = (cost->cpu + cost->coding_cpu) / threads;
    /* Busy cores slow a device's start by more than they get done meanwhile. A few go on, in case
     * there is no device. */
    if (4 * self->in_bands >= self->options->threads || on_cpu > GF_GPU_START_SECONDS / 2)
        gf_accelerator_await_usual_start(self->accelerator);
    if (!gf_accelerator_ready(self->accelerator) || gf_accelerator_is_compiling(self->accelerator))
        return on_cpu > GF_GPU_START_SECONDS ? otherwise : GF_PLACE_ONLY_CPU;

    const double on_device = seconds_on_device(self, cost);
    pthread_mutex_lock(&self->lock);
    const bool stays = on_cpu < cost->resident_host + on_device * (self->on_device + 1) ||
                       spare_core_helps(self, cost, on_device, jobs);
    pthread_mutex_unlock(&self->lock);
    return stays ? GF_PLACE_ONLY_CPU : GF_PLACE_DEVICE;
}
