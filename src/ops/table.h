/* Every operation. A row NAME stands for gf_NAME_operation in ops/NAME.c, and says who runs its
 * stages:
 *
 *   EVERYWHERE   cpu/ops/NAME.c and opencl/ops/NAME.c
 *   ON_THE_CPU   cpu/ops/NAME.c, even in the middle of a plan that runs on another device
 *   COMPOSED     nobody: it is planned as stages of other operations */
#ifndef GF_TABLE_H
#define GF_TABLE_H

#include "ops/filter.h"

#define GF_OPERATIONS(EVERYWHERE, ON_THE_CPU, COMPOSED)                                            \
    COMPOSED(linear)                                                                               \
    EVERYWHERE(correlate)                                                                          \
    EVERYWHERE(fourier)                                                                            \
    EVERYWHERE(deconvolve)                                                                         \
    EVERYWHERE(iterate)                                                                            \
    EVERYWHERE(premultiply)                                                                        \
    EVERYWHERE(combine)                                                                            \
    EVERYWHERE(convert)                                                                            \
    EVERYWHERE(median)                                                                             \
    EVERYWHERE(morphology)                                                                         \
    EVERYWHERE(residue)                                                                            \
    EVERYWHERE(crop)                                                                               \
    EVERYWHERE(resize)                                                                             \
    EVERYWHERE(bilateral)                                                                          \
    EVERYWHERE(diffuse)                                                                            \
    EVERYWHERE(inpaint)                                                                            \
    EVERYWHERE(luma)                                                                               \
    ON_THE_CPU(mask)                                                                               \
    EVERYWHERE(blend)

#define GF_SKIP_OPERATION(name)

#define GF_DECLARE_OPERATION(name) extern const gf_operation gf_##name##_operation;
GF_OPERATIONS(GF_DECLARE_OPERATION, GF_DECLARE_OPERATION, GF_DECLARE_OPERATION)

/* Up to a NULL. */
extern const gf_operation *const gf_operations[];

#endif
