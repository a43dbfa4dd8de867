#include "ops/resize.h"
#include "opencl/ops/operation.h"

enum {
    SIDE = 4 /* as in resize.cl */
};

/* Resamples the columns of `from` into the rows of `to`, which start at output `first_output`. */
static bool run_pass(gf_cl_queue *queue, const gf_pass *pass, const gf_resampling *line,
                     int first_output, const gf_surface *from, const gf_surface *to)
{
    cl_mem first = NULL;
    cl_mem weights = NULL;
    if (!gf_cl_table(queue, line->first, (size_t)line->outputs, &first, pass->error) ||
        !gf_cl_table(queue, line->weights, (size_t)line->outputs * (size_t)line->taps, &weights,
                     pass->error))
        return false;
    const gf_cl_program program = gf_cl_program_for("resize.cl", pass, from->sample, to->sample);
    const gf_cl_launch launch = {
        .kernel = "resample",
        .items = {gf_divide_up((size_t)from->width, SIDE), gf_divide_up((size_t)to->width, SIDE)},
        /* With two outputs to a warp, neighbouring stores share cache lines. */
        .group = {16, 8},
        .fma = 2.0 * to->width * to->rows * pass->channels * line->taps,
        .arguments = {GF_CL_SURFACE(from, -from->top), GF_CL_SURFACE(to, 0), GF_CL_INT(from->width),
                      GF_CL_INT(first_output), GF_CL_INT(to->width), GF_CL_INT(line->taps),
                      GF_CL_MEMORY(first), GF_CL_MEMORY(weights)}};
    return gf_cl_run(queue, pass, &program, &launch);
}

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const gf_resizing *resizing = parameters;
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    const gf_cl_shape shape = {to->rows, from->width, pass->channels, GF_F32, 0};
    gf_surface transposed;
    return gf_cl_lay_out(queue, &queue->temporary[0], shape, &transposed, pass->error) &&
           run_pass(queue, pass, &resizing->down, to->top, from, &transposed) &&
           run_pass(queue, pass, &resizing->across, 0, &transposed, to);
}

const gf_cl_operation gf_cl_resize = {run, gf_cl_no_margin};
