#include "opencl/ops/keys.h"
#include "ops/rank.h"

enum {
    BLOCK = 16,
    DISC_GROUP = 128,
    SPAN = 1920, /* twice over, in 16 KiB of local memory */
};

typedef struct {
    gf_cl_queue *queue;
    const gf_pass *pass;
    const gf_rank_window *window;
} morphology;

static gf_cl_program program_for(const morphology *job, const gf_surface *from,
                                 const gf_surface *to)
{
    gf_cl_program program = gf_cl_program_for("morphology.cl", job->pass, from->sample, to->sample);
    gf_cl_define(&program, "GREATEST", job->window->greatest);
    return program;
}

static double samples_of(const gf_surface *surface)
{
    return (double)surface->width * surface->channels * surface->rows;
}

/* kernels/morphology.cl says how a square's radius is split. */
static int near_part(const morphology *job)
{
    const int radius = job->window->radius;
    return radius < BLOCK - 1 ? radius : BLOCK - 1 + (radius + 1) % BLOCK;
}

/* A window that reaches past both ends of a line sees all that any border has to show. */
static int far_blocks(const morphology *job, int length)
{
    return gf_min((job->window->radius - near_part(job)) / BLOCK, length / BLOCK + 1);
}

static bool run_lines(const morphology *job, const gf_surface *from, const gf_surface *to, int far,
                      gf_cl_launch *launch)
{
    gf_cl_program program = program_for(job, from, to);
    gf_cl_define(&program, "BLOCK", BLOCK);
    gf_cl_define(&program, "NEAR", near_part(job));
    gf_cl_define(&program, "WRAPS", job->pass->border == GF_BORDER_WRAP);
    launch->fma = samples_of(to) * (40 + 16 * far);
    return gf_cl_run_on_keys(job->queue, job->pass, &program, "", launch);
}

static bool run_square(const morphology *job, const gf_surface *from, const gf_surface *to)
{
    const int far_down = far_blocks(job, from->rows);
    const int far_across = far_blocks(job, to->width);
    const int radius = near_part(job) + far_across * BLOCK;
    const int margin = (int)gf_round_up((size_t)radius, BLOCK);
    const gf_cl_shape shape = {to->width + 2 * margin, to->rows, to->channels, from->sample, 0};
    gf_surface columns;
    if (!gf_cl_lay_out(job->queue, &job->queue->temporary[0], shape, &columns, job->pass->error))
        return false;
    columns = gf_surface_part(&columns, (gf_rectangle){margin, 0, to->width, to->rows});

    const size_t row_size = (size_t)to->width * (size_t)to->channels * gf_sample_size(from->sample);
    const size_t words = gf_divide_up(row_size, sizeof(cl_uint));
    gf_cl_launch down = {.kernel = "pick_in_columns",
                         .items = {words, gf_divide_up((size_t)to->rows, BLOCK)},
                         .group = {64, 4},
                         .arguments = {GF_CL_SURFACE(from, 0), GF_CL_SURFACE(&columns, 0),
                                       GF_CL_INT((cl_int)words), GF_CL_INT(to->rows),
                                       GF_CL_INT(to->top - from->top), GF_CL_INT(from->rows),
                                       GF_CL_INT(far_down), GF_CL_INT((cl_int)job->pass->border)}};
    gf_cl_launch across = {.kernel = "pick_in_rows",
                           .items = {gf_divide_up((size_t)to->width, BLOCK), (size_t)to->rows},
                           .group = {32, 4},
                           .done = 0.5,
                           .arguments = {GF_CL_SURFACE(&columns, 0), GF_CL_SURFACE(to, 0),
                                         GF_CL_INT(to->width), GF_CL_INT(to->rows),
                                         GF_CL_INT(far_across)}};
    return run_lines(job, from, &columns, far_down, &down) &&
           gf_cl_fill_margins(job->queue, job->pass, &columns, (gf_reach){radius, radius, 0, 0}) &&
           run_lines(job, &columns, to, far_across, &across);
}

static bool run_disc_in_groups(const morphology *job, const gf_surface *from, const gf_surface *to,
                               size_t group)
{
    const int radius = job->window->radius;
    const int samples = to->width * to->channels;
    const size_t groups = gf_divide_up((size_t)samples, (size_t)(SPAN - 2 * radius * to->channels));
    gf_cl_program program = program_for(job, from, to);
    gf_cl_define(&program, "SPAN", SPAN);
    const gf_cl_launch launch = {.kernel = "pick_in_disc",
                                 .items = {groups * group, (size_t)to->rows},
                                 .group = {group, 1},
                                 .needs_group = true,
                                 .fma = (double)groups * SPAN * to->rows * (radius + 1) * 30,
                                 .arguments = {GF_CL_SURFACE(from, to->top - from->top),
                                               GF_CL_SURFACE(to, 0), GF_CL_INT(samples),
                                               GF_CL_INT(radius)}};
    return gf_cl_run_on_keys(job->queue, job->pass, &program, "", &launch);
}

static bool run_disc(const morphology *job, const gf_surface *from, const gf_surface *to)
{
    if (!gf_cl_fill_margins(job->queue, job->pass, from, gf_rank_reach(job->window)))
        return false;
    size_t group = gf_min_size(job->queue->device->info.max_group, DISC_GROUP);
    while (!run_disc_in_groups(job, from, to, group))
        if (!gf_cl_retry_smaller(&group, job->pass->error))
            return false;
    return true;
}

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    const morphology job = {gf_cl_queue_of(lane), pass, parameters};
    return (job.window->disc ? run_disc : run_square)(&job, from, to);
}

static int margin(const gf_stage *stage)
{
    const gf_rank_window *window = stage->parameters;
    return window->disc ? window->radius : 0;
}

const gf_cl_operation gf_cl_morphology = {run, margin};
