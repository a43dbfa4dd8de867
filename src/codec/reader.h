/* What each format's decoder sees of a reader. */
#ifndef GF_READER_H
#define GF_READER_H

#include <stdatomic.h>

#include "codec/codec.h"
#include "codec/input.h"
#include "codec/jpeg/coding.h"
#include "codec/metadata/metadata.h"

typedef struct {
    /* One of these two: the next rows, or the whole image in memory for free() to release. */
    bool (*read)(gf_reader *reader, const gf_image *band, gf_error *error);
    bool (*read_whole)(gf_reader *reader, uint8_t **pixels, gf_error *error);
    /* Optional, beside `read`: gf_source's pair. */
    bool (*reserve)(gf_reader *reader, int first_row, int rows, gf_error *error);
    bool (*unpack)(gf_reader *reader, const gf_image *band, int first_row, gf_error *error);
    /* Optional: checks what follows the pixels. */
    bool (*finish)(gf_reader *reader, gf_error *error);
    /* Optional: releases what `state` points to, even after opening failed. */
    void (*close)(void *state);
} gf_decoder;

struct gf_reader {
    gf_input input;
    gf_read_options options;
    gf_image_info info;
    gf_layout stored; /* as the decoder delivers it */
    int next_row;
    bool failed;
    atomic_bool finished;
    const gf_decoder *decoder;
    void *state;
    gf_scan_source scan; /* the decoder's offer, whose `skip` also stands for its `finish` */
    uint8_t *whole;
    struct gf_srgb_converter *to_srgb; /* NULL unless a profile is converted from */
    gf_metadata metadata;
    gf_metadata late_metadata; /* what came to light only after the pixels */
    gf_jpeg_coding jpeg_coding;
    bool was_cmyk;
    bool lossy;
    bool compressed_tiff;
    int significant_bits;   /* if the format tells, else 0 */
    bool trailer_explained; /* the header accounts for images after the end */
    bool reported_image;
    bool reported_video;
};

/* Each reads the header, and calls gf_reader_attach and gf_reader_set_layout. */
bool gf_png_open_reader(gf_reader *reader, gf_error *error);
bool gf_jpeg_open_reader(gf_reader *reader, gf_error *error);
bool gf_bmp_open_reader(gf_reader *reader, gf_error *error);
bool gf_tga_open_reader(gf_reader *reader, gf_error *error);
bool gf_pnm_open_reader(gf_reader *reader, gf_error *error);
bool gf_pfm_open_reader(gf_reader *reader, gf_error *error);
bool gf_npy_open_reader(gf_reader *reader, gf_error *error);

/* These exist only in a build that has their library. */
bool gf_tiff_open_reader(gf_reader *reader, gf_error *error);
bool gf_webp_open_reader(gf_reader *reader, gf_error *error);
bool gf_heif_open_reader(gf_reader *reader, gf_error *error);
bool gf_fits_open_reader(gf_reader *reader, gf_error *error);

/* Returns the decoder's state, zeroed. */
void *gf_reader_attach(gf_reader *reader, const gf_decoder *decoder, size_t state_size,
                       gf_error *error);

/* Checks the size against the limits. `shape` gives the channels and the sample. */
bool gf_reader_set_layout(gf_reader *reader, uint64_t width, uint64_t height, gf_layout shape,
                          gf_error *error);

static inline size_t gf_reader_image_size(const gf_reader *reader)
{
    return gf_image_size(&reader->stored);
}

/* Reports the loss of a gain map, second view or video; refuses it if that would be for good. */
bool gf_reader_lose_attachment(gf_reader *reader, const char *what, gf_error *error);

/* Warns that the picture may be damaged, with the sign of it, and says so in the reader's info. */
void gf_reader_doubt(gf_reader *reader, const char *sign);

/* Refuses a file of several frames unless the user wants only the first. */
bool gf_reader_lose_frames(const gf_reader *reader, const char *what, gf_error *error);

/* Before the first row. */
bool gf_reader_convert_to_srgb(gf_reader *reader, gf_error *error);

/* Looks through what follows the end of the image for anything worth reporting. */
bool gf_reader_check_trailer(gf_reader *reader, gf_error *error);

#define gf_fail_damaged(error, format, ...)                                                        \
    gf_fail(error, GF_ERROR_INPUT, "damaged " format ": " __VA_ARGS__)

#endif
