#include <limits.h>
#include <math.h>

#include "base/integers.h"
#include "opencl/ops/operation.h"
#include "plan/rows.h"

enum {
    /* A row starts on a cache line, so that a warp's loads touch as few as they can. */
    ROW_ALIGNMENT = 128,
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
    /* Without this flag, some drivers copy what is mapped even though the memory is shared. */
    const cl_mem_flags place = queue->device->info.shares_memory ? CL_MEM_ALLOC_HOST_PTR : 0;
    cl_mem memory =
        clCreateBuffer(queue->device->context, CL_MEM_READ_WRITE | place, roomy, NULL, &code);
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

/* Of a lane that runs a plan, in bytes. */
typedef struct {
    double row;         /* of all its buffers */
    double longest_row; /* of one */
    double workspace;
    int extra_rows; /* in margins and slack */
} appetite;

static double pitch_of(const gf_layout *layout, gf_sample sample, int margin)
{
    gf_surface surface;
    gf_cl_measure((gf_cl_shape){layout->width, 0, layout->channels, sample, margin}, &surface);
    return (double)surface.pitch;
}

static appetite appetite_of(const gf_plan *plan)
{
    const int margin = gf_cl_input_shape(plan).margin;
    appetite lane = {.extra_rows = 2 * margin + GF_CL_SLACK_ROWS};
    double slots[GF_SLOTS] = {0};
    /* The JPEG codec's planes and index, or the search's cells. */
    double temporaries = fmax(pitch_of(&plan->input, GF_U8, 0), pitch_of(&plan->output, GF_U8, 0));
    for (gf_value value = GF_SOURCE; value < plan->general.end; value++) {
        const gf_stage *stage = &plan->general.stages[value];
        const double pitch = stage->slot == GF_SLOT_OUTPUT
                                 ? pitch_of(&plan->output, plan->output.sample, 0)
                                 : pitch_of(&stage->layout, stage->layout.sample, margin);
        slots[stage->slot] = fmax(slots[stage->slot], pitch);
        lane.longest_row = fmax(lane.longest_row, pitch);
        lane.workspace = fmax(lane.workspace, (double)gf_workspace_of(stage));
        if (!stage->operation || !stage->inputs[0])
            continue;
        /* Any but the smallest window may take two passes, with floats between them. */
        const bool is_wide =
            stage->reach.left + stage->reach.right > 2 || stage->reach.up + stage->reach.down > 2;
        const int copies = gf_max(stage->operation->temporaries, is_wide);
        const double copy = pitch_of(&plan->general.stages[stage->inputs[0]].layout, GF_F32, 0);
        temporaries = fmax(temporaries, copies * copy);
        lane.longest_row = fmax(lane.longest_row, copies > 0 ? copy : 0);
    }
    lane.row = temporaries;
    for (int slot = 0; slot < GF_SLOTS; slot++)
        lane.row += slots[slot];
    return lane;
}

/* The other half is for the display and other programs, for the codec's batches, and for buffers
 * that are larger than this plan needs. */
static double room_for_lanes(const gf_cl_info *info)
{
    return (double)info->memory / 2;
}

static int rows_fitting(const gf_cl_info *info, const appetite *lane)
{
    if (lane->workspace > (double)info->max_allocation)
        return 0;
    /* An eighth is left for the slack of surfaces that are turned on their side. */
    const double rows = fmin((room_for_lanes(info) - lane->workspace) / lane->row,
                             (double)info->max_allocation / lane->longest_row * 7 / 8);
    return (int)fmin(fmax(rows - lane->extra_rows, 0), INT_MAX);
}

int gf_cl_max_rows(const gf_cl_info *info, const gf_plan *plan)
{
    const appetite lane = appetite_of(plan);
    return rows_fitting(info, &lane);
}

int gf_cl_lanes_fitting(const gf_cl_info *info, const gf_plan *plan, int rows)
{
    const appetite lane = appetite_of(plan);
    const double bytes = lane.workspace + lane.row * ((double)rows + lane.extra_rows);
    return rows > rows_fitting(info, &lane) ? 0 : (int)fmin(room_for_lanes(info) / bytes, INT_MAX);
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
