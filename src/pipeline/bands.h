/* How a job's output is cut into bands. The cut changes speed and memory, never a pixel. */
#ifndef GF_BANDS_H
#define GF_BANDS_H

#include "pipeline/engine.h"
#include "plan/rows.h"

typedef struct {
    int rows; /* in each band but the last */
    int count;
    int halo;
    int window_rows;   /* the most rows of the source that a band needs */
    gf_layout largest; /* as wide and as high as any rows that a band holds */
    int workers;       /* bands in flight */
    int lane_threads;  /* within each band */
} gf_cut;

typedef struct {
    int threads;
    bool for_opencl;
    int max_window_rows; /* that the device can hold */
    int block_rows;      /* that the CPU computes as quickly as fewer, or 0 */
} gf_cut_limits;

/* These take a planned job. */
gf_cut gf_cut_job(const gf_job *job, gf_cut_limits limits);

/* Host memory for one band in flight. */
size_t gf_cut_worker_memory(const gf_cut *cut, const gf_job *job);

#endif
