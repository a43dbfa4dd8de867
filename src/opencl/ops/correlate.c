/* Chooses among box.cl, dense.cl, separable.cl and columns.cl, and their tiles. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/ops/operation.h"
#include "ops/correlate.h"

typedef struct {
    gf_cl_queue *queue;
    const gf_pass *pass;
    const gf_surface *from;
    int first_row;
    const gf_surface *to;
    size_t most_items; /* in a work-group */
} correlation;

enum {
    /* As in dense.cl: the most weights of a row that are applied at once. */
    WIDEST_CHUNK = 20,
    /* Up to here, one launch of a separable filter through local memory beats two launches. */
    MOST_FUSED_TAPS = 81,
    FUSED_GROUP = 256,
    FUSED_ROWS = 8,
    /* Outputs for which box_columns pays for one first sum. */
    BOX_SPAN = 128,
};

/* For box.cl. */
enum {
    BOX_GROUP = 128,
    BOX_PIXELS = 8,
    BOX_ROWS = 32, /* for which a group pays for its first sums */
    BOX_COST_IN_FMA = 64,
    /* Below this, separable.cl is quicker. Above the next, sums pass 2^24. */
    BOX_LEAST_SIZE = 16,
    BOX_MOST_SIZE = 256,
};

static int positions(const gf_taps *taps)
{
    return taps->width * taps->height;
}

static int count_zeros(const gf_taps *taps)
{
    return positions(taps) - gf_count_nonzero(taps);
}

/* Zero times an infinity is NaN, so floats must skip zeros. Integers do where it saves time. */
static bool skips_zeros(const gf_taps *taps, gf_sample sample)
{
    return count_zeros(taps) > (sample == GF_F32 ? 0 : positions(taps) / 2);
}

static double target_samples(const correlation *job)
{
    return (double)job->pass->width * job->pass->channels * job->to->rows;
}

/* Each row is padded to a multiple of four weights, for vector loads. */
static bool upload_rows(const correlation *job, const gf_taps *taps, size_t pitch, cl_mem *table)
{
    const size_t count = pitch * (size_t)taps->height;
    float *padded = calloc(count, sizeof *padded);
    if (!padded)
        return gf_fail_memory(job->pass->error);
    for (size_t y = 0; y < (size_t)taps->height; y++)
        memcpy(padded + y * pitch, taps->weights + y * (size_t)taps->width,
               (size_t)taps->width * sizeof *padded);
    const bool ok = gf_cl_table(job->queue, padded, count, table, job->pass->error);
    free(padded);
    return ok;
}

typedef struct {
    int samples;
    int rows;
    bool compiles_weights;
    bool unrolled;
} dense_tile;

/* Small kernels wait for memory, and want each access to be one whole vector. Larger ones want as
 * many sums as the registers hold, in a loop that fits the instruction cache. */
static dense_tile choose_tile(const correlation *job, const gf_taps *taps)
{
    const int widest =
        (int)gf_max_size(gf_sample_size(job->from->sample), gf_sample_size(job->to->sample));
    if (taps->width > WIDEST_CHUNK || taps->height > WIDEST_CHUNK ||
        positions(taps) > GF_CL_MOST_COMPILED_WEIGHTS)
        return (dense_tile){widest == 4 || taps->width > WIDEST_CHUNK ? 8 : 16, 4, false, false};
    if (positions(taps) <= 49)
        return (dense_tile){positions(taps) <= 9 ? 16 / widest : 8, 4, true, true};
    if (taps->height <= 11 && job->from->sample != GF_F32)
        return (dense_tile){8, 48, true, false};
    return (dense_tile){4, 112, true, false};
}

/* Whether dense.cl's scaling can neither overflow nor lose a bit. */
static bool reads_as_denormals(const correlation *job, const gf_taps *taps)
{
    for (int i = 0; i < positions(taps); i++) {
        const float size = fabsf(taps->weights[i]);
        if (size != 0 && (size < 0x1p-50F || size > 0x1p40F))
            return false;
    }
    return job->from->sample != GF_F32 && job->queue->device->info.keeps_denormals;
}

static bool run_dense(const correlation *job, const gf_taps *taps)
{
    const gf_pass *pass = job->pass;
    const dense_tile tile = choose_tile(job, taps);
    gf_cl_program program = gf_cl_program_for("dense.cl", pass, job->from->sample, job->to->sample);
    gf_cl_define(&program, "WIDTH", taps->width);
    gf_cl_define(&program, "HEIGHT", taps->height);
    gf_cl_define(&program, "ANCHOR_X", taps->anchor_x);
    gf_cl_define(&program, "SAMPLES", tile.samples);
    gf_cl_define(&program, "ROWS", tile.rows);
    gf_cl_define(&program, "BY_ROWS", taps->run_length < positions(taps));

    cl_mem weights = NULL;
    if (tile.compiles_weights) {
        gf_cl_define(&program, "UNROLLED", tile.unrolled);
        gf_cl_define(&program, "AS_DENORMALS", reads_as_denormals(job, taps));
        gf_cl_define_floats(&program, "WEIGHTS", taps->weights, positions(taps));
    } else {
        const size_t pitch = gf_round_up((size_t)taps->width, 4);
        gf_cl_define(&program, "WEIGHTS_PITCH", (int)pitch);
        gf_cl_define(&program, "SKIP_ZEROS", skips_zeros(taps, job->from->sample));
        if (!upload_rows(job, taps, pitch, &weights))
            return false;
    }

    const int row_samples = pass->width * pass->channels;
    const bool is_tall = tile.rows > 4;
    const gf_cl_launch launch = {
        .kernel = "dense",
        .items = {gf_divide_up((size_t)row_samples, (size_t)tile.samples),
                  gf_divide_up((size_t)job->to->rows, (size_t)tile.rows)},
        .group = {is_tall ? 64 : 32, is_tall ? 1 : 4},
        .fma = target_samples(job) * positions(taps),
        .arguments = {GF_CL_SURFACE(job->from, job->first_row - taps->anchor_y),
                      GF_CL_SURFACE(job->to, 0),
                      GF_CL_INT(row_samples),
                      GF_CL_INT(job->to->rows),
                      {weights ? &weights : NULL, sizeof(cl_mem)}}};
    return gf_cl_fill_margins(job->queue, pass, job->from,
                              gf_term_reach(&(gf_term){.dense = *taps})) &&
           gf_cl_run(job->queue, pass, &program, &launch);
}

/* Halves `group` until it fits, with one item's bytes to spare for padding. */
static int fitting_group(const correlation *job, size_t group, size_t bytes_per_item)
{
    while (group > job->most_items ||
           (group + 1) * bytes_per_item > job->queue->device->info.local_memory)
        group /= 2;
    return (int)group;
}

static int fused_group(const correlation *job)
{
    return fitting_group(job, FUSED_GROUP, FUSED_ROWS * sizeof(cl_float4));
}

/* The samples of a tile's row that are only read. */
static int fused_halo(const correlation *job, const gf_taps *row)
{
    const int channels = job->pass->channels;
    return (int)gf_round_up((size_t)row->anchor_x * (size_t)channels, 4) +
           (row->width - 1 - row->anchor_x) * channels;
}

/* A tile that is more than half halo loses to two launches. */
static bool can_fuse(const correlation *job, const gf_term *term)
{
    return term->column.height <= MOST_FUSED_TAPS && term->row.width <= MOST_FUSED_TAPS &&
           2 * fused_halo(job, &term->row) <= 4 * fused_group(job);
}

static bool run_fused(const correlation *job, const gf_term *term)
{
    const gf_pass *pass = job->pass;
    const gf_taps *row = &term->row;
    const int group = fused_group(job);
    const int segments = group / FUSED_ROWS;
    const int segment = (group * 4 - fused_halo(job, row)) / segments / 4 * 4;

    gf_cl_program program =
        gf_cl_program_for("separable.cl", pass, job->from->sample, job->to->sample);
    gf_cl_define(&program, "GROUP", group);
    gf_cl_define(&program, "ROWS", FUSED_ROWS);
    gf_cl_define(&program, "SEGMENT", segment);
    gf_cl_define(&program, "ANCHOR_X", row->anchor_x);
    gf_cl_define(&program, "COLUMN_TAPS", term->column.height);
    gf_cl_define(&program, "ROW_TAPS", row->width);
    gf_cl_define_floats(&program, "COLUMN_WEIGHTS", term->column.weights, term->column.height);
    gf_cl_define_floats(&program, "ROW_WEIGHTS", row->weights, row->width);
    gf_cl_define_floats(&program, "GAIN", &term->gain, 1);

    const int row_samples = pass->width * pass->channels;
    const gf_cl_launch launch = {
        .kernel = "separable",
        .items = {gf_divide_up((size_t)row_samples, (size_t)segments * (size_t)segment) *
                      (size_t)group,
                  gf_divide_up((size_t)job->to->rows, FUSED_ROWS)},
        .group = {(size_t)group, 1},
        .needs_group = true,
        .fma = target_samples(job) * (term->column.height + row->width),
        .arguments = {GF_CL_SURFACE(job->from, job->first_row - term->column.anchor_y),
                      GF_CL_SURFACE(job->to, 0), GF_CL_INT(row_samples)}};
    return gf_cl_fill_margins(job->queue, pass, job->from, gf_term_reach(term)) &&
           gf_cl_run(job->queue, pass, &program, &launch);
}

/* Filters the columns of `from` into the rows of `to`, whichever way `taps` lies. */
static bool run_columns(const correlation *job, int outputs, const gf_taps *taps, float gain,
                        bool running_sum)
{
    const gf_pass *pass = job->pass;
    const int run = taps->run_length < positions(taps) ? taps->run_length : 0;
    const int block = pass->channels > 1 || run % 32 != 0 ? 16 : 32;
    gf_cl_program program =
        gf_cl_program_for("columns.cl", pass, job->from->sample, job->to->sample);
    gf_cl_define(&program, "BLOCK", block);
    gf_cl_define(&program, "RUN", run);
    gf_cl_define(&program, "SKIP_ZEROS", skips_zeros(taps, job->from->sample));
    cl_mem weights = NULL;
    if (!running_sum &&
        !gf_cl_table(job->queue, taps->weights, (size_t)positions(taps), &weights, pass->error))
        return false;

    const int columns = job->to->rows;
    const gf_cl_argument span = GF_CL_INT(BOX_SPAN);
    const gf_cl_argument table = GF_CL_MEMORY(weights);
    const gf_cl_launch launch = {
        .kernel = running_sum ? "box_columns" : "columns",
        .items = {(size_t)columns,
                  gf_divide_up((size_t)outputs, running_sum ? BOX_SPAN : (size_t)block)},
        .group = {32, 4},
        .fma = (double)columns * outputs * pass->channels * positions(taps),
        .arguments = {GF_CL_SURFACE(job->from, 0), GF_CL_SURFACE(job->to, 0), GF_CL_INT(columns),
                      GF_CL_INT(job->from->rows),
                      GF_CL_INT(job->first_row - taps->anchor_x - taps->anchor_y),
                      GF_CL_INT(outputs), GF_CL_INT((cl_int)pass->border),
                      GF_CL_INT(positions(taps)), GF_CL_FLOAT(gain), running_sum ? span : table}};
    return gf_cl_run(job->queue, pass, &program, &launch);
}

static bool run_two_passes(const correlation *job, const gf_term *term)
{
    const gf_pass *pass = job->pass;
    const gf_cl_shape shape = {job->to->rows, pass->width, pass->channels, GF_F32, 0};
    gf_surface turned;
    if (!gf_cl_lay_out(job->queue, &job->queue->temporary[0], shape, &turned, pass->error))
        return false;

    /* Whole numbers up to 2^24 add up exactly in any order. */
    const bool sums_levels = term->is_box && job->from->sample != GF_F32;
    const double column_sum = (double)gf_sample_white(job->from->sample) * term->column.height;
    const correlation down = {job->queue,     pass,    job->from,
                              job->first_row, &turned, job->most_items};
    const correlation across = {job->queue, pass, &turned, 0, job->to, job->most_items};
    return run_columns(&down, job->to->rows, &term->column, 1,
                       sums_levels && column_sum <= 0x1p24) &&
           run_columns(&across, pass->width, &term->row, term->gain,
                       sums_levels && column_sum * term->row.width <= 0x1p24);
}

static bool run_separable(const correlation *job, const gf_term *term)
{
    return can_fuse(job, term) ? run_fused(job, term) : run_two_passes(job, term);
}

static bool suits_box(const gf_term *term)
{
    const int size = term->row.width;
    return term->is_box && size == term->column.height && size >= BOX_LEAST_SIZE &&
           size <= BOX_MOST_SIZE;
}

static int box_group(const correlation *job)
{
    return fitting_group(job, BOX_GROUP,
                         sizeof(cl_uint) * (size_t)job->pass->channels * (BOX_PIXELS + 2));
}

/* Likewise, the box takes at most half of a strip. */
static bool box_serves(const correlation *job, const gf_term *term)
{
    return suits_box(term) && job->from->sample == GF_U8 &&
           2 * term->row.width <= box_group(job) * BOX_PIXELS;
}

static bool run_box(const correlation *job, const gf_term *term)
{
    const gf_pass *pass = job->pass;
    const gf_surface *from = job->from;
    const gf_surface *to = job->to;
    const int size = term->row.width;
    const int lead = (int)gf_round_up((size_t)term->row.anchor_x, BOX_PIXELS);
    const int skipped = lead - term->row.anchor_x;
    const int group = box_group(job);
    const int outputs = (group * BOX_PIXELS - skipped - size) / BOX_PIXELS * BOX_PIXELS;
    gf_cl_program program = gf_cl_program_for("box.cl", pass, from->sample, to->sample);
    gf_cl_define(&program, "GROUP", group);
    gf_cl_define(&program, "PIXELS", BOX_PIXELS);
    const gf_cl_launch launch = {
        .kernel = "box",
        .items = {gf_divide_up((size_t)pass->width, (size_t)outputs) * (size_t)group,
                  gf_divide_up((size_t)to->rows, BOX_ROWS)},
        .group = {(size_t)group, 1},
        .needs_group = true,
        .fma = (double)pass->width * pass->channels * to->rows * BOX_COST_IN_FMA,
        .arguments = {GF_CL_SURFACE(from, job->first_row - term->column.anchor_y),
                      GF_CL_SURFACE(to, 0), GF_CL_INT(pass->width), GF_CL_INT(to->rows),
                      GF_CL_INT(size), GF_CL_FLOAT(term->gain), GF_CL_INT(lead), GF_CL_INT(skipped),
                      GF_CL_INT(outputs), GF_CL_INT(BOX_ROWS)}};
    return gf_cl_fill_margins(job->queue, pass, from, gf_term_reach(term)) &&
           gf_cl_run(job->queue, pass, &program, &launch);
}

static bool run_term(const correlation *job, const gf_term *term)
{
    if (box_serves(job, term))
        return run_box(job, term);
    if (term->separable)
        return run_separable(job, term);

    const gf_taps *taps = &term->dense;
    if (positions(taps) <= WIDEST_CHUNK || (taps->width > 1 && taps->height > 1))
        return run_dense(job, taps);
    /* One long row or column, whose other pass changes nothing. */
    const gf_taps unit = {1, 1, 0, 0, 1, (float[]){1}};
    const gf_term line = {.separable = true,
                          .column = taps->width == 1 ? *taps : unit,
                          .row = taps->width == 1 ? unit : *taps,
                          .gain = 1};
    return run_separable(job, &line);
}

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    correlation job = {queue, pass, from, to->top - from->top, to, queue->device->info.max_group};
    while (!run_term(&job, parameters))
        if (!gf_cl_retry_smaller(&job.most_items, pass->error))
            return false;
    return true;
}

static int longest_reach(const gf_taps *taps)
{
    return gf_max(gf_max(taps->anchor_x, taps->width - 1 - taps->anchor_x),
                  gf_max(taps->anchor_y, taps->height - 1 - taps->anchor_y));
}

/* A long row or column goes through columns.cl, which needs no margin. */
static int margin_for(const gf_taps *taps)
{
    const bool is_line = taps->width == 1 || taps->height == 1;
    return is_line && taps->width * taps->height > MOST_FUSED_TAPS ? 0 : longest_reach(taps);
}

static int margin(const gf_stage *stage)
{
    const gf_term *term = stage->parameters;
    if (suits_box(term))
        return (int)gf_round_up(
            (size_t)gf_max(longest_reach(&term->column), longest_reach(&term->row)), BOX_PIXELS);
    return term->separable ? gf_max(margin_for(&term->column), margin_for(&term->row))
                           : margin_for(&term->dense);
}

const gf_cl_operation gf_cl_correlate = {run, margin};
