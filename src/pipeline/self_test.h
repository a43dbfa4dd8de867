/* Checks a device's arithmetic against the portable C path. The full form is gf_self_test. */
#ifndef GF_SELF_TEST_H
#define GF_SELF_TEST_H

#include "opencl/opencl.h"

/* The short form, run once for each device and driver version. A difference is an error. It also
 * measures a GPU's rates, but for its codec's. */
bool gf_quick_self_test(gf_cl_device *device, const gf_cl_info *info, gf_cl_rates *rates,
                        gf_error *error);

#endif
