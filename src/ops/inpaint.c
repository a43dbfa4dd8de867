#include "ops/inpaint.h"

#include "base/integers.h"
#include "ops/table.h"

enum {
    COST_OF_A_SOLUTION = 900, /* for a sample of the box */
    /* A box with at most this share of the rows is solved by each band that touches it, so that
     * the rest of the picture can be streamed. */
    BOXES_IN_A_STREAM = 8,
};

static bool make(const double *arguments, gf_filter *filter, gf_error *error)
{
    (void)arguments;
    (void)error;
    filter->selection.is_hole = true;
    return true;
}

static const gf_named_filter filters[] = {
    {"inpaint",
     "fills a region or a mask smoothly from the pixels around it",
     make,
     {{"tolerance", 0.05, 0.000001, 255, .whole = false}}},
    {0},
};

static gf_rectangle box_around(const gf_mask_drawing *hole, const gf_layout *picture)
{
    gf_rectangle box = {0};
    for (int i = 0; i < hole->region_count; i++)
        box = gf_enclose(box, hole->regions[i]);
    if (hole->region_count > 0) {
        box = (gf_rectangle){box.x - 1, box.y - 1, box.width + 2, box.height + 2};
        gf_cut_rectangle(&box, picture->width, picture->height);
    }
    return box;
}

/* A bit for each of `count` pixels from (x, y) on. A hole's levels have all bits set, or none. */
static unsigned bits_at(const gf_mask_drawing *hole, int x, int y, int count)
{
    static const uint16_t bit[GF_HOLE_BITS] = {1,   2,   4,    8,    16,   32,   64,    128,
                                               256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    if (!hole->levels)
        return (1U << count) - 1;
    const gf_index_map places = hole->places;
    const uint16_t *levels = hole->levels + places.origin + x * places.step_x + y * places.step_y;
    uint16_t bits = 0;
    /* The usual case, in a form that compilers vectorise. */
    if (count == GF_HOLE_BITS && places.step_x == 1)
        for (int i = 0; i < GF_HOLE_BITS; i++)
            bits |= levels[i] & bit[i];
    else
        for (int i = 0; i < count; i++)
            bits |= levels[i * places.step_x] & bit[i];
    return bits;
}

static void draw_region(const gf_mask_drawing *hole, gf_rectangle area, const gf_inpainting *job,
                        uint16_t *bits)
{
    const int end = area.x + area.width - job->box.x;
    for (int y = area.y; y < area.y + area.height; y++) {
        uint16_t *row = bits + (ptrdiff_t)(y - job->box.y) * job->words;
        for (int x = area.x - job->box.x, count = 0; x < end; x += count) {
            count = gf_min(GF_HOLE_BITS - x % GF_HOLE_BITS, end - x);
            row[x / GF_HOLE_BITS] |=
                (uint16_t)(bits_at(hole, job->box.x + x, y, count) << x % GF_HOLE_BITS);
        }
    }
}

static bool fixes_a_pixel(const gf_inpainting *job)
{
    for (int y = 0; y < job->box.height; y++) {
        const uint16_t *row = job->bits + (ptrdiff_t)y * job->words;
        for (int x = 0; x < job->box.width; x += GF_HOLE_BITS)
            if (row[x / GF_HOLE_BITS] != (1U << gf_min(GF_HOLE_BITS, job->box.width - x)) - 1)
                return true;
    }
    return false;
}

static gf_inpainting find_hole(gf_planner *planner, const gf_selection *selection, gf_value from)
{
    const gf_layout picture = gf_layout_of(planner, from);
    const gf_rectangle interior = {1, 1, picture.width - 2, picture.height - 2};
    const gf_mask_drawing hole =
        gf_selects_all(selection)
            ? (gf_mask_drawing){&interior,
                                .region_count = interior.width > 0 && interior.height > 0}
            : gf_plan_drawing(planner, selection, from);
    gf_inpainting job = {.box = box_around(&hole, &picture)};
    job.words = 2 * (int)gf_divide_up((size_t)job.box.width, (size_t)2 * GF_HOLE_BITS);
    uint16_t *bits =
        gf_planner_allocate(planner, (size_t)job.words * (size_t)job.box.height * sizeof *bits);
    if (!bits)
        return job;
    job.bits = bits;
    for (int i = 0; i < hole.region_count; i++)
        draw_region(&hole, hole.regions[i], &job, bits);
    if (job.box.height > 0 && !fixes_a_pixel(&job))
        planner->failed = !gf_fail(planner->error, GF_ERROR_ARGUMENT,
                                   "inpaint: the %s covers the whole picture, and leaves no pixel "
                                   "fixed to fill it from",
                                   selection->mask.pixels ? "mask's white" : "region");
    return job;
}

/* The result does not depend on what is in the hole, so further iterations would change nothing. */
static gf_value plan(gf_planner *planner, const gf_filter *filter, gf_value from)
{
    gf_inpainting job = find_hole(planner, &filter->selection, from);
    job.tolerance = filter->arguments[0];
    const gf_layout layout = gf_floats_like(planner, from);
    const int rows =
        job.box.height <= layout.height / BOXES_IN_A_STREAM ? job.box.height : GF_MAX_SIDE;
    const gf_stage stage = {
        &gf_inpaint_operation, &job, {from}, layout, .reach = {.up = rows, .down = rows}};
    return gf_add_stage(planner, stage, sizeof job);
}

static bool explain(const gf_filter *filter, gf_bytes *text, gf_error *error)
{
    return gf_bytes_printf(
        text, error, "  plan: solve Laplace's equation %s by multigrid, to within %.7g levels",
        gf_selects_all(&filter->selection) ? "inside the outermost pixels"
        : filter->selection.mask.pixels    ? "where the mask is at least half white,"
                                           : "in the region",
        filter->arguments[0]);
}

static const char *alpha(const gf_filter *filter)
{
    (void)filter;
    return "filled in too, and colour is weighted by it";
}

static double cost(const gf_stage *stage, const gf_layout *from)
{
    const gf_rectangle box = ((const gf_inpainting *)stage->parameters)->box;
    return GF_COST_OF_A_PASS +
           COST_OF_A_SOLUTION * ((double)box.width / from->width) * box.height / from->height;
}

static gf_rows rows_needed(const gf_stage *stage, gf_rows result)
{
    const gf_rectangle box = ((const gf_inpainting *)stage->parameters)->box;
    if (result.bottom <= box.y || result.top >= box.y + box.height)
        return result;
    return (gf_rows){gf_min(result.top, box.y), gf_max(result.bottom, box.y + box.height)};
}

static size_t workspace(const gf_stage *stage)
{
    const gf_rectangle box = ((const gf_inpainting *)stage->parameters)->box;
    gf_multigrid solver;
    return sizeof(float) *
           gf_multigrid_lay_out(&solver, box.width, box.height, stage->layout.channels, 2);
}

static const gf_example examples[] = {
    {"inpainting with alpha", {"inpaint"}, .masked = true, .channels = 4},
    {"Laplace's equation", {"inpaint"}, .channels = 1, .input = GF_F32, .output = GF_F32},
    {0},
};

const gf_operation gf_inpaint_operation = {
    .name = "inpaint",
    .examples = examples,
    .filters = filters,
    .plan = plan,
    .explain = explain,
    .alpha = alpha,
    .cost = cost,
    .rows_needed = rows_needed,
    .workspace = workspace,
};
