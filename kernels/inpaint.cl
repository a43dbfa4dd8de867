/* Moves a box of pixels into the multigrid solver's finest grid, and its solution out again. */

#define HOLE                                                                                       \
    __global float *memory, gf_grid grid, __global const ushort *bits, int words, float per_white

INLINE int in_hole(__global const ushort *bits, int words, int x, int y)
{
    return bits[(long)y * words + x / 16] >> x % 16 & 1;
}

__kernel void load_box(SOURCE(from), HOLE)
{
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    if (x >= grid.width || y >= grid.height)
        return;
    float pixel[CHANNELS];
    read_pixel(pixel, ROW(from, y), x, FROM_SIZE);
    load_pixel(memory, &grid, x, y, pixel, CHANNELS, HAS_ALPHA, per_white,
               in_hole(bits, words, x, y));
}

/* Both surfaces start at row `top` of the box. */
__kernel void store_box(SOURCE(from), TARGET(to), HOLE, int top, int rows, gf_ranges ranges)
{
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    if (x >= grid.width || y >= rows)
        return;
    float pixel[CHANNELS];
    if (in_hole(bits, words, x, top + y))
        solved_pixel(memory, &grid, x, top + y, pixel, CHANNELS, HAS_ALPHA, per_white, &ranges);
    else
        read_pixel(pixel, ROW(from, y), x, FROM_SIZE);
    write_pixel(ROW(to, y), x, pixel);
}
