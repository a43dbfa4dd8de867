/* Up to HALO iterations of a 3 x 3 kernel in one launch: the nine WEIGHTS if they are defined, else
 * a diffusion step. One step a launch would wait for memory, so a work-item keeps SIDE x SIDE cells
 * in registers, and only their edges pass through local memory between steps.
 *
 * A group's tile overlaps its neighbours' by HALO cells. Its rim is wrong after one step, and the
 * error creeps inward a cell a step, so it never reaches the part that is stored. */

#define SIDE 8
#define LAST (SIDE + 1) /* the cells are 1..SIDE, inside a ring of neighbours */
#ifdef WEIGHTS
#define USES_CORNERS 1
#else
#define USES_CORNERS 0
#endif
#define TILE_WIDTH (GROUP_X * SIDE)
#define TILE_HEIGHT (GROUP_Y * SIDE)

typedef float cell_block[SIDE + 2][SIDE + 2];
typedef float4 edge_buffer[SIDE / 4][GROUP_Y][GROUP_X];

typedef struct {
    int x, y; /* of the ring's top left corner */
    int width, height;
} placement;

INLINE float next_value(cell_block cells, int r, int c, float rate)
{
#ifdef WEIGHTS
    const float weights[9] = {WEIGHTS};
    float sum = 0;
    UNROLL
    for (int i = 0; i < 9; i++)
        if (weights[i] != 0)
            sum = fma(weights[i], cells[r + i / 3 - 1][c + i % 3 - 1], sum);
    return sum;
#else
    const float around = (cells[r][c - 1] + cells[r][c + 1]) + (cells[r - 1][c] + cells[r + 1][c]);
    return fma(rate, fma(-4.0f, cells[r][c], around), cells[r][c]);
#endif
}

/* Cell `i` along line `line`, which is a row or else a column. */
#define AT(is_row, line, i) cells[(is_row) ? (line) : (i)][(is_row) ? (i) : (line)]

INLINE void put_edge(__local edge_buffer edge, cell_block cells, bool is_row, int line)
{
    UNROLL
    for (int i = 0; i < SIDE; i += 4)
        edge[i / 4][get_local_id(1)][get_local_id(0)] =
            (float4)(AT(is_row, line, i + 1), AT(is_row, line, i + 2), AT(is_row, line, i + 3),
                     AT(is_row, line, i + 4));
}

INLINE void get_edge(__local edge_buffer edge, int x, int y, cell_block cells, bool is_row,
                     int line)
{
    UNROLL
    for (int i = 0; i < SIDE; i += 4) {
        const float4 values = edge[i / 4][y][x];
        AT(is_row, line, i + 1) = values.x;
        AT(is_row, line, i + 2) = values.y;
        AT(is_row, line, i + 3) = values.z;
        AT(is_row, line, i + 4) = values.w;
    }
}

/* Fills the ring from the neighbouring work-items. */
INLINE void exchange_edges(__local edge_buffer *edges, cell_block cells)
{
    const int x = get_local_id(0), left = max(x - 1, 0), right = min(x + 1, GROUP_X - 1);
    const int y = get_local_id(1), above = max(y - 1, 0), below = min(y + 1, GROUP_Y - 1);
    put_edge(edges[0], cells, true, 1);
    put_edge(edges[1], cells, true, SIDE);
    put_edge(edges[2], cells, false, 1);
    put_edge(edges[3], cells, false, SIDE);
    barrier(CLK_LOCAL_MEM_FENCE);
    get_edge(edges[1], x, above, cells, true, 0);
    get_edge(edges[0], x, below, cells, true, LAST);
    get_edge(edges[3], left, y, cells, false, 0);
    get_edge(edges[2], right, y, cells, false, LAST);
    cells[0][0] = edges[1][SIDE / 4 - 1][above][left].w;
    cells[0][LAST] = edges[1][0][above][right].x;
    cells[LAST][0] = edges[0][SIDE / 4 - 1][below][left].w;
    cells[LAST][LAST] = edges[0][0][below][right].x;
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* `copies` is false for the colour planes of ZERO, and for MIRROR across a single line. */
INLINE void set_ghost_line(cell_block cells, bool is_row, int line, int inward, bool copies)
{
    UNROLL
    for (int i = 1 - USES_CORNERS; i < LAST + USES_CORNERS; i++) {
        const float nearest = AT(is_row, line + inward, i);
        if (BORDER == MIRROR)
            AT(is_row, line, i) = copies ? AT(is_row, line + 2 * inward, i) : nearest;
        else
            AT(is_row, line, i) = BORDER != ZERO || copies ? nearest : 0.0f;
    }
}

/* Sets the lines just outside the image, if this block holds them. `origin` is line 0's place. */
INLINE void apply_border(cell_block cells, bool is_row, int origin, int size, bool is_alpha)
{
    const bool copies = BORDER == MIRROR ? size > 1 : is_alpha;
    /* Blocks start at multiples of 4, so the line before the image can be in only two places. */
    UNROLL
    for (int line = 0; line < SIDE; line += 4)
        if (origin + line == -1)
            set_ghost_line(cells, is_row, line, 1, copies);
    if (origin + LAST >= size) {
        UNROLL
        for (int line = 2; line <= LAST; line++)
            if (origin + line == size)
                set_ghost_line(cells, is_row, line, -1, copies);
    }
}

INLINE void step_cells(cell_block cells, float rate, placement place, bool keep)
{
    cell_block next;
    UNROLL
    for (int r = 1; r <= SIDE; r++) {
        UNROLL
        for (int c = 1; c <= SIDE; c++) {
            const int x = place.x + c, y = place.y + r;
            const bool kept =
                keep & ((x == 0) | (y == 0) | (x == place.width - 1) | (y == place.height - 1));
            const float value = next_value(cells, r, c, rate);
            next[r][c] = kept ? cells[r][c] : value;
        }
    }
    UNROLL
    for (int r = 1; r <= SIDE; r++)
        UNROLL
    for (int c = 1; c <= SIDE; c++)
        cells[r][c] = next[r][c];
}

INLINE void load_cells(cell_block cells, __global const uchar *plane, int pitch, placement place,
                       bool inside)
{
    if (inside) {
        UNROLL
        for (int r = 1; r <= SIDE; r++)
            UNROLL
        for (int c = 1; c <= SIDE; c += 4)
            vstore4(
                *(__global const float4 *)(plane + (long)(place.y + r) * pitch + (place.x + c) * 4),
                0, &cells[r][c]);
        return;
    }
    /* Only WRAP uses what is loaded outside the image. */
    const int border = BORDER == WRAP ? WRAP : CLAMP;
    int columns[SIDE];
    UNROLL
    for (int c = 1; c <= SIDE; c++)
        columns[c - 1] = map_to_inside(place.x + c, place.width, border);
    UNROLL
    for (int r = 1; r <= SIDE; r++) {
        const long row = (long)map_to_inside(place.y + r, place.height, border) * pitch;
        UNROLL
        for (int c = 1; c <= SIDE; c++)
            cells[r][c] = load_sample(plane + row, columns[c - 1], 4);
    }
}

INLINE void store_cells(cell_block cells, __global uchar *plane, int pitch, placement place)
{
    UNROLL
    for (int r = 0; r < SIDE; r++) {
        UNROLL
        for (int c = 0; c < SIDE; c += 4) {
            const int tile_x = get_local_id(0) * SIDE + c, x = place.x + 1 + c;
            const int tile_y = get_local_id(1) * SIDE + r, y = place.y + 1 + r;
            if (tile_x >= HALO && tile_x < TILE_WIDTH - HALO && x < place.width && tile_y >= HALO &&
                tile_y < TILE_HEIGHT - HALO && y < place.height)
                *(__global float4 *)(plane + (long)y * pitch + x * 4) =
                    vload4(0, &cells[r + 1][c + 1]);
        }
    }
}

/* Groups run down each plane in turn. Planes from `colors` on are alpha. */
__kernel GROUP_SIZE(GROUP_X, GROUP_Y) void iterate(SOURCE(from), TARGET(to), int width, int height,
                                                   int colors, int steps, float rate)
{
    __local edge_buffer edges[4];
    const int tiles_down = (height + TILE_HEIGHT - 2 * HALO - 1) / (TILE_HEIGHT - 2 * HALO);
    const int tile = get_global_id(1) / GROUP_Y;
    const int plane = tile / tiles_down;
    const int left = (int)get_group_id(0) * (TILE_WIDTH - 2 * HALO) - HALO;
    const int top = tile % tiles_down * (TILE_HEIGHT - 2 * HALO) - HALO;
    const placement place = {left + (int)get_local_id(0) * SIDE - 1,
                             top + (int)get_local_id(1) * SIDE - 1, width, height};
    const bool inside =
        place.x >= 0 && place.y >= 0 && place.x + LAST < width && place.y + LAST < height;

    cell_block cells;
    load_cells(cells, ROW(from, plane * height), from_pitch, place, inside);
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        exchange_edges(edges, cells);
        if (BORDER != KEEP && BORDER != WRAP && !inside) {
            apply_border(cells, false, place.x, width, plane >= colors);
            apply_border(cells, true, place.y, height, plane >= colors);
        }
        if (BORDER == KEEP && !inside)
            step_cells(cells, rate, place, true);
        else
            step_cells(cells, rate, place, false);
    }
    store_cells(cells, ROW(to, plane * height), to_pitch, place);
}
