/* Estimates of time, good to a factor of about two. They choose devices, never pixels. */
#ifndef GF_COST_H
#define GF_COST_H

#include "pipeline/engine.h"

/* What a GPU adds to a process's life: finding it, a context, cached programs and shutting down. */
#define GF_GPU_START_SECONDS 0.4

/* Seconds for a whole image. */
typedef struct {
    double cpu;      /* on one thread */
    double transfer; /* of one thread, to move the pixels to a GPU and back */
    double fma;      /* not seconds: the arithmetic, for a device to divide by its own rate */
    int block_rows;  /* that the CPU computes as quickly as fewer, or 0 */

    /* Of the JPEG coding that a device could take over; zeros if there is none. */
    double coding_cpu;
    double coding_fma;
    double resident_host; /* what one thread then still has to do */
} gf_cost;

gf_cost gf_estimate_cost(const gf_job *job, gf_coding coding, gf_isa isa);

#endif
