/* The colours of a pixel change together, so what repeats in a photo is whole pixels. Each is
 * therefore either a match with the last one like it, or literals. Neighbours that match at one
 * distance join up. A grey pixel of 16 bits seldom repeats, but its first sample does: twice. */
#ifndef GF_PIXEL_MATCHES_H
#define GF_PIXEL_MATCHES_H

#include "codec/span.h"

enum {
    /* The sizes of pixel that are matched. */
    GF_RGB_BYTES = 3,
    GF_RGBA_BYTES = 4,
    GF_DEEP_BYTES = 6,

    GF_SHORTEST_MATCH = 3,
    GF_GREY_LENGTH = 4,
    GF_GREY_DISTANCE = 2,
    GF_DEFLATE_WINDOW = 32768,
    GF_MOST_MATCHED_BYTES = (1 << 20) - 2 * GF_DEFLATE_WINDOW,
    GF_LEAST_MATCHED_WIDTH = 8,
    GF_LARGEST_GROUP = 64,
    GF_ROWS_SLACK = 64,
};

/* Each row is a filter's type and then at least GF_LEAST_MATCHED_WIDTH pixels. GF_ROWS_SLACK zeros
 * follow the last, for loads that overshoot it. */
typedef struct {
    gf_span bytes;
    size_t stride, pixel;
} gf_filtered_rows;

static inline const uint8_t *gf_filtered_pixel(const gf_filtered_rows *rows, size_t y, size_t x)
{
    return rows->bytes.data + y * rows->stride + 1 + x * rows->pixel;
}

/* A row is cut into groups of pixels, which no match outlasts: deflate's longest has 258 bytes. */
static inline size_t gf_group_size(size_t pixel)
{
    return pixel == GF_DEEP_BYTES ? GF_LARGEST_GROUP / 2 : GF_LARGEST_GROUP;
}

typedef struct {
    gf_filtered_rows rows;
    size_t width, height;
    uint16_t *distances; /* for each pixel, and one more; 0 for no match */
    uint32_t furthest;   /* that one can be */
} gf_pixel_matches;

/* For up to GF_MOST_MATCHED_BYTES. The distances are in `memory`. */
bool gf_match_pixels(gf_filtered_rows rows, gf_bytes *memory, gf_pixel_matches *matches,
                     gf_error *error);

/* After that, gives two pixels one distance wherever they repeat together. Returns false, having
 * done nothing, unless they are RGB and the rows are wide enough. */
bool gf_match_pairs(gf_bytes *memory, gf_pixel_matches *matches);

#endif
