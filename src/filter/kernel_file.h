/* Kernels from files and pipes: as text, or as a picture whose grey values are the weights. */
#ifndef GF_KERNEL_FILE_H
#define GF_KERNEL_FILE_H

#include "base/kernel.h"

/* `offset` is as for gf_parse_kernel. Error messages leave the file's name to the caller. */
bool gf_load_kernel(const char *path, gf_kernel *kernel, double *offset, gf_error *error);

#endif
