/* A kernel's columns as Fourier transforms, in the order of bins that simd/fourier.h leaves. */
#ifndef GF_CPU_RESPONSE_H
#define GF_CPU_RESPONSE_H

#include "cpu/lane.h"

/* The transform lasts until `buffer` is used again. */
bool gf_transform_prepare(gf_transform *transform, const gf_taps *taps, int length,
                          gf_buffer *buffer, gf_error *error);

#endif
