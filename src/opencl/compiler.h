/* Builds each program once: from the cache, or else with the driver's compiler. */
#ifndef GF_CL_COMPILER_H
#define GF_CL_COMPILER_H

#include "opencl/program.h"

typedef struct gf_cl_compiler gf_cl_compiler;

gf_cl_compiler *gf_cl_compiler_create(gf_error *error);

/* Waits for a program that is being compiled in the background. */
void gf_cl_compiler_free(gf_cl_compiler *self);

/* The caller releases it. */
cl_kernel gf_cl_create_kernel(gf_cl_device *device, const gf_cl_program *program, const char *name,
                              gf_error *error);

#endif
