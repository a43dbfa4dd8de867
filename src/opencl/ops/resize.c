#include "ops/resize.h"
#include "opencl/ops/operation.h"

enum {
    SIDE = 4, /* as in resize.cl */
    GROUP = 128,
    /* A group's columns hold at least so many windows, or too many are resampled twice. */
    FEWEST_WINDOWS = 4,
};

typedef struct {
    const gf_resampling *line;
    cl_mem first;
    cl_mem weights;
} tables;

/* The arguments of resize.cl's RESAMPLING. */
#define RESAMPLING(of)                                                                             \
    GF_CL_INT((of)->line->taps), GF_CL_MEMORY((of)->first), GF_CL_MEMORY((of)->weights)

typedef struct {
    gf_cl_queue *queue;
    const gf_pass *pass;
    const gf_surface *from;
    const gf_surface *to;
    tables down;
    tables across;
} resizing;

static bool send_tables(gf_cl_queue *queue, tables *self, gf_error *error)
{
    const size_t outputs = (size_t)self->line->outputs;
    return gf_cl_table(queue, self->line->first, outputs, &self->first, error) &&
           gf_cl_table(queue, self->line->weights, outputs * (size_t)self->line->taps,
                       &self->weights, error);
}

static double fma_of(const tables *line, int width, const gf_surface *to)
{
    return 2.0 * width * to->rows * to->channels * line->line->taps;
}

/* Resamples the columns of `from` into the rows of `to`, which start at output `first_output`. */
static bool run_pass(const resizing *job, const tables *line, int first_output,
                     const gf_surface *from, const gf_surface *to)
{
    const gf_cl_program program =
        gf_cl_program_for("resize.cl", job->pass, from->sample, to->sample);
    const gf_cl_launch launch = {
        .kernel = "resample",
        .items = {gf_divide_up((size_t)from->width, SIDE), gf_divide_up((size_t)to->width, SIDE)},
        /* With two outputs to a warp, neighbouring stores share cache lines. */
        .group = {16, 8},
        .fma = fma_of(line, to->width, to),
        .arguments = {GF_CL_SURFACE(from, -from->top), GF_CL_SURFACE(to, 0), GF_CL_INT(from->width),
                      GF_CL_INT(first_output), GF_CL_INT(to->width), RESAMPLING(line)}};
    return gf_cl_run(job->queue, job->pass, &program, &launch);
}

static bool run_two_passes(const resizing *job)
{
    const gf_cl_shape shape = {job->to->rows, job->from->width, job->pass->channels, GF_F32, 0};
    gf_surface transposed;
    return gf_cl_lay_out(job->queue, &job->queue->temporary[0], shape, &transposed,
                         job->pass->error) &&
           run_pass(job, &job->down, job->to->top, job->from, &transposed) &&
           run_pass(job, &job->across, 0, &transposed, job->to);
}

/* The most outputs whose windows lie within `columns`, wherever they start. A tile starts at a
 * multiple of SIDE, which may be some columns early. */
static int widest_tile(const gf_resampling *line, int columns)
{
    int width = gf_min(line->outputs, columns);
    for (int i = 0; i + width <= line->outputs; i++)
        while (line->first[i + width - 1] + line->taps - line->first[i] + SIDE - 1 > columns)
            width--;
    return width;
}

static bool run_in_groups(const resizing *job, size_t most_items)
{
    const gf_surface *to = job->to;
    const size_t local_bytes = (size_t)(SIDE * to->channels + 1) * sizeof(cl_float4);
    size_t group = GROUP;
    while (group > most_items || group * local_bytes >= job->queue->device->info.local_memory)
        group /= 2;
    const int columns = (int)group * SIDE;
    if (columns < FEWEST_WINDOWS * job->across.line->taps + SIDE)
        return run_two_passes(job);

    const int tile_width = widest_tile(job->across.line, columns);
    gf_cl_program program =
        gf_cl_program_for("resize.cl", job->pass, job->from->sample, to->sample);
    gf_cl_define(&program, "GROUP", (int)group);
    const gf_cl_launch launch = {
        .kernel = "resize",
        .items = {gf_divide_up((size_t)to->width, (size_t)tile_width) * group,
                  gf_divide_up((size_t)to->rows, SIDE)},
        .group = {group, 1},
        .needs_group = true,
        .fma = fma_of(&job->down, job->from->width, to) + fma_of(&job->across, to->width, to),
        .arguments = {GF_CL_SURFACE(job->from, -job->from->top), GF_CL_SURFACE(to, 0),
                      GF_CL_INT(to->width), GF_CL_INT(to->rows), GF_CL_INT(to->top),
                      GF_CL_INT(tile_width), RESAMPLING(&job->down), RESAMPLING(&job->across)}};
    return gf_cl_run(job->queue, job->pass, &program, &launch);
}

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const gf_resizing *lines = parameters;
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    resizing job = {queue, pass, from, to, {.line = &lines->down}, {.line = &lines->across}};
    if (!send_tables(queue, &job.down, pass->error) ||
        !send_tables(queue, &job.across, pass->error))
        return false;
    size_t most_items = queue->device->info.max_group;
    while (!run_in_groups(&job, most_items))
        if (!gf_cl_retry_smaller(&most_items, pass->error))
            return false;
    return true;
}

const gf_cl_operation gf_cl_resize = {run, gf_cl_no_margin};
