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

bool gf_buffer_surface(gf_buffer *buffer, const gf_pass *pass, int rows, gf_surface *surface)
{
    const size_t samples = (size_t)pass->width * (size_t)pass->channels;
    const size_t pitch = gf_round_up(samples, GF_MAX_LANES) * sizeof(float);
    size_t size = 0;
    if (__builtin_mul_overflow(pitch, (size_t)rows, &size))
        return gf_fail_memory(pass->error);
    if (!gf_buffer_reserve(buffer, size, pass->error))
        return false;
    *surface = (gf_surface){buffer->memory, 0, (ptrdiff_t)pitch, GF_F32, rows};
    return true;
}

static bool use_host_rows(gf_lane *lane, const gf_pass *pass, const gf_image *host,
                          gf_surface *surface)
{
    (void)lane;
    (void)pass;
    *surface =
        (gf_surface){host->pixels, 0, host->stride, host->layout.sample, host->layout.height};
    return true;
}

static bool download(gf_lane *lane, const gf_pass *pass, const gf_surface *surface,
                     const gf_image *host)
{
    (void)lane;
    const gf_image rows = {host->layout, gf_surface_at(surface, pass, 0, 0), surface->pitch};
    if (rows.pixels != host->pixels)
        gf_image_copy(&rows, host);
    return true;
}

static bool scratch(gf_lane *lane, const gf_pass *pass, int slot, int rows, gf_surface *surface)
{
    return gf_buffer_surface(&gf_cpu_lane_of(lane)->buffers[GF_BUFFER_SLOT + slot], pass, rows,
                             surface);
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
    .upload = use_host_rows,
    .target = use_host_rows,
    .download = download,
    .scratch = scratch,
    .correlate = gf_cpu_correlate,
    .iterate = gf_cpu_iterate,
    .weigh = gf_cpu_weigh,
    .finish = gf_cpu_finish,
    .convert = gf_cpu_convert,
    .select = gf_cpu_select,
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
    *self = (gf_cpu_lane){.base = {&operations}, .kernels = gf_kernels_for(isa), .threads = 1};
    return &self->base;
}

void gf_cpu_lane_set_threads(gf_lane *lane, int threads)
{
    gf_cpu_lane_of(lane)->threads = gf_max(threads, 1);
}
