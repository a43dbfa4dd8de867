/* A granule is some rows that are filtered and compressed by themselves, into one IDAT chunk. */
#ifndef GF_PNG_GRANULE_H
#define GF_PNG_GRANULE_H

#include "base/image.h"
#include "codec/png/deflate.h"

/* Memory to be kept from one granule to the next: the system would have to clear it anew. All zeros
 * is an empty one. */
typedef struct gf_png_workspace {
    gf_bytes scratch;
    gf_deflater deflater;
    struct gf_png_workspace *next; /* for its owner */
} gf_png_workspace;

typedef struct {
    gf_image rows; /* indices count as 8-bit grey, however they are packed */
    bool indexed;  /* and so not filtered: neighbouring indices need not be similar colours */
    bool first;
    int picture_rows;
} gf_png_granule;

/* Of a granule's filtered rows. */
typedef struct {
    uint32_t adler;
    size_t size;
} gf_png_checksum;

bool gf_png_append_granule(const gf_png_granule *granule, int level, gf_png_workspace *workspace,
                           gf_bytes *file, gf_png_checksum *sum, gf_error *error);

#endif
