/* The multigrid solver's steps. One program serves every picture. The host defines:
 *   GROUP_X, GROUP_Y   the size of every group
 *   ROWS, HALO         for cycle_finest: a work-item's cells, and those around a tile's own */

#define KERNEL __kernel GROUP_SIZE(GROUP_X, GROUP_Y) void
#define ITEMS (GROUP_X * GROUP_Y)
#define GRIDS __global float *memory, gf_grid grid, gf_grid coarser, int channels
// clang-format off
#define OWN_CELL {memory, grid, coarser, get_global_id(0), get_global_id(1), 0, channels}
// clang-format on

INLINE int item_number(void)
{
    return get_local_id(1) * GROUP_X + get_local_id(0);
}

INLINE bool exists(const cell *at)
{
    return 2 * at->x < at->grid.width && 2 * at->y < at->grid.height;
}

INLINE void clear_peaks(__local uint *peaks)
{
    if (item_number() < GF_PEAKS)
        peaks[item_number()] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* `place` is where in the memory those of all groups meet. */
INLINE void share_peaks(__local const uint *peaks, __global float *memory, int place)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item_number() < GF_PEAKS)
        atomic_max((__global uint *)memory + place + item_number(), peaks[item_number()]);
}

/* These have a work-item for each cell. They are apart so that each takes only the registers that
 * it needs. */

KERNEL survey_finest(GRIDS, int peaks_place)
{
    __local uint group_peaks[GF_PEAKS];
    peak_store peaks = group_peaks;
    clear_peaks(peaks);
    cell at = OWN_CELL;
    at.peaks = &peaks;
    if (exists(&at))
        survey(&at);
    share_peaks(peaks, memory, peaks_place);
}

KERNEL build_finest(GRIDS, int step, gf_ranges ranges)
{
    cell at = OWN_CELL;
    at.ranges = &ranges;
    if (exists(&at))
        take_building_step(true, &at, step);
}

KERNEL build_coarser(GRIDS, int step)
{
    const cell at = OWN_CELL;
    if (exists(&at))
        take_building_step(false, &at, step);
}

KERNEL cycle_coarser(GRIDS, int step)
{
    const cell at = OWN_CELL;
    if (exists(&at))
        take_cycle_step(false, &at, step);
}

/* On small grids a launch takes longer than a step. So one group takes a channel through all their
 * steps of a cycle. */
KERNEL cycle_smallest(__global float *memory, __global const gf_grid *grids,
                      __global const gf_task *tasks, int count)
{
    const int channel = get_global_id(1) / GROUP_Y;
    for (int i = 0; i < count; i++) {
        const gf_task task = tasks[i];
        cell at = {memory, grids[task.level], grids[task.level + 1], 0, 0, channel, channel + 1};
        const int across = (at.grid.width + 1) / 2;
        const int cells = across * ((at.grid.height + 1) / 2);
        for (int number = item_number(); number < cells; number += ITEMS) {
            at.x = number % across;
            at.y = number / across;
            take_cycle_step(false, &at, task.step);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

/* All that a cycle does on the finest grid, in one pass over memory. A work-item keeps a column of
 * cells in registers, and a copy in the group's tile for its neighbours. Each relaxation spoils one
 * more node at the tile's edges, and restriction reads two beyond a corner, which makes the halo.
 *
 * Tiles overlap, so the pixels move from one copy of them to another. */

#define NODES (2 * ROWS)
#define TILE_ROWS (NODES * GROUP_Y)

typedef float tile_row[2][GROUP_X];

/* Coordinates count from the work-item's first node. */
INLINE __local float *in_tile(__local tile_row *tile, int x, int y)
{
    int row = (int)get_local_id(1) * NODES + y;
    int column = (int)get_local_id(0) + (x >> 1);
    if (y < 0 || y >= NODES)
        row = clamp(row, 0, TILE_ROWS - 1);
    if (x < 0 || x > 1)
        column = clamp(column, 0, GROUP_X - 1);
    return &tile[row][x & 1][column];
}

INLINE float value_at(float own[NODES][2], __local tile_row *tile, int x, int y)
{
    return x >= 0 && x < 2 && y >= 0 && y < NODES ? own[y][x] : *in_tile(tile, x, y);
}

INLINE float laplacian_in_tile(const cell *first, float own[NODES][2], __local tile_row *tile,
                               int x, int y)
{
    return laplacian_of(first, x, y, own[y][x], value_at(own, tile, x - 1, y),
                        value_at(own, tile, x + 1, y), value_at(own, tile, x, y - 1),
                        value_at(own, tile, x, y + 1));
}

INLINE void show(float own[NODES][2], __local tile_row *tile)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int y = 0; y < NODES; y++) {
        *in_tile(tile, 0, y) = own[y][0];
        *in_tile(tile, 1, y) = own[y][1];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* Cells beyond the grid become those of its frame of zeros. */
INLINE cell cell_below(cell first, int rows)
{
    first.x = clamp(first.x, -1, (first.grid.width + 1) / 2);
    first.y = clamp(first.y + rows, -1, (first.grid.height + 1) / 2);
    return first;
}

INLINE bool is_result(const cell *first, int rows)
{
    const int x = get_local_id(0);
    const int y = get_local_id(1) * ROWS + rows;
    const cell at = cell_below(*first, rows);
    return x >= HALO && x < GROUP_X - HALO && y >= HALO && y < ROWS * GROUP_Y - HALO && exists(&at);
}

INLINE void smooth_tile(const cell *first, float gains[NODES][2], float own[NODES][2],
                        __local tile_row *tile)
{
    show(own, tile);
    for (int sweep = 0; sweep < GF_FINEST_SWEEPS; sweep++) {
        UNROLL
        for (int upper_x = 1; upper_x >= 0; upper_x--) {
            UNROLL
            for (int y = 0; y < NODES; y++) {
                const int x = upper_x ^ (y & 1);
                own[y][x] = fma(gains[y][x], laplacian_in_tile(first, own, tile, x, y), own[y][x]);
            }
            UNROLL
            for (int y = 0; y < NODES; y++)
                *in_tile(tile, upper_x ^ (y & 1), y) = own[y][upper_x ^ (y & 1)];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
}

INLINE void restrict_tile(const cell *first, int channel, float gains[NODES][2],
                          float own[NODES][2], __local tile_row *tile)
{
    float residuals[NODES][2];
    UNROLL
    for (int y = 0; y < NODES; y++) {
        residuals[y][0] = gains[y][0] > 0 ? laplacian_in_tile(first, own, tile, 0, y) : 0;
        residuals[y][1] = gains[y][1] > 0 ? laplacian_in_tile(first, own, tile, 1, y) : 0;
    }
    show(residuals, tile);
    /* No load waits behind a branch or a store, so that all are under way at once. */
    float sums[ROWS];
    float residual = 0;
    float correction = 0;
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        const cell at = cell_below(*first, row);
        float window[9];
        FOR_WINDOW (i)
            window[i] = value_at(residuals, tile, DX(i), 2 * row + DY(i));
        /* The frame has no row above it. */
        cell inside = at;
        inside.y = max(at.y, 0);
        sums[row] = gather(&inside, window);
        residual = larger(residual, is_result(first, row) ? largest_residual(window) : 0);
        correction = larger(correction, size_of(get_coarser(&at, unknowns(false, channel), 0, 0)));
    }
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        const cell at = cell_below(*first, row);
        if (is_result(first, row))
            set_coarser(&at, right_sides(channel), sums[row]);
    }
    note(first->peaks, 2 * channel, residual);
    note(first->peaks, 2 * channel + 1, correction);
}

/* A group has one channel. Those of a tile are adjacent, and find its weights in the cache. `from`
 * is the copy that has the pixels, and `to` the other, each as its first channel. Before the first
 * cycle the corrections are 0. */
KERNEL cycle_finest(GRIDS, int peaks_place, int from, int to)
{
    __local tile_row tile[TILE_ROWS];
    __local uint group_peaks[GF_PEAKS];
    peak_store peaks = group_peaks;
    clear_peaks(peaks);
    const int channel = (int)get_group_id(0) % channels;
    const int across = (int)get_group_id(0) / channels;
    const int down = get_global_id(1) / GROUP_Y;
    cell first = OWN_CELL;
    first.x = across * (GROUP_X - 2 * HALO) - HALO + (int)get_local_id(0);
    first.y = down * (ROWS * GROUP_Y - 2 * HALO) - HALO + (int)get_local_id(1) * ROWS;
    first.peaks = &peaks;

    float gains[NODES][2];
    float own[NODES][2];
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        const cell at = cell_below(first, row);
        float corrections[4];
        interpolate(true, &at, channel, corrections);
        FOR_NODES (n) {
            const int x = n & 1;
            const int y = n >> 1;
            gains[2 * row + y][x] = get(&at, GF_PLANE_GAINS, x, y);
            own[2 * row + y][x] = get(&at, unknowns(true, from + channel), x, y) + corrections[n];
        }
    }
    smooth_tile(&first, gains, own, tile);
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        const cell at = cell_below(first, row);
        FOR_NODES (n)
            if (is_result(&first, row))
                set(&at, unknowns(true, to + channel), n & 1, n >> 1,
                    own[2 * row + (n >> 1)][n & 1]);
    }
    restrict_tile(&first, channel, gains, own, tile);
    share_peaks(peaks, memory, peaks_place);
}
