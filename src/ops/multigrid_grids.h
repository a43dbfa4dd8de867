/* How the multigrid solver lays out its memory, and the steps that it takes. Both C and OpenCL C
 * compile this.
 *
 * A grid's nodes are grouped into cells of 2 x 2. The corner of each cell is a node of the next
 * coarser grid:
 *
 *     0 1      corner  edge
 *     2 3      edge    centre
 *
 * A row of cells is stored as planes, each with one float for every cell. What every node has
 * takes four planes, so a step that works on one of the four kinds loads whole vectors, and no
 * memory that it does not need. Zeros surround every plane. */
#ifndef GF_MULTIGRID_GRIDS_H
#define GF_MULTIGRID_GRIDS_H

#ifdef __OPENCL_VERSION__
typedef long gf_float_count;
#else
#include <stdint.h>
typedef int64_t gf_float_count;
#endif

typedef struct {
    gf_float_count start; /* of the first cell's first plane */
    gf_float_count plane; /* from one to the next */
    gf_float_count row;   /* of cells, likewise */
    int width;            /* in nodes */
    int height;
} gf_grid;

enum {
    /* What the edges take from two corners each, and the centre from four. */
    GF_PLANE_WEIGHTS = 0,
    /* By how much the weights of nodes 1 to 3 fall short of 1. */
    GF_PLANE_DEFICITS = 8,
    /* The reciprocal of the diagonal, or 0 for a node that is fixed. */
    GF_PLANE_GAINS = 11,
    /* The finest grid's operator follows from its gains, so the pixels come next, by channel. */
    GF_PLANE_PIXELS = 15,

    /* On the others, (A e)(p) = leak(p) e(p) + the sum of link(p, q) (e(p) - e(q)). Written so, a
     * row that sums to 0 does so exactly. Otherwise the rounding of millions of rows would outweigh
     * a lone fixed pixel. A node holds its links to the right, and to the three nodes below it. */
    GF_PLANE_LEAKS = 15,
    GF_PLANE_LINKS = 19,
    /* For each channel, the corrections and then the right-hand sides. */
    GF_PLANE_CORRECTIONS = 35,
};

/* Each step is done to every cell of one grid, in any order. It reads only adjacent cells. */
enum {
    GF_STEP_SURVEY, /* measures the fixed pixels next to free ones: their maximum, and -minimum */
    GF_STEP_NORMALISE,
    GF_STEP_WEIGH_EDGES, /* and finds the gains of a coarser grid */
    GF_STEP_WEIGH_CENTRES,
    GF_STEP_COARSEN,
    /* On the finest grid it also measures the largest residual, and the largest last correction. */
    GF_STEP_RESTRICT,
    GF_STEP_PROLONG,
    /* On the finest grid nodes 1 and 2 are not linked, so the first of these does both, and the
     * third does both 0 and 3. */
    GF_STEP_RELAX_1,
    GF_STEP_RELAX_2,
    GF_STEP_RELAX_0,
    GF_STEP_RELAX_3,

    /* Of all four kinds of node, after each correction. */
    GF_FINEST_SWEEPS = 3,
    GF_COARSER_SWEEPS = 2,

    GF_PEAKS = 8, /* that a step measures: two for each channel */
};

typedef struct {
    int step;
    int level; /* 0 is the finest */
} gf_task;

/* By channel. The solver works on (value - origin) * scale. */
typedef struct {
    float lowest[4];
    float highest[4];
    float origin[4];
    float scale[4];
    float unscale[4];
} gf_ranges;

#endif
