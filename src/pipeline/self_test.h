/* Checks a device's arithmetic against the portable C path. The full form is gf_self_test. */
#ifndef GF_SELF_TEST_H
#define GF_SELF_TEST_H

#include "backend/lane.h"

/* The short form, run once for each device and driver version. A difference is an error. */
bool gf_quick_self_test(gf_lane *lane, gf_error *error);

#endif
