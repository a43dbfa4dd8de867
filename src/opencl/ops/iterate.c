#include "ops/iterate.h"
#include "opencl/ops/strips.h"

enum {
    SIDE = 8, /* as in iterate.cl */
    EDGE_BYTES_PER_ITEM = 4 * SIDE * (int)sizeof(float),
    SWEPT_STEPS = 16,
    /* Between these, strips are mostly halo, and tiles quicker. Below, as in the self-test, only
     * the number of launches counts. */
    FEW_CELLS = 1 << 16,
    MANY_CELLS = 1 << 22,
};

typedef struct {
    int group_x;
    int group_y;
    int halo; /* a multiple of 4, and the most steps in one launch */
} tiling;

/* A deeper halo saves trips to memory but shrinks the part of a tile that is kept. */
static tiling choose_tiling(const gf_cl_info *device, size_t most_items)
{
    static const tiling choices[] = {{16, 8, 8}, {8, 8, 8}};
    for (size_t i = 0; i < GF_COUNT_OF(choices); i++) {
        const size_t items = (size_t)choices[i].group_x * (size_t)choices[i].group_y;
        if (items <= most_items && items * EDGE_BYTES_PER_ITEM < device->local_memory)
            return choices[i];
    }
    return (tiling){4, 4, 4};
}

/* The planes of a picture, and how far they have come. */
typedef struct {
    gf_cl_queue *queue;
    const gf_pass *pass;
    const gf_iteration *iteration;
    int height;
    gf_surface planes[2];
    const gf_surface *current;
    const gf_surface *last; /* for the last launch to write, or NULL */
    int done;
} stepping;

/* Planes are alike whatever the image's channels, so one program serves all. */
static gf_cl_program plane_program(const char *file)
{
    return gf_cl_program_for(file, &(gf_pass){.channels = 1}, GF_F32, GF_F32);
}

static const gf_surface *next_planes(const stepping *job, int steps)
{
    return job->last && job->done + steps == job->iteration->steps
               ? job->last
               : &job->planes[job->current == &job->planes[0]];
}

static bool advance(stepping *job, const gf_cl_program *program, gf_cl_launch *launch, int steps)
{
    launch->done = (double)job->done / job->iteration->steps;
    if (!gf_cl_run(job->queue, job->pass, program, launch))
        return false;
    job->current = next_planes(job, steps);
    job->done += steps;
    return true;
}

/* Takes as many whole launches of diffusion as there are, if the border needs only loading. */
static bool sweep_strips(stepping *job, size_t most_items)
{
    const gf_pass *pass = job->pass;
    const double cells = (double)pass->width * job->height * pass->channels;
    if (!(job->iteration->diffusion_rate > 0) || pass->border == GF_BORDER_ZERO ||
        pass->border == GF_BORDER_KEEP || (cells > FEW_CELLS && cells < MANY_CELLS))
        return true;
    const gf_cl_strips strips = {.steps = SWEPT_STEPS,
                                 .planes = pass->channels,
                                 .widest_group = 128,
                                 .local_bytes = sizeof(float) * 4 * SWEPT_STEPS,
                                 .resident_items = 256,
                                 .longest = 512};
    gf_cl_launch cut = {0};
    const int length = gf_cl_cut_strips(&job->queue->device->info, strips, most_items, pass->width,
                                        job->height, &cut);
    gf_cl_program program = plane_program("sweep.cl");
    gf_cl_define(&program, "GROUP_X", (int)cut.group[0]);
    gf_cl_define(&program, "STEPS", SWEPT_STEPS);
    /* Next to the edge, reflecting is clamping. */
    const gf_border border = pass->border == GF_BORDER_CLAMP ? GF_BORDER_REFLECT : pass->border;
    while (job->iteration->steps - job->done >= SWEPT_STEPS) {
        const gf_surface *next = next_planes(job, SWEPT_STEPS);
        gf_cl_launch launch = {.kernel = "sweep",
                               .items = {cut.items[0], cut.items[1]},
                               .group = {cut.group[0], 1},
                               .needs_group = true,
                               .fma = 9 * cells * SWEPT_STEPS,
                               .arguments = {GF_CL_SURFACE(job->current, 0), GF_CL_SURFACE(next, 0),
                                             GF_CL_INT(pass->width), GF_CL_INT(job->height),
                                             GF_CL_INT(length), GF_CL_INT((cl_int)border),
                                             GF_CL_FLOAT(job->iteration->diffusion_rate)}};
        if (!advance(job, &program, &launch, SWEPT_STEPS))
            return false;
    }
    return true;
}

/* Takes all the steps that are left. */
static bool step_tiles(stepping *job, size_t most_items)
{
    const gf_pass *pass = job->pass;
    const gf_iteration *iteration = job->iteration;
    const tiling tiles = choose_tiling(&job->queue->device->info, most_items);
    gf_cl_program program = plane_program("iterate.cl");
    gf_cl_define(&program, "GROUP_X", tiles.group_x);
    gf_cl_define(&program, "GROUP_Y", tiles.group_y);
    gf_cl_define(&program, "HALO", tiles.halo);
    gf_cl_define(&program, "BORDER", (int)pass->border);
    if (!(iteration->diffusion_rate > 0))
        gf_cl_define_floats(&program, "WEIGHTS", iteration->taps.weights, 9);
    const size_t across =
        gf_divide_up((size_t)pass->width, (size_t)(tiles.group_x * SIDE - 2 * tiles.halo));
    const size_t down =
        gf_divide_up((size_t)job->height, (size_t)(tiles.group_y * SIDE - 2 * tiles.halo));
    const size_t items[2] = {across * (size_t)tiles.group_x,
                             down * (size_t)pass->channels * (size_t)tiles.group_y};
    while (job->done < iteration->steps) {
        const int now = gf_min(tiles.halo, iteration->steps - job->done);
        const gf_surface *next = next_planes(job, now);
        gf_cl_launch launch = {.kernel = "iterate",
                               .items = {items[0], items[1]},
                               .group = {(size_t)tiles.group_x, (size_t)tiles.group_y},
                               .needs_group = true,
                               .fma = (double)(items[0] * items[1]) * SIDE * SIDE * 9 * now,
                               .arguments = {GF_CL_SURFACE(job->current, 0), GF_CL_SURFACE(next, 0),
                                             GF_CL_INT(pass->width), GF_CL_INT(job->height),
                                             GF_CL_INT(pass->channels - pass->has_alpha),
                                             GF_CL_INT(now),
                                             GF_CL_FLOAT(iteration->diffusion_rate)}};
        if (!advance(job, &program, &launch, now))
            return false;
    }
    return true;
}

/* A refused launch has changed nothing, so smaller groups go on from where it stood. */
static bool step_planes(stepping *job)
{
    size_t most_items = job->queue->device->info.max_group;
    while (!sweep_strips(job, most_items) || !step_tiles(job, most_items))
        if (!gf_cl_retry_smaller(&most_items, job->pass->error))
            return false;
    return true;
}

static bool is_plane(const gf_surface *surface)
{
    return surface->channels == 1 && surface->sample == GF_F32;
}

static bool run(gf_lane *lane, const gf_pass *pass, const void *parameters, const gf_surface *from,
                const gf_surface *to)
{
    gf_cl_queue *queue = gf_cl_queue_of(lane);
    const gf_cl_shape shape = {pass->width, from->rows * pass->channels, 1, GF_F32, 0};
    stepping job = {queue, pass, parameters, .height = from->rows};
    gf_surface *planes = job.planes;
    job.current = is_plane(from) ? from : &planes[0];
    job.last = is_plane(to) && to->rows == from->rows ? to : NULL;
    for (int i = 0; i < 2; i++)
        if (!gf_cl_lay_out(queue, &queue->temporary[i], shape, &planes[i], pass->error))
            return false;

    const gf_cl_program program = gf_cl_program_for("planes.cl", pass, from->sample, to->sample);
    const size_t quads = gf_divide_up((size_t)pass->width, 4);
    const gf_cl_launch split = {.kernel = "split_planes",
                                .items = {quads, (size_t)from->rows},
                                .group = {64, 4},
                                .arguments = {GF_CL_SURFACE(from, 0), GF_CL_SURFACE(&planes[0], 0),
                                              GF_CL_INT(pass->width), GF_CL_INT(from->rows)}};
    if ((!is_plane(from) && !gf_cl_run(queue, pass, &program, &split)) || !step_planes(&job))
        return false;
    const gf_cl_launch merge = {.kernel = "merge_planes",
                                .items = {quads, (size_t)to->rows},
                                .group = {64, 4},
                                .done = 1,
                                .arguments = {GF_CL_SURFACE(job.current, to->top - from->top),
                                              GF_CL_SURFACE(to, 0), GF_CL_INT(pass->width),
                                              GF_CL_INT(to->rows), GF_CL_INT(from->rows)}};
    return job.last || gf_cl_run(queue, pass, &program, &merge);
}

const gf_cl_operation gf_cl_iterate = {.run = run};
