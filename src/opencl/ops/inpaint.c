/* A launch for each of the multigrid solver's steps. The host waits once in every cycle, for the
 * peaks that tell it whether to go on. */
#include "ops/inpaint.h"

#include <string.h>

#include "opencl/ops/operation.h"
#include "ops/convert.h"

enum {
    MOST_CELLS_FOR_A_GROUP = 1024,
    FMA_OF_A_STEP = 100, /* for a cell and a channel: what its memory costs */
    /* The buffer starts with room for every measurement, so that none need be cleared. */
    PEAK_WORDS = GF_MOST_MEASUREMENTS * GF_PEAKS,
};

static const char *const headers[] = {"multigrid_grids.h", "reals.cl", "multigrid_steps.h", NULL};

typedef struct {
    gf_multigrid shared;
    gf_cl_queue *queue;
    cl_mem memory;
    gf_cl_program program;
    int measurements;
} solver;

// clang-format off
#define RECORD(value) {&(value), sizeof(value)}
// clang-format on

static bool run_task(solver *self, gf_task task)
{
    const gf_multigrid *shared = &self->shared;
    const gf_grid *grid = &shared->grids[task.level];
    const bool finest = task.level == 0;
    gf_cl_launch launch = {
        .items = {(size_t)gf_cells(grid->width), (size_t)gf_cells(grid->height)},
        .group = {64, 4},
        .fma = FMA_OF_A_STEP / 4.0 * grid->width * grid->height * shared->channels,
        .done = shared->done,
        .arguments = {GF_CL_MEMORY(self->memory), RECORD(grid[0]), RECORD(grid[1]),
                      GF_CL_INT(shared->channels), GF_CL_INT(task.step)}};
    gf_cl_argument *extra = &launch.arguments[5];
    const cl_int peaks = self->measurements * GF_PEAKS;
    if (finest && (task.step == GF_STEP_SURVEY || task.step == GF_STEP_RESTRICT)) {
        launch.kernel = "measure";
        *extra = (gf_cl_argument)RECORD(peaks);
        self->measurements++;
    } else if (task.step > GF_STEP_COARSEN) {
        launch.kernel = finest ? "cycle_finest" : "cycle_coarser";
    } else if (finest) {
        launch.kernel = "build_finest";
        *extra = (gf_cl_argument)RECORD(shared->ranges);
    } else {
        launch.kernel = "build_coarser";
    }
    return gf_cl_run(self->queue, shared->pass, &self->program, &launch);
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
    const gf_cl_launch launch = {.kernel = "cycle_smallest",
                                 /* One group across, whatever size the device allows. */
                                 .items = {1, (size_t)shared->channels},
                                 .group = {256, 1},
                                 .done = shared->done,
                                 .arguments = {GF_CL_MEMORY(self->memory), GF_CL_MEMORY(grids),
                                               GF_CL_MEMORY(list), GF_CL_INT(count)}};
    return gf_cl_run(self->queue, shared->pass, &self->program, &launch);
}

static bool run_tasks(gf_multigrid *shared, const gf_task *tasks, int count)
{
    solver *self = (solver *)shared;
    for (int i = 0; i < count;) {
        int small = 0;
        while (i + small < count && suits_a_group(shared, tasks[i + small]))
            small++;
        if (!(small ? run_in_groups(self, tasks + i, small) : run_task(self, tasks[i])))
            return false;
        i += gf_max(small, 1);
    }
    return true;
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
    const size_t floats = gf_multigrid_lay_out(shared, box.width, box.height, pass->channels);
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
                 const gf_surface *from, const gf_surface *part)
{
    solver self = {
        {pass, .run = run_tasks, .read_peaks = read_peaks},
        gf_cl_queue_of(lane),
        .program = gf_cl_program_for("multigrid.cl", &(gf_pass){.channels = 1}, GF_F32, GF_F32)};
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
    return fill(lane, pass, parameters, from, &part);
}

const gf_cl_operation gf_cl_inpaint = {run, gf_cl_no_margin};
