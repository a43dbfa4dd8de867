#include "opencl/device.h"

#include <stdlib.h>

#include "opencl/compiler.h"

static const char *explain(cl_int code)
{
    switch (code) {
    case CL_DEVICE_NOT_AVAILABLE:
        return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE:
        return "the driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
        return "the device is out of memory";
    case CL_OUT_OF_RESOURCES:
        return "the device is out of resources, or was reset";
    case CL_OUT_OF_HOST_MEMORY:
        return "the driver is out of memory";
    default:
        return "the driver refused";
    }
}

bool gf_cl_check(cl_int code, const char *call, gf_error *error)
{
    const bool lacks_memory =
        code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_INVALID_BUFFER_SIZE;
    return code == CL_SUCCESS ||
           gf_fail(error, GF_ERROR_DEVICE, "%s failed with error %d: %s; %s", call, code,
                   explain(code), gf_hint(lacks_memory ? GF_HINT_MAX_MEMORY : GF_HINT_USE_CPU));
}

static void release_program(void *program)
{
    clReleaseProgram(program);
}

gf_cl_device *gf_cl_open(const gf_cl_info *info, const gf_tracer *tracer, gf_error *error)
{
    gf_cl_device *device = malloc(sizeof *device);
    if (!device) {
        (void)gf_fail_memory(error);
        return NULL;
    }
    *device = (gf_cl_device){.info = *info,
                             .tracer = tracer ? *tracer : (gf_tracer){0},
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .programs = {.release = release_program}};
    if (!(device->compiler = gf_cl_compiler_create(error))) {
        free(device);
        return NULL;
    }
    cl_device_id id = info->id;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)info->platform_id, 0};
    cl_int code = CL_SUCCESS;
    device->context = clCreateContext(properties, 1, &id, NULL, NULL, &code);
    if (!gf_cl_check(code, "clCreateContext", error)) {
        gf_cl_compiler_free(device->compiler);
        free(device);
        return NULL;
    }
    return device;
}

void gf_cl_close(gf_cl_device *device)
{
    if (!device)
        return;
    gf_cl_compiler_free(device->compiler);
    gf_lru_clear(&device->programs);
    clReleaseContext(device->context);
    free(device);
}
