/* The OpenCL back end. Nothing outside this folder sees OpenCL's own headers. */
#ifndef GF_OPENCL_H
#define GF_OPENCL_H

#include "backend/execute.h"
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
    bool takes_turns;     /* no two kernels may run at once, even in different contexts */
    uint64_t memory;
    uint64_t max_allocation;
    uint64_t local_memory;
    int compute_units;
    size_t max_group;  /* work-items, in any shape */
    double fma_rate;   /* per second: a rough guess until it is measured */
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

/* From now on a program that is not in the cache is compiled on a thread of its own, and whatever
 * needs it meanwhile fails with GF_ERROR_PENDING. */
void gf_cl_defer_compiling(gf_cl_device *device);
bool gf_cl_is_compiling(const gf_cl_device *device); /* on that thread */

/* Whatever needs a further program compiled is cancelled. */
void gf_cl_stop_compiling(gf_cl_device *device);

/* For a process that is about to end. True if a thread is in the driver's compiler, and will now
 * never come back from it: the device must not be closed, nor `exit` run the driver's destructors.
 * A program that earlier processes have abandoned is left to finish, with all that follows it. */
bool gf_cl_abandon_compiler(gf_cl_device *device);

gf_lane *gf_cl_lane_create(gf_cl_device *device, gf_error *error);

/* Asks for the band's programs as a run would, up to the first result that the host has to wait
 * for, but computes and writes nothing. */
bool gf_cl_rehearse(gf_lane *lane, const gf_band *band, gf_error *error);

/* Whether the device would compute the same bits as any other. The error is GF_ERROR_UNSUITED. */
bool gf_cl_can_run(const gf_cl_info *info, const gf_plan *plan, gf_error *error);

/* If not, a lane runs that stage on the CPU. */
bool gf_cl_has_operation(const gf_operation *operation);

/* About how many rows of each of the plan's values a lane can hold at once, and how many lanes that
 * hold `rows` fit the device together. */
int gf_cl_max_rows(const gf_cl_info *info, const gf_plan *plan);
int gf_cl_lanes_fitting(const gf_cl_info *info, const gf_plan *plan, int rows);

/* Per second, and 0 where they were not measured. */
typedef struct {
    double upload; /* bytes, like the next two */
    double download;
    double copy;
    double fma;      /* as the costs of stages count them */
    double encoding; /* samples of JPEG */
} gf_cl_rates;

/* Each fills in its own rates, and leaves large buffers in the lane. */
bool gf_cl_measure_transfers(gf_lane *lane, size_t bytes, gf_cl_rates *rates, gf_error *error);
bool gf_cl_measure_arithmetic(gf_lane *lane, const gf_example *example, gf_cl_rates *rates,
                              gf_error *error);

/* While nothing else uses the device. Launches are cut to length by it. */
void gf_cl_set_fma_rate(gf_cl_device *device, double rate);

/* Whether this device and driver have passed the self-test of these kernels, and at what rates. */
bool gf_cl_is_trusted(const gf_cl_info *info, gf_cl_rates *rates);
void gf_cl_trust(const gf_cl_info *info, const gf_cl_rates *rates);
void gf_cl_distrust(const gf_cl_info *info);

/* Whether a GPU has done such work with these kernels before, and outrun the CPU. Its programs are
 * then likely to be in the cache. These load no driver. `work` is any hash. */
bool gf_cl_has_won(uint64_t work);
void gf_cl_record_win(uint64_t work);

/* Whether a process may end with this task of a driver's unfinished, which it counts. Every third
 * may not, or jobs that are all shorter than the task would never fill a cache. */
bool gf_cl_may_abandon(uint64_t task);

#endif
