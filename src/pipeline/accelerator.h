/* An engine's OpenCL device: finding and starting it, lending its lanes, and giving it up. */
#ifndef GF_ACCELERATOR_H
#define GF_ACCELERATOR_H

#include "opencl/jpeg/jpeg.h"
#include "pipeline/engine.h"

typedef struct gf_accelerator gf_accelerator;

/* Starts nothing. `options` must outlive it. */
gf_accelerator *gf_accelerator_create(const gf_engine_options *options, gf_error *error);
void gf_accelerator_free(gf_accelerator *self);

/* Finds, opens and, the first time, tests the chosen device. */
bool gf_accelerator_start(gf_accelerator *self, gf_error *error);

/* The same on another thread, unless that was done already. Failure is only reported as a note or
 * a warning. With `with_codec`, the device is not ready until its JPEG codec is. */
void gf_accelerator_start_in_background(gf_accelerator *self, bool with_codec);

/* Whether it was started by a process that this one was forked from. It may then only be freed. */
bool gf_accelerator_is_inherited(const gf_accelerator *self);

/* Whether it is starting or ready. */
bool gf_accelerator_is_expected(gf_accelerator *self);

/* The device between being found and being ready, else NULL. */
const gf_cl_info *gf_accelerator_opening(gf_accelerator *self);

/* Waits for a device that is opening to be ready, or to fail. */
void gf_accelerator_await(gf_accelerator *self);

/* Waits for any start to end, but no longer than one takes that finds its programs in the cache. */
void gf_accelerator_await_usual_start(gf_accelerator *self);

/* The device once it is ready, else NULL. */
const gf_cl_info *gf_accelerator_ready(gf_accelerator *self);

/* Of a device that has been ready. */
const gf_cl_info *gf_accelerator_info(const gf_accelerator *self);

/* Whether that device would compute the plan's very bits. */
bool gf_accelerator_can_run(const gf_accelerator *self, const gf_plan *plan, gf_error *error);

/* Lends a lane of the ready device for the length of `work`, waiting for one if all are busy.
 * `largest` is as wide and as high as any surface that it will hold. */
bool gf_accelerator_lend(gf_accelerator *self, const gf_layout *largest,
                         bool (*work)(gf_lane *lane, void *context, gf_error *error), void *context,
                         gf_error *error);
bool gf_accelerator_execute(gf_accelerator *self, const gf_band *band, gf_error *error);

/* The ready device's JPEG codec, which is built and tested when it is first needed. */
gf_cl_jpeg *gf_accelerator_codec(gf_accelerator *self, gf_error *error);

/* Stops using the codec alone, and warns once. gf_accelerator_codes is false from then on. */
void gf_accelerator_give_up_codec(gf_accelerator *self, const gf_error *cause);
bool gf_accelerator_codes(gf_accelerator *self);

/* Stops using the device, and warns once. */
void gf_accelerator_give_up(gf_accelerator *self, const gf_error *cause);

#endif
