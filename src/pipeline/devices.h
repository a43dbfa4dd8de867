/* From the user's --device to an OpenCL device. */
#ifndef GF_DEVICES_H
#define GF_DEVICES_H

#include "opencl/opencl.h"
#include "pipeline/engine.h"

/* Fails in a process that cannot use OpenCL because of a fork. */
bool gf_check_not_forked(gf_error *error);

/* `auto` looks for a GPU. Each device passed over is reported to `notes`, which may be NULL. */
bool gf_find_device(gf_device_choice choice, const gf_warnings *notes, gf_cl_info *found,
                    gf_error *error);

/* Appends a measured GPU's speed at filtering and, if that is known, at encoding. */
bool gf_describe_speed(const gf_cl_rates *rates, gf_bytes *text, gf_error *error);

#endif
