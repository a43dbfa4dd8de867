/* Codes the scan of an everyday JPEG, any bands side by side, into libjpeg-turbo's very bytes. */
#ifndef GF_JPEG_ENCODER_H
#define GF_JPEG_ENCODER_H

#include "base/image.h"
#include "codec/jpeg/simd/routines.h"
#include "codec/span.h"

typedef struct gf_jpeg_encoder gf_jpeg_encoder;

/* The frame has the standard Huffman tables and quantisers below 256, and outlives the encoder. */
gf_jpeg_encoder *gf_jpeg_encoder_create(const gf_jpeg_frame *frame,
                                        const gf_jpeg_routines *routines, gf_error *error);
void gf_jpeg_encoder_free(gf_jpeg_encoder *encoder);

/* On any threads at once. A band is whole rows of MCUs, or ends with the picture. */
bool gf_jpeg_encoder_pack(const gf_jpeg_encoder *encoder, const gf_image *band, gf_bytes *packed,
                          gf_error *error);

/* Appends the next packed band to the scan, but for its last few bits. */
bool gf_jpeg_encoder_join(gf_jpeg_encoder *encoder, gf_span packed, gf_bytes *scan,
                          gf_error *error);
bool gf_jpeg_encoder_finish(gf_jpeg_encoder *encoder, gf_bytes *scan, gf_error *error);

#endif
