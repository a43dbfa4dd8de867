#include <immintrin.h>

#define TARGET __attribute__((target("avx2,bmi,bmi2")))
#define V(name) _mm256_##name
#define LANES 2
typedef __m256i vec;

#include "codec/jpeg/simd/colour.h"
#include "codec/jpeg/simd/dct.h"

INLINE vec shift_down(vec values, unsigned shift)
{
    return _mm256_srai_epi32(values, (int)shift);
}

INLINE vec with_sign_of(vec magnitudes, vec signs)
{
    return _mm256_sign_epi16(magnitudes, signs);
}

INLINE bool share_bits(vec a, vec b)
{
    return !_mm256_testz_si256(a, b);
}

INLINE vec in_every_lane(const void *from)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(from));
}

INLINE vec load_lanes(const int16_t *from, lane_offsets offsets)
{
    return _mm256_loadu2_m128i((const void *)(from + offsets.second), (const void *)from);
}

INLINE void store_lanes(int16_t *to, lane_offsets offsets, vec value)
{
    _mm256_storeu2_m128i((void *)(to + offsets.second), (void *)to, value);
}

INLINE vec load_widened(const uint8_t *from)
{
    return _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from));
}

INLINE void store_two_rows(uint8_t *to, size_t stride, vec value)
{
    _mm256_storeu2_m128i((void *)(to + stride), (void *)to,
                         _mm256_permute4x64_epi64(value, _MM_SHUFFLE(3, 1, 2, 0)));
}

INLINE void store_alternating(uint8_t *to, vec first, vec second)
{
    _mm256_storeu2_m128i((void *)(to + 32), (void *)to, first);
    _mm256_storeu2_m128i((void *)(to + 48), (void *)(to + 16), second);
}

/* The upper lane starts four bytes early, so as not to read past the last pixel. */
INLINE vec load_quarter(const uint8_t *rgb, size_t quarter)
{
    const vec order = _mm256_setr_epi8(1, 0, 1, 2, 4, 3, 4, 5, 7, 6, 7, 8, 10, 9, 10, 11, //
                                       5, 4, 5, 6, 8, 7, 8, 9, 11, 10, 11, 12, 14, 13, 14, 15);
    const uint8_t *four = rgb + 12 * quarter;
    return _mm256_shuffle_epi8(_mm256_loadu2_m128i((const void *)(four + 44), (const void *)four),
                               order);
}

/* Each lane was given 16 neighbours. */
INLINE vec sort_quarters(vec packed)
{
    return packed;
}

/* Pixel p's sample c belongs at byte (3p + c) % 16 of one of three pieces. So one shuffle of each
 * colour serves all three, and a piece then takes every third byte from each. */
INLINE void store_rgb(uint8_t *rgb, const vec colours[3])
{
    static const int8_t ORDERS[3][16] = {{0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5},
                                         {5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10},
                                         {10, 5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15}};
    static const int8_t EVERY_THIRD[18] = {0, 0, -1, 0, 0, -1, 0, 0, -1,
                                           0, 0, -1, 0, 0, -1, 0, 0, -1};
    vec spread[3];
    UNROLLED
    for (int c = 0; c < 3; c++)
        spread[c] = _mm256_shuffle_epi8(colours[c], in_every_lane(ORDERS[c]));
    UNROLLED
    for (size_t piece = 0; piece < 3; piece++) {
        vec bytes = {0};
        UNROLLED
        for (size_t c = 0; c < 3; c++)
            bytes |= spread[c] & in_every_lane(EVERY_THIRD + (piece + 2 - c) % 3);
        _mm256_storeu2_m128i((void *)(rgb + 48 + 16 * piece), (void *)(rgb + 16 * piece), bytes);
    }
}

/* Huffman codes, a coefficient at a time. The vectors only find those that are not zero. */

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
    code_table dc[2], ac[2];          /* for luma and for colour */
    uint8_t shuffles[4][GF_DCT_AREA]; /* that put each two rows of a packed block in zigzag order */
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
    /* Packing leaves rows 0 and 2 together, then 1 and 3, 4 and 6, 5 and 7. An index with its top
     * bit set gives a zero. */
    memset(book->shuffles, 0x80, sizeof book->shuffles);
    for (int i = 0; i < GF_DCT_AREA; i++) {
        const int row = ZIGZAG[i] / GF_DCT_SIDE, column = ZIGZAG[i] % GF_DCT_SIDE;
        book->shuffles[row / 4 * 2 + row % 2][i] = (uint8_t)(row / 2 % 2 * GF_DCT_SIDE + column);
    }
}

/* A bit for each coefficient, in zigzag order. Packing saturates, so it makes no new zeros. */
INLINE uint64_t find_nonzero(const code_book *book, const int16_t *block)
{
    vec pairs[4];
    UNROLLED
    for (ptrdiff_t half = 0; half < 4; half += 2) {
        const vec packed =
            _mm256_packs_epi16(load(block + 16 * half), load(block + 16 * half + 16));
        pairs[half] = _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(1, 0, 1, 0));
        pairs[half + 1] = _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 2, 3, 2));
    }
    uint64_t zeros = 0;
    UNROLLED
    for (int first = 0; first < GF_DCT_AREA; first += 32) {
        vec ordered = {0};
        UNROLLED
        for (int i = 0; i < 4; i++)
            ordered |= _mm256_shuffle_epi8(pairs[i], load(&book->shuffles[i][first]));
        const vec is_zero = _mm256_cmpeq_epi8(ordered, (vec){0});
        zeros |= (uint64_t)(uint32_t)_mm256_movemask_epi8(is_zero) << first;
    }
    return ~zeros;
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
    const size_t place = _tzcnt_u64(nonzero);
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
    for (nonzero &= ~(uint64_t)1; nonzero; nonzero = _blsr_u64(nonzero)) {
        next = put_coefficient(book, writer, ac, block, nonzero, next);
        store_bits(writer);
        nonzero = _blsr_u64(nonzero);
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
        nonzero[b] = find_nonzero(book, blocks + b * GF_DCT_AREA);
    late_writer late = {*writer, 0, writer->next};
    for (ptrdiff_t b = 0, in_mcu = 0; b < count; b++) {
        put_block(book, &late, in_mcu >= book->luma_blocks, blocks + b * GF_DCT_AREA, nonzero[b]);
        in_mcu = in_mcu + 1 < book->mcu_blocks ? in_mcu + 1 : 0;
    }
    store_bits(&late);
    *writer = late.now;
}

const gf_jpeg_routines gf_jpeg_avx2 = {inverse_dct, upsample,          to_rgb,        from_rgb,
                                       forward_dct, sizeof(code_book), prepare_codes, put_blocks};
