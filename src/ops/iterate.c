#include "ops/iterate.h"

#include "ops/table.h"

enum {
    COST_OF_A_STEP = 9
};

static double cost(const gf_stage *stage, const gf_layout *from)
{
    (void)from;
    const gf_iteration *iteration = stage->parameters;
    const int weights = iteration->diffusion_rate > 0 ? 0 : gf_count_nonzero(&iteration->taps);
    return (double)iteration->steps * (COST_OF_A_STEP + weights);
}

static const gf_example examples[] = {
    {"fused iterations",
     {"emboss"},
     {.iterations = 20},
     .border = GF_BORDER_KEEP,
     .channels = 1,
     .input = GF_F32,
     .output = GF_F32},
    {0},
};

const gf_operation gf_iterate_operation = {
    .name = "iterate",
    .examples = examples,
    .cost = cost,
    .temporaries = 2,
};
