/* Goes down a strip as a wave: each row that is loaded lets every step take one more row. "Level n"
 * is the picture after n steps, of which two rows are kept, as planes in the first cache.
 *
 * The conductance between two pixels is the same for both, so it is computed once. */
#include "ops/diffuse.h"

#include "cpu/ops/operation.h"
#include "cpu/simd/planes.h"
#include "cpu/tiles.h"

enum {
    STRIP = 192 - 2 * GF_MOST_DIFFUSION_STEPS, /* pixels; with its halo, whole vectors */
    COST_OF_A_STEP = 25,
    /* For each level: two rows, and what flows down into the latter from the row above it. */
    ROWS_PER_LEVEL = 3,
    /* A correctly rounded division would take most of a step. A float's bits are nearly its
     * logarithm, so this less the bits of x is 1 / x to within 5.1%. A step of third order and one
     * of Newton's then leave little more than the rounding. */
    RECIPROCAL_SEED = 0x7EF311C7,
};

typedef struct {
    gf_bordered source;
    gf_diffusion diffusion;
    gf_border border;
    const gf_surface *to;
    ptrdiff_t pitch; /* of a plane */
} diffusion;

/* What the flows between two vectors of pixels are divided by, negated. */
INLINE floats negated_divisor(int colours, const diffusion *job, const float *to, const float *from)
{
    const floats first = load(from) - load(to);
    floats squares = first * first;
    UNROLLED
    for (int c = 1; c < colours; c++) {
        const floats difference = load(from + c * job->pitch) - load(to + c * job->pitch);
        squares = multiply_add(difference, difference, squares);
    }
    return at_least(multiply_add(squares, splat(-job->diffusion.per_square), splat(-1)),
                    splat(-0x1p100F));
}

/* The seed's sign undoes the negation. */
INLINE floats conductance_of(floats minus)
{
    floats conductance = (floats)((INT32_MIN | RECIPROCAL_SEED) - (ints)minus);
    const floats error = multiply_add(minus, conductance, splat(1));
    conductance = multiply_add(conductance, multiply_add(error, error, error), conductance);
    return multiply_add(conductance, multiply_add(minus, conductance, splat(1)), conductance);
}

/* Counts a flow by the alpha of the neighbour that it comes from. */
INLINE floats by_alpha(int colours, int channels, const diffusion *job, floats flow,
                       const float *neighbour)
{
    if (channels == colours)
        return flow;
    const floats alpha = load(neighbour + colours * job->pitch) * (1 / job->source.pass->white);
    return choose(alpha == 0, splat(0), flow * alpha);
}

typedef struct {
    const float *row;
    const float *below;
    float *from_above;   /* counted by alpha; it is left ready for the next row */
    float *conductances; /* scratch, of two planes */
    float *to;
} row_step;

/* A flow's steps all wait for one another. In three loops, a core can overlap more of them. */
INLINE void step_row(int colours, int channels, const diffusion *job, row_step rows, int width)
{
    const ptrdiff_t pitch = job->pitch;
    float *rightward = rows.conductances, *downward = rightward + pitch;
    for (ptrdiff_t x = 0; x < width; x += ELEMENTS) {
        const floats right = negated_divisor(colours, job, rows.row + x, rows.row + x + 1);
        const floats down = negated_divisor(colours, job, rows.row + x, rows.below + x);
        store(rightward + x, right);
        store(downward + x, down);
    }
    for (ptrdiff_t x = 0; x < width; x += ELEMENTS) {
        store(rightward + x, conductance_of(load(rightward + x)));
        store(downward + x, conductance_of(load(downward + x)));
    }
    for (ptrdiff_t x = 0; x < width; x += ELEMENTS) {
        const float *centre = rows.row + x;
        const floats left = load(rightward + x - 1), right = load(rightward + x),
                     below = load(downward + x);
        UNROLLED
        for (int c = 0; c < colours; c++) {
            const ptrdiff_t at = c * pitch + x;
            const floats own = load(rows.row + at), flow = (load(rows.below + at) - own) * below;
            const floats across = by_alpha(colours, channels, job,
                                           (load(rows.row + at + 1) - own) * right, centre + 1) -
                                  by_alpha(colours, channels, job,
                                           (own - load(rows.row + at - 1)) * left, centre - 1);
            const floats down =
                by_alpha(colours, channels, job, flow, rows.below + x) - load(rows.from_above + at);
            store(rows.from_above + at, by_alpha(colours, channels, job, flow, centre));
            store(rows.to + at, multiply_add(splat(job->diffusion.rate), across + down, own));
        }
        if (channels > colours)
            store(rows.to + colours * pitch + x, load(centre + colours * pitch));
    }
}

/* Undoes the step where the border holds pixels. `place` is the row's, in the source. */
static void hold_border(const diffusion *job, gf_rectangle place, const float *before, float *after)
{
    const gf_surface *from = job->source.surface;
    const int frame = job->border == GF_BORDER_KEEP;
    gf_rectangle moving = {place.x - frame, place.y - frame, place.width, 1};
    if (!gf_cut_rectangle(&moving, from->width - 2 * frame, from->rows - 2 * frame))
        moving = (gf_rectangle){place.x - frame, 0, 0, 0};
    const int first = moving.x + frame - place.x;
    const int end = first + moving.width;
    for (int c = 0; c < from->channels; c++, before += job->pitch, after += job->pitch) {
        memcpy(after, before, (size_t)first * sizeof *after);
        memcpy(after + end, before + end, (size_t)(place.width - end) * sizeof *after);
    }
}

/* Each step spoils one more pixel at either end of a row, and one more row at the top, which is
 * just the halo. So every level simply takes whole rows, from the first on. */
INLINE void diffuse_tile(int colours, int channels, const diffusion *job, gf_rectangle tile,
                         float *scratch)
{
    const int steps = job->diffusion.steps;
    const ptrdiff_t size = channels * job->pitch;
    float *pixels = scratch;
    float *conductances = scratch + size;
    float *levels = conductances + 2 * job->pitch;
    const gf_rectangle first = {tile.x - steps,
                                job->to->top - job->source.surface->top + tile.y - steps,
                                tile.width + 2 * steps, 1};
    for (int entering = 0; entering < tile.height + 2 * steps; entering++) {
        gf_rectangle place = first;
        place.y += entering;
        float *newest = levels + entering % 2 * size;
        load_planes(&job->source, place, channels, pixels, newest, job->pitch);
        for (int level = 0; level < gf_min(steps, entering); level++) {
            const int y = entering - 1 - level;
            float *own = levels + level * (ROWS_PER_LEVEL * size);
            const row_step rows = {own + y % 2 * size, newest, own + 2 * size, conductances,
                                   own + (ROWS_PER_LEVEL + y % 2) * size};
            step_row(colours, channels, job, rows, first.width);
            place.y = first.y + y;
            if (job->border == GF_BORDER_KEEP || job->border == GF_BORDER_ZERO)
                hold_border(job, place, rows.row, rows.to);
            newest = rows.to;
        }
        const gf_rectangle done = {tile.x, tile.y + entering - 2 * steps, tile.width, 1};
        if (done.y >= tile.y)
            store_planes(job->source.loops, job->to, done, channels, pixels, newest + steps,
                         job->pitch);
    }
}

static void run_tile(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const diffusion job = *(const diffusion *)context; /* which no store can alias */
    FOR_LAYOUT(job.source.pass, diffuse_tile, &job, tile, workspace.floats);
}

bool GF_FOR_ISA(gf_cpu_diffuse)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                                const gf_surface *from, const gf_surface *to)
{
    gf_cpu_lane *self = gf_cpu_lane_of(lane);
    const gf_diffusion *steps = parameters;
    gf_pass loading = *pass;
    loading.border = steps->halo_border;
    const diffusion job = {{self->loops, &loading, from},
                           *steps,
                           pass->border,
                           to,
                           STRIP + 2 * GF_MOST_DIFFUSION_STEPS + GF_MAX_ELEMENTS};
    const gf_tiling tiling = {
        .area = {0, 0, to->width, to->rows},
        .tile_width = gf_min(STRIP, to->width),
        .least_rows = 16 * steps->steps,
        .cost = COST_OF_A_STEP * steps->steps,
        .floats =
            (size_t)(((1 + ROWS_PER_LEVEL * (steps->steps + 1)) * pass->channels + 2) * job.pitch),
        .run = run_tile,
        .job = &job,
    };
    return gf_run_tiles(self, pass, &tiling);
}
