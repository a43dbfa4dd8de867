#include "opencl/rates.h"

#include <math.h>

#include "base/integers.h"
#include "filter/example.h"
#include "opencl/jpeg/self_test.h"
#include "opencl/queue.h"
#include "plan/rows.h"

enum {
    ROW_BYTES = 8192,
    REPEATS = 4,
    LEAST_SIDE = 64,
    MOST_SIDE = 2048,
};

/* A picture that takes this long is large enough to time. */
static const double ample_seconds = 0.004;

typedef struct {
    gf_cl_queue *queue;
    gf_image host;
    gf_surface surfaces[2];
    gf_error *error;
} trial;

static bool upload(const trial *self)
{
    return gf_cl_write_rows(self->queue, &self->host, &self->surfaces[0], self->error);
}

static bool download(const trial *self)
{
    return gf_cl_read_rows(self->queue, &self->surfaces[0], &self->host, self->error);
}

static bool copy(const trial *self)
{
    return GF_CL_CALL(self->error, clEnqueueCopyBuffer, self->queue->commands,
                      self->surfaces[0].memory, self->surfaces[1].memory, 0, 0,
                      (size_t)ROW_BYTES * (size_t)self->host.layout.height, 0, NULL, NULL);
}

/* The first run, which allocates, is not timed. */
static bool measure(const trial *self, bool (*move)(const trial *), double *rate)
{
    if (!move(self) || !gf_cl_drain(self->queue, self->error))
        return false;
    const double start = gf_now();
    for (int i = 0; i < REPEATS; i++)
        if (!move(self))
            return false;
    if (!gf_cl_drain(self->queue, self->error))
        return false;
    *rate = (double)REPEATS * ROW_BYTES * self->host.layout.height / (gf_now() - start);
    return true;
}

bool gf_cl_measure_transfers(gf_lane *lane, size_t bytes, gf_cl_rates *rates, gf_error *error)
{
    trial self = {.queue = gf_cl_queue_of(lane), .error = error};
    bytes = gf_min_size(bytes, (size_t)self.queue->device->info.max_allocation / 4);
    const gf_layout layout = {ROW_BYTES, gf_max((int)(bytes / ROW_BYTES), 1), 1, false, GF_U8};
    const gf_cl_shape shape = {ROW_BYTES, layout.height, 1, GF_U8, 0};
    const bool ok =
        gf_image_allocate(&self.host, &layout, error) &&
        gf_cl_lay_out(self.queue, &self.queue->slots[0], shape, &self.surfaces[0], error) &&
        gf_cl_lay_out(self.queue, &self.queue->slots[1], shape, &self.surfaces[1], error) &&
        measure(&self, download, &rates->download) && measure(&self, upload, &rates->upload) &&
        measure(&self, copy, &rates->copy);
    gf_image_free(&self.host);
    return ok;
}

typedef struct {
    double work;
    double seconds;
} timing;

/* The quickest of a few runs: the first allocates, and busy cores may hold up any. */
static bool time_runs(bool (*run)(void *context, gf_error *error), void *context, double *seconds,
                      gf_error *error)
{
    *seconds = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        const double start = gf_now();
        if (!run(context, error))
            return false;
        *seconds = fmin(*seconds, gf_now() - start);
    }
    return true;
}

/* Times ever larger square pictures, so that a slow device is soon done. The difference between the
 * last two leaves out the latency of launches, which overlapping pictures hide. Noise could make it
 * as small as it likes, so at least a quarter of the time is counted. */
static bool find_rate(const gf_cl_info *info,
                      bool (*time)(void *context, int side, timing *result, gf_error *error),
                      void *context, double *rate, gf_error *error)
{
    const uint64_t bytes_per_pixel = 64; /* ample for one surface, and its share of all */
    timing before = {0};
    timing last = {0};
    for (int side = LEAST_SIDE;
         side <= MOST_SIDE && last.seconds < ample_seconds &&
         (uint64_t)side * (uint64_t)side * bytes_per_pixel <= info->max_allocation;
         side *= 2) {
        before = last;
        if (!time(context, side, &last, error))
            return false;
    }
    *rate = last.work > 0
                ? (last.work - before.work) / fmax(last.seconds - before.seconds, last.seconds / 4)
                : 0;
    return true;
}

/* The samples do not matter much, so each row is the one above, moved by a pixel. */
static bool upload_texture(gf_cl_queue *queue, const gf_layout *layout, gf_cl_shape shape,
                           gf_surface *surface, gf_error *error)
{
    gf_layout line = *layout;
    line.width += layout->height;
    line.height = 1;
    gf_image noise = {0};
    bool ok = gf_draw_noise(&noise, &line, false, error);
    /* About as much detail as a photo has. */
    for (size_t i = 0; ok && layout->sample == GF_U8 && i < gf_row_size(&line); i++)
        noise.pixels[i] = (uint8_t)(i / 8 % 224 + noise.pixels[i] / 8);
    const gf_image picture = {*layout, noise.pixels,
                              layout->channels * (ptrdiff_t)gf_sample_size(layout->sample)};
    ok = ok && gf_cl_lay_out(queue, &queue->slots[GF_SLOT_SOURCE], shape, surface, error) &&
         gf_cl_write_rows(queue, &picture, surface, error) && gf_cl_drain(queue, error);
    gf_image_free(&noise);
    return ok;
}

typedef struct {
    gf_cl_queue *queue;
    const gf_example *example;
    gf_band band;
    gf_surface input;
    gf_surface output;
} filtering;

static bool filter(void *context, gf_error *error)
{
    filtering *self = context;
    return gf_execute(&self->queue->lane, &self->band, error) && gf_cl_drain(self->queue, error);
}

static bool time_filtering(void *context, int side, timing *result, gf_error *error)
{
    filtering *self = context;
    gf_cl_queue *queue = self->queue;
    const gf_plan_request request = {.input = gf_example_layout(self->example, side, side),
                                     .has_output = true,
                                     .output = self->example->output};
    gf_chain *chain = gf_example_chain(self->example, side, side, error);
    gf_plan *plan = chain ? gf_chain_plan(chain, &request, error) : NULL;
    self->band = (gf_band){
        .plan = plan, .rows = side, .device_input = &self->input, .device_output = &self->output};
    const bool ok =
        plan && upload_texture(queue, &plan->input, gf_cl_input_shape(plan), &self->input, error) &&
        gf_cl_lay_out(queue, &queue->slots[GF_SLOT_OUTPUT], gf_cl_output_shape(plan), &self->output,
                      error) &&
        time_runs(filter, self, &result->seconds, error);
    if (ok) {
        gf_needs needs;
        gf_find_needs(&needs, &plan->general, (gf_rows){0, side});
        result->work = gf_total_work(&needs);
    }
    gf_plan_free(plan);
    gf_chain_free(chain);
    return ok;
}

bool gf_cl_measure_arithmetic(gf_lane *lane, const gf_example *example, gf_cl_rates *rates,
                              gf_error *error)
{
    filtering self = {.queue = gf_cl_queue_of(lane), .example = example};
    return find_rate(&self.queue->device->info, time_filtering, &self, &rates->fma, error);
}

void gf_cl_set_fma_rate(gf_cl_device *device, double rate)
{
    device->info.fma_rate = rate;
}

typedef struct {
    gf_lane *lane;
    gf_cl_picture *picture;
    gf_jpeg_trial trial; /* for its tables */
    gf_surface pixels;
} encoding;

static bool encode(void *context, gf_error *error)
{
    encoding *self = context;
    return gf_cl_picture_encode(self->picture, self->lane, &self->trial.frame, &self->pixels,
                                error);
}

static bool time_encoding(void *context, int side, timing *result, gf_error *error)
{
    encoding *self = context;
    const gf_layout layout = {side, side, 3, false, GF_U8};
    self->trial.frame.width = self->trial.frame.height = side;
    result->work = (double)gf_image_size(&layout);
    return upload_texture(gf_cl_queue_of(self->lane), &layout,
                          (gf_cl_shape){side, side, 3, GF_U8, 0}, &self->pixels, error) &&
           time_runs(encode, self, &result->seconds, error);
}

bool gf_cl_measure_encoding(gf_cl_device *device, gf_cl_jpeg *codec, gf_cl_rates *rates,
                            gf_error *error)
{
    const int with_halved_chroma = 1;
    encoding self = {.lane = gf_cl_lane_create(device, error)};
    self.picture = self.lane ? gf_cl_picture_open(codec, SIZE_MAX, error) : NULL;
    const bool ok = self.picture && gf_jpeg_trial_create(with_halved_chroma, &self.trial, error) &&
                    find_rate(&device->info, time_encoding, &self, &rates->encoding, error);
    gf_image_free(&self.trial.image);
    if (self.lane)
        self.lane->operations->destroy(self.lane);
    gf_cl_picture_close(self.picture);
    return ok;
}
