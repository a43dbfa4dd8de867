/* The lanes of one OpenCL device, which many threads take turns with. */
#ifndef GF_LANE_POOL_H
#define GF_LANE_POOL_H

#include <pthread.h>

#include "opencl/opencl.h"

enum {
    /* A band that is too large for the caches holds its lane mostly to be copied. */
    GF_MAX_LANES = 8
};

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t returned;
    gf_lane *idle[GF_MAX_LANES];
    int idle_count;
    int busy_count;
} gf_lane_pool;

#define GF_EMPTY_LANE_POOL                                                                         \
    ((gf_lane_pool){.lock = PTHREAD_MUTEX_INITIALIZER, .returned = PTHREAD_COND_INITIALIZER})

void gf_lane_pool_free(gf_lane_pool *self);

typedef bool gf_lane_work(gf_lane *lane, void *context, gf_error *error);

/* Lends a lane for the length of `work`, waiting for one if all are busy. `largest` is as wide and
 * as high as any surface that it will hold, and `fitting` such lanes fit the device at once. */
bool gf_lane_pool_lend(gf_lane_pool *self, gf_cl_device *device, const gf_layout *largest,
                       int fitting, gf_lane_work *work, void *context, gf_error *error);

#endif
