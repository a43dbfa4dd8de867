/* `residue` is the last stage of `tophat` and of `despeckle`. Its parameters are a gf_residue. */
#include "ops/rank.h"
#include "ops/table.h"

static gf_pixel_bounds bounds(const gf_stage *stage, const gf_pixel_bounds *from, float white)
{
    (void)white;
    const gf_residue *how = stage->parameters;
    const gf_pixel_bounds detail = {gf_minus(from[1].colour, from[0].colour),
                                    gf_minus(from[1].alpha, from[0].alpha)};
    if (!how->despeckles)
        return (gf_pixel_bounds){detail.colour, from[1].alpha};
    const gf_bounds compared =
        gf_either(gf_exactly(how->threshold), gf_either(detail.colour, detail.alpha));
    return (gf_pixel_bounds){gf_given(compared, gf_either(from[0].colour, from[1].colour)),
                             gf_either(from[0].alpha, from[1].alpha)};
}

static const gf_example examples[] = {
    {"despeckle with alpha", {"despeckle:40.5"}, .channels = 4},
    {0},
};

const gf_operation gf_residue_operation = {
    .name = "residue",
    .examples = examples,
    .cost = gf_cost_of_a_pass,
    .bounds = bounds,
    .in_place = true,
};
