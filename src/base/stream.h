/* The two ends of the pipeline. Rows flow top to bottom, as stored, in bands. */
#ifndef GF_STREAM_H
#define GF_STREAM_H

#include "base/bytes.h"
#include "base/image.h"
#include "base/jpeg_frame.h"

/* A source's offer of its rows still compressed, so that a device can decode them itself. It stands
 * until the first row is read. */
typedef struct {
    /* NULL for no offer. Never with chroma halved to two columns or fewer, which libjpeg does not
     * interpolate. */
    const gf_jpeg_frame *frame;
    size_t size; /* from the scan's first byte to the end of the file */
    /* Copies those bytes. The rows can still be read afterwards. */
    bool (*copy)(void *context, uint8_t *bytes, gf_error *error);
    /* In place of reading the rows, once the first `scan_size` bytes have proved to hold exactly
     * the frame's blocks, with the end marker behind them: checks the rest of the file. */
    bool (*skip)(void *context, size_t scan_size, gf_error *error);
    void *context;
} gf_scan_source;

/* A sink's offer to take its rows already compressed. It stands until the first row is written. */
typedef struct {
    /* NULL for no offer. It has no restarts, quantisers of 1 to 255 and a code for every symbol. */
    const gf_jpeg_frame *frame;
    /* In place of all rows: the whole scan, stuffed and padded, without the end marker. */
    bool (*write)(void *context, const uint8_t *scan, size_t size, gf_error *error);
    void *context;
} gf_scan_sink;

typedef struct {
    /* Fills `band` with the next rows. Calls never overlap, but may come from any thread. */
    bool (*read)(void *context, const gf_image *band, gf_error *error);
    /* Optional, in place of `read`: lets bands decode side by side. Each reserves its rows, halo
     * included, and then unpacks exactly those. Calls of `reserve` never overlap, leave no row out,
     * and never go back above the first row of the one before. */
    bool (*reserve)(void *context, int first_row, int rows, gf_error *error);
    bool (*unpack)(void *context, const gf_image *band, int first_row, gf_error *error);
    void *context;
    gf_scan_source scan;
} gf_source;

typedef struct {
    /* Optional: the part of the work that bands can do side by side, such as compression.
     * `packed` arrives empty and is handed to `write` with the same band. */
    bool (*pack)(void *context, const gf_image *band, int first_row, gf_bytes *packed,
                 gf_error *error);
    /* Called in row order. Calls never overlap, but may come from any thread. */
    bool (*write)(void *context, const gf_image *band, int first_row, const gf_bytes *packed,
                  gf_error *error);
    void *context;
    /* Every band starts at a multiple of this, so that a sink which packs in such units writes
     * the same bytes for any band height. Zero means any row. */
    int granule_rows;
    gf_scan_sink scan;
} gf_sink;

#endif
