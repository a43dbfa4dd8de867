/* Huffman codes by a table in memory, for vectors that can shuffle no more than 16 bytes. */
#ifndef GF_JPEG_CODES_H
#define GF_JPEG_CODES_H

#include <stdlib.h>

#include "base/integers.h"
#include "codec/jpeg/simd/places.h"

/* For the instruction set to define. The first puts a block in zigzag order, saturated to bytes,
 * which makes no new zeros; it returns a bit for each that is not zero. The second makes its table.
 * The third stores the eight words at `from` with their bytes in this order. */
INLINE uint64_t order_block(const uint8_t *shuffles, const int16_t *block, uint8_t *ordered);
static void list_shuffles(uint8_t *shuffles);
INLINE void shuffle_words(const uint16_t *from, const uint8_t *order, uint16_t *to);

/* For a loop as long as a vector. GCC would unroll it first, and then make none. */
#define VECTORISED _Pragma("GCC unroll 1")

enum {
    SIZE_BITS = 4, /* of a symbol; the rest count zeros */
    RUNS = 16,
    LENGTH_BITS = 5,
    CODED_AT_ONCE = 16,
    JOINED_AT_ONCE = 512,
};

static const uint8_t ZIGZAG[] = {GF_JPEG_ZIGZAG};

/* A string is bits above their number: a code's and its value's, which are at most 27. */
typedef struct {
    uint32_t dc[256], ac[256]; /* by symbol, with the value's bits zero */
} symbol_strings;

typedef struct {
    int luma_blocks, mcu_blocks;
    symbol_strings symbols[2]; /* for luma and for colour */
    uint8_t shuffles[4 * GF_DCT_AREA];
    uint8_t gathering[256][16]; /* for each set of eight words, the order that brings it first */
    uint32_t strings[256 * 2 * RUNS]; /* of an AC's byte, in luma or colour, after so many zeros */
} code_book;

static void list_symbols(const gf_huffman_table *table, uint32_t strings[256])
{
    gf_huffman_code codes[256];
    for (int i = 0, count = gf_huffman_codes(table, codes); i < count; i++) {
        const unsigned size = codes[i].symbol % (1U << SIZE_BITS);
        strings[codes[i].symbol] =
            (uint32_t)codes[i].bits << (size + LENGTH_BITS) | (codes[i].length + size);
    }
}

/* A negative value is stored less one. */
INLINE uint32_t string_for(const uint32_t symbols[256], unsigned zeros, int value)
{
    const unsigned size = 31 - (unsigned)__builtin_clz(2U * (unsigned)abs(value) + 1);
    const unsigned bits = (unsigned)(value - (value < 0)) & ((1U << size) - 1);
    return symbols[(zeros << SIZE_BITS) + size] | bits << LENGTH_BITS;
}

static TARGET void prepare_codes(const gf_jpeg_frame *frame, void *codes)
{
    code_book *book = codes;
    book->luma_blocks = gf_jpeg_geometry_of(frame).luma_blocks;
    book->mcu_blocks = gf_jpeg_geometry_of(frame).mcu_blocks;
    for (int c = 0; c < 2; c++) {
        list_symbols(&frame->tables[c].dc, book->symbols[c].dc);
        list_symbols(&frame->tables[c].ac, book->symbols[c].ac);
        for (int value = INT8_MIN; value <= INT8_MAX; value++)
            for (unsigned zeros = 0; zeros < RUNS; zeros++)
                book->strings[((uint8_t)value * 2U + (unsigned)c) * RUNS + zeros] =
                    string_for(book->symbols[c].ac, zeros, value);
    }
    for (unsigned set = 0; set < 256; set++) {
        uint8_t *order = book->gathering[set];
        for (unsigned rest = set; rest; rest &= rest - 1) {
            *order++ = (uint8_t)(2 * __builtin_ctz(rest));
            *order++ = (uint8_t)(2 * __builtin_ctz(rest) + 1);
        }
    }
    list_shuffles(book->shuffles);
}

typedef struct {
    size_t count;
    uint16_t starts[MOST_BLOCKS + 1];
    /* Each is a saturated value above its place. The first is a blank, for the second to follow. */
    uint16_t words[1 + MOST_LISTED + CODED_AT_ONCE];
} coefficient_list;

INLINE void list_coefficients(const code_book *book, const int16_t *blocks, int count,
                              coefficient_list *list)
{
    /* Known early, they spare the loads below a wait for the address of a store. */
    uint64_t coded[MOST_BLOCKS];
    uint8_t ordered[MOST_BLOCKS][GF_DCT_AREA];
    for (ptrdiff_t b = 0; b < count; b++)
        coded[b] =
            places_to_code(order_block(book->shuffles, blocks + b * GF_DCT_AREA, ordered[b]));
    size_t listed = 0;
    for (int b = 0, in_mcu = 0; b < count; b++) {
        const uint16_t first_place = in_mcu < book->luma_blocks ? 0 : IN_COLOUR;
        uint16_t words[GF_DCT_AREA];
        for (int i = 0; i < GF_DCT_AREA; i++)
            words[i] = (uint16_t)(ordered[b][i] << 8 | (first_place + i));
        list->starts[b] = (uint16_t)listed;
        UNROLLED
        for (int first = 0; first < GF_DCT_AREA; first += 8) {
            const uint8_t set = (uint8_t)(coded[b] >> first);
            shuffle_words(words + first, book->gathering[set], list->words + 1 + listed);
            listed += (size_t)__builtin_popcount(set);
        }
        in_mcu = in_mcu + 1 < book->mcu_blocks ? in_mcu + 1 : 0;
    }
    list->starts[count] = (uint16_t)listed;
    list->count = listed;
    list->words[0] = 0;
    memset(list->words + 1 + listed, 0, CODED_AT_ONCE * sizeof *list->words);
}

/* Neither a value nor IN_COLOUR bears on the remainder. */
INLINE uint16_t zeros_before(const coefficient_list *list, size_t i)
{
    return (uint16_t)(list->words[1 + i] - list->words[i] - 1) % RUNS;
}

/* Right but for the DCs and the saturated values. A zero in the last place ends the block, whatever
 * its run. */
INLINE void look_up_strings(const code_book *book, const coefficient_list *list, uint32_t *strings)
{
    uint16_t indices[MOST_LISTED];
    for (size_t first = 0; first < list->count; first += CODED_AT_ONCE) {
        VECTORISED
        for (size_t i = first; i < first + CODED_AT_ONCE; i++) {
            const uint16_t word = list->words[1 + i], colour = word / IN_COLOUR % 2;
            const bool ends = (word & (uint16_t)~IN_COLOUR) == LAST_PLACE;
            const uint16_t zeros = zeros_before(list, i) & (uint16_t)(ends - 1);
            indices[i] = (uint16_t)(((word >> 8) * 2 + colour) * RUNS + zeros);
        }
    }
    for (size_t first = 0; first < list->count; first += 8) {
        UNROLLED
        for (size_t i = first; i < first + 8; i++)
            strings[i] = book->strings[indices[i]];
    }
}

/* Whether an AC does not fit a byte. */
INLINE bool saturates(const int16_t *block)
{
    static const int16_t BUT_DC[16] = {0,  -1, -1, -1, -1, -1, -1, -1,
                                       -1, -1, -1, -1, -1, -1, -1, -1};
    vec magnitudes = V(abs_epi16)(load(block)) & load(BUT_DC);
    UNROLLED
    for (size_t i = sizeof(vec) / sizeof *block; i < GF_DCT_AREA; i += sizeof(vec) / sizeof *block)
        magnitudes |= V(abs_epi16)(load(block + i));
    return share_bits(magnitudes, V(set1_epi16)(~INT8_MAX));
}

INLINE void correct_strings(const code_book *book, const int16_t *block, int count,
                            const coefficient_list *list, uint32_t *strings)
{
    for (int b = 0; b < count; b++, block += GF_DCT_AREA) {
        const size_t start = list->starts[b];
        const symbol_strings *symbols = &book->symbols[list->words[1 + start] / IN_COLOUR % 2];
        strings[start] = string_for(symbols->dc, 0, block[0]);
        if (__builtin_expect(saturates(block), 0))
            for (size_t i = start + 1; i < list->starts[b + 1]; i++) {
                const int value = block[ZIGZAG[list->words[1 + i] & LAST_PLACE]];
                if (abs(value) > INT8_MAX)
                    strings[i] = string_for(symbols->ac, zeros_before(list, i), value);
            }
    }
}

/* Up to JOINED_AT_ONCE, and some empty ones follow. Two always fit one put, and four nearly always.
 */
INLINE void put_strings(const uint32_t *strings, size_t count, gf_bit_writer *writer)
{
    uint64_t bits[JOINED_AT_ONCE / 2], lengths[JOINED_AT_ONCE / 2];
    for (size_t first = 0; 2 * first < count; first += 4) {
        VECTORISED
        for (size_t i = first; i < first + 4; i++) {
            uint64_t both;
            memcpy(&both, strings + 2 * i, sizeof both);
            const uint64_t second = both >> 32, length = second % (1 << LENGTH_BITS);
            bits[i] = (both & UINT32_MAX) >> LENGTH_BITS << length | second >> LENGTH_BITS;
            lengths[i] = both % (1 << LENGTH_BITS) + length;
        }
    }
    gf_bit_writer local = *writer;
    for (size_t i = 0; 2 * i < count; i += 2) {
        if (__builtin_expect(lengths[i] + lengths[i + 1] <= LONGEST_PUT, 1)) {
            gf_put_bits(&local, bits[i] << lengths[i + 1] | bits[i + 1],
                        (unsigned)(lengths[i] + lengths[i + 1]));
        } else {
            gf_put_bits(&local, bits[i], (unsigned)lengths[i]);
            gf_put_bits(&local, bits[i + 1], (unsigned)lengths[i + 1]);
        }
    }
    *writer = local;
}

static TARGET void put_blocks(const void *codes, const int16_t *blocks, int count,
                              gf_bit_writer *writer)
{
    coefficient_list list;
    uint32_t strings[MOST_LISTED + CODED_AT_ONCE];
    list_coefficients(codes, blocks, count, &list);
    look_up_strings(codes, &list, strings);
    correct_strings(codes, blocks, count, &list, strings);
    memset(strings + list.count, 0, CODED_AT_ONCE * sizeof *strings);
    for (size_t first = 0; first < list.count; first += JOINED_AT_ONCE)
        put_strings(strings + first, gf_min_size(JOINED_AT_ONCE, list.count - first), writer);
}

#endif
