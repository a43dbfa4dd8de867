#include "ops/resize.h"

#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "base/number.h"
#include "ops/portable_math.h"
#include "ops/premultiply.h"
#include "ops/table.h"

/* The arguments. Either the percentage or both sides are 0. */
enum {
    WIDTH,
    HEIGHT,
    PERCENT,
    MODE,
};

enum {
    FIT,
    FILL,
    EXACT,
};

enum {
    LOBES = 3,
    MOST_SIDE = 1000000,
    MOST_PERCENT = 100000,
};

static const gf_named_filter filters[] = {
    {"resize",
     "Lanczos: to a longer side, into a box or by a percentage",
     NULL,
     {{.name = "width"}, {.name = "height"}, {.name = "percent"}, {.name = "mode"}}},
    {0},
};

static bool parse_side(const char *text, size_t length, double *side, gf_error *error)
{
    if (!gf_parse_number(text, length, side) || *side != floor(*side))
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "give the size in whole pixels or as a percentage, as in resize:1600, "
                       "resize:800x600 or resize:50%%");
    return (*side >= 1 && *side <= MOST_SIDE) ||
           gf_fail(error, GF_ERROR_ARGUMENT, "a side must be from 1 to %d pixels", MOST_SIDE);
}

static bool parse_size(const char *text, size_t length, double *arguments, gf_error *error)
{
    if (length > 0 && text[length - 1] == '%')
        return (gf_parse_number(text, length - 1, &arguments[PERCENT]) && arguments[PERCENT] > 0 &&
                arguments[PERCENT] <= MOST_PERCENT) ||
               gf_fail(error, GF_ERROR_ARGUMENT, "the percentage must be above 0, up to %d",
                       MOST_PERCENT);
    const size_t first = gf_min_size(strcspn(text, "xX"), length);
    const size_t second = first < length ? first + 1 : 0;
    return parse_side(text, first, &arguments[WIDTH], error) &&
           parse_side(text + second, length - second, &arguments[HEIGHT], error);
}

static bool parse(const char *text, double arguments[GF_MAX_PARAMETERS], gf_error *error)
{
    static const char *const modes[] = {[FIT] = "fit", [FILL] = "fill", [EXACT] = "exact"};
    const size_t length = strcspn(text, ",");
    if (!parse_size(text, length, arguments, error))
        return false;
    if (!text[length])
        return true;
    if (arguments[PERCENT] > 0)
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "a percentage takes no mode, and decimals take a point");
    const char *mode = text + length + 1 + strspn(text + length + 1, " ");
    mode += strncmp(mode, "mode=", 5) == 0 ? 5 : 0;
    for (size_t i = 0; i < GF_COUNT_OF(modes); i++) {
        arguments[MODE] = (double)i;
        if (strcmp(mode, modes[i]) == 0)
            return true;
    }
    return gf_fail(error, GF_ERROR_ARGUMENT, "mode must be fit, fill or exact, not '%.200s'", mode);
}

static double scaled_side(int side, double times, double over)
{
    return fmax(floor(side * times / over + 0.5), 1);
}

static bool output_size(const gf_filter *filter, int *width, int *height, gf_error *error)
{
    const double *arguments = filter->arguments;
    double across = arguments[WIDTH];
    double down = arguments[HEIGHT];
    if (arguments[MODE] == FIT) {
        const bool by_percent = arguments[PERCENT] > 0;
        const bool by_width = across * *height <= down * *width;
        const double over = by_percent ? 100 : by_width ? *width : *height;
        const double times = by_percent ? arguments[PERCENT] : fmin(by_width ? across : down, over);
        across = scaled_side(*width, times, over);
        down = scaled_side(*height, times, over);
    }
    if (!gf_check_image_size(across, down, error))
        return false;
    *width = (int)across;
    *height = (int)down;
    return true;
}

/* One direction: `outputs` pixels show `length` of the `inputs`, from `start` on. */
typedef struct {
    int inputs;
    int outputs;
    double start;
    double length;
} axis;

typedef struct {
    double centre;
    int first;
    int end;
} support;

/* Inputs to one lobe: shrinking widens the kernel, which is what prevents aliasing. */
static double lobe_of(const axis *line)
{
    return fmax(line->length / line->outputs, 1);
}

static support support_of(const axis *line, int output)
{
    if (line->length == line->outputs && line->start == floor(line->start))
        return (support){line->start + output + 0.5, (int)line->start + output,
                         (int)line->start + output + 1};
    const double centre = line->start + (output + 0.5) * line->length / line->outputs;
    const double radius = LOBES * lobe_of(line);
    return (support){centre, (int)fmax(centre - radius + 0.5, 0),
                     (int)fmin(centre + radius + 0.5, line->inputs)};
}

/* For one tap of a window. */
typedef struct {
    double sine; /* these two of the angle that it adds to that of the first tap */
    double cosine;
    double total; /* of the weights up to here */
} tap;

/* Lanczos's kernel is sinc(x) sinc(x / 3). With s = sin(pi x / 3), sin(pi x) is s (3 - 4 s^2), and
 * s comes from a sum of angles. So a photo's weights take one sine an output, not two a weight. */
static void add_up_weights(const axis *line, support window, tap *taps)
{
    const double lobe = lobe_of(line);
    double sine = 0;
    double cosine = 0;
    gf_sin_cos_degrees(180.0 / LOBES * (window.first + 0.5 - window.centre) / lobe, &sine, &cosine);
    double total = 0;
    for (int i = 0; i < window.end - window.first; i++) {
        const double angle = M_PI * (window.first + i + 0.5 - window.centre) / lobe;
        const double s = sine * taps[i].cosine + cosine * taps[i].sine;
        total += fabs(angle) < 1e-6 ? 1 : LOBES * s * s * (3 - 4 * s * s) / (angle * angle);
        taps[i].total = total;
    }
}

/* Rounding the running totals to multiples of 2^-23 makes every partial sum exact in floats, and
 * the whole exactly 1. So opaque alpha stays opaque, and divides no colour by anything else. */
static void round_weights(const tap *taps, int count, float *weights)
{
    double before = 0;
    for (int i = 0; i < count; i++) {
        const double total = floor(taps[i].total / taps[count - 1].total * 0x1p23 + 0.5);
        weights[i] = (float)((total - before) * 0x1p-23);
        before = total;
    }
}

static gf_resampling make_resampling(gf_planner *planner, const axis *line)
{
    int count = 1;
    for (int i = 0; i < line->outputs; i++) {
        const support window = support_of(line, i);
        count = gf_max(count, window.end - window.first);
    }
    const size_t outputs = (size_t)line->outputs;
    int *first = gf_planner_allocate(planner, outputs * sizeof *first);
    float *weights = gf_planner_allocate(planner, outputs * (size_t)count * sizeof *weights);
    tap *taps = gf_planner_allocate(planner, (size_t)count * sizeof *taps);
    if (!first || !weights || !taps)
        return (gf_resampling){0};
    for (int i = 0; i < count; i++)
        gf_sin_cos_degrees(180.0 / LOBES * i / lobe_of(line), &taps[i].sine, &taps[i].cosine);
    for (size_t i = 0; i < outputs; i++) {
        const support window = support_of(line, (int)i);
        first[i] = gf_min(window.first, line->inputs - count);
        add_up_weights(line, window, taps);
        round_weights(taps, window.end - window.first,
                      weights + i * (size_t)count + (window.first - first[i]));
    }
    return (gf_resampling){line->outputs, count, first, weights};
}

/* What the result shows: all of the input, or for `fill` its middle. */
static gf_area shown_area(const gf_filter *filter, const gf_layout *from, const gf_layout *to)
{
    gf_area area = {0, 0, from->width, from->height};
    if (filter->arguments[MODE] != FILL)
        return area;
    area.width = fmin((double)from->height * to->width / to->height, from->width);
    area.height = fmin((double)from->width * to->height / to->width, from->height);
    area.x = (from->width - area.width) / 2;
    area.y = (from->height - area.height) / 2;
    return area;
}

static gf_value plan(gf_planner *planner, const gf_filter *filter, gf_value from)
{
    const gf_orientation orientation = planner->plan->orientation;
    const gf_layout input = gf_floats_like(planner, from);
    gf_layout displayed = gf_upright_layout(&input, orientation);
    if (planner->failed ||
        !output_size(filter, &displayed.width, &displayed.height, planner->error))
        return from;
    /* Swapping the sides twice undoes it. */
    const gf_layout layout = gf_upright_layout(&displayed, orientation);
    if (layout.width == input.width && layout.height == input.height)
        return from;

    const gf_area area = shown_area(filter, &input, &layout);
    const gf_resizing resizing = {
        make_resampling(planner, &(axis){input.height, layout.height, area.y, area.height}),
        make_resampling(planner, &(axis){input.width, layout.width, area.x, area.width}),
    };
    const gf_value source = gf_plan_premultiply(planner, from, true);
    const int halo = resizing.down.taps / 2;
    const gf_stage stage = {
        &gf_resize_operation, &resizing, {source}, layout, .reach = {.up = halo, .down = halo}};
    const gf_value result = gf_add_stage(planner, stage, sizeof resizing);
    gf_set_view(planner, result, area);
    if (!layout.has_alpha)
        return result;
    const gf_combination undoing = {.smoothing = true, .flat_gain = 1};
    return gf_add_stage(
        planner,
        (gf_stage){&gf_combine_operation, &undoing, {result, result, result}, .layout = layout},
        sizeof undoing);
}

static bool explain(const gf_filter *filter, gf_bytes *text, gf_error *error)
{
    static const char *const aims[] = {[FIT] = "shrinking to fit within",
                                       [FILL] = "to cover, and then cut to,",
                                       [EXACT] = "to exactly"};
    const double *arguments = filter->arguments;
    if (arguments[PERCENT] > 0)
        return gf_bytes_printf(text, error, "  plan: Lanczos 3, to %.7g%% of each side",
                               arguments[PERCENT]);
    return gf_bytes_printf(text, error, "  plan: Lanczos 3, %s %.0f x %.0f pixels",
                           aims[(int)arguments[MODE]], arguments[WIDTH], arguments[HEIGHT]);
}

static const char *alpha(const gf_filter *filter)
{
    (void)filter;
    return "resized with the colour";
}

static double cost(const gf_stage *stage, const gf_layout *from)
{
    const gf_resizing *resizing = stage->parameters;
    /* A sample is converted for each tap down, and vectors across are mostly empty. */
    return GF_COST_OF_A_PASS + 2.0 * resizing->down.taps * from->width / stage->layout.width +
           4.0 * resizing->across.taps;
}

static gf_rows rows_needed(const gf_stage *stage, gf_rows result)
{
    const gf_resampling *down = &((const gf_resizing *)stage->parameters)->down;
    return (gf_rows){down->first[result.top], down->first[result.bottom - 1] + down->taps};
}

static gf_bounds bound_resampling(const gf_resampling *line, gf_bounds sample)
{
    return gf_weighted_sum(line->weights, (size_t)line->outputs, (size_t)line->taps, sample);
}

static gf_pixel_bounds bounds(const gf_stage *stage, const gf_pixel_bounds *from, float white)
{
    (void)white;
    const gf_resizing *resizing = stage->parameters;
    return (gf_pixel_bounds){
        bound_resampling(&resizing->across, bound_resampling(&resizing->down, from->colour)),
        bound_resampling(&resizing->across, bound_resampling(&resizing->down, from->alpha))};
}

static const gf_example examples[] = {
    {"shrinking", {"resize:37%"}, .channels = 3},
    {"enlarging with alpha", {"resize:130%"}, .channels = 2, .input = GF_F32, .output = GF_F32},
    {0},
};

const gf_operation gf_resize_operation = {
    .name = "resize",
    .examples = examples,
    .filters = filters,
    .syntax = &(const gf_syntax){"resize:N|WxH|P%,mode=fit", parse},
    .output_size = output_size,
    .plan = plan,
    .explain = explain,
    .alpha = alpha,
    .channelwise = true,
    .cost = cost,
    .bounds = bounds,
    .rows_needed = rows_needed,
};
