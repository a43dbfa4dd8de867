/* Solves Laplace's equation with some pixels fixed, by multigrid. This is the part that all back
 * ends share: the grids' sizes, the order of the steps, and when to stop. */
#ifndef GF_MULTIGRID_H
#define GF_MULTIGRID_H

#include "backend/lane.h"
#include "ops/multigrid_grids.h"

enum {
    GF_MOST_GRIDS = 29, /* from GF_MAX_SIDE down to one node, and an empty one */
    GF_MOST_CYCLES = 50,
    GF_MOST_MEASUREMENTS = GF_MOST_CYCLES + 2,
};

typedef struct gf_multigrid gf_multigrid;

/* A back end's own solver starts with this. */
struct gf_multigrid {
    const gf_pass *pass;
    /* Does the tasks, as if one after another. */
    bool (*run)(gf_multigrid *solver, const gf_task *tasks, int count);
    /* What the last task measured. A peak that nothing raised is -INFINITY. */
    bool (*read_peaks)(gf_multigrid *solver, float peaks[GF_PEAKS]);

    gf_grid grids[GF_MOST_GRIDS];
    int levels;

    /* gf_multigrid_solve keeps these up to date. */
    int channels; /* that the steps work on: any after them are flat */
    gf_ranges ranges;
    double done; /* for reports of progress */
};

/* Fills in the grids, and returns the number of floats that they take. The finest gets room for so
 * many copies of its pixels, one after another. */
size_t gf_multigrid_lay_out(gf_multigrid *solver, int width, int height, int channels, int copies);

/* Those floats must have been cleared, and then been given every pixel by load_pixel. `tolerance`
 * is in 8-bit levels. */
bool gf_multigrid_solve(gf_multigrid *solver, double tolerance);

static inline int gf_cells(int nodes)
{
    return (nodes + 1) / 2;
}

#endif
