#include "ops/srgb.h"

#include "ops/portable_math.h"

static double decode(double encoded)
{
    return encoded <= 0.04045 ? encoded / 12.92 : gf_pow((encoded + 0.055) / 1.055, 2.4);
}

static const float *tabulate(gf_planner *planner, size_t count, double first_level,
                             double encoded_white)
{
    const double linear_white = gf_sample_white(planner->plan->input.sample);
    float *table = gf_planner_allocate(planner, count * sizeof *table);
    for (size_t i = 0; table && i < count; i++)
        table[i] = (float)(linear_white * decode(((double)i + first_level) / encoded_white));
    return table;
}

const float *gf_srgb_levels(gf_planner *planner)
{
    const double white = gf_sample_white(planner->plan->input.sample);
    return tabulate(planner, (size_t)white + 1, 0, white);
}

const float *gf_srgb_thresholds(gf_planner *planner, gf_sample output)
{
    const double white = gf_sample_white(output);
    return tabulate(planner, (size_t)white, 0.5, white);
}
