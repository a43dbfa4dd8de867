#include "pipeline/devices.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/integers.h"
#include "base/parallel.h"

bool gf_device_parse(const char *text, gf_device_choice *choice, gf_error *error)
{
    static const char *const names[] = {[GF_DEVICE_AUTO] = "auto",
                                        [GF_DEVICE_CPU] = "cpu",
                                        [GF_DEVICE_GPU] = "gpu",
                                        [GF_DEVICE_OPENCL] = "opencl"};
    for (size_t i = 0; i < GF_COUNT_OF(names); i++) {
        if (strcasecmp(text, names[i]) == 0) {
            *choice = (gf_device_choice){.kind = (gf_device_kind)i};
            return true;
        }
    }
    const size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 4 || text[digits])
        return gf_fail(error, GF_ERROR_ARGUMENT,
                       "unknown device '%s'; use auto, cpu, gpu, opencl or a device's index (%s)",
                       text, gf_hint(GF_HINT_LIST_DEVICES));
    *choice = (gf_device_choice){GF_DEVICE_INDEX, (int)strtol(text, NULL, 10)};
    return true;
}

static bool find_by_index(const gf_cl_inventory *inventory, int index, gf_cl_info *found,
                          gf_error *error)
{
    if (index < 0 || index >= inventory->count)
        return gf_fail(error, GF_ERROR_DEVICE, "there is no OpenCL device %d (%d found); %s", index,
                       inventory->count, gf_hint(GF_HINT_LIST_DEVICES));
    *found = inventory->devices[index];
    if (found->unfit)
        return gf_fail(error, GF_ERROR_DEVICE, "%s cannot be used: %s", found->name, found->unfit);
    return true;
}

bool gf_check_not_forked(gf_error *error)
{
    return !gf_cl_is_forked() || gf_fail(error, GF_ERROR_DEVICE,
                                         "OpenCL does not work in a process that was forked after "
                                         "using it; fork earlier, start a new program, or %s",
                                         gf_hint(GF_HINT_USE_CPU));
}

bool gf_find_device(gf_device_choice choice, const gf_warnings *notes, gf_cl_info *found,
                    gf_error *error)
{
    if (!gf_check_not_forked(error))
        return false;
    gf_cl_inventory inventory;
    gf_cl_take_inventory(&inventory);
    if (choice.kind == GF_DEVICE_INDEX)
        return find_by_index(&inventory, choice.index, found, error);

    const bool any_type = choice.kind == GF_DEVICE_OPENCL;
    const gf_cl_info *unfit = NULL;
    for (int i = 0; i < inventory.count; i++) {
        const gf_cl_info *device = &inventory.devices[i];
        const bool wanted = device->is_gpu || any_type;
        if (wanted && !device->unfit) {
            *found = *device;
            return true;
        }
        gf_warn(notes, "passing over %s: %s", device->name,
                wanted ? device->unfit : "it is not a GPU");
        if (wanted && !unfit)
            unfit = device;
    }
    if (unfit)
        return gf_fail(error, GF_ERROR_DEVICE, "%s cannot be used: %s", unfit->name, unfit->unfit);
    if (any_type)
        return gf_fail(error, GF_ERROR_DEVICE,
                       "no OpenCL device is visible; %s (without a GPU, pocl-opencl-icd stands in)",
                       gf_cl_gpu_remedy());
    return gf_fail(error, GF_ERROR_DEVICE, "no GPU is visible to OpenCL; %s", gf_cl_gpu_remedy());
}

bool gf_describe_speed(const gf_cl_rates *rates, gf_bytes *text, gf_error *error)
{
    const int samples_per_pixel = 3;
    return gf_bytes_printf(text, error, "filters %.1f Gfma/s", rates->fma / 1e9) &&
           (rates->encoding == 0 || gf_bytes_printf(text, error, ", encodes JPEG %.0f MP/s",
                                                    rates->encoding / samples_per_pixel / 1e6));
}

static bool describe_abilities(const gf_cl_info *device, gf_bytes *text, gf_error *error)
{
    if (!gf_bytes_printf(
            text, error, "     runs %s\n%s",
            device->keeps_denormals
                ? "every job"
                : "most filters and JPEG, but no floats or long chains: it flushes denormals",
            device->rounds_division ? "" : "     divides in software\n"))
        return false;
    gf_cl_rates rates;
    if (!gf_cl_is_trusted(device, &rates) || rates.fma == 0)
        return true;
    return gf_bytes_printf(text, error, "     measured: ") &&
           gf_describe_speed(&rates, text, error) && gf_bytes_printf(text, error, "\n");
}

static bool describe(const gf_cl_info *device, int index, gf_bytes *text, gf_error *error)
{
    if (!gf_bytes_printf(text, error, "%-4d %s\n     %s, %.1f GiB, %s, driver %s\n", index,
                         device->name, device->type, (double)device->memory / (1 << 30),
                         device->platform, device->driver))
        return false;
    if (device->unfit)
        return gf_bytes_printf(text, error, "     passed over: %s\n", device->unfit);
    return (device->is_gpu ||
            gf_bytes_printf(
                text, error,
                "     passed over by auto and gpu: it is not a GPU (choose it by its index, %d)\n",
                index)) &&
           describe_abilities(device, text, error);
}

bool gf_list_devices(gf_bytes *text, gf_error *error)
{
    if (!gf_bytes_printf(text, error, "cpu  native code\n     %s, %d threads\n",
                         gf_isa_name(gf_best_isa()), gf_available_cpus()))
        return false;
    gf_cl_inventory inventory;
    gf_cl_take_inventory(&inventory);
    for (int i = 0; i < inventory.count; i++)
        if (!describe(&inventory.devices[i], i, text, error))
            return false;
    if (inventory.count > 0 && inventory.devices[0].is_gpu)
        return true;
    return gf_bytes_printf(text, error, "\nNo GPU is visible to OpenCL; %s.\n", gf_cl_gpu_remedy());
}
