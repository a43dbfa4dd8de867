/* Enqueues a kernel within the device's limits, and keeps the queue short. */
#ifndef GF_CL_LAUNCH_H
#define GF_CL_LAUNCH_H

#include "opencl/queue.h"

typedef struct {
    const void *value;
    size_t size;
} gf_cl_argument;

// clang-format off
#define GF_CL_VALUE(type, value) {&(type){value}, sizeof(type)}
#define GF_CL_INT(value) GF_CL_VALUE(cl_int, value)
#define GF_CL_UINT(value) GF_CL_VALUE(cl_uint, value)
#define GF_CL_FLOAT(value) GF_CL_VALUE(cl_float, value)
#define GF_CL_MEMORY(value) GF_CL_VALUE(cl_mem, value)
/* The three arguments of common.cl's SURFACE, moved down by `row` rows. */
#define GF_CL_SURFACE(surface, row)                                                                \
    GF_CL_MEMORY((surface)->memory),                                                               \
    GF_CL_VALUE(cl_long, (surface)->offset + (row) * (surface)->pitch),                            \
    GF_CL_INT((cl_int)(surface)->pitch)
// clang-format on

enum {
    GF_CL_MOST_ARGUMENTS = 24,
    GF_CL_LEAST_GROUP = 16, /* work-items, for which every operation has a tile */
};

typedef struct {
    const char *kernel;
    size_t items[2]; /* rounded up to whole groups */
    size_t group[2];
    bool needs_group; /* else the group shrinks to what the device allows */
    double fma;       /* about how much arithmetic it is */
    double done;      /* the share of the operation that precedes it */
    gf_cl_argument arguments[GF_CL_MOST_ARGUMENTS];
} gf_cl_launch;

/* A long launch is cut along dimension 1, so kernels take that position from get_global_id. */
bool gf_cl_run(gf_cl_queue *queue, const gf_pass *pass, const gf_cl_program *program,
               const gf_cl_launch *launch);

/* A launch that `needs_group` is refused if its compiled kernel has no room for that group, or for
 * its local memory. Whoever chooses tiles therefore does so in a loop, which must be able to start
 * again from its input:
 *
 *     size_t most_items = queue->device->info.max_group;
 *     while (!run_tiles(job, most_items))
 *         if (!gf_cl_retry_smaller(&most_items, pass->error))
 *             return false;
 *
 * False for any other error, and when no smaller group is left. A tile that is chosen again is
 * refused again at no cost. */
bool gf_cl_retry_smaller(size_t *most_items, gf_error *error);

/* Refuses as a launch in groups of so many items would, for tiles that are chosen beforehand. */
bool gf_cl_accepts(gf_cl_queue *queue, const gf_cl_program *program, const char *name, size_t items,
                   gf_error *error);

#endif
