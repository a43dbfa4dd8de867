#include <stdlib.h>

#include "opencl/ops/keys.h"
#include "ops/median_network.h"
#include "ops/rank.h"

enum {
    /* Beyond it, a network gains little on bit planes and takes seconds to compile. */
    LARGEST_NETWORK = 5,
    /* Beyond it, bit planes take a second word for each row, and bytes have a better way. */
    LARGEST_PLANES = 31,
    HISTOGRAM_BYTES = 256 * sizeof(cl_ushort),
    HISTOGRAM_GROUP = 32,
    TILE_WIDTH = 4,
    TILE_ROWS = 4,
};

static bool write_network(int size, gf_bytes *code, gf_error *error)
{
    gf_median_network *network = gf_median_network_create(size, TILE_WIDTH, TILE_ROWS, error);
    if (!network)
        return false;
    bool ok = gf_bytes_printf(code, error,
                              "INLINE void select_medians(const uint *keys, uint *medians)\n{\n");
    for (int i = 0; ok && i < network->input_count; i++)
        ok = gf_bytes_printf(code, error, "uint v%d = keys[%d];\n", i, i);
    for (int i = 0; ok && i < network->exchange_count; i++) {
        const gf_exchange pair = network->exchanges[i];
        const int result = gf_exchange_result(network, i);
        ok = gf_bytes_printf(code, error, "EXCHANGE(v%d, v%d, v%d, v%d);\n", result, result + 1,
                             pair.a, pair.b);
    }
    for (int i = 0; ok && i < TILE_WIDTH * TILE_ROWS; i++)
        ok = gf_bytes_printf(code, error, "medians[%d] = v%d;\n", i, network->medians[i]);
    free(network);
    return ok && gf_bytes_printf(code, error, "}\n");
}

static bool run_network(gf_cl_queue *queue, const gf_pass *pass, gf_cl_program *program,
                        const gf_rank_window *window, const gf_surface *from, const gf_surface *to)
{
    const int size = 2 * window->radius + 1;
    gf_cl_define(program, "TILE_ROWS", TILE_ROWS);
    const gf_cl_launch launch = {.kernel = "median_by_network",
                                 .items = {gf_divide_up((size_t)to->width, TILE_WIDTH),
                                           gf_divide_up((size_t)to->rows, TILE_ROWS)},
                                 .group = {32, 4},
                                 .fma = 8.0 * size * size * to->width * to->channels * to->rows,
                                 .arguments = {GF_CL_SURFACE(from, to->top - from->top),
                                               GF_CL_SURFACE(to, 0), GF_CL_INT(to->width),
                                               GF_CL_INT(to->rows)}};
    gf_bytes code = {0};
    const bool ok =
        (size == 3 || write_network(size, &code, pass->error)) &&
        gf_cl_fill_margins(queue, pass, from, gf_rank_reach(window)) &&
        gf_cl_run_on_keys(queue, pass, program, code.data ? (const char *)code.data : "", &launch);
    gf_bytes_free(&code);
    return ok;
}

static bool run_planes(gf_cl_queue *queue, const gf_pass *pass, gf_cl_program *program,
                       const gf_rank_window *window, const gf_surface *from, const gf_surface *to)
{
    const int size = 2 * window->radius + 1;
    const int key_size = (int)gf_sample_size(gf_ranked_sample(from->sample, to->sample));
    const int window_words = (size + 31) / 32;
    const int words = (to->width + 31) / 32 + window_words;
    const int height = to->rows + size - 1;
    const size_t slices = (size_t)words * (size_t)to->channels;
    const size_t bytes = slices * (size_t)height * 32 * (size_t)key_size;
    gf_cl_buffer *planes = &queue->temporary[0];
    if (!gf_cl_reserve(queue, planes, bytes, pass->error))
        return false;
    gf_cl_define(program, "KEY_SIZE", key_size);
    const gf_cl_launch slicing = {.kernel = "slice_planes",
                                  .items = {(size_t)height, slices},
                                  .group = {8, 16},
                                  .fma = 100.0 * (double)bytes,
                                  .arguments = {GF_CL_SURFACE(from, to->top - from->top),
                                                GF_CL_MEMORY(planes->memory), GF_CL_INT(words),
                                                GF_CL_INT(height), GF_CL_INT(from->width)}};
    /* A bit takes a few instructions for each word of a window, and more outside registers. */
    const double per_sample = 8.0 * key_size * size * window_words * (size < 64 ? 10 : 40);
    const gf_cl_launch selection = {
        .kernel = "median_by_planes",
        .items = {(size_t)to->width, (size_t)to->rows * (size_t)to->channels},
        .group = {32, 4},
        .fma = per_sample * to->width * to->channels * to->rows,
        .arguments = {GF_CL_MEMORY(planes->memory), GF_CL_INT(words), GF_CL_INT(height),
                      GF_CL_SURFACE(to, 0), GF_CL_INT(to->width), GF_CL_INT(to->rows)}};
    return gf_cl_run_on_keys(queue, pass, program, "", &slicing) &&
           gf_cl_run_on_keys(queue, pass, program, "", &selection);
}

static bool run_histograms(gf_cl_queue *queue, const gf_pass *pass, gf_cl_program program,
                           const gf_rank_window *window, const gf_surface *from,
                           const gf_surface *to, size_t group)
{
    const int size = 2 * window->radius + 1;
    const int samples = to->width * to->channels;
    const int run = 2 * size; /* so that filling the first window is a fifth of the work */
    gf_cl_define(&program, "GROUP", (int)group);
    const gf_cl_launch launch = {
        .kernel = "median_by_histogram",
        .items = {(size_t)samples, gf_divide_up((size_t)to->rows, (size_t)run)},
        .group = {group, 1},
        .needs_group = true,
        .fma = 60.0 * size * samples * (to->rows + size),
        .arguments = {GF_CL_SURFACE(from, to->top - from->top), GF_CL_SURFACE(to, 0),
                      GF_CL_INT(samples), GF_CL_INT(to->rows), GF_CL_INT(run)}};
    return gf_cl_run_on_keys(queue, pass, &program, "", &launch);
}

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const gf_rank_window *window = parameters;
    const int size = 2 * window->radius + 1;
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    gf_cl_program program = gf_cl_program_for("median.cl", pass, from->sample, to->sample);
    gf_cl_define(&program, "SIZE", size);
    if (size <= LARGEST_NETWORK)
        return run_network(queue, pass, &program, window, from, to);
    if (!gf_cl_fill_margins(queue, pass, from, gf_rank_reach(window)))
        return false;
    if (size <= LARGEST_PLANES || gf_ranked_sample(from->sample, to->sample) != GF_U8)
        return run_planes(queue, pass, &program, window, from, to);
    const gf_cl_info *device = &queue->device->info;
    const bool is_roomy = device->max_group >= HISTOGRAM_GROUP &&
                          device->local_memory > (uint64_t)HISTOGRAM_GROUP * HISTOGRAM_BYTES;
    size_t group = is_roomy ? HISTOGRAM_GROUP : GF_CL_LEAST_GROUP;
    while (!run_histograms(queue, pass, program, window, from, to, group))
        if (!gf_cl_retry_smaller(&group, pass->error))
            return false;
    return true;
}

const gf_cl_operation gf_cl_median = {.run = run};
