#include <stdlib.h>

#include "base/integers.h"
#include "cpu/cpu.h"
#include "opencl/ops/operation.h"

bool gf_cl_fill(gf_cl_queue *queue, gf_cl_buffer *buffer, cl_uint word, size_t size,
                gf_error *error)
{
    return gf_cl_reserve(queue, buffer, size, error) &&
           GF_CL_CALL(error, clEnqueueFillBuffer, queue->commands, buffer->memory, &word,
                      sizeof word, 0, size, 0, NULL, NULL);
}

static bool reserve(gf_lane *lane, const gf_pass *pass, int slot, const gf_layout *layout,
                    gf_surface *surface)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    return gf_cl_lay_out(queue, &queue->slots[slot], gf_cl_slot_shape(pass->plan, slot, layout),
                         surface, pass->error);
}

static bool upload(gf_lane *lane, const gf_pass *pass, const gf_image *host,
                   const gf_surface *surface)
{
    return gf_cl_write_rows(gf_cl_queue_of(lane), host, surface, pass->error);
}

static bool download(gf_lane *lane, const gf_pass *pass, const gf_surface *surface,
                     const gf_image *host)
{
    return gf_cl_read_rows(gf_cl_queue_of(lane), surface, host, pass->error);
}

static gf_implementation *find(const gf_lane *lane, const gf_operation *operation)
{
    (void)lane;
    const gf_cl_operation *found = gf_cl_find_operation(operation);
    return found ? found->run : NULL;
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
    for (size_t i = 0; i < GF_COUNT_OF(queue->slots); i++)
        gf_cl_release(&queue->slots[i]);
    for (size_t i = 0; i < GF_COUNT_OF(queue->temporary); i++)
        gf_cl_release(&queue->temporary[i]);
    gf_lru_clear(&queue->kernels);
    gf_lru_clear(&queue->tables);
    clReleaseCommandQueue(queue->commands);
    if (lane->stand_in)
        lane->stand_in->operations->destroy(lane->stand_in);
    free(queue);
}

static const gf_lane_operations operations = {
    .reserve = reserve,
    .upload = upload,
    .download = download,
    .find = find,
    .select = gf_cl_select,
    .find_peaks = gf_cl_find_peaks,
    .tally = gf_cl_tally,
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
    queue->lane.stand_in = gf_cpu_lane_create(gf_best_isa(), error);
    if (queue->lane.stand_in)
        return &queue->lane;
    destroy(&queue->lane);
    return NULL;
}
