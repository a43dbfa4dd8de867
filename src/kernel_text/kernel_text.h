/* Reads a kernel in any of the forms of docs/kernels.md. */
#ifndef GF_KERNEL_TEXT_H
#define GF_KERNEL_TEXT_H

#include "base/kernel.h"

/* Room for the largest kernel, with every weight written in full. */
#define GF_MAX_KERNEL_TEXT ((size_t)32 << 20)

typedef enum {
    GF_KERNEL_ROWS,    /* every form that can be told from the text itself */
    GF_KERNEL_LIBVIPS, /* its header looks like a row, so only the file's name tells */
} gf_kernel_format;

/* `data` need not end in a NUL. `offset` gets the levels that a libvips header adds, else 0.
 * After a failure there is no kernel to free. */
bool gf_parse_kernel(const void *data, size_t size, gf_kernel_format format, gf_kernel *kernel,
                     double *offset, gf_error *error);

#endif
