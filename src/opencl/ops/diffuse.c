#include "ops/diffuse.h"
#include "opencl/ops/operation.h"

enum {
    ROWS = 12, /* of a work-item */
    HALO = GF_MOST_DIFFUSION_STEPS,
};

/* The larger a tile, the less of it is halo. The last fits any device. */
static void choose_group(const gf_cl_info *device, int channels, size_t group[2])
{
    static const size_t choices[][2] = {{64, 4}, {32, 4}, {16, 4}, {16, 1}};
    for (size_t i = 0; i < GF_COUNT_OF(choices); i++) {
        group[0] = choices[i][0];
        group[1] = choices[i][1];
        const size_t items = group[0] * group[1];
        if (items <= device->max_group &&
            items * ROWS * (size_t)channels * sizeof(float) < device->local_memory)
            return;
    }
}

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const gf_diffusion *diffusion = parameters;
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    gf_cl_launch launch = {
        .kernel = "diffuse",
        .needs_group = true,
        .fma = 150.0 * to->width * to->rows * diffusion->steps,
        .arguments = {GF_CL_SURFACE(from, 0), GF_CL_SURFACE(to, 0), GF_CL_INT(from->width),
                      GF_CL_INT(from->rows), GF_CL_INT(to->top - from->top), GF_CL_INT(to->rows),
                      GF_CL_INT((cl_int)diffusion->halo_border), GF_CL_INT(diffusion->steps),
                      GF_CL_FLOAT(diffusion->rate), GF_CL_FLOAT(diffusion->per_square),
                      GF_CL_FLOAT(1 / pass->white)}};
    size_t *group = launch.group;
    choose_group(&queue->device->info, pass->channels, group);
    launch.items[0] = gf_divide_up((size_t)to->width, group[0] - (size_t)2 * HALO) * group[0];
    launch.items[1] = gf_divide_up((size_t)to->rows, group[1] * ROWS - (size_t)2 * HALO) * group[1];
    gf_cl_program program = gf_cl_program_for("diffuse.cl", pass, from->sample, to->sample);
    gf_cl_define(&program, "GROUP_X", (int)group[0]);
    gf_cl_define(&program, "GROUP_Y", (int)group[1]);
    gf_cl_define(&program, "ROWS", ROWS);
    gf_cl_define(&program, "HALO", HALO);
    return gf_cl_run(queue, pass, &program, &launch);
}

const gf_cl_operation gf_cl_diffuse = {run, gf_cl_no_margin};
