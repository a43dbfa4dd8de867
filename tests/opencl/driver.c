#include "driver.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

driver_state driver;

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static bool fails(const char *function)
{
    if (++driver.calls != driver.failing_call)
        return false;
    driver.failed_function = function;
    return true;
}

static cl_int counted(cl_int code, bool made_object)
{
    driver.live_objects += code == CL_SUCCESS && made_object;
    return code;
}

// NOLINTBEGIN(bugprone-macro-parentheses): lists of arguments bring their own.

/* A function that returns its status, and makes an object if `made` holds. */
#define CALL(function, parameters, arguments, made)                                                \
    cl_int function parameters                                                                     \
    {                                                                                              \
        return fails(#function) ? CL_OUT_OF_RESOURCES : counted(REAL(function) arguments, made);   \
    }

/* A function that returns its result, with the status in `code`. */
#define CREATE(type, function, parameters, arguments, counter)                                     \
    type function parameters                                                                       \
    {                                                                                              \
        *code = CL_OUT_OF_HOST_MEMORY;                                                             \
        type result = fails(#function) ? NULL : REAL(function) arguments;                          \
        driver.live_objects += result != NULL;                                                     \
        (counter);                                                                                 \
        return result;                                                                             \
    }

// NOLINTEND(bugprone-macro-parentheses)

#define RELEASE(function, type)                                                                    \
    cl_int function(type object)                                                                   \
    {                                                                                              \
        driver.live_objects--;                                                                     \
        return REAL(function)(object);                                                             \
    }

#define WAITS cl_uint waits, const cl_event *list, cl_event *event
#define ANSWER size_t size, void *value, size_t *needed

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the headers' names are long.
// clang-format off
CALL(clGetPlatformIDs, (cl_uint n, cl_platform_id *ids, cl_uint *count), (n, ids, count), false)
CALL(clGetPlatformInfo, (cl_platform_id id, cl_platform_info what, ANSWER),
     (id, what, size, value, needed), false)
CALL(clGetDeviceIDs,
     (cl_platform_id id, cl_device_type type, cl_uint n, cl_device_id *ids, cl_uint *count),
     (id, type, n, ids, count), false)
CALL(clBuildProgram,
     (cl_program program, cl_uint n, const cl_device_id *ids, const char *options,
      void (*notify)(cl_program, void *), void *user),
     (program, n, ids, options, notify, user), false)
CALL(clGetProgramInfo, (cl_program program, cl_program_info what, ANSWER),
     (program, what, size, value, needed), false)
CALL(clGetKernelWorkGroupInfo,
     (cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info what, ANSWER),
     (kernel, id, what, size, value, needed), false)
CALL(clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t size, const void *value),
     (kernel, index, size, value), false)
CALL(clFlush, (cl_command_queue queue), (queue), false)
CALL(clWaitForEvents, (cl_uint n, const cl_event *events), (n, events), false)
CALL(clRetainEvent, (cl_event event), (event), true)
CALL(clGetEventProfilingInfo, (cl_event event, cl_profiling_info what, ANSWER),
     (event, what, size, value, needed), false)
CALL(clEnqueueMarkerWithWaitList, (cl_command_queue queue, WAITS), (queue, waits, list, event),
     event != NULL)
CALL(clEnqueueReadBuffer,
     (cl_command_queue queue, cl_mem memory, cl_bool block, size_t at, size_t size, void *host,
      WAITS),
     (queue, memory, block, at, size, host, waits, list, event), event != NULL)
CALL(clEnqueueFillBuffer,
     (cl_command_queue queue, cl_mem memory, const void *word, size_t width, size_t at, size_t size,
      WAITS),
     (queue, memory, word, width, at, size, waits, list, event), event != NULL)

CREATE(cl_command_queue, clCreateCommandQueue,
       (cl_context context, cl_device_id id, cl_command_queue_properties properties, cl_int *code),
       (context, id, properties, code), (void)0)
CREATE(cl_mem, clCreateBuffer,
       (cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *code),
       (context, flags, size, host, code), (void)0)
CREATE(cl_program, clCreateProgramWithSource,
       (cl_context context, cl_uint n, const char **texts, const size_t *sizes, cl_int *code),
       (context, n, texts, sizes, code), driver.compilations++)
CREATE(cl_program, clCreateProgramWithBinary,
       (cl_context context, cl_uint n, const cl_device_id *ids, const size_t *sizes,
        const unsigned char **binaries, cl_int *status, cl_int *code),
       (context, n, ids, sizes, binaries, status, code), (void)0)
CREATE(cl_kernel, clCreateKernel, (cl_program program, const char *name, cl_int *code),
       (program, name, code), (void)0)

RELEASE(clReleaseContext, cl_context)
RELEASE(clReleaseCommandQueue, cl_command_queue)
RELEASE(clReleaseMemObject, cl_mem)
RELEASE(clReleaseProgram, cl_program)
RELEASE(clReleaseKernel, cl_kernel)
RELEASE(clReleaseEvent, cl_event)
// clang-format on

/* A real GPU takes a fifth of a second over a context, and the tests ask for hundreds, all on one
 * device. So they all get the same, which is never let go. */
cl_context clCreateContext(const cl_context_properties *properties, cl_uint n,
                           const cl_device_id *ids,
                           void (*notify)(const char *, const void *, size_t, void *), void *user,
                           cl_int *code)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static cl_context kept;
    *code = CL_OUT_OF_HOST_MEMORY;
    if (fails(__func__))
        return NULL;
    pthread_mutex_lock(&lock);
    if (!kept)
        kept = REAL(clCreateContext)(properties, n, ids, notify, user, code);
    cl_context context = kept;
    pthread_mutex_unlock(&lock);
    if (context)
        *code = counted(clRetainContext(context), true);
    return context;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem memory, cl_bool block, cl_map_flags flags,
                         size_t at, size_t size, WAITS, cl_int *code)
{
    *code = CL_MAP_FAILURE;
    return fails(__func__) ? NULL
                           : REAL(clEnqueueMapBuffer)(queue, memory, block, flags, at, size, waits,
                                                      list, event, code);
}

/* How often an event is polled varies, so only the poll that finds it complete counts as a call. */
cl_int clGetEventInfo(cl_event event, cl_event_info what, ANSWER)
{
    const cl_int code = REAL(clGetEventInfo)(event, what, size, value, needed);
    return *(cl_int *)value == CL_COMPLETE && fails(__func__) ? CL_OUT_OF_RESOURCES : code;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *items, const size_t *group, WAITS)
{
    if (fails(__func__) || driver.fails_launches)
        return CL_OUT_OF_RESOURCES;
    if (driver.refuses_groups)
        return CL_INVALID_WORK_GROUP_SIZE;
    driver.launches++;
    return counted(REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group,
                                                waits, list, event),
                   event != NULL);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, cl_bool block, size_t at,
                            size_t size, const void *host, WAITS)
{
    if (fails(__func__))
        return CL_OUT_OF_RESOURCES;
    if (driver.corrupts_uploads || atomic_exchange(&driver.corrupts_next_upload, false))
        ((unsigned char *)host)[2] ^= 0x10;
    return counted(
        REAL(clEnqueueWriteBuffer)(queue, memory, block, at, size, host, waits, list, event),
        event != NULL);
}

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info what, ANSWER)
{
    if (fails(__func__))
        return CL_OUT_OF_RESOURCES;
    const cl_int code = REAL(clGetDeviceInfo)(id, what, size, value, needed);
    if (what == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (what == CL_DEVICE_MAX_COMPUTE_UNITS)
        *(cl_uint *)value = 1000;
    if (what == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)value = driver.shares_memory;
    if (what == CL_DRIVER_VERSION && driver.version)
        snprintf(value, size, "%s", driver.version);
    if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE && driver.max_allocation)
        *(cl_ulong *)value = driver.max_allocation;
    if (what == CL_DEVICE_SINGLE_FP_CONFIG && driver.lacks_denormals)
        *(cl_device_fp_config *)value &= ~(cl_device_fp_config)CL_FP_DENORM;
    return code;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
