/* Which OpenCL devices there are, which of them will do, and what to try if there is none. */
#include <dlfcn.h>
#include <glob.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/integers.h"
#include "opencl/launch.h"
#include "plan/denormals.h"

enum {
    MAX_PLATFORMS = 16,
    /* The least that the kernels' tiles can shrink to. */
    LEAST_LOCAL_MEMORY = 16 << 10,
};

/* Remembers a failure, so that a run of queries needs one test. */
typedef struct {
    cl_device_id id;
    bool failed;
} asker;

static void ask(asker *device, cl_device_info what, void *answer, size_t size)
{
    if (clGetDeviceInfo(device->id, what, size, answer, NULL) != CL_SUCCESS) {
        memset(answer, 0, size);
        device->failed = true;
    }
}

static bool ask_flag(asker *device, cl_device_info what)
{
    cl_bool answer;
    ask(device, what, &answer, sizeof answer);
    return answer;
}

static uint64_t ask_64(asker *device, cl_device_info what)
{
    cl_ulong answer;
    ask(device, what, &answer, sizeof answer);
    return answer;
}

static size_t ask_max_group(asker *device)
{
    size_t items = 0;
    size_t sides[16] = {0};
    ask(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, &items, sizeof items);
    ask(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sides, sizeof sides);
    return gf_min_size(items, gf_min_size(sides[0], sides[1]));
}

/* A compute unit has 8 to 128 arithmetic units by maker, and OpenCL does not say how many. */
static double guess_fma_rate(asker *device, const gf_cl_info *info)
{
    cl_uint megahertz = 0;
    ask(device, CL_DEVICE_MAX_CLOCK_FREQUENCY, &megahertz, sizeof megahertz);
    return (info->is_gpu ? 32.0 : 1.0) * info->compute_units * gf_max((int)megahertz, 300) * 1e6;
}

static const char *why_unfit(asker *device, const gf_cl_info *info)
{
    char language[256];
    char profile[64];
    ask(device, CL_DEVICE_OPENCL_C_VERSION, language, sizeof language);
    ask(device, CL_DEVICE_PROFILE, profile, sizeof profile);
    const bool available = ask_flag(device, CL_DEVICE_AVAILABLE);
    const bool compiles = ask_flag(device, CL_DEVICE_COMPILER_AVAILABLE);
    const bool little_endian = ask_flag(device, CL_DEVICE_ENDIAN_LITTLE);
    if (device->failed)
        return "its driver does not answer questions about it";
    if (!available)
        return "it is not available";
    if (!compiles)
        return "its driver has no compiler";
    if (strcmp(language, "OpenCL C 1.2") < 0 || strcmp(profile, "FULL_PROFILE") != 0)
        return "it lacks the full profile of OpenCL C 1.2";
    if (!little_endian)
        return "it is big-endian";
    if (info->max_group < GF_CL_LEAST_GROUP || info->local_memory < LEAST_LOCAL_MEMORY)
        return "its work-groups or its local memory are too small";
    /* Mesa 22 silently ends all of a work-item's loops after 65,535 turns, which no short test
     * meets. 25 is the first that is known not to. */
    if (strstr(info->name, "llvmpipe") && strtol(info->driver, NULL, 10) < 25)
        return "before Mesa 25 it may cut long loops short, which gives wrong pixels";
    return NULL;
}

/* PoCL's CPU driver loads a kernel anew for each wider grid, and when a launch ends it lets go of
 * the copy that was used last, which need not be that launch's. If two overlap, it can abort on the
 * count of a copy's users (pocl_release_dlhandle_cache, seen in 3.1). The copies serve the whole
 * process. Such a device is named "pthread-..." or, in later versions, "cpu-...". */
static bool must_take_turns(const gf_cl_info *info)
{
    return strcmp(info->platform, "Portable Computing Language") == 0 &&
           (strstr(info->name, "pthread") == info->name || strstr(info->name, "cpu") == info->name);
}

static void describe(cl_platform_id platform, cl_device_id id, gf_cl_info *info)
{
    asker device = {id, false};
    *info = (gf_cl_info){.id = id, .platform_id = platform};
    ask(&device, CL_DEVICE_NAME, info->name, sizeof info->name - 1);
    ask(&device, CL_DRIVER_VERSION, info->driver, sizeof info->driver - 1);
    if (!info->name[0])
        snprintf(info->name, sizeof info->name, "an unnamed device");
    if (clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof info->platform - 1, info->platform,
                          NULL) != CL_SUCCESS)
        snprintf(info->platform, sizeof info->platform, "an unnamed platform");
    const uint64_t type = ask_64(&device, CL_DEVICE_TYPE);
    info->is_gpu = (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU);
    info->type = info->is_gpu ? "GPU" : type & CL_DEVICE_TYPE_CPU ? "CPU" : "other";
    info->shares_memory = ask_flag(&device, CL_DEVICE_HOST_UNIFIED_MEMORY);
    const uint64_t floats = ask_64(&device, CL_DEVICE_SINGLE_FP_CONFIG);
    info->rounds_division = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    info->keeps_denormals = floats & CL_FP_DENORM;
    info->takes_turns = must_take_turns(info);
    info->memory = ask_64(&device, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->max_allocation = ask_64(&device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info->local_memory = ask_64(&device, CL_DEVICE_LOCAL_MEM_SIZE);
    info->max_group = ask_max_group(&device);
    cl_uint units = 0;
    ask(&device, CL_DEVICE_MAX_COMPUTE_UNITS, &units, sizeof units);
    info->compute_units = gf_max((int)units, 1);
    info->fma_rate = guess_fma_rate(&device, info);
    info->unfit = why_unfit(&device, info);
}

bool gf_cl_can_run(const gf_cl_info *info, const gf_plan *plan, gf_error *error)
{
    gf_error doubt;
    return info->keeps_denormals || gf_prove_no_denormals(plan, &doubt) ||
           gf_fail(error, GF_ERROR_UNSUITED,
                   "it flushes denormals (floats below 1.2e-38) to zero, and %s, so its pixels "
                   "could differ from other devices'; %s",
                   doubt.message, gf_hint(GF_HINT_USE_CPU));
}

/* Loaders list platforms in no useful order, so GPUs go first, and otherwise the order is kept. */
static void insert(gf_cl_inventory *inventory, const gf_cl_info *info)
{
    int place = inventory->count++;
    for (; place > 0 && info->is_gpu && !inventory->devices[place - 1].is_gpu; place--)
        inventory->devices[place] = inventory->devices[place - 1];
    inventory->devices[place] = *info;
}

/* Drivers belong to the process, so this must too. Every use of OpenCL starts with an inventory. */
static _Atomic pid_t first_user;

bool gf_cl_is_forked(void)
{
    const pid_t user = atomic_load(&first_user);
    return user != 0 && user != getpid();
}

void gf_cl_take_inventory(gf_cl_inventory *inventory)
{
    inventory->count = 0;
    if (gf_cl_is_forked())
        return;
    atomic_store(&first_user, getpid());
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return;
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
        cl_device_id ids[GF_CL_MAX_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, GF_CL_MAX_DEVICES, ids, &count) !=
            CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < count && inventory->count < GF_CL_MAX_DEVICES; d++) {
            gf_cl_info info;
            describe(platforms[p], ids[d], &info);
            insert(inventory, &info);
        }
    }
}

static bool has_nvidia_library(void)
{
    void *library = dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (library)
        dlclose(library);
    return library != NULL;
}

static bool nvidia_is_registered(void)
{
    glob_t matches;
    const bool found = glob("/etc/OpenCL/vendors/*nvidia*.icd", 0, NULL, &matches) == 0;
    globfree(&matches);
    return found;
}

const char *gf_cl_gpu_remedy(void)
{
    if (!has_nvidia_library())
        return "install your GPU's OpenCL driver, such as nvidia-opencl-icd, intel-opencl-icd or "
               "AMD's ROCm runtime";
    if (nvidia_is_registered())
        return "NVIDIA's driver is installed but reports no GPU: check nvidia-smi and "
               "CUDA_VISIBLE_DEVICES";
    return "NVIDIA's driver is installed but not registered: as root, run `mkdir -p "
           "/etc/OpenCL/vendors && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd`";
}
