#include "ops/premultiply.h"
#include "opencl/ops/operation.h"

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const gf_premultiplication *how = parameters;
    const gf_cl_program program =
        gf_cl_program_for("premultiply.cl", pass, from->sample, to->sample);
    gf_cl_launch launch = {.kernel = "premultiply",
                           .arguments = {GF_CL_SURFACE(from, 0), GF_CL_SURFACE(to, 0),
                                         GF_CL_INT(to->width), GF_CL_INT(to->rows),
                                         GF_CL_FLOAT(1 / pass->white), GF_CL_INT(how->smoothing)}};
    return gf_cl_run_per_pixel(lane, pass, &program, to, &launch);
}

const gf_cl_operation gf_cl_premultiply = {.run = run};
