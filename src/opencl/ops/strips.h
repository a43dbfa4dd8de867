/* For kernels whose groups each go down a strip of the picture, taking several steps as a wave. */
#ifndef GF_CL_STRIPS_H
#define GF_CL_STRIPS_H

#include "opencl/ops/operation.h"

enum {
    GF_CL_STRIP_COLUMNS = 4 /* of a work-item */
};

typedef struct {
    int steps;
    int planes;
    size_t widest_group;
    size_t local_bytes;    /* for each work-item */
    size_t resident_items; /* that a compute unit has registers for; a guess costs only time */
    size_t longest;        /* in rows, so that a launch can still be cut short for a slow device */
} gf_cl_strips;

/* Sets the launch's group and items to cover `width` x `rows`, and returns the rows of a strip. */
int gf_cl_cut_strips(const gf_cl_info *device, gf_cl_strips strips, size_t most_items, int width,
                     int rows, gf_cl_launch *launch);

#endif
