/* The open device, and what every file of this back end needs to call OpenCL. */
#ifndef GF_CL_DEVICE_H
#define GF_CL_DEVICE_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>

#include "opencl/lru.h"
#include "opencl/opencl.h"

struct gf_cl_device {
    gf_cl_info info;
    gf_tracer tracer;
    cl_context context;
    struct gf_cl_compiler *compiler;
    pthread_mutex_t lock; /* for the rest */
    gf_lru programs;
    int queues_made;
};

/* True for CL_SUCCESS. Otherwise the error names the call and the code. */
bool gf_cl_check(cl_int code, const char *call, gf_error *error);

#define GF_CL_CALL(error, function, ...) gf_cl_check(function(__VA_ARGS__), #function, error)

#endif
