/* The coefficients of a progressive JPEG, without ever holding those of the whole picture. */
#ifndef GF_JPEG_PROGRESSIVE_H
#define GF_JPEG_PROGRESSIVE_H

#include "codec/jpeg/scan/decoder.h"
#include "codec/jpeg/scan/scans.h"

/* What it holds for each thread. */
size_t gf_progressive_memory(const gf_jpeg_frame *frame);

/* All but `source` must outlive it. */
bool gf_progressive_open(const gf_jpeg_frame *frame, const gf_scan_list *list,
                         gf_scan_ending *ending, gf_coefficient_source *source, gf_error *error);

#endif
