/* deflate.h on stb. */
#include "codec/png/deflate.h"

#include <limits.h>
#include <stdlib.h>

#include "base/integers.h"
#include "codec/stb_library.h"

enum {
    ADLER_MODULUS = 65521,
    ADLER_RUN = 5552, /* the most bytes whose sums fit 32 bits */
    LARGEST_PIECE = 1 << 20,
};

/* Four bits at a time, lowest first, so the polynomial is written backwards. */
uint32_t gf_crc32(uint32_t crc, gf_span bytes)
{
    uint32_t table[16];
    for (uint32_t i = 0; i < 16; i++) {
        table[i] = i;
        for (int bit = 0; bit < 4; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320 : 0);
    }
    crc = ~crc;
    for (size_t i = 0; i < bytes.size; i++) {
        crc ^= bytes.data[i];
        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
    }
    return ~crc;
}

uint32_t gf_adler32(uint32_t adler, gf_span bytes)
{
    uint32_t low = adler & 0xFFFF, high = adler >> 16;
    for (; bytes.size; bytes = gf_span_after(bytes, ADLER_RUN)) {
        for (size_t i = 0; i < gf_min_size(bytes.size, ADLER_RUN); i++) {
            low += bytes.data[i];
            high += low;
        }
        low %= ADLER_MODULUS;
        high %= ADLER_MODULUS;
    }
    return high << 16 | low;
}

bool gf_inflate(gf_span stream, size_t limit, gf_bytes *plain, gf_error *error)
{
    if (stream.size < GF_ZLIB_ENDING_SIZE || stream.size > INT_MAX)
        return gf_fail_inflate(error);
    limit = gf_min_size(limit, INT_MAX);
    /* stb cannot resume, so it starts again with more room. */
    for (size_t room = gf_min_size(stream.size * 8, limit);; room = gf_min_size(room * 8, limit)) {
        if (!gf_bytes_reserve(plain, room, error))
            return false;
        const int size = gf_stb_inflate(stream, plain->data, (int)room);
        if (size >= 0) {
            plain->size = (size_t)size;
            break;
        }
        if (strcmp(gf_stb_failure(), "output buffer limit") != 0)
            return gf_fail_inflate(error);
        if (room == limit)
            return gf_fail_inflate_limit(error);
    }
    /* stb neither checks the sum nor says where the stream ended. */
    uint8_t sum[4];
    gf_store_be32(sum, gf_adler32(GF_ADLER_START, gf_span_of(plain)));
    return gf_span_contains(stream, (gf_span){sum, sizeof sum}) || gf_fail_inflate(error);
}

/* stb keeps nothing. */
void gf_deflater_free(gf_deflater *deflater)
{
    (void)deflater;
}

bool gf_compress_piece(gf_deflater *deflater, gf_span plain, int level, gf_bytes *stream,
                       gf_error *error)
{
    (void)deflater;
    for (; plain.size; plain = gf_span_after(plain, LARGEST_PIECE)) {
        const size_t start = stream->size;
        if (!gf_stb_deflate(gf_span_first(plain, LARGEST_PIECE), level, stream, error) ||
            !gf_reopen_stream(stream, start, error))
            return false;
    }
    return true;
}
