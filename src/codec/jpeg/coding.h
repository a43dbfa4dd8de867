/* How a JPEG was compressed, so that its result can be compressed alike. */
#ifndef GF_JPEG_CODING_H
#define GF_JPEG_CODING_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int horizontal; /* sampling factors */
    int vertical;
    int table;
} gf_jpeg_component;

typedef struct {
    bool has_jfif;
    bool has_adobe;
    int component_count; /* 0 if the rest is unknown */
    bool untransformed;  /* RGB or CMYK, not YCbCr or YCCK */
    gf_jpeg_component components[4];
    bool has_table[4];
    uint16_t tables[4][64];
} gf_jpeg_coding;

#endif
