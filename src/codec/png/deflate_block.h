/* Writing a piece that is one block, with codes that ISA-L makes for a sample. A general compressor
 * spends its time in a photo on guessing wrongly whether the next byte starts a match. Those that
 * are built on this never ask. */
#ifndef GF_DEFLATE_BLOCK_H
#define GF_DEFLATE_BLOCK_H

#include <endian.h>
#include <isa-l/igzip_lib.h>

#include "base/inline.h"
#include "base/integers.h"
#include "codec/png/deflate.h"

enum {
    GF_END_OF_BLOCK = 256,
};

/* A store waits a turn. Where loads may not overtake stores, as in many virtual machines, the next
 * look-ups would otherwise wait for its address. */
typedef struct {
    uint8_t *next;
    uint64_t bits;
    unsigned count;
    uint64_t waiting;
    uint8_t *waiting_at;
} gf_block_writer;

/* Up to 56 bits. It stores a whole word, so as not to ask whether one is full, and then keeps only
 * the bits that do not yet make a byte. */
GF_ALWAYS_INLINE void gf_block_put(gf_block_writer *writer, uint64_t bits, unsigned count)
{
    const uint64_t word = htole64(writer->waiting);
    memcpy(writer->waiting_at, &word, sizeof word);
    writer->waiting = writer->bits | bits << writer->count;
    writer->waiting_at = writer->next;
    writer->count += count;
    writer->next += writer->count / 8;
    writer->bits = writer->waiting >> (writer->count & ~7U);
    writer->count %= 8;
}

/* Every symbol gets a code, seen or not. */
static inline void gf_block_make_codes(struct isal_huff_histogram *histogram,
                                       struct isal_hufftables *codes)
{
    /* With no distances at all, ISA-L gives them long codes, and then cuts every code short. */
    for (size_t i = 0; i < GF_COUNT_OF(histogram->dist_histogram); i++)
        histogram->dist_histogram[i]++;
    isal_create_hufftables(codes, histogram);
    codes->deflate_hdr[0] &= 0xFE; /* not the last block */
}

/* No code has more than 15 bits, nor a match more than its three bytes could. */
static inline bool gf_block_reserve(gf_span plain, gf_bytes *stream, gf_error *error)
{
    return gf_bytes_reserve(stream, 2 * plain.size + ISAL_DEF_MAX_HDR_SIZE + 32, error);
}

GF_ALWAYS_INLINE gf_block_writer gf_block_start(const struct isal_hufftables *codes,
                                                gf_bytes *stream)
{
    const unsigned size = codes->deflate_hdr_count, extra = codes->deflate_hdr_extra_bits;
    uint8_t *next = mempcpy(stream->data + stream->size, codes->deflate_hdr, size);
    return (gf_block_writer){next, codes->deflate_hdr[size] & ((1U << extra) - 1), extra, 0, next};
}

/* An empty stored block ends a piece on a byte. */
GF_ALWAYS_INLINE void gf_block_end(gf_block_writer *writer, const struct isal_hufftables *codes,
                                   gf_bytes *stream)
{
    gf_block_put(writer, codes->lit_table[GF_END_OF_BLOCK],
                 codes->lit_table_sizes[GF_END_OF_BLOCK] + 3U);
    gf_block_put(writer, 0, -writer->count % 8);
    gf_block_put(writer, 0xFFFF0000, 32);
    gf_block_put(writer, 0, 0);
    stream->size = (size_t)(writer->next - stream->data);
}

#endif
