/* Compressors for a photo's filtered rows. Each appends a piece, as gf_deflate_piece does, and
 * leaves what does not suit it to level 1. They need the fast codecs. */
#ifndef GF_DEFLATE_PHOTO_H
#define GF_DEFLATE_PHOTO_H

#include "codec/png/deflate.h"
#include "codec/png/pixel_matches.h"

/* Huffman codes alone, in a quarter of level 1's time. Bytes that would take under `least_bits`
 * each, or not shrink at all, do not suit it. */
bool gf_deflate_literals(gf_deflater *deflater, gf_span plain, double least_bits, gf_bytes *stream,
                         gf_error *error);

/* Matches of whole pixels, in half of level 1's time. */
bool gf_deflate_pixels(gf_deflater *deflater, gf_filtered_rows rows, gf_bytes *stream,
                       gf_error *error);

#endif
