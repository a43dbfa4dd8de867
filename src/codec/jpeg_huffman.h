/* A quicker Huffman decoder for libjpeg, which spends half of a photo's decoding in its own. */
#ifndef GF_JPEG_HUFFMAN_H
#define GF_JPEG_HUFFMAN_H

#include "codec/jpeg_turbo.h"

/* Call after jpeg_start_decompress. It takes over files of a single Huffman-coded scan, and yields
 * the same coefficients. Damage raises libjpeg's usual warnings, from which the handler must not
 * return. Where the system lacks libjpeg's header for modules, this does nothing. */
void gf_jpeg_speed_up_huffman(struct jpeg_decompress_struct *codec);

#endif
