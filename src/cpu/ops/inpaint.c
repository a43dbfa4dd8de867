/* Runs the multigrid solver's steps on vectors of cells.
 *
 * Consecutive steps on one grid go down it together, each a row of cells behind the one before, so
 * that it passes through the cache once. Threads take strips of rows. Each step of a strip stops
 * one row further from its neighbours, and the triangles that this leaves are filled in afterwards.
 */
#include "ops/inpaint.h"

#include <stdatomic.h>

#include "cpu/ops/operation.h"
#include "cpu/simd/planes.h"
#include "cpu/simd/reals.h"
#include "cpu/tiles.h"
#include "ops/convert.h"
#include "ops/multigrid_steps.h"

enum {
    STRIP = 1024, /* pixels that are loaded or stored at once */
    CLEARED_AT_ONCE = 1 << 12,
    COST_OF_A_STEP = 12, /* for a cell and a channel */
};

typedef struct {
    gf_multigrid shared;
    gf_cpu_lane *lane;
    const gf_inpainting *hole;
    gf_bordered source;
    const gf_surface *to;
    float *memory;
    size_t floats;
    _Atomic float *peaks;

    /* The steps that are going down a grid. */
    const gf_task *tasks;
    int count;
} solver;

INLINE void step_along(bool finest, int step, cell *at)
{
    for (at->x = 0; at->x < gf_cells(at->grid.width); at->x += (int)ELEMENTS) {
        if (step == GF_STEP_SURVEY)
            survey(at);
        else if (step <= GF_STEP_COARSEN)
            take_building_step(finest, at, step);
        else
            take_cycle_step(finest, at, step);
    }
}

static void step_row(const solver *self, gf_task task, int y, floats *peaks)
{
    const gf_multigrid *shared = &self->shared;
    cell at = {self->memory,  shared->grids[task.level],       shared->grids[task.level + 1],
               .y = y,        .end_channel = shared->channels, .ranges = &shared->ranges,
               .peaks = peaks};
/* Each gets a loop of its own, in which the step is a constant. */
#define CASE(finest, step)                                                                         \
    case 2 * (step) + (finest):                                                                    \
        step_along(finest, step, &at);                                                             \
        break;
#define CASES(step) CASE(true, step) CASE(false, step)
    switch (2 * task.step + (task.level == 0)) {
        CASE(true, GF_STEP_SURVEY)
        CASE(true, GF_STEP_NORMALISE)
        CASES(GF_STEP_WEIGH_EDGES)
        CASES(GF_STEP_WEIGH_CENTRES)
        CASES(GF_STEP_COARSEN)
        CASES(GF_STEP_RESTRICT)
        CASES(GF_STEP_PROLONG)
        CASES(GF_STEP_RELAX_1)
        CASE(false, GF_STEP_RELAX_2)
        CASES(GF_STEP_RELAX_0)
        CASE(false, GF_STEP_RELAX_3)
    }
}

static void raise_peak(_Atomic float *peak, floats values)
{
    for (int i = 0; i < ELEMENTS; i++) {
        float known = atomic_load(peak);
        while (values[i] > known && !atomic_compare_exchange_weak(peak, &known, values[i]))
            continue;
    }
}

/* Step k takes the rows from top + k * top_slope up to bottom + k * bottom_slope. */
static void run_wave(const solver *self, int top, int top_slope, int bottom, int bottom_slope)
{
    const int rows = gf_cells(self->shared.grids[self->tasks->level].height);
    floats peaks[GF_PEAKS];
    for (int i = 0; i < GF_PEAKS; i++)
        peaks[i] = splat(-INFINITY);
    for (int front = top; front < bottom + 2 * self->count; front++) {
        for (int k = 0; k < self->count; k++) {
            const int y = front - k;
            if (y >= top + k * top_slope && y < gf_min(bottom + k * bottom_slope, rows))
                step_row(self, self->tasks[k], y, peaks);
        }
    }
    for (int i = 0; i < GF_PEAKS; i++)
        raise_peak(&self->peaks[i], peaks[i]);
}

static void run_strip(const void *context, gf_rectangle strip, gf_workspace workspace)
{
    (void)workspace;
    const solver *self = context;
    const int bottom = strip.y + strip.height;
    const bool is_last = bottom == gf_cells(self->shared.grids[self->tasks->level].height);
    run_wave(self, strip.y, strip.y > 0, bottom, is_last ? 0 : -1);
}

static void run_seam(const void *context, gf_rectangle strip, gf_workspace workspace)
{
    (void)workspace;
    if (strip.y > 0)
        run_wave(context, strip.y, -1, strip.y, 1);
}

static bool run_tiles(solver *self, gf_tiling tiling)
{
    tiling.job = self;
    tiling.done_before = self->shared.done;
    tiling.left_after = 1 - self->shared.done;
    return gf_run_tiles(self->lane, self->shared.pass, &tiling);
}

static bool run_tasks(gf_multigrid *shared, const gf_task *tasks, int count)
{
    solver *self = (solver *)shared;
    for (int i = 0; i < GF_PEAKS; i++)
        atomic_store(&self->peaks[i], -INFINITY);
    for (self->tasks = tasks; self->tasks < tasks + count; self->tasks += self->count) {
        const int level = self->tasks->level;
        self->count = 1;
        while (self->tasks + self->count < tasks + count && self->tasks[self->count].level == level)
            self->count++;
        const gf_grid *grid = &shared->grids[level];
        /* Both rounds get the same strips, which are tall enough to keep the seams apart. */
        gf_tiling tiling = {.area = {0, 0, gf_cells(grid->width), gf_cells(grid->height)},
                            .tile_width = gf_cells(grid->width),
                            .least_rows = 2 * self->count + 2,
                            .row_multiple = 2,
                            .cost = COST_OF_A_STEP * self->count,
                            .run = run_strip};
        if (!run_tiles(self, tiling))
            return false;
        tiling.run = run_seam;
        if (self->count > 1 && !run_tiles(self, tiling))
            return false;
    }
    return true;
}

static bool read_peaks(gf_multigrid *shared, float peaks[GF_PEAKS])
{
    for (int i = 0; i < GF_PEAKS; i++)
        peaks[i] = atomic_load(&((solver *)shared)->peaks[i]);
    return true;
}

/* A tile's rows are pieces of the memory. */
static void clear_tile(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    (void)workspace;
    const solver *self = context;
    const size_t first = (size_t)tile.y * CLEARED_AT_ONCE;
    const size_t count = gf_min_size((size_t)tile.height * CLEARED_AT_ONCE, self->floats - first);
    memset(self->memory + first, 0, count * sizeof(float));
}

INLINE ints in_hole(const gf_inpainting *hole, int x, int y)
{
    const int bits = hole->bits[(ptrdiff_t)y * hole->words + x / GF_HOLE_BITS] >> x % GF_HOLE_BITS;
    return (bits & 1 << element_numbers()) != 0;
}

/* Moves a tile of the box into the finest grid, or the solution out of it. */
INLINE void move_tile(int colours, int channels, bool loads, const solver *self, gf_rectangle tile,
                      float *pixels)
{
    const gf_rectangle box = self->hole->box;
    const gf_grid grid = self->shared.grids[0];
    const float per_white = 1 / self->shared.pass->white;
    float *planes = pixels + (ptrdiff_t)channels * STRIP;
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        gf_rectangle row = {box.x + tile.x, box.y + y - self->source.surface->top, tile.width, 1};
        load_planes(&self->source, row, channels, pixels, planes, STRIP);
        for (int x = 0; x < tile.width; x += (int)ELEMENTS) {
            const ints hole = in_hole(self->hole, tile.x + x, y);
            float *at = planes + x;
            floats pixel[4];
            if (loads) {
                for (ptrdiff_t c = 0; c < channels; c++)
                    pixel[c] = load(at + c * STRIP);
                load_pixel(self->memory, &grid, tile.x + x, y, pixel, channels, colours < channels,
                           per_white, hole);
                continue;
            }
            solved_pixel(self->memory, &grid, tile.x + x, y, pixel, channels, colours < channels,
                         per_white, &self->shared.ranges);
            for (ptrdiff_t c = 0; c < channels; c++)
                store(at + c * STRIP, choose(hole, pixel[c], load(at + c * STRIP)));
        }
        row.y = box.y + y - self->to->top;
        if (!loads)
            store_planes(self->source.loops, self->to, row, channels, pixels, planes, STRIP);
    }
}

static void load_tile(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const solver *self = context;
    FOR_LAYOUT(self->shared.pass, move_tile, true, self, tile, workspace.floats);
}

static void store_tile(const void *context, gf_rectangle tile, gf_workspace workspace)
{
    const solver *self = context;
    FOR_LAYOUT(self->shared.pass, move_tile, false, self, tile, workspace.floats);
}

static bool fill(solver *self, gf_rectangle part)
{
    const gf_pass *pass = self->shared.pass;
    const gf_rectangle box = self->hole->box;
    gf_buffer *buffer = &self->lane->buffers[GF_BUFFER_BETWEEN];
    self->floats = gf_multigrid_lay_out(&self->shared, box.width, box.height, pass->channels, 1);
    if (!gf_buffer_reserve(buffer, self->floats * sizeof(float), pass->error))
        return false;
    self->memory = buffer->memory;

    const gf_tiling clearing = {
        .area = {0, 0, CLEARED_AT_ONCE, (int)gf_divide_up(self->floats, CLEARED_AT_ONCE)},
        .tile_width = CLEARED_AT_ONCE,
        .cost = (double)GF_COST_OF_A_PASS / pass->channels,
        .run = clear_tile};
    const gf_tiling loading = {.area = {0, 0, box.width, box.height},
                               .tile_width = gf_min(STRIP, box.width),
                               .cost = 2 * GF_COST_OF_A_PASS,
                               .floats = (size_t)2 * STRIP * (size_t)pass->channels,
                               .run = load_tile};
    gf_tiling storing = loading;
    storing.area = (gf_rectangle){0, part.y - box.y, box.width, part.height};
    storing.run = store_tile;
    return run_tiles(self, clearing) && run_tiles(self, loading) &&
           gf_multigrid_solve(&self->shared, self->hole->tolerance) && run_tiles(self, storing);
}

bool GF_FOR_ISA(gf_cpu_inpaint)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                                const gf_surface *from, const gf_surface *to)
{
    const gf_inpainting *hole = parameters;
    const gf_rectangle part = gf_box_within(hole, to);
    /* The copy is no share of the work, and progress must not run backwards after it. */
    gf_pass copying = *pass;
    copying.proceed = NULL;
    const gf_surface rows = gf_surface_part(from, (gf_rectangle){0, to->top, to->width, to->rows});
    if ((part.width < to->width || part.height < to->rows) &&
        !GF_FOR_ISA(gf_cpu_convert)(lane, &copying, &(gf_conversion){0}, &rows, to))
        return false;
    gf_note_convergence(pass, (gf_convergence){.solved = true});

    _Atomic float peaks[GF_PEAKS];
    solver self = {{pass, .run = run_tasks, .read_peaks = read_peaks},
                   gf_cpu_lane_of(lane),
                   hole,
                   {gf_cpu_lane_of(lane)->loops, pass, from},
                   to,
                   .peaks = peaks};
    return part.height == 0 || fill(&self, part);
}
