#include "ops/correlate.h"

#include <math.h>

#include "base/integers.h"
#include "ops/table.h"

enum {
    COST_OF_RUNNING_SUMS = 16
};

int gf_count_nonzero(const gf_taps *taps)
{
    int count = 0;
    for (int i = 0; i < taps->width * taps->height; i++)
        count += taps->weights[i] != 0;
    return count;
}

gf_reach gf_term_reach(const gf_term *term)
{
    const gf_taps *across = term->separable ? &term->row : &term->dense;
    const gf_taps *down = term->separable ? &term->column : &term->dense;
    return (gf_reach){across->anchor_x, across->width - 1 - across->anchor_x, down->anchor_y,
                      down->height - 1 - down->anchor_y};
}

static float taps_on_flat(const gf_taps *taps, float sample)
{
    const int count = taps->width * taps->height;
    float total = 0;
    for (int first = 0; first < count; first += taps->run_length) {
        float sum = 0;
        for (int i = first; i < gf_min(first + taps->run_length, count); i++)
            if (taps->weights[i] != 0)
                sum = fmaf(taps->weights[i], sample, sum);
        total += sum;
    }
    return total;
}

float gf_term_on_ones(const gf_term *term)
{
    if (!term->separable)
        return taps_on_flat(&term->dense, 1);
    return taps_on_flat(&term->row, taps_on_flat(&term->column, 1)) * term->gain;
}

static double cost(const gf_stage *stage, const gf_layout *from)
{
    const gf_term *term = stage->parameters;
    if (!term->separable)
        return GF_COST_OF_A_PASS + gf_count_nonzero(&term->dense);
    if (term->is_box && from->sample == GF_U8)
        return GF_COST_OF_A_PASS + COST_OF_RUNNING_SUMS;
    return GF_COST_OF_A_PASS + gf_count_nonzero(&term->column) + gf_count_nonzero(&term->row);
}

static gf_bounds bound_term(const gf_term *term, gf_bounds sample)
{
    if (!term->separable)
        return gf_bound_taps(&term->dense, sample);
    return gf_times(gf_bound_taps(&term->row, gf_bound_taps(&term->column, sample)),
                    gf_exactly(term->gain));
}

static gf_pixel_bounds bounds(const gf_stage *stage, const gf_pixel_bounds *from, float white)
{
    (void)white;
    return (gf_pixel_bounds){bound_term(stage->parameters, from->colour),
                             bound_term(stage->parameters, from->alpha)};
}

static const gf_example examples[] = {
    {"8-bit sharpen", {"sharpen"}, .channels = 3},
    {"large dense kernel",
     {"disc:7"},
     .border = GF_BORDER_REFLECT,
     .channels = 3,
     .input = GF_U16,
     .output = GF_U16},
    {"wide blur", {"blur:20"}, .border = GF_BORDER_WRAP, .channels = 3, .output = GF_F32},
    {"wide box", {"box:40"}, .border = GF_BORDER_ZERO, .channels = 3},
    {0},
};

const gf_operation gf_correlate_operation = {
    .name = "correlate",
    .examples = examples,
    .cost = cost,
    .bounds = bounds,
};
