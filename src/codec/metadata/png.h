/* Metadata from and to PNG's chunks. */
#ifndef GF_METADATA_PNG_H
#define GF_METADATA_PNG_H

#include "codec/png/png.h"

/* Any chunk that does not bear on the pixels. */
bool gf_png_take_chunk(const gf_png_header *header, const char *type, gf_span data,
                       bool before_pixels, gf_metadata *metadata, gf_error *error);

#endif
