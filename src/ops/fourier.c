#include "ops/fourier.h"

#include <math.h>

#include "base/integers.h"
#include "ops/table.h"

enum {
    SHORTEST_TILE = 64,
    TILE_PER_OVERLAP = 4,
    /* Whole vectors, and whole blocks of a JPEG, so that bands can end where tiles do. */
    STEP_MULTIPLE = 16,
    COST_OF_A_DOUBLING = 4, /* of a tile's area, for each of its samples */
};

/* Several times the noise that transforms leave where alpha is 0, yet under half a 16-bit level. */
static const double LEAST_ALPHA = 0x1p-18;

int gf_tile_length(int kernel_side)
{
    int length = SHORTEST_TILE;
    while (length < TILE_PER_OVERLAP * (kernel_side - 1) && length < GF_LONGEST_TILE)
        length *= 2;
    return length;
}

static gf_tile_axis cut_axis(int before, int after, int size)
{
    const int length = gf_tile_length(before + 1 + after);
    const int step = (length - before - after) / STEP_MULTIPLE * STEP_MULTIPLE;
    return (gf_tile_axis){length, step, before, size - 1 + after};
}

static double absolute_sum(const gf_taps *taps)
{
    double sum = 0;
    for (int i = 0; i < taps->width * taps->height; i++)
        sum += fabsf(taps->weights[i]);
    return sum;
}

gf_fourier gf_prepare_fourier(gf_planner *planner, const gf_term *term, gf_value like)
{
    if (planner->failed)
        return (gf_fourier){0};
    const gf_layout layout = gf_layout_of(planner, like);
    const gf_reach reach = gf_term_reach(term);
    const gf_tile_axis across = cut_axis(reach.left, reach.right, layout.width);
    const gf_tile_axis down = cut_axis(reach.up, reach.down, layout.height);
    const double size = term->separable
                            ? absolute_sum(&term->column) * absolute_sum(&term->row) * term->gain
                            : absolute_sum(&term->dense);
    return (gf_fourier){across, down, reach,
                        gf_plan_spectrum(planner, term, across.length, down.length),
                        .least_alpha = (float)(size * LEAST_ALPHA)};
}

/* A reflecting border brings in as many rows above a tile as the kernel reaches below it. */
static int rows_above_tile(const gf_fourier *fourier)
{
    return gf_max(fourier->reach.up, fourier->reach.down);
}

gf_value gf_plan_fourier(gf_planner *planner, const gf_fourier *fourier, gf_value from,
                         gf_value other)
{
    /* Every sample of a tile has a part in the rounding of each of its results. */
    gf_reach reach = fourier->reach;
    reach.up = planner->plan->border == GF_BORDER_WRAP
                   ? GF_MAX_SIDE
                   : fourier->down.step - 1 + rows_above_tile(fourier);
    reach.down = fourier->down.length - 1 - fourier->down.anchor;
    const gf_stage stage = {&gf_fourier_operation,
                            fourier,
                            {from, other},
                            gf_floats_like(planner, from),
                            .reach = reach};
    return gf_add_stage(planner, stage, sizeof *fourier);
}

/* Only the first bin is not 0, and every butterfly is then exact. */
float gf_fourier_on_ones(const gf_fourier *fourier)
{
    return fourier->spectrum.bins[0] * (float)(fourier->across.length * fourier->down.length);
}

static gf_rows rows_needed(const gf_stage *stage, gf_rows result)
{
    /* The earlier rounds of a repeat are asked for other rows, which may end anywhere in a tile. */
    if (stage->head || stage->halo == GF_MAX_SIDE)
        return (gf_rows){result.top - stage->halo, result.bottom + stage->halo};
    const gf_fourier *fourier = stage->parameters;
    const gf_tile_axis *down = &fourier->down;
    const gf_rows tiles = gf_tile_rows(fourier, result);
    return (gf_rows){tiles.top * down->step - rows_above_tile(fourier),
                     (tiles.bottom - 1) * down->step - down->anchor + down->length};
}

static double cost(const gf_stage *stage, const gf_layout *from)
{
    (void)from;
    const gf_fourier *fourier = stage->parameters;
    const double area = (double)fourier->across.length * fourier->down.length;
    return GF_COST_OF_A_PASS +
           COST_OF_A_DOUBLING * log2(area) * area / fourier->across.step / fourier->down.step;
}

/* A pair of tiles, and the spectrum. */
static size_t workspace(const gf_stage *stage)
{
    const gf_fourier *fourier = stage->parameters;
    return (size_t)fourier->across.length * (size_t)fourier->down.length *
           (size_t)(stage->layout.channels + 1) * sizeof(gf_complex);
}

static const gf_example examples[] = {
    {"Fourier transforms",
     {"motion:15,30"},
     {.method = GF_METHOD_FFT},
     .border = GF_BORDER_REFLECT,
     .channels = 3,
     .output = GF_F32},
    {0},
};

const gf_operation gf_fourier_operation = {
    .name = "fourier",
    .examples = examples,
    .cost = cost,
    .rows_needed = rows_needed,
    .temporaries = 1, /* for the pairs of tiles of further threads */
    .workspace = workspace,
    .updates_second = true,
};
