#include "pipeline/cost.h"

#include <math.h>
#include <xxhash.h>

#include "plan/rows.h"

/* What one thread sustains, by instruction set. */
static const double fma_per_second[] = {
    [GF_ISA_PORTABLE] = 4e9, [GF_ISA_AVX2] = 28e9, [GF_ISA_AVX512] = 32e9};
static const double staged_bytes_per_second = 6e9;

/* JPEG on the CPU, in units of one fma, for each sample and each byte of a scan. */
enum {
    DECODED_SAMPLE = 14,
    DECODED_BYTE = 190,
    ENCODED_SAMPLE = 19,
};
/* A device has to search a scan for its blocks before it can decode them. */
static const double decoding_over_encoding = 2;
static const double scan_bytes_per_second = 1e9; /* read or written, and the stuffing with it */
static const double scan_bytes_per_sample = 0.04;

static void add_coding(gf_cost *cost, const gf_job *job, gf_coding coding, gf_isa isa)
{
    const double input = (double)gf_image_size(&job->plan->input);
    const double output = job->plan->general.output ? (double)gf_image_size(&job->plan->output) : 0;
    const double scan = (double)job->source.scan.size;
    const double work = (coding.decodes ? input * DECODED_SAMPLE + scan * DECODED_BYTE : 0) +
                        (coding.encodes ? output * ENCODED_SAMPLE : 0);
    cost->coding_cpu = work / fma_per_second[isa];
    cost->coded_samples = input * coding.decodes * decoding_over_encoding + output * coding.encodes;
    /* A whole picture outgrows the caches, so staging it reads or writes memory twice. */
    const double staged = input * !coding.decodes + output * !coding.encodes;
    const double coded = scan * coding.decodes + output * scan_bytes_per_sample * coding.encodes;
    cost->resident_host += 2 * staged / staged_bytes_per_second + coded / scan_bytes_per_second;
}

static double bytes_needed(const gf_needs *needs, gf_value value)
{
    return (double)gf_row_size(&needs->sequence->stages[value].layout) *
           gf_row_count(needs->rows[value]);
}

/* A stage that the device lacks keeps a thread busy, and sends its images across the bus. */
static double seconds_standing_in(const gf_needs *needs, gf_value value, gf_isa isa)
{
    const gf_stage *stage = &needs->sequence->stages[value];
    if (!stage->operation || gf_cl_has_operation(stage->operation))
        return 0;
    double bytes = bytes_needed(needs, value);
    for (int i = 0; i < GF_MAX_INPUTS; i++)
        bytes += bytes_needed(needs, stage->inputs[i]);
    return gf_work_needed(needs, value) / fma_per_second[isa] + bytes / staged_bytes_per_second;
}

static uint64_t hash_work(const gf_chain *chain, gf_coding coding)
{
    XXH64_hash_t hash = XXH3_64bits(&(bool){gf_codes(coding)}, sizeof(bool));
    for (int i = 0; chain && i < chain->count; i++)
        hash =
            XXH3_64bits_withSeed(chain->filters[i].label.data, chain->filters[i].label.size, hash);
    return hash;
}

gf_cost gf_estimate_cost(const gf_job *job, gf_coding coding, gf_isa isa)
{
    const gf_plan *plan = job->plan;
    gf_needs needs;
    gf_find_needs(&needs, &plan->general, (gf_rows){0, plan->output.height});
    const double work = gf_total_work(&needs);
    const gf_cpu_forecast forecast = gf_cpu_forecast_plan(plan, isa);
    const double samples = (double)plan->output.width * plan->output.height * plan->output.channels;
    const double cpu_work =
        forecast.cost > 0 && !plan->input.has_alpha ? samples * forecast.cost : work;
    const double bytes = bytes_needed(&needs, GF_SOURCE) +
                         (plan->general.output ? (double)gf_image_size(&plan->output) : 0);
    gf_cost cost = {.cpu = cpu_work / fma_per_second[isa],
                    .block_rows = forecast.block_rows,
                    .transfer = bytes / staged_bytes_per_second,
                    .fma = work,
                    .bytes = bytes,
                    .work = hash_work(job->chain, coding)};
    for (gf_value value = GF_SOURCE; value < plan->general.end; value++)
        cost.resident_host += seconds_standing_in(&needs, value, isa);
    cost.transfer += cost.resident_host;
    add_coding(&cost, job, coding, isa);
    return cost;
}

double gf_seconds_on_device(const gf_cost *cost, const gf_cl_rates *rates)
{
    /* The codec is measured when its first picture comes. */
    const double coding = rates->encoding > 0 ? cost->coded_samples / rates->encoding : 0;
    return cost->fma / rates->fma + coding + GF_DRIVER_SECONDS;
}

double gf_seconds_moving(const gf_cost *cost, const gf_cl_rates *rates)
{
    const double rate = fmin(rates->upload, rates->download);
    return fmax(cost->transfer, rate > 0 ? cost->bytes / rate : 0);
}
