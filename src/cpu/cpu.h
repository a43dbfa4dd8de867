/* The native back end. */
#ifndef GF_CPU_H
#define GF_CPU_H

#include "backend/lane.h"

/* In order: a processor that runs one runs those before it. */
typedef enum {
    GF_ISA_PORTABLE,
    GF_ISA_AVX2,
    GF_ISA_AVX512,
} gf_isa;

gf_isa gf_best_isa(void);
const char *gf_isa_name(gf_isa isa);

/* Starts with one thread, the caller's. */
gf_lane *gf_cpu_lane_create(gf_isa isa, gf_error *error);

/* How many threads each later operation may spread over. */
void gf_cpu_lane_set_threads(gf_lane *lane, int threads);

/* For a plan that takes less than its weights suggest, if the pixels turn out to be opaque.
 * All zeros for any other plan. */
typedef struct {
    int block_rows; /* fewer take as long */
    double cost;    /* of a sample, in multiplications */
} gf_cpu_forecast;

gf_cpu_forecast gf_cpu_forecast_plan(const gf_plan *plan, gf_isa isa);

#endif
