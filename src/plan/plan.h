/* A chain made ready for one image: a list of stages, each of which is an operation, its parameters
 * and its inputs. The plan holds every decision that can change a pixel. Directions and sizes are
 * those of the stored picture. */
#ifndef GF_PLAN_H
#define GF_PLAN_H

#include "base/orientation.h"

typedef enum {
    GF_BORDER_CLAMP,
    GF_BORDER_REFLECT,
    GF_BORDER_MIRROR,
    GF_BORDER_WRAP,
    GF_BORDER_ZERO,
    GF_BORDER_KEEP,
} gf_border;

/* How far a window extends from the pixel being computed. */
typedef struct {
    int left;
    int right;
    int up;
    int down;
} gf_reach;

/* From `top` up to, but without, `bottom`. */
typedef struct {
    int top;
    int bottom;
} gf_rows;

/* A part of the source, in its pixels. */
typedef struct {
    double x;
    double y;
    double width;
    double height;
} gf_area;

/* An image that a plan computes, by the number of the stage that makes it. 0 stands for none. */
typedef int gf_value;

enum {
    GF_SOURCE = 1, /* the job's input */
    GF_MAX_INPUTS = 3,
    GF_MAX_STAGES = 1024,
};

/* Where a lane holds a value. Those below GF_SCRATCH_SLOTS serve one value after another. */
enum {
    GF_SCRATCH_SLOTS = 8,
    GF_SLOT_SOURCE = GF_SCRATCH_SLOTS,
    GF_SLOT_OUTPUT,
    GF_SLOTS,
};

typedef struct gf_operation gf_operation;

typedef struct {
    const gf_operation *operation; /* NULL for the source, and for the head of a repeat */
    const void *parameters;
    gf_value inputs[GF_MAX_INPUTS];
    gf_layout layout; /* of the whole result */
    gf_reach reach;   /* of one step */
    int steps;        /* that the operation takes in one call; 0 counts as 1 */
    bool zero_border; /* in place of the plan's border, which must not be one that wraps */

    /* The planner fills in the rest. */
    bool has_alpha; /* whether the operation is to treat its input's last channel as such */
    int halo;       /* rows of the inputs that affect a result, above it and below */
    double cost;    /* of a sample of the result, in multiplications */
    gf_area view;   /* what the result shows */
    double spread;  /* rows of the source that affect a result, above it and below */
    int slot;
    bool in_place; /* it overwrites the input that has its slot */

    /* After the operation: */
    gf_value kept; /* pixels within `frame` of the edges are copied from this value */
    gf_reach frame;
    bool restores_alpha; /* alpha is made white */

    /* A repeat is a head and the stages up to its `last`. The head's value is its input in the
     * first round, and what `last` made of it in each further one. */
    gf_value head; /* of the repeat that this stage lies in */
    gf_value last;
    int rounds;
    int growth; /* the halo of one round */
} gf_stage;

typedef struct {
    gf_stage *stages; /* by their values */
    int end;          /* the value after the last */
    gf_value result;  /* unrounded: what brightness is computed from */
    gf_value output;  /* may be `result`, if nothing wants that unrounded */
    int overlap;      /* rows of the result that a band also needs above and below its own */
} gf_sequence;

/* Many threads may read a plan. It refers to its chain, which must outlive it. */
typedef struct {
    gf_layout input;
    gf_layout output;
    gf_sample ranked; /* of the unrounded result: the input's own if no filter computes with it */
    gf_area view;     /* what the output shows */
    gf_orientation orientation;
    gf_border border;
    bool copies; /* the output is the input, bit for bit */

    gf_sequence general;
    /* A shorter way to the same bits where all alpha is white. It has no stages if none is known.
     */
    gf_sequence opaque;
    struct gf_plan_block *blocks; /* the stages' parameters */
} gf_plan;

void gf_plan_free(gf_plan *plan);

static inline gf_layout gf_plan_ranked_layout(const gf_plan *plan)
{
    gf_layout layout = plan->output;
    layout.sample = plan->ranked;
    return layout;
}

#endif
