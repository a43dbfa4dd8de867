#include "ops/bilateral.h"
#include "opencl/ops/operation.h"

enum {
    PIXELS = 4 /* as in bilateral.cl */
};

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    static const float coefficients[] = GF_POWER_COEFFICIENTS;
    const gf_bilateral *bilateral = parameters;
    const int radius = bilateral->radius;
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    gf_cl_program program = gf_cl_program_for("bilateral.cl", pass, from->sample, to->sample);
    gf_cl_define_floats(&program, "COEFFICIENTS", coefficients, GF_COUNT_OF(coefficients));
    gf_cl_define_floats(&program, "LEAST_EXPONENT", &(float){GF_LEAST_EXPONENT}, 1);
    const gf_cl_launch launch = {
        .kernel = "bilateral",
        .items = {gf_divide_up((size_t)to->width, PIXELS), (size_t)to->rows},
        .group = {32, 4},
        .fma = 70.0 * radius * radius * to->width * to->rows,
        .arguments = {GF_CL_SURFACE(from, to->top - from->top), GF_CL_SURFACE(to, 0),
                      GF_CL_INT(to->width), GF_CL_INT(to->rows), GF_CL_INT(radius),
                      GF_CL_FLOAT(bilateral->by_distance), GF_CL_FLOAT(bilateral->by_difference),
                      GF_CL_FLOAT(1 / pass->white)}};
    return gf_cl_fill_margins(queue, pass, from, (gf_reach){radius, radius, radius, radius}) &&
           gf_cl_run(queue, pass, &program, &launch);
}

const gf_cl_operation gf_cl_bilateral = {.run = run};
