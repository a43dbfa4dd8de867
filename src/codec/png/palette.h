/* Finding out whether 8-bit RGB or RGBA pixels fit a palette, and storing them by one. */
#ifndef GF_PNG_PALETTE_H
#define GF_PNG_PALETTE_H

#include "base/image.h"
#include "codec/span.h"

/* All zeros is an empty one. */
typedef struct {
    int size;
    uint8_t colours[256][4]; /* with alpha, in the order that they came */
    uint16_t slots[1024];    /* a hash table: 1 more than an index, or 0 */
} gf_palette;

/* The colour's index. It is added if it is new; -1 if there is no room for it. */
int gf_palette_index(gf_palette *palette, const uint8_t colour[4]);

/* Gives a byte for each pixel, or false if they do not fit. */
bool gf_palette_index_rows(gf_palette *palette, const gf_image *rows, uint8_t *indices);

/* The fewest bits that PNG allows for its indices. */
int gf_palette_depth(const gf_palette *palette);

/* Both turn indices of `own` into rows: of pixels, or of the packed indices of `all`, which has
 * each of its colours. */
void gf_palette_expand(const gf_palette *own, const uint8_t *indices, const gf_image *rows);
void gf_palette_translate(const gf_palette *own, const gf_palette *all, const uint8_t *indices,
                          size_t width, const gf_image *rows);

/* PLTE, and tRNS if the pixels have alpha. */
bool gf_palette_append_chunks(const gf_palette *palette, bool has_alpha, gf_bytes *file,
                              gf_error *error);

#endif
