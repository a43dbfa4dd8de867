/* The rate of the JPEG codec. opencl.h has the others. */
#ifndef GF_CL_RATES_H
#define GF_CL_RATES_H

#include "opencl/jpeg/jpeg.h"

bool gf_cl_measure_encoding(gf_cl_device *device, gf_cl_jpeg *codec, gf_cl_rates *rates,
                            gf_error *error);

#endif
