#include "opencl/ops/operation.h"
#include "ops/rank.h"

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const gf_residue *how = parameters;
    gf_cl_program program = gf_cl_program_for("residue.cl", pass, from[1].sample, to->sample);
    gf_cl_define(&program, "SMOOTH_SIZE", (int)gf_sample_size(from[0].sample));
    gf_cl_launch launch = {.kernel = "residue",
                           .arguments = {GF_CL_SURFACE(&from[0], 0), GF_CL_SURFACE(&from[1], 0),
                                         GF_CL_SURFACE(to, 0), GF_CL_INT(to->width),
                                         GF_CL_INT(to->rows), GF_CL_INT(how->despeckles),
                                         GF_CL_FLOAT(how->threshold)}};
    return gf_cl_run_per_pixel(lane, pass, &program, to, &launch);
}

const gf_cl_operation gf_cl_residue = {.run = run};
