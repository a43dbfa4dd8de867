/* Drives tally.cl. */
#include "base/integers.h"
#include "opencl/launch.h"

enum {
    GROUP = 128,
    MOST_GROUPS = 2048,
    PIXELS_PER_ITEM = 32, /* at least, so that a group's own sums are worth their upkeep */
};

bool gf_cl_tally(gf_lane *lane, const gf_pass *pass, const gf_surface *from, gf_tally *tally)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    gf_cl_buffer *sums = &queue->temporary[0];
    if (!gf_cl_fill(queue, sums, 0, sizeof *tally, pass->error))
        return false;
    gf_cl_program program = gf_cl_program_for("tally.cl", pass, from->sample, GF_F32);
    gf_cl_define(&program, "BINS", GF_BINS);
    gf_cl_define(&program, "BITS_PER_BIN", GF_BITS_PER_BIN);
    const size_t groups =
        gf_divide_up((size_t)from->width * (size_t)from->rows, (size_t)GROUP * PIXELS_PER_ITEM);
    const gf_cl_launch launch = {
        .kernel = "tally_pixels",
        .items = {gf_min_size(groups, MOST_GROUPS) * GROUP, 1},
        .group = {GROUP, 1},
        .arguments = {GF_CL_SURFACE(from, 0), GF_CL_INT(from->width), GF_CL_INT(from->rows),
                      GF_CL_FLOAT(gf_hidden_alpha(pass)),
                      GF_CL_UINT(gf_score_bias(from->sample, false)), GF_CL_MEMORY(sums->memory)}};
    return gf_cl_run(queue, pass, &program, &launch) &&
           gf_cl_read_buffers(queue, &(gf_cl_readout){sums->memory, tally, sizeof *tally}, 1,
                              pass->error);
}
