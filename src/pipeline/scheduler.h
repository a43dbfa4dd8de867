/* The choices of the device `auto` that look beyond one band: when a GPU is worth starting, and
 * which whole pictures go to it. Many threads may ask at once. */
#ifndef GF_SCHEDULER_H
#define GF_SCHEDULER_H

#include <pthread.h>
#include <stdatomic.h>

#include "pipeline/accelerator.h"
#include "pipeline/cost.h"

typedef struct {
    const gf_engine_options *options;
    gf_accelerator *accelerator;
    atomic_int in_bands;       /* jobs, now; gf_run_in_bands counts them */
    _Atomic uint64_t last_win; /* that was recorded */

    pthread_mutex_t lock; /* for the rest */
    size_t jobs_expected;
    size_t jobs_seen;
    double gain_seen;    /* seconds of one thread that a GPU would save on those */
    double gain_forgone; /* seconds that a running GPU would have saved so far */
    bool explained;

    int on_device; /* whole pictures, now */
    struct {
        int pictures;
        double began;
        double estimate; /* their seconds on the device */
    } lap;
    double pace; /* a lap's seconds over its estimate, at the quickest; 0 until one has ended */
} gf_scheduler;

void gf_scheduler_expect(gf_scheduler *self, size_t jobs);

typedef enum {
    GF_PLACE_ONLY_CPU,
    GF_PLACE_CPU,    /* unless a band turns out to be long */
    GF_PLACE_BANDS,  /* each where it is done sooner */
    GF_PLACE_DEVICE, /* whole, with its coding */
} gf_placement;

/* For a job that starts on `threads` threads. May start the GPU. */
gf_placement gf_scheduler_place(gf_scheduler *self, const gf_cost *cost, int threads);

/* Whether placing such a job now would start the GPU. */
bool gf_scheduler_would_start(gf_scheduler *self, const gf_cost *cost, int threads);

/* After a job on the device. Later processes wait for a GPU only with work that it has won. */
void gf_scheduler_record(gf_scheduler *self, const gf_cost *cost);

/* Around a whole picture's stay on the device. */
void gf_scheduler_enter(gf_scheduler *self);
void gf_scheduler_leave(gf_scheduler *self, const gf_cost *cost);

#endif
