/* Estimates of time, good to a factor of about two. They choose devices, never pixels. */
#ifndef GF_COST_H
#define GF_COST_H

#include "opencl/opencl.h"
#include "pipeline/engine.h"

/* What a GPU adds to a process's life: finding it, a context, cached programs and shutting down. */
#define GF_GPU_START_SECONDS 0.4

/* What a picture takes of a driver's time however small it is: about a dozen commands. */
#define GF_DRIVER_SECONDS 300e-6

/* Seconds for a whole image. */
typedef struct {
    double cpu;      /* on one thread */
    double transfer; /* of one thread, to move the pixels to a GPU and back */
    double fma;      /* not seconds: the arithmetic, for a device to divide by its own rate */
    double bytes;    /* likewise: the pixels that are moved */
    int block_rows;  /* that the CPU computes as quickly as fewer, or 0 */

    /* Of the JPEG coding that a device could take over; zeros if there is none. */
    double coding_cpu;
    double coded_samples; /* not seconds: as many encoded ones as are the same work to a device */
    double resident_host; /* what one thread then still has to do */

    uint64_t work; /* a hash of the filters and the coding, which decide the programs */
} gf_cost;

gf_cost gf_estimate_cost(const gf_job *job, gf_coding coding, gf_isa isa);

/* Of a device at these rates: for the whole picture with its coding, and of a thread that moves
 * bands to it and back. */
double gf_seconds_on_device(const gf_cost *cost, const gf_cl_rates *rates);
double gf_seconds_moving(const gf_cost *cost, const gf_cl_rates *rates);

#endif
