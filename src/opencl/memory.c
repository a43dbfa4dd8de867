#include <limits.h>

#include "base/integers.h"
#include "opencl/ops/operation.h"

enum {
    /* A row starts on a cache line, so that a warp's loads touch as few as they can. */
    ROW_ALIGNMENT = 128,
    /* As large as floats: input, output, four slots and an operation's two temporaries. The rare
     * plan with more slots needs no temporaries. */
    SURFACES_PER_LANE = 8,
};

void gf_cl_release(gf_cl_buffer *buffer)
{
    if (buffer->memory)
        clReleaseMemObject(buffer->memory);
    *buffer = (gf_cl_buffer){0};
}

bool gf_cl_reserve(gf_cl_queue *queue, gf_cl_buffer *buffer, size_t size, gf_error *error)
{
    if (size <= buffer->size)
        return true;
    const uint64_t most = queue->device->info.max_allocation;
    if (size > most)
        return gf_fail(error, GF_ERROR_DEVICE,
                       "this job needs %zu MiB in one piece and the device allows %zu; %s",
                       gf_divide_up(size, 1 << 20), (size_t)(most >> 20), gf_hint(GF_HINT_USE_CPU));
    /* Drivers stall every queue to free memory, so leave room for a somewhat larger image. */
    const size_t roomy = buffer->size > 0 && size + size / 4 <= most ? size + size / 4 : size;
    gf_cl_release(buffer);
    cl_int code = CL_SUCCESS;
    cl_mem memory = clCreateBuffer(queue->device->context, CL_MEM_READ_WRITE, roomy, NULL, &code);
    if (!gf_cl_check(code, "clCreateBuffer", error))
        return false;
    *buffer = (gf_cl_buffer){memory, roomy};
    return true;
}

size_t gf_cl_measure(gf_cl_shape shape, gf_surface *surface)
{
    const size_t pixel = (size_t)shape.channels * gf_sample_size(shape.sample);
    const size_t margin = (size_t)shape.margin;
    const size_t left = gf_round_up(margin * pixel, ROW_ALIGNMENT);
    const size_t pitch =
        left +
        gf_round_up(((size_t)shape.width + margin + GF_CL_SLACK_PIXELS) * pixel, ROW_ALIGNMENT);
    *surface = (gf_surface){.offset = (ptrdiff_t)(margin * pitch + left),
                            .pitch = (ptrdiff_t)pitch,
                            .sample = shape.sample,
                            .rows = shape.rows,
                            .width = shape.width,
                            .channels = shape.channels};
    return ((size_t)shape.rows + 2 * margin + GF_CL_SLACK_ROWS) * pitch;
}

bool gf_cl_lay_out(gf_cl_queue *queue, gf_cl_buffer *buffer, gf_cl_shape shape, gf_surface *surface,
                   gf_error *error)
{
    const size_t size = gf_cl_measure(shape, surface);
    if (surface->pitch > INT_MAX)
        return gf_fail(error, GF_ERROR_DEVICE, "the image is too wide for OpenCL; %s",
                       gf_hint(GF_HINT_USE_CPU));
    if (!gf_cl_reserve(queue, buffer, size, error))
        return false;
    surface->memory = buffer->memory;
    return true;
}

static int margin_of(const gf_stage *stage)
{
    const gf_cl_operation *operation = gf_cl_find_operation(stage->operation);
    if (!operation)
        return 0;
    const gf_reach *reach = &stage->reach;
    return operation->margin
               ? operation->margin(stage)
               : gf_max(gf_max(reach->left, reach->right), gf_max(reach->up, reach->down));
}

gf_cl_shape gf_cl_slot_shape(const gf_plan *plan, int slot, const gf_layout *layout)
{
    int margin = 0;
    for (gf_value value = GF_SOURCE; slot != GF_SLOT_OUTPUT && value < plan->general.end; value++)
        margin = gf_max(margin, margin_of(&plan->general.stages[value]));
    return (gf_cl_shape){layout->width, layout->height, layout->channels, layout->sample, margin};
}

int gf_cl_max_rows(const gf_cl_info *info, const gf_layout *layout)
{
    const uint64_t row = ((uint64_t)layout->width + (uint64_t)4 * GF_CL_SLACK_PIXELS) *
                         (uint64_t)layout->channels * sizeof(float);
    const uint64_t share = info->memory / SURFACES_PER_LANE;
    /* A quarter is left for margins and slack. */
    const uint64_t rows =
        (share < info->max_allocation ? share : info->max_allocation) / row / 4 * 3;
    return rows < INT_MAX ? (int)rows : INT_MAX;
}

bool gf_cl_table(gf_cl_queue *queue, const void *values, size_t count, cl_mem *table,
                 gf_error *error)
{
    *table = NULL;
    if (!values)
        return true;
    const size_t size = count * sizeof(float);
    const XXH128_hash_t key = XXH3_128bits(values, size);
    *table = gf_lru_find(&queue->tables, key);
    if (*table)
        return true;
    cl_int code = CL_SUCCESS;
    *table = clCreateBuffer(queue->device->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, size,
                            (void *)values, &code);
    if (!gf_cl_check(code, "clCreateBuffer", error))
        return false;
    gf_lru_put(&queue->tables, key, *table);
    return true;
}
