/* The OpenCL back end. Nothing outside this folder sees OpenCL's own headers. */
#ifndef GF_OPENCL_H
#define GF_OPENCL_H

#include "backend/lane.h"
#include "base/trace.h"

typedef struct {
    void *id;
    void *platform_id;
    char name[256];
    char platform[256];
    char driver[256];
    const char *type; /* "GPU", "CPU" or "other" */
    bool is_gpu;
    bool shares_memory;   /* with the host */
    bool rounds_division; /* and square roots, correctly, if the compiler is asked to */
    bool keeps_denormals; /* of floats, rather than flush them to zero */
    uint64_t memory;
    uint64_t max_allocation;
    uint64_t local_memory;
    int compute_units;
    size_t max_group;  /* work-items, in any shape */
    double fma_rate;   /* a rough guess, per second */
    const char *unfit; /* why gfilter passes it over, or NULL */
} gf_cl_info;

enum {
    GF_CL_MAX_DEVICES = 32
};

typedef struct {
    int count;
    gf_cl_info devices[GF_CL_MAX_DEVICES];
} gf_cl_inventory;

/* Every platform's devices, GPUs first. A platform that fails to answer is left out. */
void gf_cl_take_inventory(gf_cl_inventory *inventory);

/* Whether this process was forked from one that had used OpenCL. A driver's threads and locks do
 * not survive a fork, so any call would hang: no device is listed, and none may be touched. */
bool gf_cl_is_forked(void);

/* What to install or register when no GPU is listed. */
const char *gf_cl_gpu_remedy(void);

/* A context and its compiled programs, shared by the lanes of many threads. */
typedef struct gf_cl_device gf_cl_device;

gf_cl_device *gf_cl_open(const gf_cl_info *info, const gf_tracer *tracer, gf_error *error);

/* After its lanes are destroyed. */
void gf_cl_close(gf_cl_device *device);

gf_lane *gf_cl_lane_create(gf_cl_device *device, gf_error *error);

/* Whether the device would compute the same bits as any other. The error is GF_ERROR_UNSUITED. */
bool gf_cl_can_run(const gf_cl_info *info, const gf_plan *plan, gf_error *error);

/* If not, a lane runs that stage on the CPU. */
bool gf_cl_has_operation(const gf_operation *operation);

/* About how many rows of such an image a lane can hold at once. */
int gf_cl_max_rows(const gf_cl_info *info, const gf_layout *layout);

/* Whether this device and driver have passed the self-test of these kernels before. */
bool gf_cl_is_trusted(const gf_cl_info *info);
void gf_cl_set_trusted(const gf_cl_info *info, bool trusted);

/* Bytes per second. */
typedef struct {
    double upload;
    double download;
    double copy;
} gf_cl_rates;

bool gf_cl_measure_rates(gf_lane *lane, gf_cl_rates *rates, gf_error *error);

#endif
