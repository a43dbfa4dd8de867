/* Programs that build on kernels/keys.cl. */
#ifndef GF_CL_KEYS_H
#define GF_CL_KEYS_H

#include "opencl/ops/operation.h"

/* As gf_cl_run, with keys.cl and then `code` before the program's file. Programs are told apart by
 * their definitions, so those must determine the code. */
bool gf_cl_run_on_keys(gf_cl_queue *queue, const gf_pass *pass, const gf_cl_program *program,
                       const char *code, const gf_cl_launch *launch);

#endif
