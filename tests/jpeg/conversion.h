/* A JPEG file's way through an engine, in memory. */
#ifndef TESTS_CONVERSION_H
#define TESTS_CONVERSION_H

#include "pipeline/engine.h"

typedef struct {
    bool ok;
    gf_error error;
    char warnings[1024];
    gf_outcome outcome;
    gf_bytes file;
    gf_image picture;
} conversion;

/* To a JPEG with the source's sampling or, at quality 0, to pixels. */
conversion convert(gf_engine *engine, const gf_bytes *file, int quality);
void free_conversion(conversion *result);

/* From the first table on: what precedes it is metadata. */
void assert_same_coding(const gf_bytes *found, const gf_bytes *expected);

#endif
