/* STEPS steps of `laplace` on a plane. A group goes down a strip as a wave: each row that it
 * loads lets every step take one more row. "Level n" is the plane after n steps, of which a
 * work-item keeps four cells of two rows in registers. Unlike the tiles of iterate.cl, a strip
 * recomputes little, and its loads overlap its arithmetic.
 *
 * A step is symmetric, so a mirrored or wrapped halo stays one, and the border is only loaded. */

/* Loaded ahead, and stepped, in one turn of the loop. It is even. */
#define ROWS 4

/* Mapped columns serve every work-item, since a branch for the edges would wait for the load. */
INLINE float4 load_cells(__global const uchar *plane, int pitch, int4 columns, int y)
{
    __global const float *row = (__global const float *)(plane + (long)y * pitch);
    return (float4)(row[columns.x], row[columns.y], row[columns.z], row[columns.w]);
}

/* Groups take `length` rows each, and run down each plane in turn. */
__kernel GROUP_SIZE(GROUP_X, 1) void sweep(SOURCE(from), TARGET(to), int width, int height,
                                           int length, int border, float rate)
{
    /* Even and odd rows take turns in these, which saves a second barrier. */
    __local float firsts[2][STEPS][GROUP_X + 1], lasts[2][STEPS][GROUP_X + 1];
    const int item = get_local_id(0);
    const int x = (int)get_group_id(0) * (4 * GROUP_X - 2 * STEPS) - STEPS + 4 * item;
    const int parts = (height + length - 1) / length;
    const int plane = (int)get_global_id(1) / parts * height;
    const int top = (int)get_global_id(1) % parts * length, bottom = min(top + length, height);
    const bool stores = item >= STEPS / 4 && item < GROUP_X - STEPS / 4 && x < width;
    const int4 columns =
        (int4)(map_to_inside(x, width, border), map_to_inside(x + 1, width, border),
               map_to_inside(x + 2, width, border), map_to_inside(x + 3, width, border));

    float4 above[STEPS], centre[STEPS], ahead[ROWS];
    UNROLL
    for (int n = 0; n < STEPS; n++)
        above[n] = centre[n] = 0;
    UNROLL
    for (int turn = 0; turn < ROWS; turn++)
        ahead[turn] = load_cells(ROW(from, plane), from_pitch, columns,
                                 map_to_inside(top - STEPS + turn, height, border));
#pragma unroll 1
    for (int entering = top - STEPS; entering < bottom + STEPS; entering += ROWS) {
        /* One test for all, so that the usual case has no branch between its loads. */
        int coming[ROWS];
        UNROLL
        for (int turn = 0; turn < ROWS; turn++)
            coming[turn] = entering + ROWS + turn;
        if (coming[0] < 0 || coming[ROWS - 1] >= height) {
            UNROLL
            for (int turn = 0; turn < ROWS; turn++)
                coming[turn] = map_to_inside(coming[turn], height, border);
        }
        float4 rows[ROWS];
        UNROLL
        for (int turn = 0; turn < ROWS; turn++) {
            rows[turn] = ahead[turn];
            ahead[turn] = load_cells(ROW(from, plane), from_pitch, columns, coming[turn]);
        }
        UNROLL
        for (int turn = 0; turn < ROWS; turn++) {
            UNROLL
            for (int n = 0; n < STEPS; n++) {
                firsts[turn % 2][n][item] = centre[n].x;
                lasts[turn % 2][n][item + 1] = centre[n].w;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            float4 newest = rows[turn];
            UNROLL
            for (int n = 0; n < STEPS; n++) {
                const float4 cells = centre[n];
                const float4 across = (float4)(lasts[turn % 2][n][item], cells.xyz) +
                                      (float4)(cells.yzw, firsts[turn % 2][n][item + 1]);
                const float4 around = across + (above[n] + newest);
                above[n] = cells;
                centre[n] = newest;
                newest = fma((float4)rate, fma((float4)-4.0f, cells, around), cells);
            }
            const int y = entering + turn - STEPS;
            if (stores && y >= top && y < bottom)
                *(__global float4 *)(ROW(to, plane + y) + x * 4) = newest;
        }
    }
}
