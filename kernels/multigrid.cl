/* The multigrid solver's steps, with a work-item for each cell. Groups may have any size, and one
 * program serves every picture. The kernels are apart so that each has only the registers it needs.
 */

#define GRIDS __global float *memory, gf_grid grid, gf_grid coarser, int channels, int step
#define OWN_CELL                                                                                   \
    {                                                                                              \
        memory, grid, coarser, get_global_id(0), get_global_id(1), 0, channels                     \
    }

INLINE bool exists(const cell *at)
{
    return 2 * at->x < at->grid.width && 2 * at->y < at->grid.height;
}

/* `all_peaks` is where in the memory they go. */
__kernel void measure(GRIDS, int all_peaks)
{
    __local uint group_peaks[GF_PEAKS];
    const int item = get_local_id(1) * get_local_size(0) + get_local_id(0);
    const int items = get_local_size(0) * get_local_size(1);
    for (int i = item; i < GF_PEAKS; i += items)
        group_peaks[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    peak_store peaks = group_peaks;
    cell at = OWN_CELL;
    at.peaks = &peaks;
    if (exists(&at) && step == GF_STEP_SURVEY)
        survey(&at);
    else if (exists(&at))
        restrict_residual(true, &at);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < 2 * channels; i += items)
        atomic_max((__global uint *)memory + all_peaks + i, group_peaks[i]);
}

__kernel void build_finest(GRIDS, gf_ranges ranges)
{
    cell at = OWN_CELL;
    at.ranges = &ranges;
    if (exists(&at))
        take_building_step(true, &at, step);
}

__kernel void build_coarser(GRIDS)
{
    const cell at = OWN_CELL;
    if (exists(&at))
        take_building_step(false, &at, step);
}

__kernel void cycle_finest(GRIDS)
{
    const cell at = OWN_CELL;
    if (exists(&at) && step != GF_STEP_RESTRICT)
        take_cycle_step(true, &at, step);
}

__kernel void cycle_coarser(GRIDS)
{
    const cell at = OWN_CELL;
    if (exists(&at))
        take_cycle_step(false, &at, step);
}

/* On small grids a launch takes longer than a step. So one group takes a channel through all their
 * steps of a cycle. */
__kernel void cycle_smallest(__global float *memory, __global const gf_grid *grids,
                             __global const gf_task *tasks, int count)
{
    const int channel = get_global_id(1);
    for (int i = 0; i < count; i++) {
        const gf_task task = tasks[i];
        cell at = {memory, grids[task.level], grids[task.level + 1], 0, 0, channel, channel + 1};
        const int across = (at.grid.width + 1) / 2;
        const int cells = across * ((at.grid.height + 1) / 2);
        for (int number = get_local_id(0); number < cells; number += get_local_size(0)) {
            at.x = number % across;
            at.y = number / across;
            take_cycle_step(false, &at, task.step);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
