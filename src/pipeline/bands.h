/* How a job is cut into bands. The cut changes speed and memory, never a pixel. */
#ifndef GF_BANDS_H
#define GF_BANDS_H

#include "pipeline/engine.h"

typedef struct {
    int rows; /* in each band but the last */
    int count;
    int halo;
    int workers;      /* bands in flight */
    int lane_threads; /* within each band */
} gf_cut;

typedef struct {
    int threads;
    bool for_opencl;
    int max_window_rows; /* that the device can hold */
    int block_rows;      /* that the CPU computes as quickly as fewer, or 0 */
} gf_cut_limits;

gf_cut gf_cut_job(const gf_job *job, const gf_plan *plan, gf_cut_limits limits);

/* The most rows in a band's window. */
int gf_cut_window_rows(const gf_cut *cut, const gf_job *job);

/* Host memory for one band in flight. */
size_t gf_cut_worker_memory(const gf_cut *cut, const gf_job *job, const gf_plan *plan);

#endif
