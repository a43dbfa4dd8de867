/* Opens the device in GFILTER_TEST_DEVICE, for tests that need OpenCL even where that is cpu. */
#ifndef TESTS_TEST_DEVICE_H
#define TESTS_TEST_DEVICE_H

#include <stdlib.h>

#include "pipeline/devices.h"
#include "support/testing.h"

static inline gf_cl_device *open_test_device(void)
{
    const char *name = getenv("GFILTER_TEST_DEVICE");
    gf_error error;
    gf_device_choice choice;
    gf_cl_info info;
    gf_cl_device *opened = NULL;
    assert_succeeds(gf_device_parse(name ? name : "opencl", &choice, &error), &error);
    if (choice.kind == GF_DEVICE_CPU)
        choice.kind = GF_DEVICE_OPENCL;
    assert_succeeds(gf_find_device(choice, NULL, &info, &error) &&
                        (opened = gf_cl_open(&info, NULL, &error)),
                    &error);
    return opened;
}

#endif
