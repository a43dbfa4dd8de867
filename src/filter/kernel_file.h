/* Reads a kernel from a file or a pipe. */
#ifndef GF_KERNEL_FILE_H
#define GF_KERNEL_FILE_H

#include "filter/kernel.h"

/* Like gf_parse_kernel. Error messages leave the file's name to the caller. */
bool gf_load_kernel(const char *path, gf_kernel *kernel, double *offset, gf_error *error);

#endif
