#include <dlfcn.h>
#include <glob.h>

#include "opencl/opencl.h"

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
