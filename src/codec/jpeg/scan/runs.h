/* Decodes a stretch of a sequential scan, without needing to know where in the picture it lies.
 *
 * A unit is the blocks after which the Huffman tables repeat: an MCU, or one block if all
 * components share their tables. A run is some units, kept as a list of their values. That takes a
 * fraction of the memory of whole blocks, and so is cheap to hand to another core. */
#ifndef GF_JPEG_RUNS_H
#define GF_JPEG_RUNS_H

#include "codec/jpeg/scan/huffman.h"

enum {
    GF_PAIR_BITS = 10
};

/* What some bits hold: an AC symbol's code, and perhaps a whole symbol with its value before it. */
typedef struct {
    uint8_t length; /* of all that, and the last value's bits */
    uint8_t step;   /* along the zigzag, to the last value; past the block for its end */
    uint16_t mask;  /* of the last value's bits */
    int16_t first_value;
    uint8_t first_step; /* past the block if no code fits the bits */
    uint8_t has_first;
} gf_symbol_pair;

typedef struct {
    gf_symbol_pair pairs[1 << GF_PAIR_BITS];
    gf_code_table dc, ac;
} gf_block_codes;

typedef struct {
    size_t unit_blocks;
    const gf_block_codes *of_block[GF_MOST_MCU_BLOCKS];
    uint8_t places[2 * GF_DCT_AREA];
    gf_block_codes of_component[3];
} gf_unit_codes;

void gf_unit_codes_build(gf_unit_codes *codes, const gf_jpeg_frame *frame);

/* All zeros is an empty one. */
typedef struct {
    size_t units;
    gf_bytes starts; /* of each unit, and of the next */
    gf_bytes dcs;    /* an int16_t for each block, which comes as the difference from the last */
    gf_bytes values; /* the others, each with its place */
} gf_run;

void gf_run_clear(gf_run *run);
void gf_run_free(gf_run *run);

/* Appends up to `most` units: those that start from `*bit` on and before `limit`. It leaves `*bit`
 * at the next, which is short of the limit if that unit has a bad code. Fails for lack of memory.
 */
bool gf_run_decode(gf_run *run, const gf_unit_codes *codes, const uint8_t *data, size_t *bit,
                   size_t limit, size_t most, gf_error *error);

/* The bit at which a unit starts, or the last one ends. */
size_t gf_run_start(const gf_run *run, size_t unit);

/* Fills in the zeroed blocks of up to 1024 blocks' worth of units. */
void gf_run_expand(const gf_run *run, size_t unit_blocks, size_t first, size_t units,
                   gf_jpeg_block *blocks);

#endif
