#include "ops/fourier.h"

#include <math.h>

#include "opencl/ops/operation.h"

enum {
    LARGEST_GROUP = 256,
    POINTS_PER_ITEM = 16,
    /* Of the pairs in one launch. Long launches gain more than fields that stay in the cache. */
    FIELD_BYTES = 256 << 20,
    FIELDS_IN_MEMORY = 64,
    FMA_PER_POINT = 150, /* in each launch, with the wait for memory */
};

typedef struct {
    gf_cl_queue *queue;
    const gf_pass *pass;
    const gf_fourier *fourier;
    const gf_surface *from;
    const gf_surface *to;
    cl_mem forward;
    cl_mem backward;
    cl_mem bins;
    cl_mem fields;
    cl_mem spare;   /* as large, or NULL if a line fits in local memory */
    int first_pair; /* in the whole picture */
    int pairs;
    int pairs_at_once;
    size_t field_points;

    size_t group;
    size_t column_lines;
    size_t row_lines;
    gf_cl_program program;
} fourier_job;

/* With the pitch of fourier.cl, and a few bytes for what a compiler adds. */
static bool fits_local_memory(const gf_cl_queue *queue, size_t lines, int length)
{
    return (lines | 1) * (size_t)length * sizeof(gf_complex) < queue->device->info.local_memory;
}

/* As many lines as give each item its registers' worth, if local memory holds them. */
static size_t lines_in_a_group(const fourier_job *job, int length)
{
    size_t lines = gf_max_size(job->group * POINTS_PER_ITEM / (size_t)length, 1);
    while (lines > 1 && (job->spare || !fits_local_memory(job->queue, lines, length)))
        lines /= 2;
    return lines;
}

static void choose_groups(fourier_job *job, size_t most_items)
{
    const int across = job->fourier->across.length, down = job->fourier->down.length;
    job->group = LARGEST_GROUP;
    /* Groups that take a single line need a point for each item. */
    while (job->group > most_items || (job->spare && job->group > (size_t)gf_min(across, down)))
        job->group /= 2;
    job->column_lines = lines_in_a_group(job, down);
    job->row_lines = lines_in_a_group(job, across);
    gf_cl_program *program = &job->program;
    *program = gf_cl_program_for("fourier.cl", job->pass, job->from->sample, job->to->sample);
    static const char *const headers[] = {"deconvolution.cl", NULL};
    program->headers = headers;
    gf_cl_define(program, "DECONVOLVES", job->fourier->deconvolves);
    gf_cl_define(program, "IN_LOCAL_MEMORY", !job->spare);
    gf_cl_define(program, "ACROSS_BITS", __builtin_ctz((unsigned)across));
    gf_cl_define(program, "DOWN_BITS", __builtin_ctz((unsigned)down));
    gf_cl_define(program, "GROUP", (int)job->group);
    gf_cl_define(program, "COLUMN_LINES", (int)job->column_lines);
    gf_cl_define(program, "ROW_LINES", (int)job->row_lines);
}

/* As in fourier.cl. */
#define AXIS(axis) GF_CL_INT((axis).step), GF_CL_INT((axis).anchor), GF_CL_INT((axis).last)

static bool run_pairs(const fourier_job *job, int first, int count)
{
    const gf_fourier *fourier = job->fourier;
    const gf_pass *pass = job->pass;
    const gf_surface *from = job->from, *to = job->to;
    const gf_surface *other = fourier->deconvolves ? &from[1] : from;
    const size_t channels = (size_t)pass->channels;
    gf_cl_launch launches[] = {
        {.kernel = "transform_columns",
         .items = {(size_t)fourier->across.length * channels / job->column_lines},
         .arguments = {GF_CL_SURFACE(from, 0), GF_CL_INT(from->top), GF_CL_INT(from->rows),
                       GF_CL_INT((cl_int)pass->border), GF_CL_INT(to->width), AXIS(fourier->across),
                       AXIS(fourier->down), GF_CL_INT(job->first_pair + first),
                       GF_CL_MEMORY(job->forward), GF_CL_MEMORY(job->fields),
                       GF_CL_MEMORY(job->spare)}},
        {.kernel = "filter_rows",
         .items = {(size_t)fourier->down.length * channels / job->row_lines},
         .arguments = {GF_CL_INT(fourier->across.step), GF_CL_MEMORY(job->forward),
                       GF_CL_MEMORY(job->backward), GF_CL_MEMORY(job->bins),
                       GF_CL_MEMORY(job->fields), GF_CL_MEMORY(job->spare)}},
        {.kernel = "restore_columns",
         .items = {gf_divide_up((size_t)fourier->across.step * channels, job->column_lines)},
         .arguments = {GF_CL_SURFACE(to, 0), GF_CL_INT(to->top), GF_CL_INT(to->rows),
                       GF_CL_FLOAT(fourier->least_alpha), GF_CL_INT(to->width),
                       AXIS(fourier->across), AXIS(fourier->down),
                       GF_CL_INT(job->first_pair + first), GF_CL_MEMORY(job->backward),
                       GF_CL_MEMORY(job->fields), GF_CL_MEMORY(job->spare),
                       GF_CL_SURFACE(other, to->top - other->top),
                       GF_CL_INT((cl_int)gf_sample_size(other->sample)),
                       GF_CL_INT((cl_int)fourier->part)}},
    };
    for (gf_cl_launch *launch = launches; launch < launches + GF_COUNT_OF(launches); launch++) {
        launch->items[0] *= job->group;
        launch->items[1] = (size_t)count;
        launch->group[0] = job->group;
        launch->group[1] = 1;
        launch->needs_group = true;
        launch->fma = (double)FMA_PER_POINT * (double)job->field_points * count;
        launch->done = (double)first / job->pairs;
        if (!gf_cl_run(job->queue, pass, &job->program, launch))
            return false;
    }
    return true;
}

static bool run_tiles(fourier_job *job, size_t most_items)
{
    choose_groups(job, most_items);
    for (int first = 0; first < job->pairs; first += job->pairs_at_once)
        if (!run_pairs(job, first, gf_min(job->pairs_at_once, job->pairs - first)))
            return false;
    return true;
}

static bool reserve_memory(fourier_job *job)
{
    gf_cl_queue *queue = job->queue;
    gf_error *error = job->pass->error;
    const gf_spectrum *spectrum = &job->fourier->spectrum;
    const size_t area = (size_t)job->fourier->across.length * (size_t)job->fourier->down.length;
    job->field_points = area * (size_t)job->pass->channels;
    const size_t field_size = job->field_points * sizeof(gf_complex);
    const gf_cl_info *info = &queue->device->info;
    const size_t room = (size_t)fmin(fmin(FIELD_BYTES, (double)info->max_allocation),
                                     (double)info->memory / FIELDS_IN_MEMORY);
    job->pairs_at_once = gf_min(gf_max((int)(room / field_size), 1), job->pairs);
    const size_t size = (size_t)job->pairs_at_once * field_size;
    const bool needs_spare = !fits_local_memory(queue, 1, spectrum->longest);
    if (!gf_cl_reserve(queue, &queue->temporary[0], size, error) ||
        (needs_spare && !gf_cl_reserve(queue, &queue->temporary[1], size, error)))
        return false;
    job->fields = queue->temporary[0].memory;
    job->spare = needs_spare ? queue->temporary[1].memory : NULL;
    const size_t longest = (size_t)spectrum->longest;
    return gf_cl_table(queue, spectrum->forward, longest, &job->forward, error) &&
           gf_cl_table(queue, spectrum->backward, 2 * longest, &job->backward, error) &&
           gf_cl_table(queue, spectrum->bins, 2 * area, &job->bins, error);
}

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const gf_fourier *fourier = parameters;
    const gf_rows tiles = gf_tile_rows(fourier, (gf_rows){to->top, to->top + to->rows});
    const int in_a_row = (int)gf_divide_up((size_t)to->width, 2 * (size_t)fourier->across.step);
    fourier_job job = {gf_cl_queue_of(lane),
                       pass,
                       fourier,
                       from,
                       to,
                       .first_pair = tiles.top * in_a_row,
                       .pairs = (tiles.bottom - tiles.top) * in_a_row};
    if (!reserve_memory(&job))
        return false;
    size_t most_items = job.queue->device->info.max_group;
    while (!run_tiles(&job, most_items))
        if (!gf_cl_retry_smaller(&most_items, pass->error))
            return false;
    return true;
}

const gf_cl_operation gf_cl_fourier = {run, gf_cl_no_margin};
