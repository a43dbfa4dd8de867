/* Compression and checksums: from ISA-L and libdeflate, or else from stb. */
#ifndef GF_DEFLATE_H
#define GF_DEFLATE_H

#include "codec/span.h"

/* A zlib stream is this, any number of pieces, and the ending. */
#define GF_ZLIB_HEADER GF_LITERAL("\x78\x01")
#define GF_ZLIB_ENDING_SIZE 6
#define GF_ADLER_START 1U

uint32_t gf_crc32(uint32_t crc, gf_span bytes);
uint32_t gf_adler32(uint32_t adler, gf_span bytes);

/* The checksum of two runs of bytes together, from that of each. */
uint32_t gf_adler32_join(uint32_t first, uint32_t second, size_t second_size);

/* Decompresses a whole zlib stream into an empty buffer. More than `limit` bytes is a
 * GF_ERROR_LIMIT. */
bool gf_inflate(gf_span stream, size_t limit, gf_bytes *plain, gf_error *error);

/* The compressors' memory, kept between calls. All zeros is an empty one. */
typedef struct {
    void *quick, *thorough;
    int thorough_level;
    gf_bytes matches, items;
} gf_deflater;

void gf_deflater_free(gf_deflater *deflater);

/* Appends blocks that refer to nothing before them and end on a byte, so that pieces can be made
 * side by side. Levels are 0 to 9. */
bool gf_deflate_piece(gf_deflater *deflater, gf_span plain, int level, gf_bytes *stream,
                      gf_error *error);

void gf_zlib_ending(uint32_t adler, uint8_t ending[GF_ZLIB_ENDING_SIZE]);

/* Both append a whole zlib stream. */
bool gf_deflate_at(gf_deflater *deflater, gf_span plain, int level, gf_bytes *stream,
                   gf_error *error);
bool gf_deflate(gf_span plain, gf_bytes *stream, gf_error *error);

/* For the implementations of gf_deflate_piece: the compressor of levels 1 to 9, and a way to turn
 * the finished raw stream from `start` on into a piece. */
bool gf_compress_piece(gf_deflater *deflater, gf_span plain, int level, gf_bytes *stream,
                       gf_error *error);
bool gf_reopen_stream(gf_bytes *stream, size_t start, gf_error *error);

#define gf_fail_inflate(error) gf_fail(error, GF_ERROR_INPUT, "the compressed data is damaged")
#define gf_fail_inflate_limit(error)                                                               \
    gf_fail(error, GF_ERROR_LIMIT, "the compressed data holds far more than it should")

#endif
