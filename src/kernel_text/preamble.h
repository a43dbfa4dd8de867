/* What stands around a kernel's rows: a title, a header, a line of source code, a common factor. */
#ifndef GF_PREAMBLE_H
#define GF_PREAMBLE_H

#include "kernel_text/kernel_text.h"
#include "kernel_text/tokens.h"

typedef struct {
    int width; /* 0 unless the text declares its size */
    int height;
    bool imagemagick; /* so it has an anchor, and its weights are one list */
    int anchor_x;
    int anchor_y;
    double multiplier;
    double divisor;
    double offset;
    int open_calls; /* such as "array(", to be closed after the rows */
} gf_preamble;

/* Leaves the scanner at the first row. */
bool gf_read_preamble(gf_scanner *scanner, gf_kernel_format format, gf_preamble *preamble);

/* Reads from the last bracket to the end of the text. */
bool gf_read_postamble(gf_scanner *scanner, gf_preamble *preamble);

#endif
