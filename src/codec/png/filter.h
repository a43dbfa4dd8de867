/* PNG's row filters. A row has `size` bytes and a pixel has `pixel`, or 1 if it is smaller. `above`
 * is the row before, unfiltered. */
#ifndef GF_PNG_FILTER_H
#define GF_PNG_FILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    GF_PNG_FILTER_NONE,
    GF_PNG_FILTER_SUB,
    GF_PNG_FILTER_UP,
    GF_PNG_FILTER_AVERAGE,
    GF_PNG_FILTER_PAETH,
    GF_PNG_FILTER_COUNT,
} gf_png_filter_type;

enum {
    GF_PNG_ROWS_AT_ONCE = 16
};

void gf_png_filter(gf_png_filter_type type, const uint8_t *row, const uint8_t *above, size_t size,
                   size_t pixel, uint8_t *filtered);

/* The one that promises to compress best. `above` may be NULL; `scratch` holds a row. */
gf_png_filter_type gf_png_choose_filter(const uint8_t *row, const uint8_t *above, size_t size,
                                        size_t pixel, uint8_t *scratch);

/* In place: up to GF_PNG_ROWS_AT_ONCE rows, each after the byte that gives its type. */
void gf_png_unfilter(uint8_t *rows, int count, const uint8_t *above, size_t size, size_t pixel);

#endif
