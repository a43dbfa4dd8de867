/* Finds the column and row whose product is a written kernel. The rule decides pixels, so it is
 * frozen; docs/kernels.md states it. */
#ifndef GF_SEPARATE_H
#define GF_SEPARATE_H

#include "base/kernel.h"

/* Leaves `column` and `row` without weights if the kernel stays dense. Fails only for lack of
 * memory; the caller frees both either way. */
bool gf_separate(const gf_kernel *kernel, gf_kernel *column, gf_kernel *row, gf_error *error);

#endif
