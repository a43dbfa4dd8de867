#include "pipeline/cost.h"

#include "backend/execute.h"

/* What one thread sustains, by instruction set. */
static const double fma_per_second[] = {
    [GF_ISA_PORTABLE] = 4e9, [GF_ISA_AVX2] = 28e9, [GF_ISA_AVX512] = 32e9};
static const double staged_bytes_per_second = 6e9;

/* In units of one fma for each sample. */
enum {
    PASS_OVER_MEMORY = 12,
    DIFFUSION_STEP = 9,
    RUNNING_SUMS = 16,
};

static double count_weights(const gf_taps *taps)
{
    int count = 0;
    for (int i = 0; i < taps->width * taps->height; i++)
        count += taps->weights[i] != 0;
    return count;
}

static double term_work(const gf_term *term, bool reads_bytes)
{
    if (!term->separable)
        return count_weights(&term->dense);
    if (term->is_box && reads_bytes)
        return RUNNING_SUMS;
    return count_weights(&term->column) + count_weights(&term->row);
}

static double iteration_work(const gf_stage *stage, bool has_alpha, bool reads_bytes)
{
    const bool weighs_each_time = has_alpha && !stage->smoothing;
    if (gf_stage_iterates(stage, stage->iterations) && !weighs_each_time)
        return stage->diffusion_rate > 0 ? DIFFUSION_STEP
                                         : DIFFUSION_STEP + count_weights(&stage->terms[0].dense);
    double work = PASS_OVER_MEMORY * ((has_alpha ? 2 : 0) + (stage->combine != GF_COMBINE_NONE));
    for (int i = 0; i < stage->term_count; i++)
        work += PASS_OVER_MEMORY + term_work(&stage->terms[i], reads_bytes);
    return work;
}

gf_cost gf_estimate_cost(const gf_plan *plan, const gf_layout *layout, gf_isa isa)
{
    double work = 0;
    for (int i = 0; i < plan->stage_count; i++) {
        const gf_stage *stage = &plan->stages[i];
        const bool reads_bytes = i == 0 && stage->iterations == 1 && plan->input == GF_U8 &&
                                 !layout->has_alpha && !plan->to_linear;
        work += stage->iterations * iteration_work(stage, layout->has_alpha, reads_bytes);
    }
    const double samples = (double)layout->width * layout->height * layout->channels;
    const double bytes = (double)(gf_sample_size(plan->input) + gf_sample_size(plan->output));
    const gf_cpu_forecast forecast = gf_cpu_forecast_plan(plan, layout, isa);
    const double cpu_work = forecast.cost > 0 && !layout->has_alpha ? forecast.cost : work;
    return (gf_cost){.cpu = samples * cpu_work / fma_per_second[isa],
                     .block_rows = forecast.block_rows,
                     .transfer = samples * bytes / staged_bytes_per_second,
                     .fma = samples * work};
}
