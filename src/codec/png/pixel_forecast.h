/* Counts what a sample of matched pixels would be written as, and judges whether that is best. */
#ifndef GF_PIXEL_FORECAST_H
#define GF_PIXEL_FORECAST_H

#include "codec/png/pixel_matches.h"

typedef enum {
    GF_BY_SEARCH, /* for any matches, as gf_deflate_piece does */
    GF_BY_LITERALS,
    GF_BY_PIXELS,
} gf_compression_method;

typedef struct {
    uint32_t literals_and_lengths[286], distances[30]; /* by deflate's symbol */
    gf_compression_method best;
    double bits; /* about what a byte takes by that method */
    bool suits_pairs;
} gf_pixel_forecast;

/* From every `step`th group. */
void gf_forecast_pixels(const gf_pixel_matches *matches, size_t step, gf_pixel_forecast *forecast);

/* About what Huffman codes for symbols of these frequencies take in all. */
double gf_huffman_bits(const uint32_t *counts, size_t symbols);

/* Past the first few lengths or distances, deflate has 2^`precision` symbols for each power of
 * two, and then this many bits. */
static inline unsigned gf_extra_bits(unsigned value, unsigned precision)
{
    return 31 - (unsigned)__builtin_clz(value | 1U << precision) - precision;
}

#endif
