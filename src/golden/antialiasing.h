/* Tells edges that moved by a fraction of a pixel from all other changes. */
#ifndef GF_ANTIALIASING_H
#define GF_ANTIALIASING_H

#include "golden/wide.h"

#define GF_EDGE_REACH 4
#define GF_EDGE_ROWS (2 * GF_EDGE_REACH + 1)
#define GF_EDGE_COLUMNS (GF_WIDE_RUN + 2 * GF_EDGE_REACH)

/* What lies around one run of pixels in both images: premultiplied, in 8-bit levels. */
typedef struct {
    gf_wide_pixel expected[GF_EDGE_ROWS][GF_EDGE_COLUMNS];
    gf_wide_pixel actual[GF_EDGE_ROWS][GF_EDGE_COLUMNS];
} gf_surroundings;

/* For `count` pixels from (x, y) on. */
void gf_read_surroundings(const gf_image *expected, const gf_image *actual, int x, int y, int count,
                          gf_surroundings *around);

/* For one channel of the run's pixel number `index`. */
bool gf_is_antialiasing(const gf_surroundings *around, int index, int channel);

#endif
