/* Programs: a file from kernels/, specialised by definitions. */
#ifndef GF_CL_PROGRAM_H
#define GF_CL_PROGRAM_H

#include "base/embedded.h"
#include "opencl/device.h"

enum {
    /* Past this, unrolled code outgrows the instruction cache and takes seconds to compile. */
    GF_CL_MOST_COMPILED_WEIGHTS = 225,
};

typedef struct {
    const gf_embedded_file *file;
    /* Embedded files that come before it, up to a NULL; or NULL. The same for each use of it. */
    const char *const *headers;
    size_t length;
    char definitions[8192]; /* ample for the most weights that are compiled in */
} gf_cl_program;

/* With the definitions that common.cl needs. */
gf_cl_program gf_cl_program_for(const char *file, const gf_pass *pass, gf_sample from,
                                gf_sample to);
void gf_cl_define(gf_cl_program *program, const char *name, int value);
void gf_cl_define_floats(gf_cl_program *program, const char *name, const float *values, int count);

XXH128_hash_t gf_cl_program_key(const gf_cl_program *program, const char *kernel);

const char *gf_cl_build_options(const gf_cl_device *device);

/* Appends the whole text to compile. */
bool gf_cl_write_source(const gf_cl_device *device, const gf_cl_program *wanted, gf_bytes *source,
                        gf_error *error);

#endif
