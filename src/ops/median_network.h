/* A selection network: a fixed list of compare-exchanges that yields the medians of a tile of
 * pixels, and does once what their windows have in common. */
#ifndef GF_MEDIAN_NETWORK_H
#define GF_MEDIAN_NETWORK_H

#include <stdint.h>

#include "base/error.h"

enum {
    GF_LARGEST_NETWORK = 15, /* a window's size */
    GF_MOST_TILE_PIXELS = 16,
    GF_MOST_NETWORK_VALUES = 1 << 14,
};

typedef struct {
    uint16_t a;
    uint16_t b;
} gf_exchange;

/* The first values are the inputs: the tile and the pixels around it, row by row. Each exchange of
 * two earlier values then adds two more: the lesser of them, and the greater. */
typedef struct {
    int input_count;
    int exchange_count;
    uint16_t medians[GF_MOST_TILE_PIXELS]; /* row by row */
    gf_exchange exchanges[GF_MOST_NETWORK_VALUES / 2];
} gf_median_network;

/* The number of the lesser value that an exchange makes. */
static inline int gf_exchange_result(const gf_median_network *network, int exchange)
{
    return network->input_count + 2 * exchange;
}

/* The tile's sides are powers of two, up to `size` + 1. Release the result with free(). */
gf_median_network *gf_median_network_create(int size, int tile_width, int tile_height,
                                            gf_error *error);

#endif
