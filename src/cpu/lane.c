/* The lane's life and memory. Surfaces are host memory, so nothing needs to be moved. */
#include "cpu/lane.h"

#include <stdlib.h>
#include <string.h>

#include "base/integers.h"

bool gf_buffer_reserve(gf_buffer *buffer, size_t size, gf_error *error)
{
    if (buffer->memory && size <= buffer->size)
        return true;
    free(buffer->memory);
    *buffer = (gf_buffer){gf_allocate_pixels(size, error), size};
    return buffer->memory != NULL;
}

bool gf_buffer_surface(gf_buffer *buffer, const gf_layout *layout, gf_surface *surface,
                       gf_error *error)
{
    const size_t samples = (size_t)layout->width * (size_t)layout->channels;
    const size_t pitch = gf_round_up(samples, GF_MAX_ELEMENTS) * gf_sample_size(layout->sample);
    size_t size = 0;
    if (__builtin_mul_overflow(pitch, (size_t)layout->height, &size))
        return gf_fail_memory(error);
    if (!gf_buffer_reserve(buffer, size, error))
        return false;
    *surface = gf_host_surface(&(gf_image){*layout, buffer->memory, (ptrdiff_t)pitch}, 0);
    return true;
}

static bool reserve(gf_lane *lane, const gf_pass *pass, int slot, const gf_layout *layout,
                    gf_surface *surface)
{
    return gf_buffer_surface(&gf_cpu_lane_of(lane)->buffers[GF_BUFFER_SLOT + slot], layout, surface,
                             pass->error);
}

static bool download(gf_lane *lane, const gf_pass *pass, const gf_surface *surface,
                     const gf_image *host)
{
    (void)lane;
    (void)pass;
    const gf_image rows = gf_host_image(surface);
    if (rows.pixels != host->pixels)
        gf_image_copy(&rows, host);
    return true;
}

static gf_implementation *find(const gf_lane *lane, const gf_operation *operation)
{
    return ((const gf_cpu_lane *)lane)->loops->find(operation);
}

static void destroy(gf_lane *lane)
{
    gf_cpu_lane *self = gf_cpu_lane_of(lane);
    for (int i = 0; i < GF_BUFFER_COUNT; i++)
        free(self->buffers[i].memory);
    gf_hits_free(&self->pieces);
    free(self);
}

static const gf_lane_operations operations = {
    .reserve = reserve,
    .download = download,
    .find = find,
    .select = gf_cpu_select,
    .find_peaks = gf_cpu_find_peaks,
    .tally = gf_cpu_tally,
    .is_opaque = gf_cpu_is_opaque,
    .make_opaque = gf_cpu_make_opaque,
    .destroy = destroy,
};

gf_lane *gf_cpu_lane_create(gf_isa isa, gf_error *error)
{
    gf_cpu_lane *self = malloc(sizeof *self);
    if (!self) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    *self = (gf_cpu_lane){
        .base = {.operations = &operations}, .loops = gf_loops_for(isa), .threads = 1};
    return &self->base;
}

void gf_cpu_lane_set_threads(gf_lane *lane, int threads)
{
    gf_cpu_lane_of(lane)->threads = gf_max(threads, 1);
}
