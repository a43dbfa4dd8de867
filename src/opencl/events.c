#include <time.h>

#include "opencl/queue.h"

/* clWaitForEvents spins in some drivers, on a core that could be decoding. Short waits, the usual
 * kind, are still spun, since a sleep lasts longer than they do. */
static const double spin_seconds = 200e-6;
static const struct timespec nap = {.tv_nsec = 50000};

bool gf_cl_await(gf_cl_queue *queue, cl_event *event, gf_error *error)
{
    if (!*event)
        return true;
    const double start = gf_now();
    cl_int status = CL_QUEUED;
    bool ok = GF_CL_CALL(error, clFlush, queue->commands);
    /* Drivers that run on the CPU may do their work only when waited for. */
    while (ok && status > CL_COMPLETE && queue->device->info.is_gpu) {
        if (gf_now() - start > spin_seconds)
            nanosleep(&nap, NULL);
        ok = GF_CL_CALL(error, clGetEventInfo, *event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                        sizeof status, &status, NULL);
    }
    ok = ok && GF_CL_CALL(error, clWaitForEvents, 1, event);
    clReleaseEvent(*event);
    *event = NULL;
    return ok;
}

static bool event_time(cl_event event, cl_profiling_info moment, cl_ulong *nanoseconds)
{
    /* A driver may mark an event complete some time after a later one. */
    return clWaitForEvents(1, &event) == CL_SUCCESS &&
           clGetEventProfilingInfo(event, moment, sizeof *nanoseconds, nanoseconds, NULL) ==
               CL_SUCCESS;
}

/* The device has a clock of its own. The moment when the first command was enqueued is known on
 * both, which ties them together. A command without times is left out. */
static void report_pending(gf_cl_queue *queue)
{
    const gf_tracer *tracer = &queue->device->tracer;
    cl_ulong origin = 0;
    const bool tied = queue->pending_count > 0 &&
                      event_time(queue->pending[0].event, CL_PROFILING_COMMAND_QUEUED, &origin);
    for (int i = 0; i < queue->pending_count; i++) {
        const gf_cl_pending *command = &queue->pending[i];
        cl_ulong start = 0;
        cl_ulong end = 0;
        if (tied && event_time(command->event, CL_PROFILING_COMMAND_START, &start) &&
            event_time(command->event, CL_PROFILING_COMMAND_END, &end))
            tracer->span(tracer->context, queue->number, command->name,
                         queue->pending[0].enqueued + (double)(int64_t)(start - origin) * 1e-9,
                         queue->pending[0].enqueued + (double)(int64_t)(end - origin) * 1e-9);
        clReleaseEvent(command->event);
    }
    queue->pending_count = 0;
}

bool gf_cl_drain_to(gf_cl_queue *queue, cl_event *last, gf_error *error)
{
    const bool ok = gf_cl_await(queue, last, error);
    report_pending(queue);
    queue->seconds_queued = 0;
    return ok;
}

bool gf_cl_drain(gf_cl_queue *queue, gf_error *error)
{
    cl_event marker = NULL;
    return GF_CL_CALL(error, clEnqueueMarkerWithWaitList, queue->commands, 0, NULL, &marker) &&
           gf_cl_drain_to(queue, &marker, error);
}

bool gf_cl_trace(gf_cl_queue *queue, cl_event event, const char *name, gf_error *error)
{
    if (!queue->device->tracer.span)
        return true;
    if (!GF_CL_CALL(error, clRetainEvent, event))
        return false;
    queue->pending[queue->pending_count++] = (gf_cl_pending){event, name, gf_now()};
    return queue->pending_count < GF_CL_MOST_PENDING || gf_cl_drain(queue, error);
}
