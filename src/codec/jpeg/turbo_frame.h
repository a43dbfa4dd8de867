/* libjpeg parses the headers and chooses the tables of every JPEG. This tells which pictures are of
 * the everyday kind, whose scan gfilter can code by itself, and describes them. */
#ifndef GF_JPEG_TURBO_FRAME_H
#define GF_JPEG_TURBO_FRAME_H

#include "base/jpeg_frame.h"
#include "codec/jpeg/turbo.h"
#include "codec/span.h"

/* For a codec that has read the header. This leaves out how the coefficients are coded. */
bool gf_turbo_frame_read(const struct jpeg_decompress_struct *codec, gf_jpeg_frame *frame);

/* Adds that, if they come in one scan. `header` is what was read, and ends with the scan's own. */
bool gf_turbo_scan_read(struct jpeg_decompress_struct *codec, gf_span header, gf_jpeg_frame *frame);

/* For a codec that is ready to start. */
bool gf_turbo_frame_to_write(const struct jpeg_compress_struct *codec, gf_jpeg_frame *frame);

/* The segments that such a codec would write between the metadata and the scan's data. */
bool gf_turbo_append_headers(const struct jpeg_compress_struct *codec, gf_bytes *file,
                             gf_error *error);

#endif
