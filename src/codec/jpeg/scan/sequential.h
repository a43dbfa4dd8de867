/* The coefficients of a JPEG's one sequential scan, as it streams in. */
#ifndef GF_JPEG_SEQUENTIAL_H
#define GF_JPEG_SEQUENTIAL_H

#include "codec/input.h"
#include "codec/jpeg/scan/decoder.h"

/* About what it holds for each thread. */
#define GF_SEQUENTIAL_MEMORY ((size_t)512 << 10)

/* The input stands at the scan's first byte. All but `source` must outlive it. */
bool gf_sequential_open(const gf_jpeg_frame *frame, gf_input *input, gf_scan_ending *ending,
                        gf_coefficient_source *source, gf_error *error);

#endif
