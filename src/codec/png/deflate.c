#include "codec/png/deflate.h"

#include <stdlib.h>

#include "base/integers.h"

enum {
    ADLER_MODULUS = 65521,
    LONGEST_STORED_BLOCK = 65535,
    METADATA_LEVEL = 6,
    STORED_BLOCK = 0,
    FIXED_BLOCK = 1,
    LONGEST_CODE = 15,
    END_OF_BLOCK = 256,
    LITERAL_SYMBOLS = 288,
    DISTANCE_SYMBOLS = 32,
};

/* The low half is 1 plus the sum of the bytes, and the high half the sum of the low one after each
 * byte. So the first run's bytes add to the second's low half once, and to its high half once for
 * each of its bytes. */
uint32_t gf_adler32_join(uint32_t first, uint32_t second, size_t second_size)
{
    const uint64_t carried = ((first & 0xFFFF) + ADLER_MODULUS - 1) % ADLER_MODULUS;
    const uint64_t low = carried + (second & 0xFFFF);
    const uint64_t high = (first >> 16) + (second >> 16) + carried * (second_size % ADLER_MODULUS);
    return (uint32_t)(high % ADLER_MODULUS << 16 | low % ADLER_MODULUS);
}

bool gf_deflate_piece(gf_deflater *deflater, gf_span plain, int level, gf_bytes *stream,
                      gf_error *error)
{
    if (level > 0 && plain.size)
        return gf_compress_piece(deflater, plain, level, stream, error);
    for (; plain.size; plain = gf_span_after(plain, LONGEST_STORED_BLOCK)) {
        const gf_span block = gf_span_first(plain, LONGEST_STORED_BLOCK);
        uint8_t header[5] = {STORED_BLOCK};
        /* The size, and then the same with its bits inverted. */
        gf_store_le32(header + 1, (uint32_t)(~block.size << 16 | block.size));
        if (!gf_bytes_append(stream, header, sizeof header, error) ||
            !gf_append_span(stream, block, error))
            return false;
    }
    return true;
}

void gf_zlib_ending(uint32_t adler, uint8_t ending[GF_ZLIB_ENDING_SIZE])
{
    /* An empty last block with the fixed code. */
    ending[0] = 3;
    ending[1] = 0;
    gf_store_be32(ending + 2, adler);
}

bool gf_deflate_at(gf_deflater *deflater, gf_span plain, int level, gf_bytes *stream,
                   gf_error *error)
{
    uint8_t ending[GF_ZLIB_ENDING_SIZE];
    gf_zlib_ending(gf_adler32(GF_ADLER_START, plain), ending);
    return gf_append_span(stream, GF_ZLIB_HEADER, error) &&
           gf_deflate_piece(deflater, plain, level, stream, error) &&
           gf_bytes_append(stream, ending, sizeof ending, error);
}

bool gf_deflate(gf_span plain, gf_bytes *stream, gf_error *error)
{
    gf_deflater deflater = {0};
    const bool ok = gf_deflate_at(&deflater, plain, METADATA_LEVEL, stream, error);
    gf_deflater_free(&deflater);
    return ok;
}

/* Neither libdeflate nor stb can leave a stream open, or say at which bit its last block begins
 * and ends. The rest of this file finds out by stepping over the codes. It trusts them: they never
 * come from a file. */

typedef struct {
    int bits;
    uint16_t entries[1 << LONGEST_CODE]; /* symbol * 16 + length */
} code_table;

typedef struct {
    const uint8_t *data;
    size_t bit;
    code_table literals;
    code_table distances;
} walker;

static uint32_t peek_bits(const uint8_t *data, size_t bit, int count)
{
    return gf_load_le32(data + bit / 8) >> bit % 8 & ((1U << count) - 1);
}

static int take_bits(walker *self, int count)
{
    self->bit += (size_t)count;
    return (int)peek_bits(self->data, self->bit - (size_t)count, count);
}

static int take_symbol(walker *self, const code_table *table)
{
    const unsigned entry = table->entries[peek_bits(self->data, self->bit, table->bits)];
    self->bit += entry % 16;
    return (int)(entry / 16);
}

static void build_table(code_table *table, const uint8_t *lengths, int count)
{
    table->bits = 0;
    for (int symbol = 0; symbol < count; symbol++)
        table->bits = gf_max(table->bits, lengths[symbol]);
    unsigned code = 0;
    for (int length = 1; length <= table->bits; length++, code *= 2) {
        for (int symbol = 0; symbol < count; symbol++) {
            if (lengths[symbol] != length)
                continue;
            /* Codes are stored first bit lowest, and any bits may follow one. */
            unsigned reversed = 0;
            for (int i = 0; i < length; i++)
                reversed = reversed << 1 | (code >> i & 1);
            for (; reversed < 1U << table->bits; reversed += 1U << length)
                table->entries[reversed] = (uint16_t)(symbol * 16 + length);
            code++;
        }
    }
}

static void use_fixed_codes(walker *self)
{
    uint8_t lengths[LITERAL_SYMBOLS];
    for (int i = 0; i < LITERAL_SYMBOLS; i++)
        lengths[i] = i < 144 || i >= 280 ? 8 : i < END_OF_BLOCK ? 9 : 7;
    build_table(&self->literals, lengths, LITERAL_SYMBOLS);
    memset(lengths, 5, DISTANCE_SYMBOLS);
    build_table(&self->distances, lengths, DISTANCE_SYMBOLS);
}

static void read_codes(walker *self)
{
    static const uint8_t ORDER[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                    11, 4,  12, 3, 13, 2, 14, 1, 15};
    const int literals = take_bits(self, 5) + 257;
    const int distances = take_bits(self, 5) + 1;
    const int listed = take_bits(self, 4) + 4;
    uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS] = {0};
    for (int i = 0; i < listed; i++)
        lengths[ORDER[i]] = (uint8_t)take_bits(self, 3);
    build_table(&self->literals, lengths, sizeof ORDER);

    uint8_t length = 0;
    for (int i = 0; i < literals + distances;) {
        const int symbol = take_symbol(self, &self->literals);
        const int repeats = symbol < 16   ? 1
                            : symbol < 18 ? 3 + take_bits(self, symbol - 14)
                                          : 11 + take_bits(self, 7);
        if (symbol != 16)
            length = symbol < 16 ? (uint8_t)symbol : 0;
        memset(lengths + i, length, (size_t)repeats);
        i += repeats;
    }
    build_table(&self->literals, lengths, literals);
    build_table(&self->distances, lengths + literals, distances);
}

static void skip_block(walker *self)
{
    const int kind = take_bits(self, 2);
    if (kind == STORED_BLOCK) {
        const size_t start = gf_divide_up(self->bit, 8);
        self->bit = (start + 4 + gf_load_le16(self->data + start)) * 8;
        return;
    }
    (kind == FIXED_BLOCK ? use_fixed_codes : read_codes)(self);
    for (int symbol; (symbol = take_symbol(self, &self->literals)) != END_OF_BLOCK;) {
        if (symbol < END_OF_BLOCK)
            continue;
        /* The extra bits of the length, then of the distance. */
        self->bit += symbol < 265 || symbol == 285 ? 0 : (size_t)(symbol - 261) / 4;
        const int distance = take_symbol(self, &self->distances);
        self->bit += (size_t)gf_max(distance / 2 - 1, 0);
    }
}

bool gf_reopen_stream(gf_bytes *stream, size_t start, gf_error *error)
{
    /* Zeros to peek into, and to be the header of the empty stored block that ends a piece. */
    if (!gf_bytes_append(stream, "\0\0\0\0", 4, error))
        return false;
    walker *self = malloc(sizeof *self);
    if (!self)
        return gf_fail_memory(error);
    self->data = stream->data;
    self->bit = start * 8;
    for (bool last = false; !last; skip_block(self)) {
        const size_t flag = self->bit;
        last = take_bits(self, 1);
        stream->data[flag / 8] &= (uint8_t) ~(1U << flag % 8);
    }
    stream->data[self->bit / 8] &= (uint8_t)((1U << self->bit % 8) - 1);
    stream->size = gf_divide_up(self->bit + 3, 8);
    free(self);
    return gf_bytes_append(stream, "\0\0\xFF\xFF", 4, error);
}
