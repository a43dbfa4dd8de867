#include "ops/iterate.h"
#include "opencl/ops/operation.h"

enum {
    SIDE = 8, /* as in iterate.cl */
    EDGE_BYTES_PER_ITEM = 4 * SIDE * (int)sizeof(float),
};

typedef struct {
    int group_x;
    int group_y;
    int halo; /* a multiple of 4, and the most steps in one launch */
} tiling;

/* A deeper halo saves trips to memory but shrinks the part of a tile that is kept. */
static tiling choose_tiling(const gf_cl_info *device)
{
    static const tiling choices[] = {{16, 8, 8}, {8, 8, 8}};
    for (size_t i = 0; i < GF_COUNT_OF(choices); i++) {
        const size_t items = (size_t)choices[i].group_x * (size_t)choices[i].group_y;
        if (items <= device->max_group && items * EDGE_BYTES_PER_ITEM <= device->local_memory)
            return choices[i];
    }
    return (tiling){4, 4, 4};
}

static gf_cl_program stepping_program(const gf_pass *pass, const gf_iteration *iteration,
                                      tiling tiles)
{
    /* Planes are alike whatever the image's channels, so one program serves all. */
    gf_cl_program program =
        gf_cl_program_for("iterate.cl", &(gf_pass){.channels = 1}, GF_F32, GF_F32);
    gf_cl_define(&program, "GROUP_X", tiles.group_x);
    gf_cl_define(&program, "GROUP_Y", tiles.group_y);
    gf_cl_define(&program, "HALO", tiles.halo);
    gf_cl_define(&program, "BORDER", (int)pass->border);
    if (!(iteration->diffusion_rate > 0))
        gf_cl_define_floats(&program, "WEIGHTS", iteration->taps.weights, 9);
    return program;
}

/* Leaves the result in planes[0]. */
static bool step_planes(gf_cl_queue *queue, const gf_pass *pass, const gf_iteration *iteration,
                        int height, gf_surface planes[2])
{
    const tiling tiles = choose_tiling(&queue->device->info);
    const gf_cl_program program = stepping_program(pass, iteration, tiles);
    const int steps = iteration->steps;
    const size_t across =
        gf_divide_up((size_t)pass->width, (size_t)(tiles.group_x * SIDE - 2 * tiles.halo));
    const size_t down =
        gf_divide_up((size_t)height, (size_t)(tiles.group_y * SIDE - 2 * tiles.halo));
    const size_t items[2] = {across * (size_t)tiles.group_x,
                             down * (size_t)pass->channels * (size_t)tiles.group_y};
    for (int done = 0; done < steps; done += tiles.halo) {
        const int now = gf_min(tiles.halo, steps - done);
        const gf_cl_launch launch = {
            .kernel = "iterate",
            .items = {items[0], items[1]},
            .group = {(size_t)tiles.group_x, (size_t)tiles.group_y},
            .needs_group = true,
            .fma = (double)(items[0] * items[1]) * SIDE * SIDE * 9 * now,
            .done = (double)done / steps,
            .arguments = {GF_CL_SURFACE(&planes[0], 0), GF_CL_SURFACE(&planes[1], 0),
                          GF_CL_INT(pass->width), GF_CL_INT(height),
                          GF_CL_INT(pass->channels - pass->has_alpha), GF_CL_INT(now),
                          GF_CL_FLOAT(iteration->diffusion_rate)}};
        if (!gf_cl_run(queue, pass, &program, &launch))
            return false;
        const gf_surface result = planes[1];
        planes[1] = planes[0];
        planes[0] = result;
    }
    return true;
}

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    const gf_cl_shape shape = {pass->width, from->rows * pass->channels, 1, GF_F32, 0};
    gf_surface planes[2];
    for (int i = 0; i < 2; i++)
        if (!gf_cl_lay_out(queue, &queue->temporary[i], shape, &planes[i], pass->error))
            return false;

    const gf_cl_program program = gf_cl_program_for("planes.cl", pass, from->sample, to->sample);
    const size_t quads = gf_divide_up((size_t)pass->width, 4);
    const gf_cl_launch split = {.kernel = "split_planes",
                                .items = {quads, (size_t)from->rows},
                                .group = {64, 4},
                                .arguments = {GF_CL_SURFACE(from, 0), GF_CL_SURFACE(&planes[0], 0),
                                              GF_CL_INT(pass->width), GF_CL_INT(from->rows)}};
    if (!gf_cl_run(queue, pass, &program, &split) ||
        !step_planes(queue, pass, parameters, from->rows, planes))
        return false;
    const gf_cl_launch merge = {.kernel = "merge_planes",
                                .items = {quads, (size_t)to->rows},
                                .group = {64, 4},
                                .done = 1,
                                .arguments = {GF_CL_SURFACE(&planes[0], to->top - from->top),
                                              GF_CL_SURFACE(to, 0), GF_CL_INT(pass->width),
                                              GF_CL_INT(to->rows), GF_CL_INT(from->rows)}};
    return gf_cl_run(queue, pass, &program, &merge);
}

const gf_cl_operation gf_cl_iterate = {.run = run};
