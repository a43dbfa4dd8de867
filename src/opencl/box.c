/* Runs box.cl. */
#include "base/integers.h"
#include "opencl/operations.h"

enum {
    GROUP = 128,
    PIXELS = 8,
    SPAN = 32, /* rows for which a group pays for its first sums */
    COST_IN_FMA = 64,
    /* Below this, separable.cl is quicker. Above the next, sums pass 2^24. */
    LEAST_SIZE = 16,
    MOST_SIZE = 256,
};

bool gf_cl_box_serves(const gf_cl_queue *queue, const gf_pass *pass, const gf_term *term,
                      const gf_surface *from)
{
    const gf_cl_info *device = &queue->device->info;
    const int size = term->row.width;
    return term->is_box && from->sample == GF_U8 && size == term->column.height &&
           size >= LEAST_SIZE && size <= MOST_SIZE && device->max_group >= GROUP &&
           device->local_memory >= sizeof(cl_uint) * (size_t)pass->channels * GROUP * (PIXELS + 2);
}

bool gf_cl_box(gf_cl_queue *queue, const gf_pass *pass, const gf_term *term, const gf_surface *from,
               int first_row, const gf_surface *to)
{
    const int size = term->row.width;
    const int lead = (int)gf_round_up((size_t)term->row.anchor_x, PIXELS);
    const int skipped = lead - term->row.anchor_x;
    const int outputs = (GROUP * PIXELS - skipped - size) / PIXELS * PIXELS;
    gf_cl_program program = gf_cl_program_for("box.cl", pass, from->sample, to->sample);
    gf_cl_define(&program, "GROUP", GROUP);
    gf_cl_define(&program, "PIXELS", PIXELS);
    const gf_cl_launch launch = {
        .kernel = "box",
        .items = {gf_divide_up((size_t)pass->width, (size_t)outputs) * GROUP,
                  gf_divide_up((size_t)to->rows, SPAN)},
        .group = {GROUP, 1},
        .needs_group = true,
        .fma = (double)pass->width * pass->channels * to->rows * COST_IN_FMA,
        .arguments = {GF_CL_SURFACE(from, 0), GF_CL_SURFACE(to, 0), GF_CL_INT(pass->width),
                      GF_CL_INT(from->rows), GF_CL_INT(first_row - term->column.anchor_y),
                      GF_CL_INT(to->rows), GF_CL_INT((cl_int)pass->border), GF_CL_INT(size),
                      GF_CL_FLOAT(term->gain), GF_CL_INT(lead), GF_CL_INT(skipped),
                      GF_CL_INT(outputs), GF_CL_INT(SPAN)}};
    return gf_cl_run(queue, pass, &program, &launch);
}
