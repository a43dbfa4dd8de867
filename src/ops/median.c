/* `median` and `despeckle`. A stage takes the middle sample of each gf_rank_window, a square. */
#include <math.h>

#include "ops/rank.h"
#include "ops/table.h"

enum {
    LARGEST_SIZE = 255 /* a column's count fits a byte, and a window's 16 bits */
};

static bool make_median(const double *arguments, gf_filter *filter, gf_error *error)
{
    (void)filter;
    return gf_check_odd_size(arguments[0], error);
}

static bool make_despeckle(const double *arguments, gf_filter *filter, gf_error *error)
{
    filter->threshold = arguments[0];
    return gf_check_odd_size(arguments[1], error);
}

static const gf_named_filter filters[] = {
    {"median",
     "removes noise and specks, and keeps edges",
     make_median,
     {{"size", 3, 1, LARGEST_SIZE, .whole = true}}},
    {"despeckle",
     "replaces only pixels far from their median",
     make_despeckle,
     {{"threshold", 20, 0, 1e30, .whole = false}, {"size", 3, 1, LARGEST_SIZE, .whole = true}}},
    {0},
};

static bool despeckles(const gf_filter *filter)
{
    return filter->named->make == make_despeckle;
}

static int size_of(const gf_filter *filter)
{
    return (int)filter->arguments[despeckles(filter) ? 1 : 0];
}

static bool is_identity(const gf_filter *filter)
{
    return size_of(filter) == 1;
}

static gf_value plan(gf_planner *planner, const gf_filter *filter, gf_value from)
{
    const gf_sample to = gf_rank_result_sample(planner, from);
    const gf_rank_window window = {.radius = size_of(filter) / 2};
    const gf_repeat repeat = gf_begin_repeat(planner, from, filter->iterations, to);
    gf_value result = gf_plan_rank(planner, &gf_median_operation, window, repeat.input, to);
    if (despeckles(filter)) {
        const gf_residue how = {true, gf_planner_levels(planner, filter->threshold)};
        result = gf_plan_residue(planner, how, result, repeat.input, to);
    }
    return gf_end_repeat(planner, repeat, result);
}

static bool explain(const gf_filter *filter, gf_bytes *text, gf_error *error)
{
    return gf_bytes_printf(text, error, "  plan: the middle value in a square of size %d",
                           size_of(filter)) &&
           (!despeckles(filter) ||
            gf_bytes_printf(text, error, ", where that differs by more than %.7g levels",
                            filter->threshold));
}

static const char *alpha(const gf_filter *filter)
{
    return is_identity(filter) ? NULL : "ranked like the colour";
}

/* Of a selection network, until a histogram is cheaper. */
static double cost(const gf_stage *stage, const gf_layout *from)
{
    const int size = 2 * stage->reach.up + 1;
    return GF_COST_OF_A_PASS + fmin(size * size, 300) * (double)gf_sample_size(from->sample);
}

static const gf_example examples[] = {
    {"small median", {"median"}, .channels = 3},
    {"median of floats",
     {"median:9"},
     .border = GF_BORDER_MIRROR,
     .channels = 1,
     .input = GF_F32,
     .output = GF_F32},
    {"wide median", {"median:33"}, .border = GF_BORDER_REFLECT, .channels = 1},
    {0},
};

const gf_operation gf_median_operation = {
    .name = "median",
    .examples = examples,
    .filters = filters,
    .is_identity = is_identity,
    .plan = plan,
    .explain = explain,
    .alpha = alpha,
    .channelwise = true,
    .cost = cost,
    .bounds = gf_bounds_of_a_choice,
    .temporaries = 1,
};
