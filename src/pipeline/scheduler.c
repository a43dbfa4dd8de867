#include "pipeline/scheduler.h"

#include <math.h>

/* What a picture takes of a driver's time however small it is: about a dozen commands. */
static const double driver_seconds = 300e-6;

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
    return cost->cpu + cost->coding_cpu - fmax(cost->resident_host, driver_seconds * threads);
}

/* Starts the GPU if this job and those expected would repay it. Jobs that nobody announced count
 * once they have run, so a long-lived program gets its GPU in the end. Returns the jobs to come. */
static size_t consider_starting(gf_scheduler *self, const gf_cost *cost, int job_threads)
{
    const gf_engine_options *options = self->options;
    pthread_mutex_lock(&self->lock);
    const bool announced = self->jobs_expected > 0;
    const size_t jobs = announced ? self->jobs_expected : 1;
    /* Jobs start in another order than they were announced in, so the count stops at the last. */
    self->jobs_expected -= jobs > 1;
    const int threads = jobs > 1 ? options->threads : job_threads;
    const double resident = gain_when_resident(cost, threads);
    const double gain = fmax(gain_in_bands(cost), resident);
    const bool resides = resident > fmax(gain_in_bands(cost), 0);
    /* Those to come are taken to be like the ones so far. */
    self->gain_seen = (announced ? self->gain_seen : 0) + gain;
    self->jobs_seen = (announced ? self->jobs_seen : 0) + 1;
    const double expected = fmax(self->gain_seen / (double)self->jobs_seen * (double)jobs / threads,
                                 gain / job_threads);
    const double price = GF_GPU_START_SECONDS + (resides && jobs > 1 ? ramp_seconds : 0);
    const bool pays = expected > 0 && expected + self->gain_forgone > price;
    if (expected > 0 && !announced)
        self->gain_forgone += expected;
    const bool explain = !self->explained;
    self->explained = true;
    pthread_mutex_unlock(&self->lock);

    if (explain)
        gf_warn(&options->notes, "%s: the CPU (%s) needs about %.3f s, and a GPU %.1f s to start",
                pays ? "looking for a GPU" : "using the CPU", gf_isa_name(options->isa),
                (cost->cpu + cost->coding_cpu) * (double)jobs / threads, price);
    if (pays)
        gf_accelerator_start_in_background(self->accelerator, resides);
    return jobs;
}

static double seconds_on_device(const gf_cl_info *device, const gf_cost *cost)
{
    return (cost->fma + cost->coding_fma) / device->fma_rate + driver_seconds;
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
    self->lap.estimate += is_full ? seconds_on_device(device, cost) : 0;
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

gf_placement gf_scheduler_place(gf_scheduler *self, const gf_cost *cost, int threads)
{
    const size_t jobs = consider_starting(self, cost, threads);
    const gf_placement otherwise =
        gain_in_bands(cost) > 0 && gf_accelerator_is_expected(self->accelerator) ? GF_PLACE_BANDS
                                                                                 : GF_PLACE_CPU;
    if (gain_when_resident(cost, 1) <= fmax(gain_in_bands(cost), 0))
        return otherwise;

    const double on_cpu = (cost->cpu + cost->coding_cpu) / threads;
    /* Busy cores slow a device's start by more than they get done meanwhile. A few go on, in case
     * there is no device. */
    if (4 * self->in_bands >= self->options->threads || on_cpu > GF_GPU_START_SECONDS / 2)
        gf_accelerator_await_usual_start(self->accelerator);
    const gf_cl_info *device = gf_accelerator_ready(self->accelerator);
    if (!device)
        return on_cpu > GF_GPU_START_SECONDS ? otherwise : GF_PLACE_ONLY_CPU;

    const double on_device = seconds_on_device(device, cost);
    pthread_mutex_lock(&self->lock);
    const bool stays = on_cpu < cost->resident_host + on_device * (self->on_device + 1) ||
                       spare_core_helps(self, cost, on_device, jobs);
    pthread_mutex_unlock(&self->lock);
    return stays ? GF_PLACE_ONLY_CPU : GF_PLACE_DEVICE;
}
