/* What follows from a frame for any codec of its scan: its geometry and its Huffman codes. */
#ifndef GF_JPEG_BASELINE_H
#define GF_JPEG_BASELINE_H

#include <stddef.h>

#include "base/jpeg_frame.h"

typedef struct {
    int mcus_across;
    int mcus_down;
    int luma_blocks; /* in an MCU */
    int mcu_blocks;
    size_t blocks;    /* in the scan */
    int chroma_width; /* in samples, without padding */
    int chroma_height;
} gf_jpeg_geometry;

gf_jpeg_geometry gf_jpeg_geometry_of(const gf_jpeg_frame *frame);

/* After how many blocks the Huffman tables repeat. A decoder that starts in mid-stream can learn
 * its place in the MCU only modulo this. */
int gf_jpeg_table_period(const gf_jpeg_frame *frame);

/* The length of an MCU that repeats the flat one before it, in bits; 0 if the tables have none. */
int gf_jpeg_flat_mcu_bits(const gf_jpeg_frame *frame);

typedef struct {
    uint16_t bits;
    uint8_t length;
    uint8_t symbol;
} gf_huffman_code;

/* The canonical codes, shortest first. Returns their number. */
int gf_huffman_codes(const gf_huffman_table *table, gf_huffman_code codes[256]);

#endif
