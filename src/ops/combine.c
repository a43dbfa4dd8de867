#include "ops/table.h"

static const gf_example examples[] = {
    {"sum of two terms",
     {"dog:1,2"},
     {.iterations = 2},
     .border = GF_BORDER_KEEP,
     .channels = 1,
     .input = GF_F32,
     .output = GF_F32},
    {"unsharp with a limit", {"unsharp:1,2,limit=12"}, .channels = 3},
    {0},
};

const gf_operation gf_combine_operation = {
    .name = "combine",
    .examples = examples,
    .cost = gf_cost_of_a_pass,
    .in_place = true,
};
