/* Reading Huffman codes from data whose stuffed bytes have been taken out. A decoder's time goes in
 * branches that cannot be predicted, so refilling asks nothing and all symbols take the same steps.
 */
#ifndef GF_JPEG_HUFFMAN_H
#define GF_JPEG_HUFFMAN_H

#include "base/inline.h"
#include "codec/jpeg/simd/routines.h"
#include "codec/reader.h"

/* The decoder runs only where there are routines, and those imply this instruction set. */
#ifdef __x86_64__
#define GF_WITH_BMI __attribute__((target("bmi,bmi2,popcnt")))
#else
#define GF_WITH_BMI
#endif
#define GF_INLINE GF_ALWAYS_INLINE GF_WITH_BMI

enum {
    GF_QUICK_BITS = 9,
    GF_LONGEST_CODE = 16,
    GF_LAST_PLACE = GF_DCT_AREA - 1,
    /* What follows any data, so that an MCU which starts in it cannot be read past the buffer. */
    GF_MCU_ROOM = GF_MOST_MCU_BLOCKS * GF_BLOCK_ROOM + 16,
    /* Some cameras pad before a marker. So few bytes draw no warning. */
    GF_HARMLESS_BYTES = 7,
};

/* In libjpeg's words, so that a file draws the same message whichever decodes it. */
#define gf_fail_corrupt(error, ...)                                                                \
    gf_fail_damaged(error, "JPEG", "Corrupt JPEG data: " __VA_ARGS__)
#define gf_fail_bad_code(error) gf_fail_corrupt(error, "bad Huffman code")
#define gf_fail_early_marker(error) gf_fail_corrupt(error, "premature end of data segment")
#define gf_fail_restart(error, marker, number)                                                     \
    gf_fail_corrupt(error, "found marker 0x%02x instead of RST%d", marker, number)

typedef struct {
    uint8_t length; /* of the code and the value's bits together; 0 for no code */
    uint8_t zeros;  /* before the value */
    uint16_t mask;  /* of the value's bits */
} gf_symbol;

typedef struct {
    gf_symbol quick[1 << GF_QUICK_BITS];
    /* For each length: the first code that is longer, and what turns a code into an index. */
    uint32_t end[GF_LONGEST_CODE + 1];
    uint32_t offset[GF_LONGEST_CODE + 1];
    gf_symbol listed[256];
} gf_code_table;

/* Whether it has codes and libjpeg would accept them. */
bool gf_huffman_table_is_usable(const gf_huffman_table *table, bool ac);

void gf_code_table_build(gf_code_table *table, const gf_huffman_table *source);
gf_symbol gf_find_long_code(const gf_code_table *table, uint64_t bits);

/* For each step along the zigzag, its place in row order. Steps past the end of a block all mean
 * its last place, as they do to libjpeg. */
void gf_list_places(uint8_t places[2 * GF_DCT_AREA]);

typedef struct {
    uint64_t bits; /* the next ones, at the top */
    unsigned count;
    const uint8_t *next;
} gf_bit_reader;

/* Brings the count to 56 or more, without asking what it was. The next eight bytes go right below
 * the counted bits, and as many whole bytes as fit are counted: that leaves the count's low three
 * bits and sets the next three. Bits of a byte that did not fit stay behind uncounted, and the next
 * refill writes the same ones over them. */
GF_INLINE void gf_refill(gf_bit_reader *reader)
{
    uint64_t word;
    memcpy(&word, reader->next, sizeof word);
    reader->bits |= be64toh(word) >> reader->count;
    reader->next += (63 - reader->count) / 8;
    reader->count |= 56;
}

GF_INLINE void gf_drop_bits(gf_bit_reader *reader, unsigned count)
{
    reader->bits <<= count;
    reader->count -= count;
}

GF_INLINE gf_bit_reader gf_read_bits_from(const uint8_t *data, size_t bit)
{
    gf_bit_reader reader = {.next = data + bit / 8};
    gf_refill(&reader);
    gf_drop_bits(&reader, bit % 8);
    return reader;
}

GF_INLINE size_t gf_bits_read(const gf_bit_reader *reader, const uint8_t *data)
{
    return (size_t)(reader->next - data) * 8 - reader->count;
}

/* Also refills. No symbol takes over 31 bits, so the look-up has enough without waiting for that.
 */
GF_INLINE gf_symbol gf_peek_symbol(gf_bit_reader *reader, const gf_code_table *table)
{
    const gf_symbol found = table->quick[reader->bits >> (64 - GF_QUICK_BITS)];
    gf_refill(reader);
    return __builtin_expect(found.length, 1) ? found : gf_find_long_code(table, reader->bits);
}

/* A value whose first bit is 0 is negative, and stored with the bits of its magnitude inverted.
 * That is when twice the bits fall short of the mask, and the sign of the difference says so. */
static inline int gf_extend(unsigned bits, unsigned mask)
{
    return (int)(bits - (mask & (unsigned)((int)(2 * bits - mask) >> 31)));
}

/* Passes over a code and its value, which is 0 if the mask is. */
GF_INLINE int gf_take_value(gf_bit_reader *reader, unsigned length, unsigned mask)
{
    const unsigned bits = (unsigned)(reader->bits >> (-length & 63)) & mask;
    gf_drop_bits(reader, length);
    return gf_extend(bits, mask);
}

#endif
