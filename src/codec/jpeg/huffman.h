/* Quicker Huffman coders for libjpeg, which spends half of its time on a photo in its own. Where
 * the system lacks libjpeg's header for modules, they stay out.
 *
 * Its versions lay modules out differently under one soname. In an entropy coder, nothing after the
 * method for an MCU has kept its place. */
#ifndef GF_JPEG_HUFFMAN_H
#define GF_JPEG_HUFFMAN_H

#include "base/integers.h"
#include "codec/jpeg/turbo.h"

/* Call after jpeg_start_decompress. It takes over files of a single Huffman-coded scan, and yields
 * the same coefficients. Damage raises libjpeg's usual warnings, from which the handler must not
 * return. */
void gf_jpeg_speed_up_reading(struct jpeg_decompress_struct *codec);

typedef struct {
    struct jpeg_destination_mgr manager;
    struct gf_huffman_encoder *encoder;
} gf_jpeg_destination;

/* Call after jpeg_start_compress, on a codec with such a destination. With AVX2 it takes over files
 * of a single scan, and writes the same bytes. */
void gf_jpeg_speed_up_writing(struct jpeg_compress_struct *codec);

/* The places in a block, in the order that they are coded: along the diagonals. */
static inline void gf_jpeg_list_zigzag(uint8_t places[DCTSIZE2])
{
    for (int sum = 0; sum < 2 * DCTSIZE - 1; sum++)
        for (int i = gf_max(0, sum - (DCTSIZE - 1)); i <= gf_min(sum, DCTSIZE - 1); i++)
            *places++ = (uint8_t)(sum % 2 ? i * DCTSIZE + sum - i : (sum - i) * DCTSIZE + i);
}

#endif
