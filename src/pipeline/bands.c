#include "pipeline/bands.h"

#include "base/integers.h"
#include "pipeline/losses.h"

enum {
    /* A band's input and output stay in a core's own cache from decoding to encoding. */
    CPU_BAND_BYTES = 384 << 10,
    /* Enough to hide the latency of a transfer and a launch. */
    OPENCL_BAND_BYTES = 2 << 20,
    /* Below this, waking another thread costs more than it saves. */
    SMALLEST_BAND_BYTES = 32 << 10,
    THREADS_TO_SPARE = 6,
    /* Whole JPEG blocks. Larger kernels also want whole blocks of the CPU's three rows. */
    ROW_MULTIPLE = 16,
    ROW_MULTIPLE_WITH_HALO = 48,
    /* Bands this many times their recomputed halo repeat about a tenth of the work. */
    ROWS_PER_RECOMPUTED_ROW = 10,
    /* One row beyond a band costs a whole block on either side. */
    BLOCKS_IN_OVERLAPPING_BANDS = 4,
    /* About the most that an operation on the CPU holds of its input while it goes down a tile. */
    WORKSPACE_BYTES = 1 << 20,
    /* For the crests of some rows; and for a peak, with its place in a sort. */
    PEAK_WORKSPACE_BYTES = 512 << 10,
    BYTES_PER_PEAK = 48,
};

/* Of a band in the middle, whose halo no edge cuts short. */
static gf_footprint usual_footprint(const gf_cut *cut, const gf_plan *plan)
{
    const int top = (plan->output.height - cut->rows) / 2;
    return gf_plan_footprint(plan, (gf_rows){top, top + cut->rows});
}

/* The lists of peaks depend on the picture. This is for noise, in which every ninth pixel is one.
 */
static size_t search_memory(const gf_cut *cut, const gf_job *job)
{
    if (job->top.count == 0 || !job->top.peaks)
        return 2 * job->top.count * sizeof(gf_hit);
    const size_t width = (size_t)job->plan->output.width;
    const size_t most_peaks = width * (size_t)job->plan->output.height / 9 / (size_t)cut->workers;
    return PEAK_WORKSPACE_BYTES + 3 * width * sizeof(uint32_t) +
           gf_min_size(4 * job->top.count, most_peaks) * BYTES_PER_PEAK;
}

size_t gf_cut_worker_memory(const gf_cut *cut, const gf_job *job)
{
    const gf_plan *plan = job->plan;
    const gf_footprint footprint = usual_footprint(cut, plan);
    gf_layout floats = footprint.largest;
    floats.sample = GF_F32;
    const gf_layout ranked = gf_plan_ranked_layout(plan);
    const bool has_output = plan->general.output != 0;

    /* A source that unpacks side by side holds a copy of each window. */
    const size_t windows = job->input.pixels ? 0 : job->source.unpack && cut->workers > 1 ? 2 : 1;
    const size_t outputs = job->output.pixels || !has_output ? 0 : job->sink.pack ? 2 : 1;
    const size_t row_size = outputs * gf_row_size(&plan->output) +
                            (gf_job_counts_losses(job, has_output) ? gf_row_size(&ranked) : 0);
    const size_t bytes =
        windows * gf_row_size(&plan->input) * (size_t)gf_row_count(footprint.window) +
        footprint.scratch +
        (plan->copies ? 0 : gf_min_size(gf_image_size(&floats), WORKSPACE_BYTES)) +
        (size_t)cut->rows * row_size + search_memory(cut, job);
    return job->verify ? 2 * bytes : bytes;
}

/* The first step only reads its halo. Every later step's halo is computed by both neighbours. */
static int recomputed_halo(const gf_plan *plan, int halo)
{
    const gf_sequence *sequence = &plan->general;
    for (gf_value value = GF_SOURCE + 1; value < sequence->end; value++) {
        const gf_stage *first = &sequence->stages[value];
        if (first->operation)
            return halo - (int)(gf_max(first->reach.up, first->reach.down) / gf_plan_zoom(plan));
    }
    return halo;
}

/* The bytes that go with one row of the output: of the source, or its own if those are more. */
static size_t band_row_size(const gf_plan *plan)
{
    gf_layout output = plan->output;
    output.sample = plan->input.sample;
    return gf_max_size((size_t)((double)gf_row_size(&plan->input) * gf_plan_zoom(plan)),
                       gf_row_size(&output));
}

/* Whole granules that nearly fill a number of blocks, and are not much fewer than `rows`. */
static size_t rows_in_blocks(size_t rows, size_t block, size_t granule)
{
    size_t room = gf_max_size(rows / block, 1) * block;
    while (room % granule > room / 8)
        room += block;
    return room - room % granule;
}

static int preferred_rows(const gf_job *job, gf_cut_limits limits, int halo)
{
    const size_t row_size = band_row_size(job->plan);
    const size_t height = (size_t)job->plan->output.height;
    const size_t threads = (size_t)limits.threads;
    const size_t by_size = (limits.for_opencl ? OPENCL_BAND_BYTES : CPU_BAND_BYTES) / row_size;
    /* A device is sent the whole halo again with each band. */
    const size_t by_halo = (size_t)halo * (limits.for_opencl ? 6 : 2);
    /* Thin bands end together and touch little fresh memory, but each repeats its halo. */
    const size_t each = halo > 1 || limits.for_opencl ? 4 : 8;
    const size_t shared_out =
        gf_max_size(height / (each * threads), SMALLEST_BAND_BYTES / row_size);
    size_t rows = gf_max_size(by_size, by_halo);
    if (threads > 1)
        rows = gf_min_size(rows, shared_out);
    /* With threads to spare, a source that is read in turn sets the pace, and the job ends one
     * band's work after it. */
    if (threads >= THREADS_TO_SPARE && halo <= 1 && !limits.for_opencl && !job->input.pixels &&
        !job->source.unpack)
        rows = gf_min_size(rows, by_size / 2);

    const size_t by_recomputation =
        (size_t)recomputed_halo(job->plan, halo) * ROWS_PER_RECOMPUTED_ROW;
    if (by_recomputation * gf_max_size(threads, 2) > height)
        return (int)height;
    rows = gf_max_size(rows, by_recomputation);
    /* The portable path takes no shortcuts, so its blocks are those of every device. */
    const size_t block =
        (size_t)(limits.for_opencl ? gf_cpu_forecast_plan(job->plan, GF_ISA_PORTABLE).block_rows
                                   : limits.block_rows);
    if (block > 0 && job->plan->general.overlap > 0)
        rows = gf_max_size(rows, BLOCKS_IN_OVERLAPPING_BANDS * block);
    if (block > 0)
        return (int)gf_min_size(
            height, rows_in_blocks(rows, block, (size_t)gf_max(job->sink.granule_rows, 1)));
    rows = gf_round_up(gf_max_size(rows, 1), halo > 1 ? ROW_MULTIPLE_WITH_HALO : ROW_MULTIPLE);
    /* With few bands, one left over would keep the other threads waiting. Rounding up to a sink's
     * granules can add half to a band, which is worth it only when they are very few. */
    const size_t rounds = height / rows / threads;
    if (rounds > 0 && rounds < (job->sink.granule_rows > 1 ? 4 : 8))
        rows = gf_divide_up(height, rounds * threads);
    return (int)gf_min_size(rows, height);
}

static void set_rows(gf_cut *cut, const gf_job *job, int rows, int threads)
{
    const int height = job->plan->output.height;
    const size_t granule = (size_t)gf_max(job->sink.granule_rows, 1);
    cut->rows = gf_min((int)gf_round_up((size_t)rows, granule), height);
    cut->count = (int)gf_divide_up((size_t)height, (size_t)cut->rows);
    cut->workers = gf_min(threads, cut->count);
    cut->lane_threads = threads / cut->workers;
}

static bool over_budget(const gf_cut *cut, const gf_job *job)
{
    return job->memory_budget &&
           gf_cut_worker_memory(cut, job) > job->memory_budget / (size_t)cut->workers;
}

static void fit_limits(gf_cut *cut, const gf_job *job, gf_cut_limits limits)
{
    const int height = job->plan->output.height;
    int rows = job->band_rows > 0 ? gf_min(job->band_rows, height)
                                  : preferred_rows(job, limits, cut->halo);
    set_rows(cut, job, rows, limits.threads);
    /* Thinner than its halo, a band saves little memory and repeats most of the work. */
    while (rows / 2 >= gf_max(cut->halo, 1) && rows / 2 + 2 * cut->halo < height &&
           (over_budget(cut, job) ||
            usual_footprint(cut, job->plan).largest.height > limits.max_window_rows)) {
        rows /= 2;
        set_rows(cut, job, rows, limits.threads);
    }
    while (cut->workers > 1 && over_budget(cut, job))
        cut->workers--;
    cut->lane_threads = limits.threads / cut->workers;
}

gf_cut gf_cut_job(const gf_job *job, gf_cut_limits limits)
{
    const gf_plan *plan = job->plan;
    const int height = plan->output.height;
    gf_cut cut = {.halo = gf_min(gf_plan_halo(plan) + plan->general.overlap, GF_MAX_SIDE)};
    if (cut.halo == GF_MAX_SIDE)
        set_rows(&cut, job, height, limits.threads);
    else
        fit_limits(&cut, job, limits);
    for (int top = 0; top < height; top += cut.rows) {
        const gf_rows band = {top, gf_min(top + cut.rows, height)};
        const gf_footprint footprint = gf_plan_footprint(plan, band);
        cut.window_rows = gf_max(cut.window_rows, gf_row_count(footprint.window));
        if (footprint.largest.height > cut.largest.height)
            cut.largest = footprint.largest;
    }
    return cut;
}
