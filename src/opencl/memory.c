#include <limits.h>

#include "base/integers.h"
#include "opencl/queue.h"

enum {
    /* A row starts on a cache line, so that a warp's loads touch as few as they can. */
    ROW_ALIGNMENT = 128,
    /* Input, output, scratch, and an operation's two temporaries. */
    SURFACES_PER_LANE = GF_SCRATCH_SLOTS + 4,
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
                       "this job needs %zu MiB in one piece and the device allows %zu; use -d cpu",
                       gf_divide_up(size, 1 << 20), (size_t)(most >> 20));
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

bool gf_cl_lay_out(gf_cl_queue *queue, gf_cl_buffer *buffer, gf_cl_shape shape, gf_surface *surface,
                   gf_error *error)
{
    const size_t pixel = (size_t)shape.channels * gf_sample_size(shape.sample);
    const size_t margin = (size_t)shape.margin;
    const size_t left = gf_round_up(margin * pixel, ROW_ALIGNMENT);
    const size_t pitch =
        left +
        gf_round_up(((size_t)shape.width + margin + GF_CL_SLACK_PIXELS) * pixel, ROW_ALIGNMENT);
    if (pitch > INT_MAX)
        return gf_fail(error, GF_ERROR_DEVICE, "the image is too wide for OpenCL; use -d cpu");
    if (!gf_cl_reserve(queue, buffer, ((size_t)shape.rows + 2 * margin + GF_CL_SLACK_ROWS) * pitch,
                       error))
        return false;
    *surface = (gf_surface){buffer->memory, (ptrdiff_t)(margin * pitch + left), (ptrdiff_t)pitch,
                            shape.sample, shape.rows};
    return true;
}

/* A long row or column goes through columns.cl, which needs no margin. */
static int margin_for(const gf_taps *taps)
{
    const int across = gf_max(taps->anchor_x, taps->width - 1 - taps->anchor_x);
    const int down = gf_max(taps->anchor_y, taps->height - 1 - taps->anchor_y);
    const bool is_line = taps->width == 1 || taps->height == 1;
    return is_line && taps->width * taps->height > GF_CL_MOST_FUSED_TAPS ? 0 : gf_max(across, down);
}

gf_cl_shape gf_cl_pass_shape(const gf_pass *pass, gf_sample sample, int rows)
{
    int margin = 0;
    for (int i = 0; i < pass->plan->stage_count; i++) {
        const gf_stage *stage = &pass->plan->stages[i];
        for (const gf_term *term = stage->terms; term < stage->terms + stage->term_count; term++)
            margin = gf_max(margin, term->separable
                                        ? gf_max(margin_for(&term->column), margin_for(&term->row))
                                        : margin_for(&term->dense));
    }
    return (gf_cl_shape){pass->width, rows, pass->channels, sample, margin};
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

bool gf_cl_table(gf_cl_queue *queue, const float *values, size_t count, cl_mem *table,
                 gf_error *error)
{
    *table = NULL;
    if (!values)
        return true;
    const size_t size = count * sizeof *values;
    const XXH128_hash_t key = XXH3_128bits(values, size);
    *table = gf_shelf_find(&queue->tables, key);
    if (*table)
        return true;
    cl_int code = CL_SUCCESS;
    *table = clCreateBuffer(queue->device->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, size,
                            (void *)values, &code);
    if (!gf_cl_check(code, "clCreateBuffer", error))
        return false;
    gf_shelf_put(&queue->tables, key, *table);
    return true;
}
