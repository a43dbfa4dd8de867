/* Decodes an everyday JPEG into libjpeg-turbo's very pixels, on as many threads as ask for rows. */
#ifndef GF_JPEG_DECODER_H
#define GF_JPEG_DECODER_H

#include "base/image.h"
#include "codec/jpeg/simd/routines.h"

/* Is handed a row of MCUs from left to right, GF_MCUS_AT_ONCE at a time. Those blocks can all be
 * read, even if fewer are left. */
typedef struct {
    void (*take)(void *context, gf_jpeg_block *blocks, int first_mcu, int mcus);
    void *context;
} gf_mcu_taker;

/* Where the coefficients come from. It is called on several threads at once. */
typedef struct {
    /* Helps to decode, until that row of MCUs can be had. The last row waits for the verdict on the
     * whole. After one failure, all calls fail alike. */
    bool (*await)(void *context, int row, gf_error *error);
    /* Once for each row, after `await`. */
    void (*deliver)(void *context, int row, gf_mcu_taker taker);
    void (*close)(void *context);
    void *context;
} gf_coefficient_source;

/* What the scans' ends showed, once the last row is there. */
typedef struct {
    int marker; /* that follows them, and has been read; 0 at the end of the file */
    bool has_junk;
} gf_scan_ending;

typedef struct gf_jpeg_decoder gf_jpeg_decoder;

/* Takes over the source, even if it fails. The frame outlives the decoder. */
gf_jpeg_decoder *gf_jpeg_decoder_create(const gf_jpeg_frame *frame,
                                        const gf_jpeg_routines *routines,
                                        gf_coefficient_source source, gf_error *error);
void gf_jpeg_decoder_free(gf_jpeg_decoder *decoder);

/* What it holds for each thread. */
size_t gf_jpeg_decoder_memory(const gf_jpeg_frame *frame);

/* As in gf_source. */
bool gf_jpeg_decoder_reserve(gf_jpeg_decoder *decoder, int first_row, int rows, gf_error *error);
bool gf_jpeg_decoder_unpack(gf_jpeg_decoder *decoder, const gf_image *band, int first_row,
                            gf_error *error);

/* Both, for a caller that reads in order. A tall band is shared among up to `threads`. */
bool gf_jpeg_decoder_read(gf_jpeg_decoder *decoder, const gf_image *band, int first_row,
                          int threads, gf_error *error);

#endif
