/* A JPEG picture of the everyday kind, as far as a codec for its scan must know it: 8 bits, Huffman
 * codes, one interleaved scan, and grey or YCbCr with colour at full or half size each way. */
#ifndef GF_JPEG_FRAME_H
#define GF_JPEG_FRAME_H

#include <stdint.h>

/* As a DHT segment has it. The counts form a prefix code, and a DC table's symbols are below 16. */
typedef struct {
    uint8_t counts[16]; /* of the codes of 1 to 16 bits */
    uint8_t symbols[256];
} gf_huffman_table;

typedef struct {
    uint16_t quantisers[64]; /* in row order */
    gf_huffman_table dc;
    gf_huffman_table ac;
} gf_jpeg_tables;

typedef struct {
    int width;
    int height;
    int components; /* 1 or 3 */
    /* The luma blocks of an MCU, 1 or 2 each way; 1 for grey. Each chroma component has one. */
    int blocks_across;
    int blocks_down;
    int restart_interval; /* in MCUs; 0 for none */
    gf_jpeg_tables tables[3];
} gf_jpeg_frame;

#endif
