/* Checked writing to a file or pipe. */
#ifndef GF_OUTPUT_H
#define GF_OUTPUT_H

#include "codec/span.h"

bool gf_output_write(int descriptor, gf_span bytes, gf_error *error);

/* Gives the present offset, if this is a file that can be written in any order. */
bool gf_output_tell(int descriptor, uint64_t *offset);
bool gf_output_seek(int descriptor, uint64_t offset, gf_error *error);

#endif
