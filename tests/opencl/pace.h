/* `auto` goes by a GPU's measured rates, so tests of its choices state them. */
#ifndef TESTS_PACE_H
#define TESTS_PACE_H

#include "pipeline/devices.h"
#include "support/testing.h"

static const gf_cl_rates fast_gpu = {
    .upload = 1e10, .download = 1e10, .copy = 1e12, .fma = 1e14, .encoding = 1e12};

/* As if the GPU had passed its self-test at these rates. */
static inline void trust_gpu_at(const gf_cl_rates *rates)
{
    gf_cl_info info;
    gf_error error;
    assert_succeeds(gf_find_device((gf_device_choice){GF_DEVICE_GPU, 0}, NULL, &info, &error),
                    &error);
    gf_cl_trust(&info, rates);
}

#endif
