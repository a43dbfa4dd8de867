/* libjpeg's conversions between RGB and YCbCr, with the same results in a third of the
 * instructions. Without AVX2, or libjpeg's header for modules, these do nothing. */
#ifndef GF_JPEG_COLOUR_H
#define GF_JPEG_COLOUR_H

#include "codec/jpeg/turbo.h"

/* Call after jpeg_start_decompress and jpeg_start_compress. */
void gf_jpeg_speed_up_to_rgb(struct jpeg_decompress_struct *codec);
void gf_jpeg_speed_up_from_rgb(struct jpeg_compress_struct *codec);

#endif
