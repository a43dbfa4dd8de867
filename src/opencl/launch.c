#include "opencl/launch.h"

#include "base/integers.h"
#include "opencl/compiler.h"

/* Desktops reset a GPU that is busy with one launch for two seconds, and the estimate of a launch's
 * time may be off by ten times. The queue is emptied as often, to report progress. */
static const double longest_launch_seconds = 0.05;
static const double launch_overhead_seconds = 20e-6;

static cl_kernel find_kernel(gf_cl_queue *queue, const gf_cl_program *program, const char *name,
                             gf_error *error)
{
    const XXH128_hash_t key = gf_cl_program_key(program, name);
    cl_kernel kernel = gf_lru_find(&queue->kernels, key);
    if (kernel)
        return kernel;
    kernel = gf_cl_create_kernel(queue->device, program, name, error);
    if (kernel)
        gf_lru_put(&queue->kernels, key, kernel);
    return kernel;
}

static bool refuse_group(const char *name, const size_t group[2], gf_error *error)
{
    return gf_fail(error, GF_ERROR_UNSUITED, "it has no room for %s in work-groups of %zu; %s",
                   name, group[0] * group[1], gf_hint(GF_HINT_USE_CPU));
}

/* A compiled kernel may allow less than its device does, as when it takes many registers. */
static bool fit_group(const gf_cl_queue *queue, cl_kernel kernel, const gf_cl_launch *launch,
                      size_t group[2], gf_error *error)
{
    const gf_cl_info *device = &queue->device->info;
    size_t most = 0;
    cl_ulong local_memory = 0;
    if (!GF_CL_CALL(error, clGetKernelWorkGroupInfo, kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                    sizeof most, &most, NULL) ||
        (launch->needs_group &&
         !GF_CL_CALL(error, clGetKernelWorkGroupInfo, kernel, device->id, CL_KERNEL_LOCAL_MEM_SIZE,
                     sizeof local_memory, &local_memory, NULL)))
        return false;
    most = gf_max_size(gf_min_size(most, device->max_group), 1);
    while (!launch->needs_group && group[0] * group[1] > most)
        group[group[1] > 1] /= 2;
    return (group[0] * group[1] <= most && local_memory <= device->local_memory) ||
           refuse_group(launch->kernel, group, error);
}

/* Taken from a launch's start to its end, on a device whose kernels take turns. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static bool enqueue(gf_cl_queue *queue, cl_kernel kernel, const char *name, const size_t offset[2],
                    const size_t items[2], const size_t group[2], gf_error *error)
{
    const bool takes_turns = queue->device->info.takes_turns;
    if (takes_turns)
        pthread_mutex_lock(&turn);
    cl_event event = NULL;
    const cl_int code = clEnqueueNDRangeKernel(queue->commands, kernel, 2, offset, items, group, 0,
                                               NULL, queue->device->tracer.span ? &event : NULL);
    const cl_int ending = takes_turns ? clFinish(queue->commands) : CL_SUCCESS;
    if (takes_turns)
        pthread_mutex_unlock(&turn);
    if (code == CL_INVALID_WORK_GROUP_SIZE || code == CL_INVALID_WORK_ITEM_SIZE)
        return refuse_group(name, group, error);
    if (!gf_cl_check(code, "clEnqueueNDRangeKernel", error))
        return false;
    const bool ok =
        gf_cl_check(ending, "clFinish", error) && gf_cl_trace(queue, event, name, error);
    if (event)
        clReleaseEvent(event);
    return ok;
}

bool gf_cl_run(gf_cl_queue *queue, const gf_pass *pass, const gf_cl_program *program,
               const gf_cl_launch *launch)
{
    gf_error *error = pass->error;
    cl_kernel kernel = find_kernel(queue, program, launch->kernel, error);
    size_t group[2] = {launch->group[0], launch->group[1]};
    if (!kernel || !fit_group(queue, kernel, launch, group, error))
        return false;
    if (queue->rehearses)
        return true;
    for (cl_uint i = 0; i < GF_CL_MOST_ARGUMENTS && launch->arguments[i].value; i++)
        if (!GF_CL_CALL(error, clSetKernelArg, kernel, i, launch->arguments[i].size,
                        launch->arguments[i].value))
            return false;

    const double seconds = launch->fma / queue->device->info.fma_rate;
    const size_t groups = gf_divide_up(launch->items[1], group[1]);
    /* Some devices take no more groups than this along dimension 1. */
    const size_t at_once =
        gf_min_size(gf_divide_up(groups, (size_t)(seconds / longest_launch_seconds) + 1), 65535);
    for (size_t first = 0; first < groups; first += at_once) {
        const size_t count = gf_min_size(at_once, groups - first);
        const size_t offset[2] = {0, first * group[1]};
        const size_t items[2] = {gf_round_up(launch->items[0], group[0]), count * group[1]};
        if (queue->seconds_queued > longest_launch_seconds &&
            !(gf_cl_drain(queue, error) && pass->proceed(pass->context, launch->done)))
            return false;
        if (!enqueue(queue, kernel, launch->kernel, offset, items, group, error))
            return false;
        queue->seconds_queued += launch_overhead_seconds + seconds * (double)count / (double)groups;
    }
    return true;
}

bool gf_cl_accepts(gf_cl_queue *queue, const gf_cl_program *program, const char *name, size_t items,
                   gf_error *error)
{
    cl_kernel kernel = find_kernel(queue, program, name, error);
    const gf_cl_launch launch = {.kernel = name, .needs_group = true};
    return kernel && fit_group(queue, kernel, &launch, (size_t[]){items, 1}, error);
}

bool gf_cl_retry_smaller(size_t *most_items, gf_error *error)
{
    if (error->kind != GF_ERROR_UNSUITED || *most_items <= GF_CL_LEAST_GROUP)
        return false;
    *most_items = gf_max_size(*most_items / 2, GF_CL_LEAST_GROUP);
    *error = (gf_error){0}; /* so that a refusal which is mended leaves no trace */
    return true;
}
