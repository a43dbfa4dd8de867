/* Rows travel in chunks through two pieces of pinned memory: while the device has one, the host
 * copies through the other. Pinning whole images would cost more than it saves.
 *
 * A device that shares the host's memory needs no such stop: its buffers are mapped. */
#include <string.h>

#include "base/integers.h"
#include "opencl/queue.h"

enum {
    CHUNK_BYTES = 2 << 20
};

void gf_cl_release_staging(gf_cl_queue *queue, gf_cl_staging *staging)
{
    if (staging->in_use)
        clReleaseEvent(staging->in_use);
    if (staging->mapped)
        clEnqueueUnmapMemObject(queue->commands, staging->buffer.memory, staging->mapped, 0, NULL,
                                NULL);
    gf_cl_release(&staging->buffer);
    *staging = (gf_cl_staging){0};
}

bool gf_cl_reserve_staging(gf_cl_queue *queue, gf_cl_staging *staging, size_t size, gf_error *error)
{
    if (staging->mapped && size <= staging->buffer.size)
        return true;
    gf_cl_release_staging(queue, staging);
    cl_int code = CL_SUCCESS;
    cl_mem memory =
        clCreateBuffer(queue->device->context, CL_MEM_ALLOC_HOST_PTR, size, NULL, &code);
    if (!gf_cl_check(code, "clCreateBuffer", error))
        return false;
    staging->buffer = (gf_cl_buffer){memory, size};
    staging->mapped = clEnqueueMapBuffer(queue->commands, memory, CL_TRUE,
                                         CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &code);
    return gf_cl_check(code, "clEnqueueMapBuffer", error);
}

/* Waits until the piece is free, and makes it big enough for a row. */
static bool claim(gf_cl_queue *queue, gf_cl_staging *staging, size_t pitch, gf_error *error)
{
    const size_t usual = gf_min_size(CHUNK_BYTES, (size_t)queue->device->info.max_allocation);
    return gf_cl_await(queue, &staging->in_use, error) &&
           gf_cl_reserve_staging(queue, staging, gf_max_size(pitch, usual), error);
}

static bool copy_mapped(gf_cl_queue *queue, const gf_surface *surface, const gf_image *host,
                        bool uploads, gf_error *error)
{
    const size_t size =
        (size_t)(surface->rows - 1) * (size_t)surface->pitch + gf_row_size(&host->layout);
    cl_event ready = NULL;
    cl_int code = CL_SUCCESS;
    uint8_t *pixels = clEnqueueMapBuffer(queue->commands, surface->memory, CL_FALSE,
                                         uploads ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ,
                                         (size_t)surface->offset, size, 0, NULL, &ready, &code);
    if (!gf_cl_check(code, "clEnqueueMapBuffer", error))
        return false;
    const bool ok = gf_cl_drain_to(queue, &ready, error);
    if (ok) {
        const double start = gf_now();
        const gf_image rows = gf_image_rows(host, 0, surface->rows);
        const gf_image mapped = {rows.layout, pixels, surface->pitch};
        gf_image_copy(uploads ? &rows : &mapped, uploads ? &mapped : &rows);
        gf_trace_since(&queue->device->tracer, uploads ? "upload" : "download", start);
    }
    code = clEnqueueUnmapMemObject(queue->commands, surface->memory, pixels, 0, NULL, NULL);
    return ok && gf_cl_check(code, "clEnqueueUnmapMemObject", error);
}

/* What would follow depends on results that a rehearsal does not have. */
static bool end_rehearsal(gf_cl_queue *queue, gf_error *error)
{
    queue->rehearses = false;
    return gf_fail(error, GF_ERROR_CANCELLED, "cancelled");
}

bool gf_cl_rehearse(gf_lane *lane, const gf_band *band, gf_error *error)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    gf_hits hits = {0};
    gf_peak_search peaks =
        band->peaks ? gf_peaks_begin(&band->peaks->request, band->plan) : (gf_peak_search){0};
    gf_band dry = *band;
    dry.output.pixels = NULL;
    dry.ranked.pixels = NULL;
    dry.hits = &hits;
    dry.peaks = band->peaks ? &peaks : NULL;
    dry.convergence = NULL;
    dry.progress = (gf_progress){0};
    queue->rehearses = true;
    const bool ok = gf_execute(lane, &dry, error) || !queue->rehearses;
    queue->rehearses = false;
    gf_hits_free(&hits);
    gf_peaks_free(&peaks);
    return ok;
}

/* Some rows, laid out in pinned memory as they are on the device. */
typedef struct {
    gf_cl_staging *staging;
    gf_image host;
    gf_image staged;
    size_t offset;
    size_t size;
} chunk;

static bool claim_chunk(gf_cl_queue *queue, int number, const gf_image *host, int first_row,
                        const gf_surface *surface, chunk *out, gf_error *error)
{
    const size_t pitch = (size_t)surface->pitch;
    gf_cl_staging *staging = &queue->staging[number % 2];
    if (!claim(queue, staging, pitch, error))
        return false;
    const int rows = gf_min((int)(staging->buffer.size / pitch), surface->rows - first_row);
    out->staging = staging;
    out->host = gf_image_rows(host, first_row, rows);
    out->staged = (gf_image){out->host.layout, staging->mapped, surface->pitch};
    out->offset = (size_t)surface->offset + (size_t)first_row * pitch;
    out->size = (size_t)(rows - 1) * pitch + gf_row_size(&host->layout);
    return true;
}

bool gf_cl_write_rows(gf_cl_queue *queue, const gf_image *host, const gf_surface *surface,
                      gf_error *error)
{
    if (queue->rehearses)
        return true;
    if (queue->device->info.shares_memory)
        return copy_mapped(queue, surface, host, true, error);
    chunk next;
    for (int y = 0, number = 0; y < surface->rows; y += next.host.layout.height, number++) {
        if (!claim_chunk(queue, number, host, y, surface, &next, error))
            return false;
        gf_image_copy(&next.host, &next.staged);
        if (!GF_CL_CALL(error, clEnqueueWriteBuffer, queue->commands, surface->memory, CL_FALSE,
                        next.offset, next.size, next.staged.pixels, 0, NULL,
                        &next.staging->in_use) ||
            !gf_cl_trace(queue, next.staging->in_use, "upload", error) ||
            !GF_CL_CALL(error, clFlush, queue->commands))
            return false;
    }
    return true;
}

static bool receive(gf_cl_queue *queue, const chunk *arriving, gf_error *error)
{
    if (!arriving->staging)
        return true;
    if (!gf_cl_await(queue, &arriving->staging->in_use, error))
        return false;
    gf_image_copy(&arriving->staged, &arriving->host);
    return true;
}

bool gf_cl_read_rows(gf_cl_queue *queue, const gf_surface *surface, const gf_image *host,
                     gf_error *error)
{
    if (queue->rehearses)
        return end_rehearsal(queue, error);
    if (queue->device->info.shares_memory)
        return copy_mapped(queue, surface, host, false, error);
    chunk arriving = {0};
    for (int y = 0, number = 0; y < surface->rows; y += arriving.host.layout.height, number++) {
        chunk next;
        if (!claim_chunk(queue, number, host, y, surface, &next, error) ||
            !GF_CL_CALL(error, clEnqueueReadBuffer, queue->commands, surface->memory, CL_FALSE,
                        next.offset, next.size, next.staged.pixels, 0, NULL,
                        &next.staging->in_use) ||
            !gf_cl_trace(queue, next.staging->in_use, "download", error) ||
            !receive(queue, &arriving, error))
            return false;
        arriving = next;
    }
    return receive(queue, &arriving, error) && gf_cl_drain(queue, error);
}

bool gf_cl_read_buffers(gf_cl_queue *queue, const gf_cl_readout *parts, int count, gf_error *error)
{
    if (queue->rehearses)
        return end_rehearsal(queue, error);
    gf_cl_staging *staging = &queue->staging[0];
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += parts[i].size;
    if (!claim(queue, staging, size, error))
        return false;
    uint8_t *place = staging->mapped;
    for (int i = 0; i < count; place += parts[i++].size)
        if (!GF_CL_CALL(error, clEnqueueReadBuffer, queue->commands, parts[i].from, CL_FALSE, 0,
                        parts[i].size, place, 0, NULL, i + 1 == count ? &staging->in_use : NULL))
            return false;
    if (!gf_cl_drain_to(queue, &staging->in_use, error))
        return false;
    place = staging->mapped;
    for (int i = 0; i < count; place += parts[i++].size)
        memcpy(parts[i].to, place, parts[i].size);
    return true;
}
