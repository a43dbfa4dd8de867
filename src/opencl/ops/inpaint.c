/* Launches the multigrid solver's steps: those of the finest grid together, and those of the
 * smallest. The host waits once in every cycle, for the peaks that tell it whether to go on. */
#include "ops/inpaint.h"

#include <string.h>

#include "opencl/ops/operation.h"
#include "ops/convert.h"

enum {
    HALO = GF_FINEST_SWEEPS + 1, /* cells around a tile of the finest grid */
    COMMON_ARGUMENTS = 4,
    MOST_CELLS_FOR_A_GROUP = 1024,
    FMA_OF_A_STEP = 100, /* for a cell and a channel: what its memory costs */
    /* The buffer starts with room for every measurement, so that none need be cleared. */
    PEAK_WORDS = GF_MOST_MEASUREMENTS * GF_PEAKS,
};

static const char *const headers[] = {"multigrid_grids.h", "reals.cl", "multigrid_steps.h", NULL};

typedef struct {
    size_t group[2];
    int rows; /* of cells, for a work-item */
} tile_shape;

typedef struct {
    gf_multigrid shared;
    gf_cl_queue *queue;
    tile_shape tile;
    gf_cl_program program;
    cl_mem memory;
    int measurements;
    int current; /* the copy of the pixels that is up to date, as its first channel */
} solver;

// clang-format off
#define RECORD(value) {&(value), sizeof(value)}
// clang-format on

/* The larger a tile, the less of it is halo. The last fits any device. */
static tile_shape choose_tile(const gf_cl_info *device, size_t most_items)
{
    static const tile_shape choices[] = {{{32, 8}, 6}, {{32, 4}, 6}, {{32, 2}, 12}, {{16, 1}, 24}};
    const tile_shape *tile = choices;
    for (; tile + 1 < choices + GF_COUNT_OF(choices); tile++) {
        const size_t items = tile->group[0] * tile->group[1];
        if (items <= most_items &&
            items * (size_t)tile->rows * 4 * sizeof(float) < device->local_memory)
            break;
    }
    return *tile;
}

/* With a work-item for each cell, and the arguments that most kernels start with. */
static gf_cl_launch launch_on(const solver *self, const char *kernel, int level)
{
    const gf_multigrid *shared = &self->shared;
    const gf_grid *grid = &shared->grids[level];
    return (gf_cl_launch){.kernel = kernel,
                          .items = {(size_t)gf_cells(grid->width), (size_t)gf_cells(grid->height)},
                          .group = {self->tile.group[0], self->tile.group[1]},
                          .needs_group = true,
                          .fma =
                              FMA_OF_A_STEP / 4.0 * grid->width * grid->height * shared->channels,
                          .done = shared->done,
                          .arguments = {{&self->memory, sizeof(cl_mem)},
                                        RECORD(grid[0]),
                                        RECORD(grid[1]),
                                        RECORD(shared->channels)}};
}

static bool run_launch(solver *self, const gf_cl_launch *launch)
{
    return gf_cl_run(self->queue, self->shared.pass, &self->program, launch);
}

static bool run_task(solver *self, gf_task task)
{
    const bool surveys = task.step == GF_STEP_SURVEY;
    const bool normalises = !surveys && task.level == 0;
    gf_cl_launch launch = launch_on(self,
                                    surveys                       ? "survey_finest"
                                    : normalises                  ? "build_finest"
                                    : task.step > GF_STEP_COARSEN ? "cycle_coarser"
                                                                  : "build_coarser",
                                    task.level);
    const cl_int detail = surveys ? GF_PEAKS * self->measurements++ : task.step;
    launch.arguments[COMMON_ARGUMENTS] = (gf_cl_argument)RECORD(detail);
    if (normalises)
        launch.arguments[COMMON_ARGUMENTS + 1] = (gf_cl_argument)RECORD(self->shared.ranges);
    return run_launch(self, &launch);
}

static bool is_in_tiles(gf_task task)
{
    return task.level == 0 && task.step > GF_STEP_COARSEN;
}

static bool run_in_tiles(solver *self)
{
    const size_t *group = self->tile.group;
    const size_t own[] = {group[0] - (size_t)2 * HALO,
                          group[1] * (size_t)self->tile.rows - (size_t)2 * HALO};
    gf_cl_launch launch = launch_on(self, "cycle_finest", 0);
    for (int i = 0; i < 2; i++)
        launch.items[i] = gf_divide_up(launch.items[i], own[i]) * group[i];
    launch.items[0] *= (size_t)self->shared.channels;
    launch.fma *= 2 * GF_FINEST_SWEEPS;
    const cl_int details[] = {GF_PEAKS * self->measurements++, self->current,
                              self->shared.pass->channels - self->current};
    for (size_t i = 0; i < GF_COUNT_OF(details); i++)
        launch.arguments[COMMON_ARGUMENTS + i] = (gf_cl_argument)RECORD(details[i]);
    self->current = details[2];
    return run_launch(self, &launch);
}

static bool suits_a_group(const gf_multigrid *shared, gf_task task)
{
    const gf_grid *grid = &shared->grids[task.level];
    return task.level > 0 && task.step > GF_STEP_COARSEN &&
           (int64_t)gf_cells(grid->width) * gf_cells(grid->height) <= MOST_CELLS_FOR_A_GROUP;
}

static bool run_in_groups(solver *self, const gf_task *tasks, int count)
{
    const gf_multigrid *shared = &self->shared;
    gf_error *error = shared->pass->error;
    cl_mem grids = NULL;
    cl_mem list = NULL;
    if (!gf_cl_table(self->queue, shared->grids, GF_MOST_GRIDS * sizeof(gf_grid) / sizeof(float),
                     &grids, error) ||
        !gf_cl_table(self->queue, tasks, (size_t)count * sizeof *tasks / sizeof(float), &list,
                     error))
        return false;
    const size_t *group = self->tile.group;
    const gf_cl_launch launch = {.kernel = "cycle_smallest",
                                 .items = {group[0], group[1] * (size_t)shared->channels},
                                 .group = {group[0], group[1]},
                                 .needs_group = true,
                                 .done = shared->done,
                                 .arguments = {GF_CL_MEMORY(self->memory), GF_CL_MEMORY(grids),
                                               GF_CL_MEMORY(list), GF_CL_INT(count)}};
    return run_launch(self, &launch);
}

static bool run_tasks(gf_multigrid *shared, const gf_task *tasks, int count)
{
    solver *self = (solver *)shared;
    bool ok = true;
    for (int i = 0, small = 0; ok && i < count; i += gf_max(small, 1)) {
        small = 0;
        while (i + small < count && suits_a_group(shared, tasks[i + small]))
            small++;
        if (small)
            ok = run_in_groups(self, tasks + i, small);
        else if (!is_in_tiles(tasks[i]))
            ok = run_task(self, tasks[i]);
        else if (tasks[i].step == GF_STEP_RESTRICT) /* the last that the tiles do */
            ok = run_in_tiles(self);
    }
    return ok;
}

static bool read_peaks(gf_multigrid *shared, float peaks[GF_PEAKS])
{
    solver *self = (solver *)shared;
    uint32_t keys[GF_MOST_MEASUREMENTS][GF_PEAKS];
    const gf_cl_readout readout = {self->memory, keys, sizeof keys};
    if (!gf_cl_read_buffers(self->queue, &readout, 1, shared->pass->error))
        return false;
    for (int i = 0; i < GF_PEAKS; i++) {
        const uint32_t key = keys[self->measurements - 1][i];
        const uint32_t bits = key >> 31 ? key & INT32_MAX : ~key;
        memcpy(&peaks[i], &bits, sizeof bits);
        if (key == 0)
            peaks[i] = -INFINITY;
    }
    return true;
}

static bool clear_grids(solver *self, gf_rectangle box)
{
    gf_multigrid *shared = &self->shared;
    const gf_pass *pass = shared->pass;
    const size_t floats = gf_multigrid_lay_out(shared, box.width, box.height, pass->channels, 2);
    for (int level = 0; level < shared->levels; level++)
        shared->grids[level].start += PEAK_WORDS;
    const size_t size = (PEAK_WORDS + floats) * sizeof(float);
    gf_cl_buffer *buffer = &self->queue->temporary[0];
    if (!gf_cl_reserve(self->queue, buffer, size, pass->error))
        return false;
    self->memory = buffer->memory;
    return GF_CL_CALL(pass->error, clEnqueueFillBuffer, self->queue->commands, self->memory,
                      &(cl_uint){0}, sizeof(cl_uint), 0, size, 0, NULL, NULL);
}

static bool fill(gf_lane *lane, const gf_pass *pass, const gf_inpainting *hole,
                 const gf_surface *from, const gf_surface *part, size_t most_items)
{
    solver self = {
        {pass, .run = run_tasks, .read_peaks = read_peaks},
        gf_cl_queue_of(lane),
        choose_tile(&gf_cl_queue_of(lane)->device->info, most_items),
        .program = gf_cl_program_for("multigrid.cl", &(gf_pass){.channels = 1}, GF_F32, GF_F32)};
    gf_cl_define(&self.program, "GROUP_X", (int)self.tile.group[0]);
    gf_cl_define(&self.program, "GROUP_Y", (int)self.tile.group[1]);
    gf_cl_define(&self.program, "ROWS", self.tile.rows);
    gf_cl_define(&self.program, "HALO", HALO);
    gf_cl_program moves = gf_cl_program_for("inpaint.cl", pass, from->sample, part->sample);
    self.program.headers = moves.headers = headers;
    const gf_surface box = gf_surface_part(from, hole->box);
    const size_t table_size = (size_t)hole->words / 2 * (size_t)box.rows;
    cl_mem bits = NULL;
    if (!clear_grids(&self, hole->box) ||
        !gf_cl_table(self.queue, hole->bits, table_size, &bits, pass->error))
        return false;
#define HOLE                                                                                       \
    GF_CL_MEMORY(self.memory), RECORD(self.shared.grids[0]), GF_CL_MEMORY(bits),                   \
        GF_CL_INT(hole->words), GF_CL_FLOAT(1 / pass->white)
    gf_cl_launch load = {.kernel = "load_box", .arguments = {GF_CL_SURFACE(&box, 0), HOLE}};
    if (!gf_cl_run_per_pixel(lane, pass, &moves, &box, &load) ||
        !gf_multigrid_solve(&self.shared, hole->tolerance))
        return false;
    self.shared.grids[0].start += self.shared.grids[0].plane * 4 * self.current;
    /* The solver added only two tables, so the queue still has the bits. */
    const int top = part->top - box.top;
    gf_cl_launch store = {.kernel = "store_box",
                          .done = self.shared.done,
                          .arguments = {GF_CL_SURFACE(&box, top), GF_CL_SURFACE(part, 0), HOLE,
                                        GF_CL_INT(top), GF_CL_INT(part->rows),
                                        RECORD(self.shared.ranges)}};
    return gf_cl_run_per_pixel(lane, pass, &moves, part, &store);
}

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const gf_rectangle area = gf_box_within(parameters, to);
    const gf_surface rows = gf_surface_part(from, (gf_rectangle){0, to->top, to->width, to->rows});
    if ((area.width < to->width || area.height < to->rows) &&
        !gf_cl_convert.run(lane, pass, &(gf_conversion){0}, &rows, to))
        return false;
    gf_note_convergence(pass, (gf_convergence){.solved = true});
    if (area.height == 0)
        return true;
    const gf_surface part = gf_surface_part(to, area);
    size_t most_items = gf_cl_queue_of(lane)->device->info.max_group;
    while (!fill(lane, pass, parameters, from, &part, most_items))
        if (!gf_cl_retry_smaller(&most_items, pass->error))
            return false;
    return true;
}

const gf_cl_operation gf_cl_inpaint = {run, gf_cl_no_margin};
