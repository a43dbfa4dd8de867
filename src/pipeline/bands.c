#include "pipeline/bands.h"

#include "base/integers.h"

enum {
    /* A band's input and output stay in a core's own cache from decoding to encoding. */
    CPU_BAND_BYTES = 384 << 10,
    /* Enough to hide the latency of a transfer and a launch. */
    OPENCL_BAND_BYTES = 2 << 20,
    /* Below this, waking another thread costs more than it saves. */
    SMALLEST_BAND_BYTES = 32 << 10,
    /* Whole JPEG blocks. Larger kernels also want whole blocks of the CPU's three rows. */
    ROW_MULTIPLE = 16,
    ROW_MULTIPLE_WITH_HALO = 48,
    /* Bands this many times their recomputed halo repeat about a tenth of the work. */
    ROWS_PER_RECOMPUTED_ROW = 10,
};

int gf_cut_window_rows(const gf_cut *cut, const gf_job *job)
{
    return gf_min(cut->rows + 2 * cut->halo, job->input.layout.height);
}

/* How many float copies of a window the CPU back end may hold. */
static size_t float_surfaces(const gf_job *job, const gf_plan *plan)
{
    if (plan->stage_count == 0)
        return plan->to_linear != NULL;
    const gf_stage *first = &plan->stages[0];
    const bool repeats = plan->stage_count > 1 || first->iterations > 1;
    if (job->input.layout.has_alpha || (repeats && first->term_count != 1))
        return GF_SCRATCH_SLOTS;
    return (repeats ? 2U : (size_t)first->term_count) + (plan->to_linear != NULL);
}

size_t gf_cut_worker_memory(const gf_cut *cut, const gf_job *job, const gf_plan *plan)
{
    const gf_layout *layout = &job->input.layout;
    const size_t samples = (size_t)layout->width * (size_t)layout->channels;
    const size_t per_window_sample = (job->input.pixels ? 0 : gf_sample_size(layout->sample)) +
                                     float_surfaces(job, plan) * sizeof(float);
    const size_t output_copies = job->output.pixels ? 0 : job->sink.pack ? 2 : 1;
    const size_t bytes =
        samples * ((size_t)gf_cut_window_rows(cut, job) * per_window_sample +
                   (size_t)cut->rows * output_copies * gf_sample_size(job->output_sample)) +
        2 * job->top.count * sizeof(gf_hit);
    return job->verify ? 2 * bytes : bytes;
}

/* The first step only reads its halo. Every later step's halo is computed by both neighbours. */
static int recomputed_halo(const gf_job *job, const gf_plan *plan, int halo)
{
    if (plan->stage_count == 0 || job->input.layout.has_alpha || plan->to_linear)
        return halo;
    return halo - gf_max(plan->stages[0].reach.up, plan->stages[0].reach.down);
}

/* Whole granules that nearly fill a number of blocks, and are not much fewer than `rows`. */
static size_t rows_in_blocks(size_t rows, size_t block, size_t granule)
{
    size_t room = gf_max_size(rows / block, 1) * block;
    while (room % granule > room / 8)
        room += block;
    return room - room % granule;
}

static int preferred_rows(const gf_job *job, const gf_plan *plan, gf_cut_limits limits, int halo)
{
    const size_t row_size = gf_row_size(&job->input.layout);
    const size_t height = (size_t)job->input.layout.height;
    const size_t threads = (size_t)limits.threads;
    const size_t by_size = (limits.for_opencl ? OPENCL_BAND_BYTES : CPU_BAND_BYTES) / row_size;
    /* A device is sent the whole halo again with each band. */
    const size_t by_halo = (size_t)halo * (limits.for_opencl ? 6 : 2);
    const size_t shared_out = gf_max_size(height / (4 * threads), SMALLEST_BAND_BYTES / row_size);
    size_t rows = gf_max_size(by_size, by_halo);
    if (threads > 1)
        rows = gf_min_size(rows, shared_out);

    const size_t by_recomputation =
        (size_t)recomputed_halo(job, plan, halo) * ROWS_PER_RECOMPUTED_ROW;
    if (by_recomputation * gf_max_size(threads, 2) > height)
        return (int)height;
    if (limits.block_rows > 0 && !limits.for_opencl)
        return (int)gf_min_size(height, rows_in_blocks(rows, (size_t)limits.block_rows,
                                                       (size_t)gf_max(job->sink.granule_rows, 1)));
    rows = gf_round_up(gf_max_size(gf_max_size(rows, by_recomputation), 1),
                       halo > 1 ? ROW_MULTIPLE_WITH_HALO : ROW_MULTIPLE);
    /* With few bands, one left over would keep the other threads waiting. */
    const size_t rounds = height / rows / threads;
    if (rounds > 0 && rounds < 8)
        rows = gf_divide_up(height, rounds * threads);
    return (int)gf_min_size(rows, height);
}

static void set_rows(gf_cut *cut, const gf_job *job, int rows, int threads)
{
    const int height = job->input.layout.height;
    const size_t granule = (size_t)gf_max(job->sink.granule_rows, 1);
    cut->rows = gf_min((int)gf_round_up((size_t)rows, granule), height);
    cut->count = (int)gf_divide_up((size_t)height, (size_t)cut->rows);
    cut->workers = gf_min(threads, cut->count);
    cut->lane_threads = threads / cut->workers;
}

static bool over_budget(const gf_cut *cut, const gf_job *job, const gf_plan *plan)
{
    return job->memory_budget &&
           gf_cut_worker_memory(cut, job, plan) > job->memory_budget / (size_t)cut->workers;
}

gf_cut gf_cut_job(const gf_job *job, const gf_plan *plan, gf_cut_limits limits)
{
    const int height = job->input.layout.height;
    gf_cut cut = {.halo = gf_plan_halo(plan)};
    if (plan->border == GF_BORDER_WRAP && cut.halo > 0) {
        set_rows(&cut, job, height, limits.threads);
        return cut;
    }

    int rows = job->band_rows > 0 ? gf_min(job->band_rows, height)
                                  : preferred_rows(job, plan, limits, cut.halo);
    set_rows(&cut, job, rows, limits.threads);
    /* Thinner than its halo, a band saves little memory and repeats most of the work. */
    while (
        rows / 2 >= gf_max(cut.halo, 1) && rows / 2 + 2 * cut.halo < height &&
        (over_budget(&cut, job, plan) || gf_cut_window_rows(&cut, job) > limits.max_window_rows)) {
        rows /= 2;
        set_rows(&cut, job, rows, limits.threads);
    }
    while (cut.workers > 1 && over_budget(&cut, job, plan))
        cut.workers--;
    cut.lane_threads = limits.threads / cut.workers;
    return cut;
}
