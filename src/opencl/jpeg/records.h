/* What the host and the JPEG kernels hand each other. Both C and OpenCL C compile this, so it uses
 * only the types whose names and sizes they share. */
#ifndef GF_CL_JPEG_RECORDS_H
#define GF_CL_JPEG_RECORDS_H

enum {
    GF_MCU_SIDE = 16, /* of the largest MCU, and so the pixels of a row that a work-item converts */
    GF_QUICK_BITS = 10,
    GF_LONGEST_CODE = 16,
};

/* A frame's samples on the device: a plane for each component, one below the other. */
typedef struct {
    int width;
    int height;
    int components;
    int blocks_across;
    int blocks_down;
    int mcus_across;
    int chroma_width;
    int chroma_height;
    int pitch;
    int luma_rows; /* in whole MCUs */
    int chroma_rows;
    unsigned blocks;
} gf_planes;

/* What a code means, in 16 bits: the bits that it and its value take, how many of those are the
 * value's, and how far it moves along the zigzag. Zero stands for no code. */
#define GF_MEANING(length, size, advance) ((length) | (size) << 5 | (advance) << 9)
#define GF_LENGTH_OF(meaning) ((meaning)&31)
#define GF_SIZE_OF(meaning) ((meaning) >> 5 & 15)
#define GF_ADVANCE_OF(meaning) ((meaning) >> 9)

typedef struct {
    unsigned short quick[1 << GF_QUICK_BITS]; /* by the next bits; zero if the code is longer */
    /* For each longer length: the first 16 bits that begin a still longer code, and what to add to
     * a code to find it in `listed`. */
    unsigned limits[GF_LONGEST_CODE - GF_QUICK_BITS];
    unsigned offsets[GF_LONGEST_CODE - GF_QUICK_BITS];
    unsigned short listed[256];
} gf_code_lookup;

typedef struct {
    gf_code_lookup dc;
    gf_code_lookup ac;
    unsigned short quantisers[64];
} gf_decoding_tables;

/* The stretch of a scan that one work-item decodes. It ends where the next one starts. */
typedef struct {
    unsigned start;       /* in bits */
    unsigned predecessor; /* the piece whose exit state is this one's entry state */
    unsigned opener;      /* the first piece of its restart interval, which has no predecessor */
    unsigned interval;    /* the number of that */
} gf_piece;

/* One scan of a batch. */
typedef struct {
    /* In bytes from the start of the batch's input. */
    unsigned bits_at;
    unsigned pieces_at;
    unsigned tables_at;
    /* Its places in the batch's arrays. */
    unsigned first_piece;
    unsigned first_block;

    unsigned pieces;
    unsigned blocks;
    unsigned interval_blocks;
    unsigned luma_blocks;
    unsigned mcu_blocks;
    unsigned table_period;
} gf_scan_record;

/* A scan's verdict is zero if it is sound. */
enum {
    GF_IRREGULAR = 1,   /* means nothing while pieces are out of step */
    GF_OUT_OF_STEP = 2, /* is added for each piece that is */
};

typedef struct {
    unsigned dc[16];  /* by symbol: the code, shifted up by 8, and its length */
    unsigned ac[256]; /* the same */
    /* For each coefficient, with d as eight times its quantiser: d / 2, and 2^32 / d rounded up. */
    unsigned halves[64];
    unsigned reciprocals[64];
} gf_encoding_tables;

#endif
