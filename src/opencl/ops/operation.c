#include "opencl/ops/operation.h"

const gf_cl_operation *gf_cl_find_operation(const gf_operation *operation)
{
#define ROW(name) {&gf_##name##_operation, &gf_cl_##name},
    static const struct {
        const gf_operation *operation;
        const gf_cl_operation *on_opencl;
    } rows[] = {GF_OPERATIONS(ROW, GF_SKIP_OPERATION, GF_SKIP_OPERATION)};
    for (size_t i = 0; i < GF_COUNT_OF(rows); i++)
        if (rows[i].operation == operation)
            return rows[i].on_opencl;
    return NULL;
}

bool gf_cl_has_operation(const gf_operation *operation)
{
    return gf_cl_find_operation(operation) != NULL;
}

bool gf_cl_run_per_pixel(gf_lane *lane, const gf_pass *pass, const gf_cl_program *program,
                         const gf_surface *to, gf_cl_launch *launch)
{
    /* Memory, not arithmetic, bounds these; this is its cost for each sample, in fma. */
    const double fma_per_sample = 40;
    launch->items[0] = (size_t)to->width;
    launch->items[1] = (size_t)to->rows;
    launch->group[0] = 64;
    launch->group[1] = 4;
    launch->fma = fma_per_sample * to->width * to->rows * pass->channels;
    return gf_cl_run(gf_cl_queue_of(lane), pass, program, launch);
}

bool gf_cl_fill_margins(gf_cl_queue *queue, const gf_pass *pass, const gf_surface *image,
                        gf_reach reach)
{
    const int across = reach.left + reach.right;
    const size_t pixels = (size_t)(pass->width + across) * (size_t)(reach.up + reach.down) +
                          (size_t)across * (size_t)image->rows;
    const gf_cl_program program =
        gf_cl_program_for("border.cl", pass, image->sample, image->sample);
    const gf_cl_launch launch = {
        .kernel = "fill_margins",
        .items = {pixels, 1},
        .group = {128, 1},
        .arguments = {GF_CL_SURFACE(image, 0), GF_CL_INT(pass->width), GF_CL_INT(image->rows),
                      GF_CL_INT(reach.left), GF_CL_INT(reach.right), GF_CL_INT(reach.up),
                      GF_CL_INT(reach.down), GF_CL_INT((cl_int)pass->border)}};
    return pixels == 0 || gf_cl_run(queue, pass, &program, &launch);
}

int gf_cl_no_margin(const gf_stage *stage)
{
    (void)stage;
    return 0;
}
