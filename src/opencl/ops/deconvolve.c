#include "ops/deconvolve.h"

#include "opencl/ops/operation.h"

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const gf_deconvolution *part = parameters;
    gf_cl_program program = gf_cl_program_for("deconvolve.cl", pass, GF_F32, to->sample);
    program.headers = (const char *const[]){"deconvolution.cl", NULL};
    gf_cl_launch launch = {
        .kernel = "deconvolve",
        .arguments = {GF_CL_SURFACE(&from[0], 0), GF_CL_SURFACE(&from[1], 0), GF_CL_SURFACE(to, 0),
                      GF_CL_INT(to->width), GF_CL_INT(to->rows),
                      GF_CL_INT((cl_int)gf_sample_size(from[0].sample)),
                      GF_CL_INT((cl_int)gf_sample_size(from[1].sample)), GF_CL_INT((cl_int)*part)}};
    return gf_cl_run_per_pixel(lane, pass, &program, to, &launch);
}

const gf_cl_operation gf_cl_deconvolve = {.run = run};
