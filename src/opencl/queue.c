#include <stdlib.h>

#include "base/integers.h"
#include "opencl/operations.h"

static bool upload(gf_lane *lane, const gf_pass *pass, const gf_image *host, gf_surface *surface)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    const gf_cl_shape shape = gf_cl_pass_shape(pass, host->layout.sample, host->layout.height);
    return gf_cl_lay_out(queue, &queue->input, shape, surface, pass->error) &&
           gf_cl_write_rows(queue, host, surface, pass->error);
}

static bool target(gf_lane *lane, const gf_pass *pass, const gf_image *host, gf_surface *surface)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    const gf_cl_shape shape = {pass->width, host->layout.height, pass->channels,
                               host->layout.sample, 0};
    return gf_cl_lay_out(queue, &queue->output, shape, surface, pass->error);
}

static bool download(gf_lane *lane, const gf_pass *pass, const gf_surface *surface,
                     const gf_image *host)
{
    return gf_cl_read_rows(gf_cl_queue_of(lane), surface, host, pass->error);
}

static bool scratch(gf_lane *lane, const gf_pass *pass, int slot, int rows, gf_surface *surface)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    return gf_cl_lay_out(queue, &queue->scratch[slot], gf_cl_pass_shape(pass, GF_F32, rows),
                         surface, pass->error);
}

/* Nothing can be done about a failure to release, so results are not looked at here. */
static void destroy(gf_lane *lane)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    for (size_t i = 0; i < GF_COUNT_OF(queue->staging); i++)
        gf_cl_release_staging(queue, &queue->staging[i]);
    clFinish(queue->commands);
    for (int i = 0; i < queue->pending_count; i++)
        clReleaseEvent(queue->pending[i].event);
    gf_cl_release(&queue->input);
    gf_cl_release(&queue->output);
    for (size_t i = 0; i < GF_COUNT_OF(queue->scratch); i++)
        gf_cl_release(&queue->scratch[i]);
    for (size_t i = 0; i < GF_COUNT_OF(queue->temporary); i++)
        gf_cl_release(&queue->temporary[i]);
    gf_shelf_clear(&queue->kernels);
    gf_shelf_clear(&queue->tables);
    clReleaseCommandQueue(queue->commands);
    free(queue);
}

static const gf_lane_operations operations = {
    .upload = upload,
    .target = target,
    .download = download,
    .scratch = scratch,
    .correlate = gf_cl_correlate,
    .iterate = gf_cl_iterate,
    .weigh = gf_cl_weigh,
    .finish = gf_cl_finish,
    .convert = gf_cl_convert,
    .select = gf_cl_select,
    .destroy = destroy,
};

static void release_kernel(void *kernel)
{
    clReleaseKernel(kernel);
}

static void release_table(void *table)
{
    clReleaseMemObject(table);
}

gf_lane *gf_cl_lane_create(gf_cl_device *device, gf_error *error)
{
    gf_cl_queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    cl_int code = CL_SUCCESS;
    queue->commands =
        clCreateCommandQueue(device->context, device->info.id,
                             device->tracer.span ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    if (!gf_cl_check(code, "clCreateCommandQueue", error)) {
        free(queue);
        return NULL;
    }
    queue->lane.operations = &operations;
    queue->device = device;
    queue->kernels.release = release_kernel;
    queue->tables.release = release_table;
    pthread_mutex_lock(&device->lock);
    queue->number = ++device->queues_made;
    pthread_mutex_unlock(&device->lock);
    return &queue->lane;
}
