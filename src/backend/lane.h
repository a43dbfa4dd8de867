/* What a back end implements. A lane is one thread's way into a device: its scratch memory and,
 * for OpenCL, its queue. execute.c turns a plan into these operations, the same for every back end.
 *
 * Each operation takes its source surface for the whole image and applies the border at its edges.
 * A band brings enough extra rows that its false edges never reach a row that is kept.
 *
 * Any operation reads and writes any sample type. Reading is a plain conversion to float; writing
 * an integer clamps and rounds. Sources and targets do not overlap unless stated. */
#ifndef GF_LANE_H
#define GF_LANE_H

#include "backend/hits.h"
#include "filter/plan.h"

/* Rows in a lane's memory: a host pointer or a device buffer. */
typedef struct {
    void *memory;
    ptrdiff_t offset; /* bytes to the first row */
    ptrdiff_t pitch;
    gf_sample sample;
    int rows;
} gf_surface;

/* What all operations on one band share. */
typedef struct {
    int width;
    int channels;
    bool has_alpha;
    float white; /* of the input, whose range all floats keep */
    /* Only `iterate` implements GF_BORDER_KEEP; the other operations treat it as clamp. */
    gf_border border;
    const gf_plan *plan;
    /* Long operations call this now and then, on the calling thread, with the share of their work
     * that is done. False means stop and return false: `error` is already set. */
    bool (*proceed)(void *context, double done);
    void *context;
    gf_error *error;
} gf_pass;

/* Sample by sample, in this order. All zeros is a plain copy. Alpha is only scaled. */
typedef struct {
    const float *to_linear;
    bool absolute;
    float offset;
    /* With thresholds, colour is counted against them and not scaled. */
    const float *level_thresholds;
    float multiplier; /* 0 for none */
    float divisor;    /* 0 for none */
    bool canonical;   /* NaN and -0 become 0: floats on their way out */
} gf_conversion;

enum {
    GF_SCRATCH_SLOTS = 4
};

typedef struct gf_lane gf_lane;

typedef struct {
    /* Gives the lane the host's rows. The host's rows are never written to. */
    bool (*upload)(gf_lane *lane, const gf_pass *pass, const gf_image *host, gf_surface *surface);
    /* A surface to compute rows in that are bound for `host`: where possible, those very rows. */
    bool (*target)(gf_lane *lane, const gf_pass *pass, const gf_image *host, gf_surface *surface);
    /* Makes `host` hold the surface's rows; nothing to do if they are the same memory. */
    bool (*download)(gf_lane *lane, const gf_pass *pass, const gf_surface *surface,
                     const gf_image *host);
    /* Float rows that last until the slot is asked for again. */
    bool (*scratch)(gf_lane *lane, const gf_pass *pass, int slot, int rows, gf_surface *surface);

    /* In these two, row 0 of `to` is the result for row `first_row` of `from`. */
    bool (*correlate)(gf_lane *lane, const gf_pass *pass, const gf_term *term,
                      const gf_surface *from, int first_row, const gf_surface *to);
    /* `steps` iterations of a diffusion, or of a dense 3 x 3 term anchored at its centre. */
    bool (*iterate)(gf_lane *lane, const gf_pass *pass, const gf_stage *stage, int steps,
                    const gf_surface *from, int first_row, const gf_surface *to);

    /* (colour, alpha) becomes (a * colour, a) if `smoothing`, else (a * colour, 1 - a). */
    bool (*weigh)(gf_lane *lane, const gf_pass *pass, bool smoothing, const gf_surface *from,
                  const gf_surface *to);
    /* Undoes `weigh` where there is alpha, and combines the stage's float terms with its input.
     * `to` may be terms[0]. */
    bool (*finish)(gf_lane *lane, const gf_pass *pass, const gf_stage *stage,
                   const gf_surface *input, const gf_surface terms[2], const gf_surface *to);
    /* Converts `columns` pixels of each row, from `first_column` on, and leaves the rest of `to`.
     */
    bool (*convert)(gf_lane *lane, const gf_pass *pass, const gf_conversion *conversion,
                    const gf_surface *from, int first_column, int columns, const gf_surface *to);

    /* Adds to `hits` at least those of the surface's pixels that belong among the request's best,
     * counting the hits already there. They may be left unsorted. Not for peaks. */
    bool (*select)(gf_lane *lane, const gf_pass *pass, const gf_top_request *request,
                   const gf_surface *from, gf_index_map indices, gf_hits *hits);

    /* Optional, as a pair: whether every alpha is white, and making it so in place. */
    bool (*is_opaque)(gf_lane *lane, const gf_pass *pass, const gf_surface *surface);
    void (*make_opaque)(gf_lane *lane, const gf_pass *pass, const gf_surface *surface);

    void (*destroy)(gf_lane *lane);
} gf_lane_operations;

/* A back end's own lane starts with this. */
struct gf_lane {
    const gf_lane_operations *operations;
};

#endif
