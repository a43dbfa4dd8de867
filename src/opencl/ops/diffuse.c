#include "ops/diffuse.h"
#include "opencl/ops/strips.h"

static bool run_strips(gf_cl_queue *queue, const gf_pass *pass, const gf_diffusion *diffusion,
                       const gf_surface *from, const gf_surface *to, size_t most_items)
{
    const gf_cl_strips strips = {.steps = diffusion->steps,
                                 .planes = 1,
                                 .widest_group = 128,
                                 .local_bytes = (size_t)(4 * diffusion->steps * pass->channels) *
                                                sizeof(float),
                                 .resident_items = 384,
                                 .longest = 64};
    cl_int length = 0;
    gf_cl_launch launch = {.kernel = "diffuse",
                           .fma = 70.0 * to->width * to->rows * diffusion->steps,
                           .arguments = {GF_CL_SURFACE(from, 0),
                                         GF_CL_SURFACE(to, 0),
                                         GF_CL_INT(from->width),
                                         GF_CL_INT(from->rows),
                                         GF_CL_INT(to->top - from->top),
                                         GF_CL_INT(to->rows),
                                         {&length, sizeof length},
                                         GF_CL_INT((cl_int)diffusion->halo_border),
                                         GF_CL_FLOAT(diffusion->rate),
                                         GF_CL_FLOAT(diffusion->per_square),
                                         GF_CL_FLOAT(1 / pass->white)}};
    length =
        gf_cl_cut_strips(&queue->device->info, strips, most_items, to->width, to->rows, &launch);
    gf_cl_program program = gf_cl_program_for("diffuse.cl", pass, from->sample, to->sample);
    gf_cl_define(&program, "GROUP_X", (int)launch.group[0]);
    gf_cl_define(&program, "STEPS", diffusion->steps);
    gf_cl_define(&program, "HOLDS",
                 pass->border == GF_BORDER_ZERO || pass->border == GF_BORDER_KEEP);
    return gf_cl_run(queue, pass, &program, &launch);
}

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    size_t most_items = queue->device->info.max_group;
    while (!run_strips(queue, pass, parameters, from, to, most_items))
        if (!gf_cl_retry_smaller(&most_items, pass->error))
            return false;
    return true;
}

const gf_cl_operation gf_cl_diffuse = {run, gf_cl_no_margin};
