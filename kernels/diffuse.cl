/* Up to HALO steps on a tile. A work-item keeps ROWS pixels of one column in registers, and sees
 * its neighbours through local memory. Each step spoils one more pixel at the tile's edges. */

#define TILE_ROWS (GROUP_Y * ROWS)

#define TILE(name) __local float name[CHANNELS][TILE_ROWS][GROUP_X]

/* The flow into `pixel`, before any alpha. That into `neighbour` is the same but for its sign. */
INLINE void find_flow(float *flow, const float *pixel, const float *neighbour, float per_square)
{
    UNROLL
    for (int c = 0; c < COLORS; c++)
        flow[c] = neighbour[c] - pixel[c];
    float squares = flow[0] * flow[0];
    UNROLL
    for (int c = 1; c < COLORS; c++)
        squares = fma(flow[c], flow[c], squares);
    const float conductance = 1.0f / fma(squares, per_square, 1.0f);
    UNROLL
    for (int c = 0; c < COLORS; c++)
        flow[c] *= conductance;
}

/* Counts a flow by the alpha of the neighbour that it comes from. */
INLINE float by_alpha(float flow, const float *neighbour, float per_white)
{
    const float alpha = neighbour[CHANNELS - 1] * per_white;
    return !HAS_ALPHA ? flow : alpha == 0 ? 0.0f : flow * alpha;
}

INLINE void look_at(float *pixel, TILE(shared), int x, int y)
{
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        pixel[c] = shared[c][y][x];
}

/* `moving` has a bit for each of the work-item's pixels that the border does not hold. */
INLINE void take_step(float pixels[ROWS][CHANNELS], TILE(shared), uint moving, float rate,
                      float per_square, float per_white)
{
    const int x = get_local_id(0), top = get_local_id(1) * ROWS;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int i = 0; i < ROWS * CHANNELS; i++)
        shared[i % CHANNELS][top + i / CHANNELS][x] = pixels[i / CHANNELS][i % CHANNELS];
    barrier(CLK_LOCAL_MEM_FENCE);

    float above[CHANNELS], last[CHANNELS], from_above[COLORS];
    look_at(above, shared, x, max(top - 1, 0));
    look_at(last, shared, x, min(top + ROWS, TILE_ROWS - 1));
    find_flow(from_above, above, pixels[0], per_square);
    UNROLL
    for (int c = 0; c < COLORS; c++)
        from_above[c] = by_alpha(from_above[c], above, per_white);
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        float *pixel = pixels[r];
        const float *below = r + 1 < ROWS ? pixels[r + 1] : last;
        float left[CHANNELS], right[CHANNELS], flows[3][COLORS];
        look_at(left, shared, max(x - 1, 0), top + r);
        look_at(right, shared, min(x + 1, GROUP_X - 1), top + r);
        find_flow(flows[0], left, pixel, per_square);
        find_flow(flows[1], pixel, right, per_square);
        find_flow(flows[2], pixel, below, per_square);
        UNROLL
        for (int c = 0; c < COLORS; c++) {
            const float across =
                by_alpha(flows[1][c], right, per_white) - by_alpha(flows[0][c], left, per_white);
            const float down = by_alpha(flows[2][c], below, per_white) - from_above[c];
            from_above[c] = by_alpha(flows[2][c], pixel, per_white);
            if (moving >> r & 1)
                pixel[c] = fma(rate, across + down, pixel[c]);
        }
    }
}

/* Row 0 of `to` is row `first_row` of `from`. */
__kernel GROUP_SIZE(GROUP_X, GROUP_Y) void diffuse(SOURCE(from), TARGET(to), int width, int rows,
                                                   int first_row, int target_rows, int border,
                                                   int steps, float rate, float per_square,
                                                   float per_white)
{
    TILE(shared);
    const int column = get_local_id(0), first = get_local_id(1) * ROWS;
    const int x = (int)get_group_id(0) * (GROUP_X - 2 * HALO) - HALO + column;
    const int top = (int)get_global_id(1) / GROUP_Y * (TILE_ROWS - 2 * HALO) - HALO + first;
    const int inside_x = map_to_inside(x, width, border);
    const int frame = border == KEEP;

    float pixels[ROWS][CHANNELS];
    uint moving = 0;
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        const int y = first_row + top + r;
        const bool held = (border == ZERO || border == KEEP) &&
                          (x < frame || x >= width - frame || y < frame || y >= rows - frame);
        moving |= (uint)!held << r;
        read_pixel(pixels[r], ROW(from, map_to_inside(y, rows, border)), inside_x, FROM_SIZE);
        UNROLL
        for (int c = 0; c < COLORS; c++)
            pixels[r][c] = held && border == ZERO ? 0.0f : pixels[r][c];
    }
#pragma unroll 1
    for (int step = 0; step < steps; step++)
        take_step(pixels, shared, moving, rate, per_square, per_white);

    if (column < HALO || column >= GROUP_X - HALO || x >= width)
        return;
    UNROLL
    for (int r = 0; r < ROWS; r++)
        if (first + r >= HALO && first + r < TILE_ROWS - HALO && top + r < target_rows)
            write_pixel(ROW(to, top + r), x, pixels[r]);
}
