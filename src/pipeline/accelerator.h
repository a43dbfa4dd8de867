/* An engine's OpenCL device: finding and starting it, lending its lanes, and giving it up. */
#ifndef GF_ACCELERATOR_H
#define GF_ACCELERATOR_H

#include "opencl/jpeg/jpeg.h"
#include "pipeline/cost.h"
#include "pipeline/lane_pool.h"

typedef struct gf_accelerator gf_accelerator;

/* Starts nothing. `options` must outlive it. */
gf_accelerator *gf_accelerator_create(const gf_engine_options *options, gf_error *error);

/* Waits for the program that is being compiled, if any, but for no further one. */
void gf_accelerator_free(gf_accelerator *self);

/* As gf_engine_abandon. */
bool gf_accelerator_abandon(gf_accelerator *self);

/* Finds, opens and, the first time, tests the chosen device. */
bool gf_accelerator_start(gf_accelerator *self, gf_error *error);

/* The same on another thread, for a job of this cost, unless that was done already. Failure is only
 * reported as a note or a warning. With `with_codec`, the device is not ready until its JPEG codec
 * is. Programs are compiled in the background too. */
void gf_accelerator_start_in_background(gf_accelerator *self, const gf_cost *cost, bool with_codec);

/* Whether it was started by a process that this one was forked from. It may then only be freed. */
bool gf_accelerator_is_inherited(const gf_accelerator *self);

/* Whether nothing has tried to start it, and whether it is starting or ready. */
bool gf_accelerator_is_untouched(gf_accelerator *self);
bool gf_accelerator_is_expected(gf_accelerator *self);

/* A start is worth waiting for if a GPU has won such a job before: it will be fast enough, and have
 * nothing to compile. This is the device between being found and being ready if so, else NULL. */
const gf_cl_info *gf_accelerator_opening(gf_accelerator *self);

/* Waits for such a device to be ready, or to fail. */
void gf_accelerator_await(gf_accelerator *self);

/* Waits for a start that is worth it, but no longer than one usually takes. */
void gf_accelerator_await_usual_start(gf_accelerator *self);

/* The device once it is ready, else NULL. */
const gf_cl_info *gf_accelerator_ready(gf_accelerator *self);

/* Whether the ready device is waiting for a program, so that work should stay on the CPU. */
bool gf_accelerator_is_compiling(gf_accelerator *self);

/* Of a device that has been opening or ready. */
const gf_cl_info *gf_accelerator_info(const gf_accelerator *self);
gf_cl_rates gf_accelerator_rates(gf_accelerator *self);

/* Whether that device would compute the plan's very bits. */
bool gf_accelerator_can_run(const gf_accelerator *self, const gf_plan *plan, gf_error *error);

/* Notes, once, why a job that the device cannot run goes to the CPU. */
void gf_accelerator_pass_over(gf_accelerator *self, const gf_error *cause);

/* Lends a lane of the ready device. `largest` is the plan's, for the rows that it will compute. */
bool gf_accelerator_lend(gf_accelerator *self, const gf_plan *plan, const gf_layout *largest,
                         gf_lane_work *work, void *context, gf_error *error);

/* The ready device's JPEG codec, which is built and tested when it is first needed. */
gf_cl_jpeg *gf_accelerator_codec(gf_accelerator *self, gf_error *error);

/* After each picture that was offered to the codec; `failure` is NULL if it was coded. The first
 * fault is a warning. A codec that is broken or keeps failing is given up, and gf_accelerator_codes
 * is false from then on. */
void gf_accelerator_judge_codec(gf_accelerator *self, const gf_error *failure);
bool gf_accelerator_codes(gf_accelerator *self);

/* Stops using the device, and warns once. */
void gf_accelerator_give_up(gf_accelerator *self, const gf_error *cause);

#endif
