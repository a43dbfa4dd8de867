/* Like ops/, compiled once for each instruction set. */
#include "cpu/ops/operation.h"
#include "samples.h"
#include "scores.h"
#include "stencils.h"
#include "taps.h"

#ifdef VECTOR_ESTIMATES
#include "estimates.h"
#endif

static gf_implementation *find(const gf_operation *operation)
{
#define ROW(name) {&gf_##name##_operation, GF_FOR_ISA(gf_cpu_##name)},
    static const struct {
        const gf_operation *operation;
        gf_implementation *run;
    } rows[] = {GF_OPERATIONS(ROW, ROW, GF_SKIP_OPERATION)};
    for (size_t i = 0; i < GF_COUNT_OF(rows); i++)
        if (rows[i].operation == operation)
            return rows[i].run;
    return NULL;
}

const gf_loops GF_FOR_ISA(gf_loops) = {
    .elements = ELEMENTS,
    .find = find,
    .load = load_samples,
    .store = store_samples,
    .correlate_row = correlate_row,
    .correlate_block = correlate_block,
    .correlate_stretch = correlate_stretch,
    .correlate_bytes = correlate_bytes,
#ifdef VECTOR_ESTIMATES
    .estimators = &estimators,
#endif
    .slide_columns = slide_columns,
    .slide_row = slide_row,
    .diffuse = diffuse,
    .score = score,
    .tally = add_to_tally,
    .find_crests = find_crests,
};
