/* `crop` copies a part of its input. Its parameters are that gf_rectangle. */
#include <math.h>

#include "ops/table.h"

static const gf_named_filter filters[] = {
    {"crop",
     "keeps a rectangle",
     NULL,
     {{"x", NAN, -GF_MAX_SIDE, GF_MAX_SIDE, .whole = true},
      {"y", NAN, -GF_MAX_SIDE, GF_MAX_SIDE, .whole = true},
      {"width", NAN, 1, GF_MAX_SIDE, .whole = true},
      {"height", NAN, 1, GF_MAX_SIDE, .whole = true}}},
    {0},
};

static gf_rectangle rectangle_of(const gf_filter *filter)
{
    const double *arguments = filter->arguments;
    return (gf_rectangle){(int)arguments[0], (int)arguments[1], (int)arguments[2],
                          (int)arguments[3]};
}

static bool output_size(const gf_filter *filter, int *width, int *height, gf_error *error)
{
    gf_rectangle area = rectangle_of(filter);
    if (!gf_cut_rectangle(&area, *width, *height))
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "the rectangle lies outside the picture of %d x %d pixels", *width, *height);
    *width = area.width;
    *height = area.height;
    return true;
}

static gf_value plan(gf_planner *planner, const gf_filter *filter, gf_value from)
{
    gf_layout layout = gf_layout_of(planner, from);
    gf_rectangle area =
        gf_stored_rectangle(rectangle_of(filter), &layout, planner->plan->orientation);
    gf_cut_rectangle(&area, layout.width, layout.height);
    layout.width = area.width;
    layout.height = area.height;
    const gf_value part = gf_add_stage(
        planner, (gf_stage){&gf_crop_operation, &area, {from}, .layout = layout}, sizeof area);
    gf_set_view(planner, part, (gf_area){area.x, area.y, area.width, area.height});
    return part;
}

static bool explain(const gf_filter *filter, gf_bytes *text, gf_error *error)
{
    const gf_rectangle area = rectangle_of(filter);
    return gf_bytes_printf(text, error,
                           "  plan: keep %d x %d pixels from %d,%d, as far as the picture has them",
                           area.width, area.height, area.x, area.y);
}

static gf_rows rows_needed(const gf_stage *stage, gf_rows result)
{
    const gf_rectangle *area = stage->parameters;
    return (gf_rows){area->y + result.top, area->y + result.bottom};
}

static const gf_example examples[] = {
    {"crop", {"crop:5,3,3000,2000", "sharpen"}, .channels = 3},
    {0},
};

const gf_operation gf_crop_operation = {
    .name = "crop",
    .examples = examples,
    .filters = filters,
    .output_size = output_size,
    .plan = plan,
    .explain = explain,
    .cost = gf_cost_of_a_copy,
    .bounds = gf_bounds_of_a_choice,
    .rows_needed = rows_needed,
};
