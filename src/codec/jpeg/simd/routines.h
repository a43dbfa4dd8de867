/* The inner loops of gfilter's own JPEG codec, once for each instruction set. All give the very
 * results of libjpeg-turbo's code for AVX2. */
#ifndef GF_JPEG_ROUTINES_H
#define GF_JPEG_ROUTINES_H

#include <endian.h>
#include <stdbool.h>
#include <string.h>

#include "jpeg/baseline.h"

enum {
    GF_DCT_SIDE = 8,
    GF_DCT_AREA = 64,
    GF_MOST_MCU_BLOCKS = 6,
    /* The routines round their work up to this many blocks, or samples of a plane. */
    GF_BLOCKS_AT_ONCE = 4,
    GF_SAMPLES_AT_ONCE = 128,
    /* Bytes that hold any block's codes, at 31 bits a coefficient. */
    GF_BLOCK_ROOM = 4 * GF_DCT_AREA,
    /* So many MCUs go through all steps together, which keeps them in the nearest cache. */
    GF_MCUS_AT_ONCE = 16,
};

/* In row order. */
typedef int16_t gf_jpeg_block[GF_DCT_AREA];

/* A component's blocks that lie side by side in the picture, among others in the scan's order. */
typedef struct {
    gf_jpeg_block *first;
    int count;
    int per_mcu; /* 1 or 2 */
    int mcu_blocks;
} gf_block_row;

/* Quantising as (magnitude + half) * reciprocal / 2^16 * scale / 2^16. */
typedef struct {
    uint16_t half[GF_DCT_AREA];
    uint16_t reciprocal[GF_DCT_AREA];
    uint16_t scale[GF_DCT_AREA];
} gf_jpeg_divisors;

typedef struct {
    uint64_t bits;  /* the last ones, at the bottom */
    unsigned count; /* of those that do not yet make a byte before `next` */
    uint8_t *next;
} gf_bit_writer;

/* Up to 56 bits. It stores a whole word, so as not to ask whether one is full. */
static inline void gf_put_bits(gf_bit_writer *writer, uint64_t bits, unsigned count)
{
    writer->bits = writer->bits << count | bits;
    writer->count += count;
    const uint64_t word = htobe64(writer->bits << (-writer->count & 63));
    memcpy(writer->next, &word, sizeof word);
    writer->next += writer->count / 8;
    writer->count %= 8;
}

typedef struct {
    void (*inverse_dct)(gf_block_row blocks, const uint16_t *quantisers, uint8_t *samples,
                        size_t stride);
    /* Makes `count` samples of colour for row `y` of the picture, from the stored row that covers
     * it and the next nearest. Both have a copy of their edge on either side. */
    void (*upsample)(const gf_jpeg_frame *frame, int y, const uint8_t *near, const uint8_t *far,
                     size_t count, uint8_t *samples);
    /* Writes exactly `count` pixels. */
    void (*to_rgb)(const uint8_t *const planes[3], size_t count, uint8_t *rgb);

    /* Reads a multiple of GF_SAMPLES_AT_ONCE. */
    void (*from_rgb)(const uint8_t *rgb, size_t count, uint8_t *const planes[3]);
    /* Of 8 * `down` rows, each sample being the mean of `across` by `down` of theirs. */
    void (*forward_dct)(const uint8_t *const *rows, int across, int down,
                        const gf_jpeg_divisors *divisors, gf_block_row blocks);
    /* Fills `codes_size` zeroed bytes, for the frame's tables, which are the standard ones. */
    size_t codes_size;
    void (*prepare_codes)(const gf_jpeg_frame *frame, void *codes);
    /* Up to GF_MCUS_AT_ONCE whole MCUs, each DC being the difference from the last. */
    void (*put_blocks)(const void *codes, const int16_t *blocks, int count, gf_bit_writer *writer);
} gf_jpeg_routines;

/* The sets that this processor can run, the quickest first; NULL past the last. */
const gf_jpeg_routines *gf_jpeg_routines_at(int rank);

extern const gf_jpeg_routines gf_jpeg_avx2, gf_jpeg_avx512, gf_jpeg_neon;

#endif
