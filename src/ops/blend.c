/* `blend` mixes a filter's result, its first input, into the filter's own input, its second, by
 * the 16-bit levels of a mask, its third. It has no parameters. */
#include "ops/table.h"

static const gf_example examples[] = {
    {"mask with alpha", {"binomial3"}, .masked = true, .channels = 4},
    {0},
};

const gf_operation gf_blend_operation = {
    .name = "blend",
    .examples = examples,
    .cost = gf_cost_of_a_pass,
    .in_place = true,
};
