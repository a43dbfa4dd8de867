/* libjpeg as a reader: of every JPEG's header, and of the scans that gfilter does not decode. */
#ifndef GF_JPEG_TURBO_READ_H
#define GF_JPEG_TURBO_READ_H

#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/turbo.h"

typedef struct {
    struct jpeg_decompress_struct codec;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr progress;
    gf_turbo_guard guard;
    gf_reader *reader;
    size_t lent;          /* bytes of the input that libjpeg was last given */
    uint64_t zeros_owed;  /* that the input has passed, and libjpeg is still to be given */
    uint64_t final_zeros; /* that end the file, if libjpeg is given them all */
    bool after_escape;    /* the last byte lent was FF */
    bool started;
    bool end_missing;
    bool has_junk;
} gf_turbo_reader;

/* Of one that is zeroed. The header must outlive it. Close it even after a failure. */
bool gf_turbo_read_header(gf_turbo_reader *self, gf_reader *reader, gf_span header,
                          gf_error *error);
void gf_turbo_reader_close(gf_turbo_reader *self);

/* What reading rows will take. */
size_t gf_turbo_reader_memory(gf_turbo_reader *self);

bool gf_turbo_read_rows(gf_turbo_reader *self, const gf_image *band, gf_error *error);

/* Reads on to the end marker, after the last row. */
bool gf_turbo_read_end(gf_turbo_reader *self, gf_error *error);

/* The same when someone else has read the scans, and the marker after them. */
bool gf_turbo_read_end_from(gf_turbo_reader *self, int marker, gf_error *error);

#endif
