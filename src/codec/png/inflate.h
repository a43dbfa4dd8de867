/* Inflating a zlib stream a step at a time, with ISA-L. The caller computes the checksum, on
 * another thread if it likes. ISA-L's own is wrong now and then on 64-bit Arm, before its
 * version 2.32. */
#ifndef GF_INFLATE_H
#define GF_INFLATE_H

#include <isa-l/igzip_lib.h>

#include "codec/png/deflate.h"

typedef struct {
    struct inflate_state state;
    int header_bytes, trailer_bytes; /* that have been read */
    uint32_t header;
    uint32_t adler; /* as the stream gives it */
} gf_inflater;

void gf_inflater_start(gf_inflater *inflater);

/* Takes bytes off `stream` and appends to `plain`, until that has `size` bytes, for which it has
 * room. It stops short only at the end, or for want of more of the stream. */
bool gf_inflater_run(gf_inflater *inflater, gf_span *stream, gf_bytes *plain, size_t size,
                     gf_error *error);
bool gf_inflater_has_ended(const gf_inflater *inflater);

#endif
