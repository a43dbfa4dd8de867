#include "cpu/tiles.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "base/integers.h"
#include "base/parallel.h"

/* Amounts of work, in multiplications, of which a core does some 30 million in a millisecond. */
#define WORTH_A_THREAD 8e6
#define MOST_IN_A_TILE 1e8
#define BETWEEN_REPORTS 2e7
#define COST_OF_A_ROW 400.0 /* however short */

enum {
    TILES_PER_THREAD = 4
};

typedef struct {
    gf_cpu_lane *lane;
    const gf_pass *pass;
    const gf_tiling *tiling;
    int tile_height;
    size_t across;
    size_t count;
    double tile_work;
    size_t floats; /* from one workspace to the next */
    atomic_size_t next;
    bool stopped;
} tile_run;

int gf_strip_width(const gf_pass *pass, int samples)
{
    const size_t row = (size_t)pass->width * (size_t)pass->channels;
    const size_t strips = gf_max_size((row + (size_t)samples / 2) / (size_t)samples, 1);
    const size_t strip = gf_round_up(gf_divide_up(row, strips), GF_GRAIN);
    return (int)(gf_min_size(strip, row) / (size_t)pass->channels);
}

size_t gf_scratch_pitch(int samples)
{
    /* An odd number of cache lines spreads a column over all the sets of a cache. */
    return gf_round_up((size_t)samples + GF_GRAIN, (size_t)2 * GF_MAX_ELEMENTS) + GF_MAX_ELEMENTS;
}

static gf_rectangle tile_number(const tile_run *run, size_t number)
{
    const gf_rectangle area = run->tiling->area;
    const int x = (int)(number % run->across) * run->tiling->tile_width;
    const int y = (int)(number / run->across) * run->tile_height;
    return (gf_rectangle){area.x + x, area.y + y, gf_min(run->tiling->tile_width, area.width - x),
                          gf_min(run->tile_height, area.height - y)};
}

static void report(tile_run *run, size_t tiles_done)
{
    run->lane->unreported_work += run->tile_work;
    if (run->lane->unreported_work < BETWEEN_REPORTS || !run->pass->proceed)
        return;
    run->lane->unreported_work = 0;
    const double share = 1 - run->tiling->done_before - run->tiling->left_after;
    const double done = run->tiling->done_before + share * (double)tiles_done / (double)run->count;
    if (!run->pass->proceed(run->pass->context, done)) {
        run->stopped = true;
        atomic_store(&run->next, run->count);
    }
}

static void work(void *context, int thread)
{
    tile_run *run = context;
    const gf_buffer *buffers = run->lane->buffers;
    const gf_workspace workspace = {
        (float *)buffers[GF_BUFFER_FLOATS].memory + (size_t)thread * run->floats,
        (void **)buffers[GF_BUFFER_POINTERS].memory + (size_t)thread * run->tiling->pointers,
    };
    for (size_t number; (number = atomic_fetch_add(&run->next, 1)) < run->count;) {
        run->tiling->run(run->tiling->job, tile_number(run, number), workspace);
        if (thread == 0)
            report(run, number + 1);
    }
}

static bool reserve_workspaces(const tile_run *run, size_t threads)
{
    gf_buffer *floats = &run->lane->buffers[GF_BUFFER_FLOATS];
    const size_t size = threads * run->floats * sizeof(float);
    if (!floats->memory || size > floats->size) {
        if (!gf_buffer_reserve(floats, size, run->pass->error))
            return false;
        /* Loops compute on what lies past a row's end, and stray denormals would slow them. */
        memset(floats->memory, 0, size);
    }
    return gf_buffer_reserve(&run->lane->buffers[GF_BUFFER_POINTERS],
                             threads * run->tiling->pointers * sizeof(void *), run->pass->error);
}

bool gf_run_tiles(gf_cpu_lane *lane, const gf_pass *pass, const gf_tiling *tiling)
{
    if (tiling->area.width <= 0 || tiling->area.height <= 0)
        return true;
    const size_t height = (size_t)tiling->area.height;
    const size_t across = gf_divide_up((size_t)tiling->area.width, (size_t)tiling->tile_width);
    const double row_work = tiling->cost * (tiling->tile_width * pass->channels + COST_OF_A_ROW);
    const double strip_work = row_work * (double)height;
    const size_t threads =
        (size_t)fmin(1 + strip_work * (double)across / WORTH_A_THREAD, lane->threads);

    size_t down = 1 + (size_t)(strip_work / MOST_IN_A_TILE);
    if (threads > 1)
        down = gf_max_size(down, gf_divide_up(threads * TILES_PER_THREAD, across));
    const size_t rows = gf_max_size(gf_divide_up(height, down), (size_t)tiling->least_rows);
    const int multiple = tiling->row_multiple ? tiling->row_multiple : GF_BLOCK_ROWS;
    tile_run run = {
        .lane = lane,
        .pass = pass,
        .tiling = tiling,
        .tile_height = (int)gf_round_up(rows, (size_t)multiple),
        .across = across,
        .tile_work = row_work * (double)gf_min_size(rows, height),
        .floats = gf_round_up(tiling->floats, GF_MAX_ELEMENTS),
    };
    run.count = across * gf_divide_up(height, (size_t)run.tile_height);
    const size_t busy = gf_min_size(threads, run.count);
    if (!reserve_workspaces(&run, busy))
        return false;
    gf_run_threads((int)busy, work, &run);
    return !run.stopped;
}
