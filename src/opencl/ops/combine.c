#include <math.h>

#include "opencl/ops/operation.h"

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const gf_combination *how = parameters;
    const gf_cl_program program = gf_cl_program_for("combine.cl", pass, from[2].sample, to->sample);
    gf_cl_launch launch = {.kernel = "combine",
                           .arguments = {GF_CL_SURFACE(&from[2], 0), GF_CL_SURFACE(&from[0], 0),
                                         GF_CL_SURFACE(&from[1], 0), GF_CL_SURFACE(to, 0),
                                         GF_CL_INT(to->width), GF_CL_INT(to->rows),
                                         GF_CL_INT(how->smoothing), GF_CL_FLOAT(how->flat_gain),
                                         GF_CL_FLOAT(pass->white), GF_CL_INT((cl_int)how->combine),
                                         GF_CL_FLOAT(how->amount), GF_CL_FLOAT(how->threshold),
                                         GF_CL_FLOAT(how->has_limit ? how->limit : INFINITY)}};
    return gf_cl_run_per_pixel(lane, pass, &program, to, &launch);
}

const gf_cl_operation gf_cl_combine = {.run = run};
