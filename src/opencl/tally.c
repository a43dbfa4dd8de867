/* Drives tally.cl. */
#include "base/integers.h"
#include "opencl/launch.h"

enum {
    GROUP = 128,
    MOST_GROUPS = 2048,
    PIXELS_PER_ITEM = 32, /* at least, so that a group's own sums are worth their upkeep */
};

static bool add_up(gf_cl_queue *queue, const gf_pass *pass, const gf_surface *from, size_t group,
                   cl_mem sums)
{
    gf_cl_program program = gf_cl_program_for("tally.cl", pass, from->sample, GF_F32);
    gf_cl_define(&program, "GROUP", (int)group);
    gf_cl_define(&program, "BINS", GF_BINS);
    gf_cl_define(&program, "BITS_PER_BIN", GF_BITS_PER_BIN);
    const size_t groups =
        gf_divide_up((size_t)from->width * (size_t)from->rows, group * PIXELS_PER_ITEM);
    const gf_cl_launch launch = {
        .kernel = "tally_pixels",
        .items = {gf_min_size(groups, MOST_GROUPS) * group, 1},
        .group = {group, 1},
        .needs_group = true,
        .arguments = {GF_CL_SURFACE(from, 0), GF_CL_INT(from->width), GF_CL_INT(from->rows),
                      GF_CL_FLOAT(gf_hidden_alpha(pass)),
                      GF_CL_UINT(gf_score_bias(from->sample, false)), GF_CL_MEMORY(sums)}};
    return gf_cl_run(queue, pass, &program, &launch);
}

bool gf_cl_tally(gf_lane *lane, const gf_pass *pass, const gf_surface *from, gf_tally *tally)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    gf_cl_buffer *sums = &queue->temporary[0];
    if (!gf_cl_fill(queue, sums, 0, sizeof *tally, pass->error))
        return false;
    size_t group = gf_min_size(GROUP, queue->device->info.max_group);
    while (!add_up(queue, pass, from, group, sums->memory))
        if (!gf_cl_retry_smaller(&group, pass->error))
            return false;
    return gf_cl_read_buffers(queue, &(gf_cl_readout){sums->memory, tally, sizeof *tally}, 1,
                              pass->error);
}
