#include "ops/luma.h"
#include "opencl/ops/operation.h"

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const gf_luma_direction *direction = parameters;
    const gf_surface *grey = direction->adds_change ? &from[1] : to;
    gf_cl_program program = gf_cl_program_for("luma.cl", pass, from->sample, to->sample);
    gf_cl_define(&program, "GREYS", grey->channels);
    gf_cl_define(&program, "GREY_SIZE", (int)gf_sample_size(grey->sample));
    gf_cl_define(&program, "ADDS_CHANGE", direction->adds_change);
    gf_cl_launch launch = {.kernel = "luma",
                           .arguments = {GF_CL_SURFACE(from, 0), GF_CL_SURFACE(grey, 0),
                                         GF_CL_SURFACE(to, 0), GF_CL_INT(to->width),
                                         GF_CL_INT(to->rows)}};
    return gf_cl_run_per_pixel(lane, pass, &program, to, &launch);
}

const gf_cl_operation gf_cl_luma = {.run = run};
