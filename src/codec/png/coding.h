/* Chooses the filter and the compressor for a granule at the default level; higher levels heed only
 * a choice of no filter. No thread and no band bears on the choice. It needs the fast codecs. */
#ifndef GF_PNG_CODING_H
#define GF_PNG_CODING_H

#include "codec/png/filter.h"
#include "codec/png/granule.h"
#include "codec/png/pixel_forecast.h"

typedef struct {
    gf_png_filter_type filter;
    gf_compression_method method;
    int level;         /* of a search */
    double least_bits; /* for gf_deflate_literals */
} gf_png_coding;

/* Overwrites the workspace's scratch memory. */
bool gf_png_choose_coding(const gf_png_granule *granule, gf_png_workspace *workspace,
                          gf_png_coding *coding, gf_error *error);

#endif
