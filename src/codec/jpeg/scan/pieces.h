/* Cuts a sequential scan into pieces, which are decoded side by side.
 *
 * Where a piece's first unit starts is known only once the piece before it is decoded. But Huffman
 * codes fall into step by themselves, so a thread guesses and decodes from there. The proof later
 * decodes from the true start, only until it comes to a unit at which the guess started one too:
 * from there on the two are the same. That takes about a thousand bits. At worst, as in a flat area
 * whose codes repeat, the proof decodes the whole piece. */
#ifndef GF_JPEG_PIECES_H
#define GF_JPEG_PIECES_H

#include "codec/jpeg/scan/runs.h"

enum {
    GF_PIECE_SIZE = 16 << 10
};

/* What all pieces of a scan share. An interval is the units between two restart markers. */
typedef struct {
    gf_jpeg_geometry geometry;
    size_t units, interval_units;
    gf_unit_codes codes;
} gf_scan_coding;

/* Where decoding stands between two pieces. */
typedef struct {
    size_t unit;
    size_t interval_end;
    /* From the next piece's start. Negative while junk follows a whole interval. */
    int64_t bit;
    int16_t predictions[3];
} gf_scan_place;

typedef struct gf_piece {
    uint8_t data[GF_PIECE_SIZE + 2 * GF_MCU_ROOM]; /* without stuffed bytes and markers */
    size_t size;          /* in which its units start; the last one may run on */
    gf_bytes restarts;    /* a size_t for each interval that ends before the piece does */
    bool starts_interval; /* so that `place` is known from the start */
    bool ends_interval;
    bool is_last;
    int marker; /* that ends the last piece; 0 for the end of the file */

    gf_scan_place place; /* before it, and once proven, after it */
    size_t first_unit;
    gf_run proof, guess;
    size_t first_guessed; /* of the guess's units, the one that follows the proof's */
    bool has_junk;

    /* For its owner. */
    struct gf_piece *next;
    bool ready;
    bool failed;
    gf_error error;
    size_t undelivered;
} gf_piece;

/* All zeros, but for the input, is the start of the scan. */
typedef struct {
    gf_input *input;
    size_t interval;
    size_t carried; /* 0 at the start of an interval */
    uint8_t carry[GF_MCU_ROOM];
} gf_piece_loader;

void gf_scan_coding_build(gf_scan_coding *coding, const gf_jpeg_frame *frame);

/* The piece is zeroed or has been used before. */
bool gf_piece_load(gf_piece *piece, const gf_scan_coding *coding, gf_piece_loader *loader,
                   gf_error *error);
void gf_piece_free(gf_piece *piece);

/* Optional, for a piece that does not start an interval. */
bool gf_piece_guess(gf_piece *piece, const gf_scan_coding *coding, gf_error *error);

/* Once its `place` is known. It refuses any damage. */
bool gf_piece_prove(gf_piece *piece, const gf_scan_coding *coding, gf_error *error);

/* Fills in the zeroed blocks of some proven units, which are numbered as in the scan. */
void gf_piece_expand(const gf_piece *piece, const gf_scan_coding *coding, size_t first,
                     size_t units, gf_jpeg_block *blocks);

#endif
