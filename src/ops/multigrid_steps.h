/* The arithmetic of the multigrid solver, which is frozen. Both C and OpenCL C compile this, so
 * their bits agree by construction. A `real` is a float in OpenCL, and on the CPU a vector, with an
 * element for each of some cells in a row. The back end supplies it, and:
 *
 *   GLOBAL, INLINE, UNROLL
 *   truth, pick(truth, a, b)       the result of a comparison, and a choice by it
 *   uniform(value)                 a constant `real`
 *   fused(a, b, c), divide(a, b)   a * b + c and a / b, rounded once
 *   below(first, stride, limit)    whether first + stride * (the element's number) < limit
 *   fetch(from), keep(to, value)   load and store
 *   fetch_pairs, keep_pairs        the same, with odd elements at a second address
 *   peak_store, note(peaks, i, value)   raises peak number i to the value
 *
 * Coordinates are those of nodes, from the corner of the cell at hand. They and `finest` are
 * constants once loops are unrolled, so that tests on them cost nothing. */
#ifndef GF_MULTIGRID_STEPS_H
#define GF_MULTIGRID_STEPS_H

typedef struct {
    GLOBAL float *memory;
    gf_grid grid;
    gf_grid coarser;
    int x;
    int y;
    int first_channel;
    int end_channel;
    const gf_ranges *ranges;
    peak_store *peaks;
} cell;

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are the names of new variables
/* Counts `i` over the 3 x 3 nodes around one, in row order. */
#define FOR_WINDOW(i)                                                                              \
    UNROLL                                                                                         \
    for (int i = 0; i < 9; i++)
#define DX(i) ((i) % 3 - 1)
#define DY(i) ((i) / 3 - 1)
/* Counts `n` over the nodes of a cell. */
#define FOR_NODES(n)                                                                               \
    UNROLL                                                                                         \
    for (int n = 0; n < 4; n++)
#define FOR_CHANNELS(c, at) for (int c = (at)->first_channel; c < (at)->end_channel; c++)
// NOLINTEND(bugprone-macro-parentheses)

/* Memory. */

/* Here x and y count from the grid's first node. */
INLINE GLOBAL float *place_in(GLOBAL float *memory, const gf_grid *grid, int planes, int x, int y)
{
    return memory + grid->start + (y >> 1) * grid->row +
           (planes + (x & 1) + 2 * (y & 1)) * grid->plane + (x >> 1);
}

INLINE real fetch_nodes(GLOBAL float *memory, const gf_grid *grid, int planes, int x, int y)
{
    return fetch_pairs(place_in(memory, grid, planes, x, y),
                       place_in(memory, grid, planes, x + 1, y));
}

INLINE void keep_nodes(GLOBAL float *memory, const gf_grid *grid, int planes, int x, int y,
                       real value)
{
    keep_pairs(place_in(memory, grid, planes, x, y), place_in(memory, grid, planes, x + 1, y),
               value);
}

INLINE GLOBAL float *place(const cell *at, int planes, int x, int y)
{
    return place_in(at->memory + at->y * at->grid.row + at->x, &at->grid, planes, x, y);
}

INLINE real get(const cell *at, int planes, int x, int y)
{
    return fetch(place(at, planes, x, y));
}

INLINE void set(const cell *at, int planes, int x, int y, real value)
{
    keep(place(at, planes, x, y), value);
}

/* What the coarser grid has for the corner at (x, y). */
INLINE real get_coarser(const cell *at, int planes, int x, int y)
{
    return fetch_nodes(at->memory, &at->coarser, planes, at->x + x / 2, at->y + y / 2);
}

INLINE void set_coarser(const cell *at, int planes, real value)
{
    keep_nodes(at->memory, &at->coarser, planes, at->x, at->y, value);
}

INLINE int unknowns(bool finest, int channel)
{
    return finest ? GF_PLANE_PIXELS + 4 * channel : GF_PLANE_CORRECTIONS + 8 * channel;
}

INLINE int right_sides(int channel)
{
    return unknowns(false, channel) + 4;
}

INLINE real larger(real a, real b)
{
    return pick(a > b, a, b);
}

INLINE real within(real value, float lowest, float highest)
{
    return pick(value > lowest, pick(value < highest, value, uniform(highest)), uniform(lowest));
}

/* The operator. */

INLINE truth is_free(const cell *at, int x, int y)
{
    return get(at, GF_PLANE_GAINS, x, y) > 0.0F;
}

/* `value`, or 0 if the node is beyond the side of the grid that (dx, dy) points to. */
INLINE real unless_beyond(const cell *at, int x, int y, int dx, int dy, real value)
{
    const int row = 2 * at->y + y;
    const int column = 2 * at->x + x;
    if (dy)
        return row < 0 || row >= at->grid.height ? uniform(0) : value;
    return dx < 0 ? pick(below(column, 2, 0), uniform(0), value)
                  : pick(below(column, 2, at->grid.width), value, uniform(0));
}

INLINE bool are_linked(bool finest, int dx, int dy)
{
    return (dx || dy) && !(finest && dx && dy);
}

INLINE int link_planes(int dx, int dy)
{
    return GF_PLANE_LINKS + 4 * (dy ? 2 + dx : 0);
}

INLINE real link_of(bool finest, const cell *at, int x, int y, int dx, int dy)
{
    if (finest)
        return pick(is_free(at, x, y) & is_free(at, x + dx, y + dy), uniform(1), uniform(0));
    return dy > 0 || (dy == 0 && dx > 0) ? get(at, link_planes(dx, dy), x, y)
                                         : get(at, link_planes(-dx, -dy), x + dx, y + dy);
}

INLINE real all_links(bool finest, const cell *at, int x, int y)
{
    real sum = uniform(0);
    FOR_WINDOW (i)
        if (are_linked(finest, DX(i), DY(i)))
            sum += link_of(finest, at, x, y, DX(i), DY(i));
    return sum;
}

INLINE real neighbour_count(const cell *at, int x, int y)
{
    real count = uniform(0);
    FOR_WINDOW (i)
        if (are_linked(true, DX(i), DY(i)))
            count += unless_beyond(at, x + DX(i), y + DY(i), DX(i), DY(i), uniform(1));
    return count;
}

INLINE real diagonal_of(bool finest, const cell *at, int x, int y)
{
    return finest ? pick(is_free(at, x, y), neighbour_count(at, x, y), uniform(0))
                  : get(at, GF_PLANE_LEAKS, x, y) + all_links(false, at, x, y);
}

INLINE real leak_of(bool finest, const cell *at, int x, int y)
{
    return finest ? diagonal_of(true, at, x, y) - all_links(true, at, x, y)
                  : get(at, GF_PLANE_LEAKS, x, y);
}

/* A node that stands for nothing free has zeros throughout, and others are far above this. */
INLINE truth counts(real diagonal)
{
    return diagonal > 0x1p-40F;
}

INLINE real share_of(real part, real whole)
{
    return pick(counts(whole), divide(part, whole), uniform(0));
}

/* Interpolation. */

INLINE bool is_near(int x, int y, int corner_x, int corner_y)
{
    return x >= corner_x - 1 && x <= corner_x + 1 && y >= corner_y - 1 && y <= corner_y + 1;
}

INLINE GLOBAL float *weight_place(const cell *at, int x, int y, int corner_x, int corner_y)
{
    const int right = corner_x > x;
    const int down = corner_y > y;
    const int plane = !(y & 1) ? right : !(x & 1) ? 2 + down : 4 + right + 2 * down;
    return place(at, GF_PLANE_WEIGHTS + plane, x & ~1, y & ~1);
}

/* What a node takes from a corner that it is near. */
INLINE real weight_of(const cell *at, int x, int y, int corner_x, int corner_y)
{
    return (x | y) & 1 ? fetch(weight_place(at, x, y, corner_x, corner_y)) : uniform(1);
}

INLINE real deficit_of(const cell *at, int x, int y)
{
    return (x | y) & 1 ? get(at, GF_PLANE_DEFICITS - 1, x, y) : uniform(0);
}

/* The links of the edge at (x, y) to the three nodes on one side of it, along its own direction. */
INLINE real pull_on_edge(bool finest, const cell *at, int x, int y, int side)
{
    real sum = uniform(0);
    FOR_WINDOW (i)
        if (x * DX(i) + y * DY(i) == side && are_linked(finest, DX(i), DY(i)))
            sum += link_of(finest, at, x, y, DX(i), DY(i));
    return larger(sum, uniform(0));
}

/* Dendy's rule: an edge's equation is collapsed onto the line between its two corners. Only a part
 * of the leak counts, since the rest is likely to flow across that line.
 *
 * A fixed corner pulls only through the leak. If it then got no weight, it would be fixed on every
 * coarser grid, and leave a hollow that grows with them. So it takes half of the other corner's
 * weight, and stands for its surroundings. */
INLINE void weigh_edge(bool finest, const cell *at, int x, int y)
{
    const truth first_free = counts(diagonal_of(finest, at, 0, 0));
    const truth second_free = counts(diagonal_of(finest, at, 2 * x, 2 * y));
    const real first = pick(first_free, pull_on_edge(finest, at, x, y, -1), uniform(0));
    const real second = pick(second_free, pull_on_edge(finest, at, x, y, 1), uniform(0));
    const real leak = 0.625F * larger(leak_of(finest, at, x, y), uniform(0));
    const real total = (first + second) + leak;
    /* Nothing is given to a corner beyond the grid. */
    const real given_by_first =
        pick(second_free, uniform(0), unless_beyond(at, 2 * x, 2 * y, x, y, 0.5F * first));
    const real given_by_second = pick(first_free, uniform(0), 0.5F * second);
    const real moved = given_by_first - given_by_second;
    keep(weight_place(at, x, y, 0, 0), share_of(first - moved, total));
    keep(weight_place(at, x, y, 2 * x, 2 * y), share_of(second + moved, total));
    set(at, GF_PLANE_DEFICITS - 1, x, y, pick(counts(total), divide(leak, total), uniform(1)));
}

INLINE void weigh_edges(bool finest, const cell *at)
{
    weigh_edge(finest, at, 1, 0);
    weigh_edge(finest, at, 0, 1);
    FOR_NODES (n)
        if (!finest)
            set(at, GF_PLANE_GAINS, n & 1, n >> 1,
                share_of(uniform(1), diagonal_of(false, at, n & 1, n >> 1)));
}

/* What the neighbours of a node bring it, through its links, when one corner is 1. */
INLINE real inflow(bool finest, const cell *at, int x, int y, int corner_x, int corner_y)
{
    real sum = uniform(0);
    FOR_WINDOW (i)
        if (are_linked(finest, DX(i), DY(i)) && is_near(x + DX(i), y + DY(i), corner_x, corner_y))
            sum = fused(link_of(finest, at, x, y, DX(i), DY(i)),
                        weight_of(at, x + DX(i), y + DY(i), corner_x, corner_y), sum);
    return sum;
}

/* A centre satisfies its own equation. */
INLINE void weigh_centre(bool finest, const cell *at)
{
    const real diagonal = diagonal_of(finest, at, 1, 1);
    real lost = leak_of(finest, at, 1, 1);
    FOR_WINDOW (i)
        if (are_linked(true, DX(i), DY(i)))
            lost = fused(link_of(finest, at, 1, 1, DX(i), DY(i)),
                         deficit_of(at, 1 + DX(i), 1 + DY(i)), lost);
    real weights[4];
    FOR_NODES (n)
        weights[n] = share_of(inflow(finest, at, 1, 1, 2 * (n & 1), n & 2), diagonal);
    FOR_NODES (n)
        keep(weight_place(at, 1, 1, 2 * (n & 1), n & 2), weights[n]);
    set(at, GF_PLANE_DEFICITS - 1, 1, 1, share_of(lost, diagonal));
}

/* The coarser operator is Galerkin's, P' A P. A P is 0 at centres, so only the corner and its four
 * edges contribute. */

INLINE real coarser_link(bool finest, const cell *at, int corner_x, int corner_y)
{
    real sum = uniform(0);
    FOR_WINDOW (i) {
        const int x = DX(i);
        const int y = DY(i);
        if (x && y)
            continue;
        real flow = inflow(finest, at, x, y, corner_x, corner_y);
        if (is_near(x, y, corner_x, corner_y))
            flow = fused(-diagonal_of(finest, at, x, y), weight_of(at, x, y, corner_x, corner_y),
                         flow);
        sum = fused(weight_of(at, x, y, 0, 0), flow, sum);
    }
    return sum;
}

/* A P 1 at a node, where P 1 is 1 less the deficit. Far from fixed pixels every term is 0. */
INLINE real outflow(bool finest, const cell *at, int x, int y)
{
    const real deficit = deficit_of(at, x, y);
    real sum = leak_of(finest, at, x, y) * (1.0F - deficit);
    FOR_WINDOW (i)
        if (are_linked(finest, DX(i), DY(i)))
            sum = fused(link_of(finest, at, x, y, DX(i), DY(i)),
                        deficit_of(at, x + DX(i), y + DY(i)) - deficit, sum);
    return sum;
}

INLINE void coarsen(bool finest, const cell *at)
{
    real leak = uniform(0);
    FOR_WINDOW (i)
        if (!DX(i) || !DY(i))
            leak =
                fused(weight_of(at, DX(i), DY(i), 0, 0), outflow(finest, at, DX(i), DY(i)), leak);
    /* The last four of a window are those whose links a node holds. */
    real links[4];
    FOR_NODES (n)
        links[n] = coarser_link(finest, at, 2 * DX(5 + n), 2 * DY(5 + n));
    FOR_NODES (n)
        set_coarser(at, link_planes(DX(5 + n), DY(5 + n)), links[n]);
    set_coarser(at, GF_PLANE_LEAKS, leak);
}

/* Cycles. */

/* Differences of neighbours are exact, or nearly so, where the picture is smooth. A sum of the
 * neighbours themselves would lose what a large hole needs. */
INLINE real laplacian_of(const cell *at, int x, int y, real centre, real left, real right, real up,
                         real down)
{
    return (unless_beyond(at, x - 1, y, -1, 0, left - centre) +
            unless_beyond(at, x + 1, y, 1, 0, right - centre)) +
           (unless_beyond(at, x, y - 1, 0, -1, up - centre) +
            unless_beyond(at, x, y + 1, 0, 1, down - centre));
}

INLINE real laplacian(const cell *at, int channel, int x, int y)
{
    const int planes = unknowns(true, channel);
    return laplacian_of(at, x, y, get(at, planes, x, y), get(at, planes, x - 1, y),
                        get(at, planes, x + 1, y), get(at, planes, x, y - 1),
                        get(at, planes, x, y + 1));
}

/* Gauss and Seidel's step for two nodes of the finest grid: one in each row of the cell. */
INLINE void relax_pixels(const cell *at, int upper_x)
{
    const int lower_x = 1 - upper_x;
    const real upper_gain = get(at, GF_PLANE_GAINS, upper_x, 0);
    const real lower_gain = get(at, GF_PLANE_GAINS, lower_x, 1);
    FOR_CHANNELS (c, at) {
        const int planes = unknowns(true, c);
        const real upper =
            fused(upper_gain, laplacian(at, c, upper_x, 0), get(at, planes, upper_x, 0));
        const real lower =
            fused(lower_gain, laplacian(at, c, lower_x, 1), get(at, planes, lower_x, 1));
        set(at, planes, upper_x, 0, upper);
        set(at, planes, lower_x, 1, lower);
    }
}

INLINE void relax_correction(const cell *at, int x, int y)
{
    const real gain = get(at, GF_PLANE_GAINS, x, y);
    real links[9];
    FOR_WINDOW (i)
        links[i] = i == 4 ? uniform(0) : link_of(false, at, x, y, DX(i), DY(i));
    FOR_CHANNELS (c, at) {
        real sum = get(at, right_sides(c), x, y);
        FOR_WINDOW (i)
            if (i != 4)
                sum = fused(links[i], get(at, unknowns(false, c), x + DX(i), y + DY(i)), sum);
        set(at, unknowns(false, c), x, y, gain * sum);
    }
}

/* The coarser grid's right-hand side, from the residuals around the corner. */
INLINE real gather(const cell *at, const real *residuals)
{
    real sum = uniform(0);
    FOR_WINDOW (i)
        sum = fused(weight_of(at, DX(i), DY(i), 0, 0), residuals[i], sum);
    return sum;
}

INLINE real size_of(real value)
{
    return larger(value, -value);
}

/* Of the cell's own four, which are the last two of the window's last two rows. */
INLINE real largest_residual(const real *residuals)
{
    return larger(larger(size_of(residuals[4]), size_of(residuals[5])),
                  larger(size_of(residuals[7]), size_of(residuals[8])));
}

/* Coarser grids are not smoothed on the way down, so their residual is their right-hand side. On
 * the finest even the nodes that were just relaxed count: their residual is only rounding, but it
 * is what cancels that of the others. */
INLINE void restrict_residual(bool finest, const cell *at)
{
    FOR_CHANNELS (c, at) {
        real residuals[9];
        FOR_WINDOW (i)
            residuals[i] =
                finest ? pick(is_free(at, DX(i), DY(i)), laplacian(at, c, DX(i), DY(i)), uniform(0))
                       : get(at, right_sides(c), DX(i), DY(i));
        set_coarser(at, right_sides(c), gather(at, residuals));
        if (finest) {
            note(at->peaks, 2 * c, largest_residual(residuals));
            note(at->peaks, 2 * c + 1, size_of(get_coarser(at, unknowns(false, c), 0, 0)));
        }
    }
}

/* The coarser grid's correction for the cell's four nodes. Fixed edges and centres have no weights.
 * On a grid whose unknowns start from it, the centre comes out as if it had been relaxed. */
INLINE void interpolate(bool finest, const cell *at, int channel, real *values)
{
    real corners[4];
    FOR_NODES (k)
        corners[k] = get_coarser(at, unknowns(false, channel), 2 * (k & 1), k & 2);
    FOR_NODES (n) {
        const int x = n & 1;
        const int y = n >> 1;
        real sum = !finest && n == 3
                       ? get(at, GF_PLANE_GAINS, 1, 1) * get(at, right_sides(channel), 1, 1)
                       : uniform(0);
        FOR_NODES (k)
            if (is_near(x, y, 2 * (k & 1), k & 2))
                sum = fused(weight_of(at, x, y, 2 * (k & 1), k & 2), corners[k], sum);
        values[n] = finest && n == 0 ? pick(is_free(at, 0, 0), sum, uniform(0)) : sum;
    }
}

INLINE void prolong(bool finest, const cell *at)
{
    FOR_CHANNELS (c, at) {
        real values[4];
        interpolate(finest, at, c, values);
        FOR_NODES (n)
            if (finest)
                values[n] += get(at, unknowns(true, c), n & 1, n >> 1);
        FOR_NODES (n)
            set(at, unknowns(finest, c), n & 1, n >> 1, values[n]);
    }
}

/* In and out. These two take pixels, from the grid's first. */

/* A pixel that is not finite has no value to hold, so it is solved for like the hole. */
INLINE void load_pixel(GLOBAL float *memory, const gf_grid *grid, int x, int y, real *pixel,
                       int channels, bool has_alpha, float per_white, truth in_hole)
{
    const real alpha = pixel[channels - 1] * per_white;
    truth free = in_hole;
    UNROLL
    for (int c = 0; c < channels; c++) {
        if (has_alpha && c < channels - 1)
            pixel[c] = pick(alpha == 0.0F, uniform(0), alpha * pixel[c]);
        free |= pixel[c] * 0.0F != 0.0F;
    }
    const truth inside = below(x, 1, grid->width);
    keep_nodes(memory, grid, GF_PLANE_GAINS, x, y, pick(free & inside, uniform(1), uniform(0)));
    UNROLL
    for (int c = 0; c < channels; c++)
        keep_nodes(memory, grid, unknowns(true, c), x, y,
                   pick(inside, pick(free, uniform(0), pixel[c]), uniform(0)));
}

/* The solution lies between the values that hold it, so cutting it to them only brings it nearer.
 */
INLINE void solved_pixel(GLOBAL float *memory, const gf_grid *grid, int x, int y, real *pixel,
                         int channels, bool has_alpha, float per_white, const gf_ranges *ranges)
{
    UNROLL
    for (int c = 0; c < channels; c++)
        pixel[c] = within(fetch_nodes(memory, grid, unknowns(true, c), x, y) * ranges->unscale[c] +
                              ranges->origin[c],
                          ranges->lowest[c], ranges->highest[c]);
    const real alpha = pixel[channels - 1] * per_white;
    /* Less alpha than this may be nothing but the solver's error, and so would its colour. */
    const truth shows = pixel[channels - 1] > ranges->highest[channels - 1] * 0x1p-12F;
    UNROLL
    for (int c = 0; c < channels - 1; c++)
        if (has_alpha)
            pixel[c] = pick(shows, divide(pixel[c], alpha), uniform(0));
}

INLINE void survey(const cell *at)
{
    real holds[4]; /* above 0 for a fixed pixel next to a free one */
    FOR_NODES (n) {
        const int x = n & 1;
        const int y = n >> 1;
        real free = uniform(0);
        FOR_WINDOW (i)
            if (are_linked(true, DX(i), DY(i)))
                free += get(at, GF_PLANE_GAINS, x + DX(i), y + DY(i));
        free = unless_beyond(at, x, y, 1, 0, unless_beyond(at, x, y, 0, 1, free));
        holds[n] = pick(is_free(at, x, y), uniform(0), free);
    }
    FOR_CHANNELS (c, at) {
        real highest = uniform(-INFINITY);
        real negated = uniform(-INFINITY);
        FOR_NODES (n) {
            const real value = get(at, unknowns(true, c), n & 1, n >> 1);
            highest = pick(holds[n] > 0.0F, larger(highest, value), highest);
            negated = pick(holds[n] > 0.0F, larger(negated, -value), negated);
        }
        note(at->peaks, 2 * c, highest);
        note(at->peaks, 2 * c + 1, negated);
    }
}

/* Free pixels start at the origin. Fixed ones beyond the range touch no free one, and are cut only
 * to keep them finite. */
INLINE void normalise(const cell *at)
{
    const gf_ranges *ranges = at->ranges;
    truth free[4];
    FOR_NODES (n)
        free[n] = is_free(at, n & 1, n >> 1);
    FOR_CHANNELS (c, at) {
        real values[4];
        FOR_NODES (n)
            values[n] = within(get(at, unknowns(true, c), n & 1, n >> 1), ranges->lowest[c],
                               ranges->highest[c]);
        FOR_NODES (n)
            set(at, unknowns(true, c), n & 1, n >> 1,
                pick(free[n], uniform(0), (values[n] - ranges->origin[c]) * ranges->scale[c]));
    }
    FOR_NODES (n)
        set(at, GF_PLANE_GAINS, n & 1, n >> 1,
            pick(free[n], divide(uniform(1), neighbour_count(at, n & 1, n >> 1)), uniform(0)));
}

/* The steps that build the coarser grids, and those of a cycle. */

INLINE void take_building_step(bool finest, const cell *at, int step)
{
    if (finest && step == GF_STEP_NORMALISE)
        normalise(at);
    else if (step == GF_STEP_WEIGH_EDGES)
        weigh_edges(finest, at);
    else if (step == GF_STEP_WEIGH_CENTRES)
        weigh_centre(finest, at);
    else
        coarsen(finest, at);
}

INLINE void take_cycle_step(bool finest, const cell *at, int step)
{
    const int node = step == GF_STEP_RELAX_1   ? 1
                     : step == GF_STEP_RELAX_2 ? 2
                     : step == GF_STEP_RELAX_0 ? 0
                                               : 3;
    if (step == GF_STEP_RESTRICT)
        restrict_residual(finest, at);
    else if (step == GF_STEP_PROLONG)
        prolong(finest, at);
    else if (finest)
        relax_pixels(at, node & 1);
    else
        relax_correction(at, node & 1, node >> 1);
}

#endif
