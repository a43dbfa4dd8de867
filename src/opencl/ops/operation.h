/* The operations of this back end, a file each. */
#ifndef GF_CL_OPERATION_H
#define GF_CL_OPERATION_H

#include "base/integers.h"
#include "opencl/launch.h"
#include "ops/table.h"

typedef struct {
    gf_implementation *run;
    /* The pixels around its input that it may write the border into. NULL for its whole reach. */
    int (*margin)(const gf_stage *stage);
} gf_cl_operation;

#define GF_DECLARE_ON_OPENCL(name) extern const gf_cl_operation gf_cl_##name;
GF_OPERATIONS(GF_DECLARE_ON_OPENCL, GF_SKIP_OPERATION, GF_SKIP_OPERATION)

/* NULL for one that this back end lacks. */
const gf_cl_operation *gf_cl_find_operation(const gf_operation *operation);

/* The `margin` of an operation that finds the border itself. */
int gf_cl_no_margin(const gf_stage *stage);

/* Writes the border around an input, so that an OpenCL kernel needs no test for edges. */
bool gf_cl_fill_margins(gf_cl_queue *queue, const gf_pass *pass, const gf_surface *image,
                        gf_reach reach);

/* Completes the launch, and runs it with a work-item for each pixel of `to`. */
bool gf_cl_run_per_pixel(gf_lane *lane, const gf_pass *pass, const gf_cl_program *program,
                         const gf_surface *to, gf_cl_launch *launch);

#endif
