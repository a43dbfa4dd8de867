/* What each format's encoder sees of a writer. */
#ifndef GF_WRITER_H
#define GF_WRITER_H

#include <stdatomic.h>

#include "codec/codec.h"
#include "codec/metadata/metadata.h"

/* An encoder takes bands through `pack` and `write_packed`, or through `write`. With neither, the
 * writer gathers them in `whole` for `finish`. */
typedef struct {
    /* Runs on several threads at once. */
    bool (*pack)(const gf_writer *writer, const gf_image *band, int first_row, gf_bytes *packed,
                 gf_error *error);
    bool (*write_packed)(gf_writer *writer, gf_span packed, gf_error *error);
    bool (*write)(gf_writer *writer, const gf_image *band, gf_error *error);
    /* Optional. */
    bool (*finish)(gf_writer *writer, gf_error *error);
    /* Optional: releases what `state` points to, even after opening failed. */
    void (*close)(void *state);
} gf_encoder;

struct gf_writer {
    int descriptor;
    gf_write_options options;
    gf_layout given;
    gf_layout stored; /* with the channels that the format has: what the encoder gets */
    const gf_reader *origin;
    gf_metadata metadata;      /* the encoder takes what it can, and notes the rest as lost */
    gf_metadata late_metadata; /* the same, but known only in `finish` */
    const gf_encoder *encoder;
    void *state;
    gf_scan_sink scan; /* the encoder's offer; its `finish` still follows */
    int granule_rows;
    int next_row;
    gf_image whole;
    atomic_uint lost_channels;
};

/* Each calls gf_writer_attach, and writes the header if it can. */
bool gf_png_open_writer(gf_writer *writer, gf_error *error);
bool gf_jpeg_open_writer(gf_writer *writer, gf_error *error);
bool gf_bitmap_open_writer(gf_writer *writer, gf_error *error);
bool gf_pnm_open_writer(gf_writer *writer, gf_error *error);
bool gf_pfm_open_writer(gf_writer *writer, gf_error *error);
bool gf_npy_open_writer(gf_writer *writer, gf_error *error);
size_t gf_bitmap_writer_memory(const gf_layout *stored, const gf_write_options *options);

/* These exist only in a build that has their library. */
bool gf_tiff_open_writer(gf_writer *writer, gf_error *error);
bool gf_webp_open_writer(gf_writer *writer, gf_error *error);
bool gf_heif_open_writer(gf_writer *writer, gf_error *error);
bool gf_fits_open_writer(gf_writer *writer, gf_error *error);
size_t gf_webp_writer_memory(const gf_layout *stored, const gf_write_options *options);
size_t gf_heif_writer_memory(const gf_layout *stored, const gf_write_options *options);
size_t gf_fits_writer_memory(const gf_layout *stored, const gf_write_options *options);

/* Also gives `state` that many bytes, zeroed. */
bool gf_writer_attach(gf_writer *writer, const gf_encoder *encoder, size_t state_size,
                      gf_error *error);

/* A `write_packed` for bands that are packed as the file holds them. */
bool gf_writer_emit(gf_writer *writer, gf_span packed, gf_error *error);

/* For formats with one place each for a profile, EXIF and XMP: leaves those parts fit to be copied
 * there, and drops what only PNG or JPEG can hold. */
bool gf_writer_settle_metadata(gf_writer *writer, gf_error *error);

/* GF_FORMAT_UNKNOWN if there is no origin. */
gf_format gf_writer_origin_format(const gf_writer *writer);

#endif
