/* Huffman codes, a coefficient at a time. The vectors only find those that are not zero. */
#ifndef GF_JPEG_CODES_H
#define GF_JPEG_CODES_H

#include "codec/jpeg/simd/vector.h"

/* For the instruction set to define: a bit for each coefficient that is not zero, in zigzag order,
 * and the table that it needs for that. */
INLINE uint64_t find_nonzero(const uint8_t *shuffles, const int16_t *block);
static void list_shuffles(uint8_t *shuffles);

enum {
    SIZE_BITS = 4, /* of a symbol; the rest count zeros */
    END_OF_BLOCK = 0x00,
    SIXTEEN_ZEROS = 0xF0,
    /* No coefficient of 8-bit samples reaches this, nor does a difference between two. */
    VALUE_LIMIT = 2048,
};

static const uint8_t ZIGZAG[] = {GF_JPEG_ZIGZAG};

/* By symbol. A code leaves room for its value's bits, and its length counts them. */
typedef struct {
    uint32_t codes[256];
    uint8_t lengths[256];
} code_table;

typedef struct {
    int luma_blocks, mcu_blocks;
    code_table dc[2], ac[2]; /* for luma and for colour */
    uint8_t shuffles[4 * GF_DCT_AREA];
    uint8_t sizes[2 * VALUE_LIMIT];
    uint16_t value_bits[2 * VALUE_LIMIT];
} code_book;

/* A store waits a turn. Where loads may not overtake stores, as in many virtual machines, the next
 * look-ups would otherwise wait for its address. */
typedef struct {
    gf_bit_writer now;
    uint64_t waiting;
    uint8_t *waiting_at;
} late_writer;

static void build_table(code_table *table, const gf_huffman_table *source)
{
    gf_huffman_code codes[256];
    for (int i = 0, count = gf_huffman_codes(source, codes); i < count; i++) {
        const unsigned symbol = codes[i].symbol, size = symbol % (1U << SIZE_BITS);
        table->codes[symbol] = (uint32_t)codes[i].bits << size;
        table->lengths[symbol] = (uint8_t)(codes[i].length + size);
    }
}

static void prepare_codes(const gf_jpeg_frame *frame, void *codes)
{
    code_book *book = codes;
    book->luma_blocks = gf_jpeg_geometry_of(frame).luma_blocks;
    book->mcu_blocks = gf_jpeg_geometry_of(frame).mcu_blocks;
    for (int c = 0; c < 2; c++) {
        build_table(&book->dc[c], &frame->tables[c].dc);
        build_table(&book->ac[c], &frame->tables[c].ac);
    }
    /* A negative value is stored with all the bits of its magnitude inverted. */
    for (int size = 1; 1 << size <= VALUE_LIMIT; size++)
        for (int value = 1 << (size - 1); value < 1 << size; value++) {
            book->sizes[VALUE_LIMIT + value] = book->sizes[VALUE_LIMIT - value] = (uint8_t)size;
            book->value_bits[VALUE_LIMIT + value] = (uint16_t)value;
            book->value_bits[VALUE_LIMIT - value] = (uint16_t)((1 << size) - 1 - value);
        }
    list_shuffles(book->shuffles);
}

INLINE void put_symbol(late_writer *writer, const code_table *table, size_t symbol, uint32_t value)
{
    writer->now.bits = writer->now.bits << table->lengths[symbol] | (table->codes[symbol] | value);
    writer->now.count += table->lengths[symbol];
}

INLINE void put_value(const code_book *book, late_writer *writer, const code_table *table,
                      size_t zeros, ptrdiff_t value)
{
    put_symbol(writer, table, (zeros << SIZE_BITS) + book->sizes[VALUE_LIMIT + value],
               book->value_bits[VALUE_LIMIT + value]);
}

/* Leaves under 8 bits in the word, and so room for two more symbols. */
INLINE void store_bits(late_writer *writer)
{
    const uint64_t word = htobe64(writer->waiting);
    memcpy(writer->waiting_at, &word, sizeof word);
    writer->waiting = writer->now.bits << (-writer->now.count & 63);
    writer->waiting_at = writer->now.next;
    writer->now.next += writer->now.count / 8;
    writer->now.count %= 8;
}

/* Puts the first of the `nonzero` coefficients, and returns the place after it. */
INLINE size_t put_coefficient(const code_book *book, late_writer *writer, const code_table *table,
                              const int16_t *block, uint64_t nonzero, size_t next)
{
    const size_t place = (size_t)__builtin_ctzll(nonzero);
    size_t zeros = place - next;
    for (; __builtin_expect(zeros >= 16, 0); zeros -= 16) {
        put_symbol(writer, table, SIXTEEN_ZEROS, 0);
        store_bits(writer);
    }
    put_value(book, writer, table, zeros, block[ZIGZAG[place]]);
    return place + 1;
}

INLINE void put_block(const code_book *book, late_writer *writer, bool colour, const int16_t *block,
                      uint64_t nonzero)
{
    const code_table *ac = &book->ac[colour];
    put_value(book, writer, &book->dc[colour], 0, block[0]);
    size_t next = 1;
    for (nonzero &= ~(uint64_t)1; nonzero; nonzero &= nonzero - 1) {
        next = put_coefficient(book, writer, ac, block, nonzero, next);
        store_bits(writer);
        nonzero &= nonzero - 1;
        if (!nonzero)
            break;
        next = put_coefficient(book, writer, ac, block, nonzero, next);
    }
    if (next < GF_DCT_AREA)
        put_symbol(writer, ac, END_OF_BLOCK, 0);
    store_bits(writer);
}

static TARGET void put_blocks(const void *codes, const int16_t *blocks, int count,
                              gf_bit_writer *writer)
{
    const code_book *book = codes;
    /* Known early, they let a wrongly predicted end of a block be put right sooner. */
    uint64_t nonzero[GF_MCUS_AT_ONCE * GF_MOST_MCU_BLOCKS];
    for (ptrdiff_t b = 0; b < count; b++)
        nonzero[b] = find_nonzero(book->shuffles, blocks + b * GF_DCT_AREA);
    late_writer late = {*writer, 0, writer->next};
    for (ptrdiff_t b = 0, in_mcu = 0; b < count; b++) {
        put_block(book, &late, in_mcu >= book->luma_blocks, blocks + b * GF_DCT_AREA, nonzero[b]);
        in_mcu = in_mcu + 1 < book->mcu_blocks ? in_mcu + 1 : 0;
    }
    store_bits(&late);
    *writer = late.now;
}

#endif
