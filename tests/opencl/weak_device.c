/* Makes any OpenCL device behave as a weaker one does, and say so. Load it into any program with
 * LD_PRELOAD, and list in GFILTER_TEST_WEAKNESS any of:
 *
 *     denormals   programs are built to flush them
 *     division    programs cannot be built with correctly rounded division and square roots
 *     group=N     every compiled kernel allows N work-items, though the device claims its usual
 *     launch=N    larger groups are refused only when they are enqueued
 *     local=N     the device has N bytes of local memory */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
#define EXPORTED __attribute__((visibility("default")))

static const char *weaknesses(void)
{
    const char *list = getenv("GFILTER_TEST_WEAKNESS");
    return list ? list : "";
}

static bool lacks(const char *name)
{
    return strstr(weaknesses(), name) != NULL;
}

static size_t limited(size_t value, const char *prefix)
{
    const char *found = strstr(weaknesses(), prefix);
    const size_t limit = found ? strtoul(found + strlen(prefix), NULL, 10) : SIZE_MAX;
    return value < limit ? value : limit;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the headers' names are long.

EXPORTED cl_int clGetDeviceInfo(cl_device_id id, cl_device_info what, size_t size, void *value,
                                size_t *needed)
{
    const cl_int code = REAL(clGetDeviceInfo)(id, what, size, value, needed);
    if (code != CL_SUCCESS || !value)
        return code;
    if (what == CL_DEVICE_SINGLE_FP_CONFIG && lacks("denormals"))
        *(cl_device_fp_config *)value &= ~(cl_device_fp_config)CL_FP_DENORM;
    if (what == CL_DEVICE_SINGLE_FP_CONFIG && lacks("division"))
        *(cl_device_fp_config *)value &= ~(cl_device_fp_config)CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    if (what == CL_DEVICE_LOCAL_MEM_SIZE)
        *(cl_ulong *)value = limited(*(cl_ulong *)value, "local=");
    /* So that it shares neither programs nor a passed self-test with the real device. */
    if (what == CL_DRIVER_VERSION) {
        const size_t length = strlen(value);
        snprintf((char *)value + length, size - length, " (weakened: %s)", weaknesses());
    }
    return code;
}

EXPORTED cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *ids,
                               const char *options, void (*notify)(cl_program, void *), void *user)
{
    char weakened[1024];
    snprintf(weakened, sizeof weakened, "%s%s", options ? options : "",
             lacks("denormals") ? " -cl-denorms-are-zero" : "");
    if (lacks("division") && strstr(weakened, "-cl-fp32-correctly-rounded-divide-sqrt"))
        return CL_INVALID_BUILD_OPTIONS;
    return REAL(clBuildProgram)(program, count, ids, weakened, notify, user);
}

EXPORTED cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id id,
                                         cl_kernel_work_group_info what, size_t size, void *value,
                                         size_t *needed)
{
    const cl_int code = REAL(clGetKernelWorkGroupInfo)(kernel, id, what, size, value, needed);
    if (code == CL_SUCCESS && value && what == CL_KERNEL_WORK_GROUP_SIZE)
        *(size_t *)value = limited(*(size_t *)value, "group=");
    return code;
}

EXPORTED cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                       const size_t *offset, const size_t *items,
                                       const size_t *group, cl_uint waits, const cl_event *list,
                                       cl_event *event)
{
    size_t size = 1;
    for (cl_uint i = 0; group && i < dimensions; i++)
        size *= group[i];
    if (limited(limited(size, "group="), "launch=") < size)
        return CL_INVALID_WORK_GROUP_SIZE;
    cl_ulong local_memory = 0;
    if (lacks("local="))
        clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_memory,
                                 &local_memory, NULL);
    if (limited(local_memory, "local=") < local_memory)
        return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group, waits,
                                        list, event);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
