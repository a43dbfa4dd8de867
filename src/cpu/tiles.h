/* Cuts an operation into tiles, spreads them over the lane's threads and reports progress. */
#ifndef GF_CPU_TILES_H
#define GF_CPU_TILES_H

#include "cpu/lane.h"

/* One thread's scratch memory. */
typedef struct {
    float *floats; /* aligned to a cache line */
    void *pointers;
} gf_workspace;

typedef struct {
    gf_rectangle area;
    int tile_width;
    int least_rows;   /* in a tile, for its halo to be worth loading */
    int row_multiple; /* of a tile's height; 0 for GF_BLOCK_ROWS */
    double cost;      /* of a sample, in multiplications */
    size_t floats;    /* in a workspace */
    size_t pointers;  /* likewise */
    void (*run)(const void *job, gf_rectangle tile, gf_workspace workspace);
    const void *job;
    /* The share of the operation that is done before this, and that is left after it. */
    double done_before;
    double left_after;
} gf_tiling;

bool gf_run_tiles(gf_cpu_lane *lane, const gf_pass *pass, const gf_tiling *tiling);

/* The width in pixels of equal strips that cover a row with about `samples` each. */
int gf_strip_width(const gf_pass *pass, int samples);

/* Floats from one scratch row to the next, with room for loops to run over. */
size_t gf_scratch_pitch(int samples);

#endif
