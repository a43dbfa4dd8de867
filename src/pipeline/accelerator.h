/* An engine's OpenCL device: finding and starting it, lending its lanes, and giving it up. */
#ifndef GF_ACCELERATOR_H
#define GF_ACCELERATOR_H

#include "opencl/opencl.h"
#include "pipeline/engine.h"

typedef struct gf_accelerator gf_accelerator;

/* Starts nothing. `options` must outlive it. */
gf_accelerator *gf_accelerator_create(const gf_engine_options *options, gf_error *error);
void gf_accelerator_free(gf_accelerator *self);

/* Finds, opens and, the first time, tests the chosen device. */
bool gf_accelerator_start(gf_accelerator *self, gf_error *error);

/* The same on another thread, unless that was done already. Failure is only reported as a note or
 * a warning. */
void gf_accelerator_start_in_background(gf_accelerator *self);

/* Whether it was started by a process that this one was forked from. It may then only be freed. */
bool gf_accelerator_is_inherited(const gf_accelerator *self);

/* Whether it is starting or ready. */
bool gf_accelerator_is_expected(gf_accelerator *self);

/* The device between being found and being ready, else NULL. */
const gf_cl_info *gf_accelerator_opening(gf_accelerator *self);

/* Waits for a device that is opening to be ready, or to fail. */
void gf_accelerator_await(gf_accelerator *self);

/* The device once it is ready, else NULL. */
const gf_cl_info *gf_accelerator_ready(gf_accelerator *self);

/* Runs a band on a lane of the ready device, waiting for one if all are busy. */
bool gf_accelerator_execute(gf_accelerator *self, const gf_band *band, gf_error *error);

/* Stops using the device, and warns once. */
void gf_accelerator_give_up(gf_accelerator *self, const gf_error *cause);

#endif
