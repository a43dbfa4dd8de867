/* `residue` is the last stage of `tophat` and of `despeckle`. Its parameters are a gf_residue. */
#include "ops/table.h"

static const gf_example examples[] = {
    {"despeckle with alpha", {"despeckle:40.5"}, .channels = 4},
    {0},
};

const gf_operation gf_residue_operation = {
    .name = "residue",
    .examples = examples,
    .cost = gf_cost_of_a_pass,
    .in_place = true,
};
