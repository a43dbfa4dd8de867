#include "ops/convert.h"
#include "opencl/ops/operation.h"

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const gf_conversion *conversion = parameters;
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    cl_mem to_linear = NULL;
    cl_mem thresholds = NULL;
    if (!gf_cl_table(queue, conversion->to_linear, (size_t)gf_sample_white(from->sample) + 1,
                     &to_linear, pass->error) ||
        !gf_cl_table(queue, conversion->level_thresholds, (size_t)gf_sample_white(to->sample),
                     &thresholds, pass->error))
        return false;
    const gf_cl_program program = gf_cl_program_for("convert.cl", pass, from->sample, to->sample);
    gf_cl_launch launch = {
        .kernel = "convert",
        .arguments = {GF_CL_SURFACE(from, 0), GF_CL_SURFACE(to, 0), GF_CL_INT(to->width),
                      GF_CL_INT(to->rows), GF_CL_MEMORY(to_linear), GF_CL_INT(conversion->absolute),
                      GF_CL_FLOAT(conversion->scales ? conversion->scale : 1),
                      GF_CL_FLOAT(conversion->offset), GF_CL_MEMORY(thresholds),
                      GF_CL_FLOAT(conversion->multiplier), GF_CL_FLOAT(conversion->divisor),
                      GF_CL_INT(conversion->canonical), GF_CL_FLOAT(conversion->nan)}};
    return gf_cl_run_per_pixel(lane, pass, &program, to, &launch);
}

const gf_cl_operation gf_cl_convert = {.run = run};
