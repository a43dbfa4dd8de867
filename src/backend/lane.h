/* What a back end implements. A lane is one thread's way into a device: its slots of memory and,
 * for OpenCL, its queue. execute.c runs a plan through these calls, the same for every back end. */
#ifndef GF_LANE_H
#define GF_LANE_H

#include <math.h>

#include "backend/peaks.h"
#include "backend/tally.h"
#include "plan/operation.h"

/* Some rows of an image, in a lane's memory: a host pointer or a device buffer. */
typedef struct {
    void *memory;
    ptrdiff_t offset; /* bytes to the first row */
    ptrdiff_t pitch;
    gf_sample sample;
    int rows;
    int width;
    int channels;
    int top; /* the first row's number in the whole image */
} gf_surface;

/* `area` is in the whole image, and lies within the surface. */
static inline gf_surface gf_surface_part(const gf_surface *whole, gf_rectangle area)
{
    gf_surface part = *whole;
    part.offset += (area.y - whole->top) * whole->pitch +
                   (ptrdiff_t)area.x * whole->channels * (ptrdiff_t)gf_sample_size(whole->sample);
    part.rows = area.height;
    part.width = area.width;
    part.top = area.y;
    return part;
}

/* How far the iterative solvers of a job got. All zeros stands for none having run. */
typedef struct {
    bool solved;
    bool fell_short; /* of the accuracy that it promises */
    int cycles;
    double residual; /* in 8-bit levels */
    double error;    /* the estimated distance from the solution, likewise */
} gf_convergence;

/* Keeps the worst of each, so that a band that is computed twice reports no more than once. */
static inline void gf_convergence_merge(gf_convergence *all, const gf_convergence *one)
{
    all->solved |= one->solved;
    all->fell_short |= one->fell_short;
    if (one->cycles > all->cycles)
        all->cycles = one->cycles;
    if (one->residual > all->residual || isnan(one->residual))
        all->residual = one->residual;
    if (one->error > all->error || isnan(one->error))
        all->error = one->error;
}

/* What one call of an operation knows besides its surfaces. */
typedef struct {
    /* Of the first input. */
    int width;
    int channels;
    bool has_alpha;
    float white; /* of the plan's input, whose range all floats keep */
    /* GF_BORDER_KEEP counts as clamp, unless the operation says that it applies it. */
    gf_border border;
    const gf_plan *plan;
    /* Long operations call this now and then, on the calling thread, with the share of their work
     * that is done. False means stop and return false: `error` is already set. */
    bool (*proceed)(void *context, double done);
    void *context;
    gf_error *error;
    gf_convergence *convergence; /* see gf_note_convergence */
} gf_pass;

/* A pixel whose alpha is no more than this is never listed or counted. */
static inline float gf_hidden_alpha(const gf_pass *pass)
{
    return pass->white > 1 ? 0.5F : 0;
}

/* A solver calls this when it stops, on the calling thread. */
static inline void gf_note_convergence(const gf_pass *pass, gf_convergence reached)
{
    if (pass->convergence)
        gf_convergence_merge(pass->convergence, &reached);
}

typedef struct gf_lane gf_lane;

/* An operation on one back end: it fills `to` from its inputs, from[0] and on.
 *
 * It takes an input for the whole image, and applies the border at its edges. An input brings
 * enough extra rows that its false edges never reach a row of `to`. Where a stage has no halo and
 * does not move rows, its inputs hold just the rows of `to`.
 *
 * It reads and writes any sample type. Reading is a plain conversion to float; writing an integer
 * clamps and rounds. `to` overlaps no input, unless the operation works in place. */
typedef bool gf_implementation(gf_lane *lane, const gf_pass *pass, const void *parameters,
                               const gf_surface *from, const gf_surface *to);

typedef struct {
    /* Rows that last until the slot is asked for again. */
    bool (*reserve)(gf_lane *lane, const gf_pass *pass, int slot, const gf_layout *layout,
                    gf_surface *surface);
    /* NULL for a lane whose surfaces are host memory. */
    bool (*upload)(gf_lane *lane, const gf_pass *pass, const gf_image *host,
                   const gf_surface *surface);
    bool (*download)(gf_lane *lane, const gf_pass *pass, const gf_surface *surface,
                     const gf_image *host);

    /* NULL for an operation that it lacks. Every lane has `convert`, for any part of a surface. */
    gf_implementation *(*find)(const gf_lane *lane, const gf_operation *operation);

    /* Adds to `hits` at least those of the surface's pixels that belong among the request's best,
     * counting the hits already there. They may be left unsorted. Not for peaks. */
    bool (*select)(gf_lane *lane, const gf_pass *pass, const gf_top_request *request,
                   const gf_surface *from, gf_index_map indices, gf_hits *hits);

    /* Adds the crests in `rows` to the search, and finishes those rows. The surface also has the
     * row above them and the one below, where the picture does. */
    bool (*find_peaks)(gf_lane *lane, const gf_pass *pass, const gf_surface *from, gf_rows rows,
                       gf_peak_search *search);

    /* Sets `tally` to that of the surface. */
    bool (*tally)(gf_lane *lane, const gf_pass *pass, const gf_surface *from, gf_tally *tally);

    /* Optional, as a pair: whether every alpha is white, and making it so in place. */
    bool (*is_opaque)(gf_lane *lane, const gf_pass *pass, const gf_surface *surface);
    void (*make_opaque)(gf_lane *lane, const gf_pass *pass, const gf_surface *surface);

    void (*destroy)(gf_lane *lane);
} gf_lane_operations;

/* A back end's own lane starts with this. */
struct gf_lane {
    const gf_lane_operations *operations;
    gf_lane *stand_in; /* a lane in host memory, for the operations that this one lacks */
};

/* Between images and the surfaces of a lane in host memory. */
static inline gf_surface gf_host_surface(const gf_image *image, int top)
{
    const gf_layout *layout = &image->layout;
    return (gf_surface){
        image->pixels,    0,  image->stride, layout->sample, layout->height, layout->width,
        layout->channels, top};
}

static inline gf_image gf_host_image(const gf_surface *surface)
{
    return (gf_image){{surface->width, surface->rows, surface->channels, false, surface->sample},
                      (uint8_t *)surface->memory + surface->offset,
                      surface->pitch};
}

#endif
