#include "base/integers.h"
#include "opencl/queue.h"

enum {
    SIDE = 8192,
    REPEATS = 4,
};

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
                      (size_t)SIDE * (size_t)self->host.layout.height, 0, NULL, NULL);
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
    *rate = (double)REPEATS * SIDE * self->host.layout.height / (gf_now() - start);
    return true;
}

bool gf_cl_measure_rates(gf_lane *lane, gf_cl_rates *rates, gf_error *error)
{
    trial self = {.queue = gf_cl_queue_of(lane), .error = error};
    gf_layout layout = {.width = SIDE, .channels = 1, .sample = GF_U8};
    layout.height = gf_max(gf_min(gf_cl_max_rows(&self.queue->device->info, &layout), SIDE), 1);
    const gf_cl_shape shape = {SIDE, layout.height, 1, GF_U8, 0};
    const bool ok =
        gf_image_allocate(&self.host, &layout, error) &&
        gf_cl_lay_out(self.queue, &self.queue->slots[0], shape, &self.surfaces[0], error) &&
        gf_cl_lay_out(self.queue, &self.queue->slots[1], shape, &self.surfaces[1], error) &&
        measure(&self, download, &rates->download) && measure(&self, upload, &rates->upload) &&
        measure(&self, copy, &rates->copy);
    gf_image_free(&self.host);
    return ok;
}
