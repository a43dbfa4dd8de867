#include "ops/multigrid.h"

#include <math.h>

#include "base/integers.h"

enum {
    /* Floats in the widest vector. Steps run on to a whole one, and as many zeros follow. */
    GRAIN = 16,
    MOST_TASKS = 16 * GF_MOST_GRIDS,
};

/* Cycles do better than this, until their changes are only the rounding of the values, which is
 * below this share of them. */
static const double slowest_rate = 0.875;
static const double rounding_noise = 0x1p-17;

size_t gf_multigrid_lay_out(gf_multigrid *solver, int width, int height, int channels, int copies)
{
    gf_float_count size = 0;
    for (solver->levels = 0;; width = gf_cells(width), height = gf_cells(height)) {
        const int planes = solver->levels == 0 ? GF_PLANE_PIXELS + 4 * channels * copies
                                               : GF_PLANE_CORRECTIONS + 8 * channels;
        const gf_float_count plane =
            (gf_float_count)gf_round_up((size_t)gf_cells(width), GRAIN) + GRAIN;
        const gf_float_count row = GRAIN + planes * plane;
        solver->grids[solver->levels++] = (gf_grid){size + row + GRAIN, plane, row, width, height};
        size += (gf_cells(height) + 2) * row;
        if (width <= 1 && height <= 1)
            return (size_t)size;
    }
}

typedef struct {
    gf_task tasks[MOST_TASKS];
    int count;
} schedule;

static void add(schedule *list, int step, int level)
{
    list->tasks[list->count++] = (gf_task){step, level};
}

/* Edges come first: they are what interpolation gets most wrong. */
static void add_sweeps(schedule *list, int level)
{
    for (int i = 0; i < (level == 0 ? GF_FINEST_SWEEPS : GF_COARSER_SWEEPS); i++)
        for (int step = GF_STEP_RELAX_1; step <= GF_STEP_RELAX_3; step++)
            if (level > 0 || step == GF_STEP_RELAX_1 || step == GF_STEP_RELAX_0)
                add(list, step, level);
}

/* Builds the grids, and leaves a residual for the first cycle. */
static bool prepare(gf_multigrid *solver)
{
    const int last = solver->levels - 1;
    schedule list = {.count = 0};
    add(&list, GF_STEP_NORMALISE, 0);
    for (int level = 0; level < last; level++) {
        for (int step = GF_STEP_WEIGH_EDGES; step <= GF_STEP_COARSEN; step++)
            add(&list, step, level);
        if (level == 0) {
            add_sweeps(&list, 0);
            add(&list, GF_STEP_RESTRICT, 0);
        }
    }
    add(&list, GF_STEP_WEIGH_EDGES, last);
    return solver->run(solver, list.tasks, list.count);
}

/* Down to one node, which relaxing solves, and up again. All smoothing is on the way up, so the
 * finest grid is visited once. */
static void schedule_cycle(const gf_multigrid *solver, schedule *list)
{
    const int last = solver->levels - 1;
    for (int level = 1; level < last; level++)
        add(list, GF_STEP_RESTRICT, level);
    add(list, GF_STEP_RELAX_0, last);
    for (int level = last - 1; level >= 0; level--) {
        add(list, GF_STEP_PROLONG, level);
        add_sweeps(list, level);
    }
    add(list, GF_STEP_RESTRICT, 0);
}

/* The origin is the value nearest 0, so that a dim hole keeps its precision beside a bright one.
 * The scale is a power of two that brings all values within 1, or 4 for the very largest floats. */
static void set_range(gf_ranges *ranges, int channel, float lowest, float highest)
{
    const float origin = lowest > 0 ? lowest : highest < 0 ? highest : 0;
    int exponent = 0;
    (void)frexpf(fmaxf(highest - origin, origin - lowest), &exponent);
    exponent = gf_max(gf_min(exponent, 126), -126);
    ranges->lowest[channel] = lowest;
    ranges->highest[channel] = highest;
    ranges->origin[channel] = origin;
    ranges->scale[channel] = ldexpf(1, -exponent);
    ranges->unscale[channel] = ldexpf(1, exponent);
}

static bool find_ranges(gf_multigrid *solver)
{
    const gf_pass *pass = solver->pass;
    float peaks[GF_PEAKS];
    solver->channels = pass->channels;
    if (!solver->run(solver, &(gf_task){GF_STEP_SURVEY, 0}, 1) ||
        !solver->read_peaks(solver, peaks))
        return false;
    if (peaks[0] == -INFINITY)
        return gf_fail(pass->error, GF_ERROR_ARGUMENT,
                       "inpaint: all the pixels around the hole are NaN or infinite, so there is "
                       "nothing to fill it from");
    solver->channels = 0;
    for (int c = 0; c < pass->channels; c++) {
        const float *pair = peaks + (ptrdiff_t)2 * c;
        set_range(&solver->ranges, c, -pair[1], pair[0]);
        if (-pair[1] < pair[0])
            solver->channels = c + 1;
    }
    return true;
}

typedef struct {
    double change; /* by the last cycle, in the picture's own range; 0 before the first */
    bool settled;
} channel_state;

/* A small residual proves little in a large hole, but a cycle's correction is about the error that
 * there was before it. Errors that the coarser grids cannot show lie within a pixel or two of fixed
 * ones, where they are at most about twice the residual.
 *
 * If changes go on shrinking at some rate, all that are to come add up to rate / (1 - rate) times
 * the last. The estimate is twice that, and no less than the change itself, since a slow error may
 * still be hidden behind a fast one. */
static void judge(const gf_multigrid *solver, int channel, const float peaks[2], double tolerance,
                  channel_state *state, gf_convergence *reached)
{
    const gf_ranges *ranges = &solver->ranges;
    const double span = (double)ranges->highest[channel] - ranges->lowest[channel];
    const double residual = (double)peaks[0] * ranges->unscale[channel];
    const double change = fmax(2 * residual, (double)peaks[1] * ranges->unscale[channel]);
    const double rate = state->change > 0 ? fmin(change / state->change, slowest_rate) : 0;
    const bool stalled = rate == slowest_rate && change <= rounding_noise * span;
    const double error = stalled ? change : change * fmax(1, 2 * rate / (1 - rate));
    /* It aims at levels of the narrower of the span and white, and answers for the wider. */
    state->settled |= stalled || error <= tolerance * fmin(span, solver->pass->white) / 255;
    state->change = change;
    const double level = fmax(span, solver->pass->white) / 255;
    reached->residual = fmax(reached->residual, residual / level);
    reached->error = fmax(reached->error, error / level);
}

bool gf_multigrid_solve(gf_multigrid *solver, double tolerance)
{
    const gf_pass *pass = solver->pass;
    if (!find_ranges(solver) || (solver->channels > 0 && !prepare(solver)))
        return false;
    schedule cycle = {.count = 0};
    schedule_cycle(solver, &cycle);
    channel_state states[4] = {0};
    gf_convergence reached = {.solved = true};
    bool settled = solver->channels == 0;
    while (!settled && reached.cycles < GF_MOST_CYCLES) {
        /* Five or six cycles are usual, but any number may follow. */
        solver->done += (1 - solver->done) / 4;
        float peaks[GF_PEAKS];
        if ((pass->proceed && !pass->proceed(pass->context, solver->done)) ||
            !solver->run(solver, cycle.tasks, cycle.count) || !solver->read_peaks(solver, peaks))
            return false;
        reached = (gf_convergence){.solved = true, .cycles = reached.cycles + 1};
        settled = true;
        for (int c = 0; c < solver->channels; c++) {
            judge(solver, c, peaks + (ptrdiff_t)2 * c, tolerance, &states[c], &reached);
            settled = settled && states[c].settled;
        }
    }
    reached.fell_short = !settled || reached.error > tolerance;
    gf_note_convergence(pass, reached);
    return true;
}
