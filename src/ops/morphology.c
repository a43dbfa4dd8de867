/* Grey morphology. A stage takes the least or the greatest sample of each gf_rank_window. */
#include "ops/rank.h"
#include "ops/table.h"

enum {
    LARGEST_SQUARE = 4001,
    LARGEST_DISC = 255,
};

enum {
    SQUARE,
    DISC
};

static const char *const SHAPES[] = {[SQUARE] = "square", [DISC] = "disc", NULL};

static bool make(const double *arguments, gf_filter *filter, gf_error *error)
{
    (void)filter;
    if (arguments[1] == DISC && arguments[0] > LARGEST_DISC)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "size must be from 1 to %d for a disc; a square may have up to %d",
                       LARGEST_DISC, LARGEST_SQUARE);
    return gf_check_odd_size(arguments[0], error);
}

enum {
    ERODE,
    DILATE,
    OPEN,
    CLOSE,
    TOPHAT
};

// clang-format off
#define PARAMETERS \
    {{"size", 3, 1, LARGEST_SQUARE, .whole = true}, {"shape", SQUARE, SQUARE, DISC, .words = SHAPES}}
// clang-format on

static const gf_named_filter filters[] = {
    [ERODE] = {"erode", "the least value nearby: shrinks what is bright", make, PARAMETERS},
    [DILATE] = {"dilate", "the greatest value nearby: grows what is bright", make, PARAMETERS},
    [OPEN] = {"open", "removes bright details smaller than the shape", make, PARAMETERS},
    [CLOSE] = {"close", "fills dark details smaller than the shape", make, PARAMETERS},
    [TOPHAT] = {"tophat", "keeps only what open removes: no background", make, PARAMETERS},
    {0},
};

static ptrdiff_t kind_of(const gf_filter *filter)
{
    return filter->named - filters;
}

/* Of the filter's first pass. */
static gf_rank_window window_of(const gf_filter *filter)
{
    return (gf_rank_window){(int)filter->arguments[0] / 2, filter->arguments[1] == DISC,
                            kind_of(filter) == DILATE || kind_of(filter) == CLOSE};
}

static bool is_identity(const gf_filter *filter)
{
    return window_of(filter).radius == 0 && kind_of(filter) != TOPHAT;
}

static gf_value plan_round(gf_planner *planner, const gf_filter *filter, gf_value from,
                           gf_sample to)
{
    const gf_operation *self = &gf_morphology_operation;
    const gf_sample own = gf_layout_of(planner, from).sample;
    gf_rank_window window = window_of(filter);
    if (kind_of(filter) == ERODE || kind_of(filter) == DILATE)
        return gf_plan_rank(planner, self, window, from, to);

    const gf_value first = gf_plan_rank(planner, self, window, from, own);
    window.greatest = !window.greatest;
    if (kind_of(filter) != TOPHAT)
        return gf_plan_rank(planner, self, window, first, to);

    const gf_value opened = gf_plan_rank(planner, self, window, first, own);
    const gf_value result = gf_plan_residue(planner, (gf_residue){0}, opened, from, to);
    gf_keep_frame(planner, result, from, gf_rank_reach(&window));
    return result;
}

static gf_value plan(gf_planner *planner, const gf_filter *filter, gf_value from)
{
    /* Beside a kept frame, a top-hat may be negative. */
    const gf_sample to = kind_of(filter) == TOPHAT ? GF_F32 : gf_rank_result_sample(planner, from);
    const gf_repeat repeat = gf_begin_repeat(planner, from, filter->iterations, to);
    return gf_end_repeat(planner, repeat, plan_round(planner, filter, repeat.input, to));
}

static bool explain(const gf_filter *filter, gf_bytes *text, gf_error *error)
{
    static const char *const steps[] = {
        [ERODE] = "the least",
        [DILATE] = "the greatest",
        [OPEN] = "the least and then the greatest",
        [CLOSE] = "the greatest and then the least",
        [TOPHAT] = "subtract the opening: the least and then the greatest",
    };
    const gf_rank_window window = window_of(filter);
    return gf_bytes_printf(text, error, "  plan: %s value in a %s of size %d",
                           steps[kind_of(filter)], SHAPES[window.disc], 2 * window.radius + 1);
}

static const char *alpha(const gf_filter *filter)
{
    return kind_of(filter) == TOPHAT || is_identity(filter) ? NULL : "ranked like the colour";
}

static double cost(const gf_stage *stage, const gf_layout *from)
{
    const gf_rank_window *window = stage->parameters;
    const double comparisons = window->disc ? 4 * window->radius : 12 + window->radius / 32;
    return GF_COST_OF_A_PASS + comparisons * (double)gf_sample_size(from->sample) / 4;
}

static const gf_example examples[] = {
    {"dilation", {"dilate:15"}, .channels = 3},
    {"wide top-hat",
     {"tophat:65"},
     .border = GF_BORDER_ZERO,
     .channels = 1,
     .input = GF_F32,
     .output = GF_F32},
    {"erosion by a disc",
     {"erode:7,disc"},
     .border = GF_BORDER_WRAP,
     .channels = 1,
     .input = GF_U16,
     .output = GF_U16},
    {0},
};

const gf_operation gf_morphology_operation = {
    .name = "morphology",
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
