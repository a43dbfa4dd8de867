#include "filter/srgb.h"

#include "filter/portable_math.h"

static double decode(double encoded)
{
    return encoded <= 0.04045 ? encoded / 12.92 : gf_pow((encoded + 0.055) / 1.055, 2.4);
}

static float *tabulate(size_t count, double first_level, double encoded_white, double linear_white,
                       gf_error *error)
{
    float *table = gf_allocate_pixels(count * sizeof *table, error);
    for (size_t i = 0; table && i < count; i++)
        table[i] = (float)(linear_white * decode(((double)i + first_level) / encoded_white));
    return table;
}

float *gf_srgb_levels(gf_sample sample, gf_error *error)
{
    const double white = gf_sample_white(sample);
    return tabulate((size_t)white + 1, 0, white, white, error);
}

float *gf_srgb_thresholds(gf_sample input, gf_sample output, gf_error *error)
{
    const double white = gf_sample_white(output);
    return tabulate((size_t)white, 0.5, white, gf_sample_white(input), error);
}
