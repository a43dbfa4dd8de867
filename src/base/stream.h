/* The two ends of the pipeline. Rows flow top to bottom, as stored, in bands. */
#ifndef GF_STREAM_H
#define GF_STREAM_H

#include "base/bytes.h"
#include "base/image.h"

typedef struct {
    /* Fills `band` with the next rows. Calls never overlap, but may come from any thread. */
    bool (*read)(void *context, const gf_image *band, gf_error *error);
    void *context;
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
} gf_sink;

#endif
