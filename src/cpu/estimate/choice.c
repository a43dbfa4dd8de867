#include "cpu/estimate/choice.h"

#include <math.h>

#include "base/integers.h"
#include "base/kernel.h"
#include "cpu/loops.h"
#include "ops/fourier.h"
#include "ops/table.h"

enum {
    USUAL_DEVIATION = 30, /* of a photo's samples from their column's mean, near an edge */
    FINEST_FRACTION = 256,
    MOST_MASS = 100, /* keeps estimates within 32 bits */
};

/* In multiplications of a direct sum. */
#define COST_OF_A_POINT 22.0  /* through the shortest transform and back */
#define COST_OF_DOUBLING 10.0 /* its length */
#define COST_OF_A_COLUMN 1.9  /* of the kernel, in one bin */
#define COST_OF_SETTLING 2.6  /* a weight */

/* What is computed for each unit that is wanted. */
static double in_whole_blocks(size_t wanted, int block)
{
    return wanted ? (double)gf_round_up(wanted, (size_t)block) / (double)wanted : 1;
}

static bool are_fractions(const gf_taps *taps, int denominator)
{
    for (int i = 0; i < taps->width * taps->height; i++) {
        const double numerator = (double)taps->weights[i] * denominator;
        if (fabs(numerator - rint(numerator)) > 1e-6 * fabs(numerator))
            return false;
    }
    return true;
}

/* Weights such as tenths put many sums halfway between two levels, where no estimate decides. */
static double share_of_ties(const gf_taps *taps)
{
    for (int denominator = 1; denominator <= FINEST_FRACTION; denominator++)
        if (are_fractions(taps, denominator))
            return denominator % 2 ? 0 : 1.0 / denominator;
    return 0;
}

static double cost_of(const gf_estimate_plan *plan, double ties, int elements, size_t samples,
                      int rows)
{
    const gf_taps *taps = plan->taps;
    const double doublings = log2((double)plan->length / GF_SHORTEST_TRANSFORM);
    const double of_point =
        COST_OF_A_POINT + COST_OF_DOUBLING * doublings + COST_OF_A_COLUMN * taps->width;
    const double spread = USUAL_DEVIATION * sqrt(2.0 * plan->length);
    const double doubtful =
        (ties + 2 * (plan->error.fixed + plan->error.per_spread * spread)) * elements;
    return in_whole_blocks(samples, 2 * GF_TILE_VECTORS * elements) *
           (in_whole_blocks((size_t)rows, plan->rows) * of_point * plan->length / plan->rows +
            doubtful * COST_OF_SETTLING * taps->width * taps->height);
}

bool gf_plan_estimate(gf_estimate_plan *plan, const gf_term *term, int elements, size_t samples,
                      int rows)
{
    const gf_taps *taps = &term->dense;
    if (term->separable || taps->width > GF_MAX_DIRECT_SIDE ||
        taps->run_length % taps->width != 0 || taps->width * taps->height < COST_OF_A_POINT)
        return false;
    const gf_weight_sizes sizes = gf_measure_weights(taps);
    if (sizes.mass > MOST_MASS)
        return false;
    const double ties = share_of_ties(taps);
    *plan = (gf_estimate_plan){.cost = sizes.nonzero_count};
    for (int length = GF_LONGEST_TRANSFORM; length >= gf_max(taps->height, GF_SHORTEST_TRANSFORM);
         length /= 2) {
        gf_estimate_plan other = {.taps = taps,
                                  .length = length,
                                  .rows = length - taps->height + 1,
                                  .error = gf_bound_estimate(&sizes, length),
                                  .weight_total = sizes.total};
        other.cost = cost_of(&other, ties, elements, samples, rows);
        if (other.cost < plan->cost)
            *plan = other;
    }
    return plan->length > 0;
}

gf_cpu_forecast gf_cpu_forecast_plan(const gf_plan *plan, gf_isa isa)
{
    const gf_loops *loops = gf_loops_for(isa);
    const gf_sequence *sequence = plan->opaque.stages ? &plan->opaque : &plan->general;
    for (gf_value value = sequence->end - 1; value > GF_SOURCE; value--) {
        const gf_stage *tiled = &sequence->stages[value];
        if (tiled->operation == &gf_fourier_operation)
            return (gf_cpu_forecast){((const gf_fourier *)tiled->parameters)->down.step, 0};
    }
    const gf_stage *stage = &sequence->stages[sequence->output];
    const bool bytes_to_bytes = plan->input.sample == GF_U8 &&
                                stage->operation == &gf_correlate_operation &&
                                stage->inputs[0] == GF_SOURCE;
    const size_t samples = (size_t)plan->input.width * (size_t)plan->input.channels;
    gf_estimate_plan estimate;
    if (!bytes_to_bytes || !loops->estimators ||
        !gf_plan_estimate(&estimate, stage->parameters, loops->elements, samples, 0))
        return (gf_cpu_forecast){0};
    return (gf_cpu_forecast){estimate.rows, estimate.cost};
}
