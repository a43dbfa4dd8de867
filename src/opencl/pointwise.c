#include "opencl/operations.h"

/* Memory, not arithmetic, bounds these; this is its cost for each sample, in fma. */
static const double fma_per_sample = 40;

static bool run_per_pixel(gf_lane *lane, const gf_pass *pass, const gf_surface *from, int columns,
                          const gf_surface *to, gf_cl_launch *launch)
{
    const gf_cl_program program = gf_cl_program_for("pointwise.cl", pass, from->sample, to->sample);
    launch->items[0] = (size_t)columns;
    launch->items[1] = (size_t)to->rows;
    launch->group[0] = 64;
    launch->group[1] = 4;
    launch->fma = fma_per_sample * columns * to->rows * pass->channels;
    return gf_cl_run(gf_cl_queue_of(lane), pass, &program, launch);
}

bool gf_cl_weigh(gf_lane *lane, const gf_pass *pass, bool smoothing, const gf_surface *from,
                 const gf_surface *to)
{
    gf_cl_launch launch = {.kernel = "weigh",
                           .arguments = {GF_CL_SURFACE(from, 0), GF_CL_SURFACE(to, 0),
                                         GF_CL_INT(pass->width), GF_CL_INT(to->rows),
                                         GF_CL_FLOAT(1 / pass->white), GF_CL_INT(smoothing)}};
    return run_per_pixel(lane, pass, from, pass->width, to, &launch);
}

bool gf_cl_finish(gf_lane *lane, const gf_pass *pass, const gf_stage *stage,
                  const gf_surface *input, const gf_surface terms[2], const gf_surface *to)
{
    gf_cl_launch launch = {
        .kernel = "finish",
        .arguments = {GF_CL_SURFACE(input, 0), GF_CL_SURFACE(&terms[0], 0),
                      GF_CL_SURFACE(&terms[stage->term_count - 1], 0), GF_CL_SURFACE(to, 0),
                      GF_CL_INT(pass->width), GF_CL_INT(to->rows), GF_CL_INT(stage->smoothing),
                      GF_CL_FLOAT(stage->flat_gain), GF_CL_FLOAT(pass->white),
                      GF_CL_INT((cl_int)stage->combine), GF_CL_FLOAT(stage->amount),
                      GF_CL_FLOAT(stage->threshold)}};
    return run_per_pixel(lane, pass, input, pass->width, to, &launch);
}

bool gf_cl_convert(gf_lane *lane, const gf_pass *pass, const gf_conversion *conversion,
                   const gf_surface *from, int first_column, int columns, const gf_surface *to)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    cl_mem to_linear = NULL;
    cl_mem thresholds = NULL;
    if (!gf_cl_table(queue, conversion->to_linear, (size_t)gf_sample_white(from->sample) + 1,
                     &to_linear, pass->error) ||
        !gf_cl_table(queue, conversion->level_thresholds, (size_t)gf_sample_white(to->sample),
                     &thresholds, pass->error))
        return false;
    gf_cl_launch launch = {
        .kernel = "convert",
        .arguments = {GF_CL_SURFACE(from, 0), GF_CL_SURFACE(to, 0), GF_CL_INT(columns),
                      GF_CL_INT(to->rows), GF_CL_INT(first_column), GF_CL_MEMORY(to_linear),
                      GF_CL_INT(conversion->absolute), GF_CL_FLOAT(conversion->offset),
                      GF_CL_MEMORY(thresholds), GF_CL_FLOAT(conversion->multiplier),
                      GF_CL_FLOAT(conversion->divisor), GF_CL_INT(conversion->canonical)}};
    return run_per_pixel(lane, pass, from, columns, to, &launch);
}
