/* The header that PGM, PPM and PFM share: a magic number, the size and one more word. */
#ifndef GF_PNM_H
#define GF_PNM_H

#include "codec/reader.h"

#define GF_PNM_WORD_SIZE 64

typedef struct {
    char kind; /* what follows the P */
    uint64_t width;
    uint64_t height;
    char last_word[GF_PNM_WORD_SIZE];
} gf_pnm_header;

bool gf_pnm_read_header(gf_reader *reader, gf_pnm_header *header, gf_error *error);

/* After the pixels: these formats let one image follow another. */
bool gf_pnm_check_end(gf_reader *reader, gf_error *error);

#endif
