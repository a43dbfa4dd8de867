#ifndef TESTS_FUZZER_H
#define TESTS_FUZZER_H

#include "codec/codec.h"
#include "codec/span.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Converts a file if it is in one of the two formats. Its size chooses the output's format and
 * whether it arrives through a pipe. Aborts if the result cannot be read back. */
void convert_file(gf_span file, gf_format format, gf_format other_format);

#endif
