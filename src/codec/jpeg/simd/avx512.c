/* With VBMI2, so not for the first processors with AVX-512, which slow down when they run it. */
#include <immintrin.h>

#define TARGET __attribute__((target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt")))
#define V(name) _mm512_##name
#define LANES 4
typedef __m512i vec;

#include "codec/jpeg/simd/colour.h"
#include "codec/jpeg/simd/dct.h"
#include "codec/jpeg/simd/places.h"

/* A table of f(0, n) to f(63, n). */
#define EIGHT(f, i, n)                                                                             \
    f(i, n), f((i) + 1, n), f((i) + 2, n), f((i) + 3, n), f((i) + 4, n), f((i) + 5, n),            \
        f((i) + 6, n), f((i) + 7, n)
#define TABLE(f, n)                                                                                \
    {                                                                                              \
        EIGHT(f, 0, n), EIGHT(f, 8, n), EIGHT(f, 16, n), EIGHT(f, 24, n), EIGHT(f, 32, n),         \
            EIGHT(f, 40, n), EIGHT(f, 48, n), EIGHT(f, 56, n)                                      \
    }

INLINE vec shift_down(vec values, unsigned shift)
{
    return _mm512_srai_epi32(values, shift);
}

INLINE vec with_sign_of(vec magnitudes, vec signs)
{
    return _mm512_mask_sub_epi16(magnitudes, _mm512_movepi16_mask(signs), (vec){0}, magnitudes);
}

INLINE bool share_bits(vec a, vec b)
{
    return _mm512_test_epi32_mask(a, b);
}

INLINE vec in_every_lane(const void *from)
{
    return _mm512_broadcast_i32x4(_mm_loadu_si128(from));
}

INLINE vec load_lanes(const int16_t *from, lane_offsets offsets)
{
    const int16_t *third = from + offsets.third;
    const __m256i low =
        _mm256_loadu2_m128i((const void *)(from + offsets.second), (const void *)from);
    const __m256i high =
        _mm256_loadu2_m128i((const void *)(third + offsets.second), (const void *)third);
    return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

INLINE void store_lanes(int16_t *to, lane_offsets offsets, vec value)
{
    int16_t *third = to + offsets.third;
    _mm256_storeu2_m128i((void *)(to + offsets.second), (void *)to, _mm512_castsi512_si256(value));
    _mm256_storeu2_m128i((void *)(third + offsets.second), (void *)third,
                         _mm512_extracti64x4_epi64(value, 1));
}

INLINE vec load_widened(const uint8_t *from)
{
    return _mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)from));
}

INLINE void store_two_rows(uint8_t *to, size_t stride, vec value)
{
    const vec rows = _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), value);
    _mm256_storeu_si256((void *)to, _mm512_castsi512_si256(rows));
    _mm256_storeu_si256((void *)(to + stride), _mm512_extracti64x4_epi64(rows, 1));
}

INLINE void store_alternating(uint8_t *to, vec first, vec second)
{
    store(to,
          _mm512_permutex2var_epi64(first, _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11), second));
    store(to + sizeof(vec),
          _mm512_permutex2var_epi64(first, _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15), second));
}

/* The last quarter starts 16 bytes early, so as not to read past the last pixel. */
INLINE vec load_quarter(const uint8_t *rgb, size_t quarter)
{
#define GRGB(i, skipped) ((skipped) + (i) / 4 * 3 + ((i) % 2 ? (i) % 4 - 1 : 1))
    static const uint8_t ORDERS[2][64] = {TABLE(GRGB, 0), TABLE(GRGB, 16)};
    const size_t last = quarter == 3;
    return _mm512_permutexvar_epi8(load(ORDERS[last]), load(rgb + 48 * quarter - 16 * last));
}

INLINE vec sort_quarters(vec packed)
{
    return _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), packed);
}

/* An index is the pixel's number, with 64 more for green. Blue then replaces every third byte. */
INLINE void store_rgb(uint8_t *rgb, const vec colours[3])
{
#define PIXEL(i, first) (((first) + (i)) / 3 + ((first) + (i)) % 3 % 2 * 64)
    static const uint8_t ORDERS[3][64] = {TABLE(PIXEL, 0), TABLE(PIXEL, 64), TABLE(PIXEL, 128)};
    static const uint64_t BLUE[3] = {0x4924924924924924, 0x2492492492492492, 0x9249249249249249};
    UNROLLED
    for (size_t piece = 0; piece < 3; piece++) {
        const vec order = load(ORDERS[piece]);
        const vec red_and_green = _mm512_permutex2var_epi8(colours[0], order, colours[1]);
        store(rgb + piece * sizeof(vec),
              _mm512_mask_permutexvar_epi8(red_and_green, BLUE[piece], order, colours[2]));
    }
}

/* Huffman codes, 32 at a time, by tables that fit in registers. */

enum {
    WORDS = sizeof(vec) / 2,
    /* An AC symbol's entry is 16 times its size, which is at most 10, plus its run of zeros. */
    FIRST_DC_ENTRY = 11 * 16,
    ENTRIES = FIRST_DC_ENTRY + 16,
};

typedef struct {
    int luma_blocks, mcu_blocks;
    /* For luma and for colour: a code's length times 256, plus its bits inverted. Those fit a byte,
     * since they count the codes that follow in a table that wastes none. */
    uint16_t entries[2][ENTRIES];
} code_book;

static void list_codes(const gf_huffman_table *table, bool dc, uint16_t entries[ENTRIES])
{
    gf_huffman_code codes[256];
    for (int i = 0, count = gf_huffman_codes(table, codes); i < count; i++) {
        const int size = codes[i].symbol % 16, zeros = codes[i].symbol / 16;
        entries[dc ? FIRST_DC_ENTRY + size : 16 * size + zeros] =
            (uint16_t)(codes[i].length << 8 | (((1 << codes[i].length) - 1) ^ codes[i].bits));
    }
}

static void prepare_codes(const gf_jpeg_frame *frame, void *codes)
{
    code_book *book = codes;
    book->luma_blocks = gf_jpeg_geometry_of(frame).luma_blocks;
    book->mcu_blocks = gf_jpeg_geometry_of(frame).mcu_blocks;
    for (int c = 0; c < 2; c++) {
        list_codes(&frame->tables[c].dc, true, book->entries[c]);
        list_codes(&frame->tables[c].ac, false, book->entries[c]);
    }
}

INLINE size_t list_coefficients(const code_book *book, const int16_t *block, int count,
                                int16_t *values, uint8_t *places)
{
#define PLACE(i, first) ((first) + (i))
    static const uint8_t PLACES[2][64] = {TABLE(PLACE, 0), TABLE(PLACE, IN_COLOUR)};
    static const int16_t ZIGZAG[] = {GF_JPEG_ZIGZAG};
    const int luma_blocks = book->luma_blocks, mcu_blocks = book->mcu_blocks;
    size_t listed = 0;
    for (int in_mcu = 0; count > 0; count--, block += GF_DCT_AREA) {
        const vec top = load(block), bottom = load(block + WORDS);
        const vec early = _mm512_permutex2var_epi16(top, load(ZIGZAG), bottom);
        const vec late = _mm512_permutex2var_epi16(top, load(ZIGZAG + WORDS), bottom);
        const uint64_t coded = places_to_code(_mm512_test_epi16_mask(early, early) |
                                              (uint64_t)_mm512_test_epi16_mask(late, late) << 32);
        store(values + listed, _mm512_maskz_compress_epi16((uint32_t)coded, early));
        store(values + listed + __builtin_popcount((uint32_t)coded),
              _mm512_maskz_compress_epi16((uint32_t)(coded >> 32), late));
        store(places + listed,
              _mm512_maskz_compress_epi8(coded, load(PLACES[in_mcu >= luma_blocks])));
        listed += (size_t)__builtin_popcountll(coded);
        in_mcu = in_mcu + 1 < mcu_blocks ? in_mcu + 1 : 0;
    }
    return listed;
}

/* How many bits each magnitude has. They are below 2048, so one of two look-ups among 64 tells. */
INLINE vec sizes_of(vec magnitudes)
{
#define SIZE(i, below)                                                                             \
    (((i) > 0) * ((below) + 1) + ((i) > 1) + ((i) > 3) + ((i) > 7) + ((i) > 15) + ((i) > 31))
    static const uint8_t SIZES[2][64] = {TABLE(SIZE, 0), TABLE(SIZE, 6)};
    const vec low = _mm512_permutexvar_epi8(magnitudes, load(SIZES[0]));
    const vec high = _mm512_permutexvar_epi8(_mm512_srli_epi16(magnitudes, 6), load(SIZES[1]));
    return _mm512_max_epu8(low, high) & _mm512_set1_epi16(0xFF);
}

INLINE vec look_up(const uint16_t entries[ENTRIES], vec indices)
{
    vec found = _mm512_permutex2var_epi16(load(entries), indices, load(entries + WORDS));
    UNROLLED
    for (int first = 2 * WORDS; first < ENTRIES; first += 2 * WORDS)
        found = _mm512_mask_mov_epi16(
            found, _mm512_cmpge_epu16_mask(indices, _mm512_set1_epi16((short)first)),
            _mm512_permutex2var_epi16(load(entries + first), indices,
                                      load(entries + first + WORDS)));
    return found;
}

/* Strings of bits, each at the bottom of its element. */
typedef struct {
    vec bits, lengths;
} strings;

/* In words: the low bits of `inverted`, flipped. */
INLINE strings flipped(vec inverted, vec lengths)
{
    return (strings){~(inverted | _mm512_sllv_epi16(_mm512_set1_epi16(-1), lengths)), lengths};
}

/* Those past the `present` ones are empty. */
INLINE void find_codes(const code_book *book, const int16_t *values, const uint8_t *places,
                       __mmask32 present, strings *codes, strings *value_bits)
{
    const vec value = _mm512_maskz_mov_epi16(present, load(values)), place = load_widened(places);
    const vec last = _mm512_set1_epi16(LAST_PLACE), sizes = sizes_of(_mm512_abs_epi16(value));
    const vec zeros = _mm512_add_epi16(place, ~load_widened(places - 1));
    const __mmask32 ends_block =
        _mm512_mask_cmpeq_epi16_mask(_mm512_testn_epi16_mask(value, value), place & last, last);
    vec indices = _mm512_maskz_add_epi16(~ends_block, _mm512_slli_epi16(sizes, 4), zeros);
    indices = _mm512_mask_add_epi16(indices, _mm512_testn_epi16_mask(place, last), sizes,
                                    _mm512_set1_epi16(FIRST_DC_ENTRY));
    const vec entries =
        _mm512_mask_mov_epi16(look_up(book->entries[0], indices),
                              _mm512_test_epi16_mask(place, _mm512_set1_epi16(IN_COLOUR)),
                              look_up(book->entries[1], indices));
    *codes =
        flipped(entries & _mm512_set1_epi16(0xFF), _mm512_maskz_srli_epi16(present, entries, 8));
    /* A negative value is stored less one. */
    *value_bits = flipped(~_mm512_add_epi16(value, _mm512_srai_epi16(value, 15)), sizes);
}

/* The even or the odd words, in 32 bits. */
INLINE vec words(vec all, bool odd)
{
    return _mm512_srli_epi32(odd ? all : _mm512_slli_epi32(all, 16), 16);
}

/* Each code followed by its value. */
INLINE strings join_words(strings codes, strings values, bool odd)
{
    return (strings){_mm512_sllv_epi32(words(codes.bits, odd), words(values.lengths, odd)) |
                         words(values.bits, odd),
                     words(_mm512_add_epi16(codes.lengths, values.lengths), odd)};
}

INLINE strings join(strings first, strings second)
{
    return (strings){_mm512_sllv_epi64(first.bits, second.lengths) | second.bits,
                     _mm512_add_epi64(first.lengths, second.lengths)};
}

/* The even or the odd ones of 32 bits, in 64. */
INLINE strings widen(strings narrow_ones, bool odd)
{
    const vec low = _mm512_set1_epi64(UINT32_MAX);
    return odd ? (strings){_mm512_srli_epi64(narrow_ones.bits, 32),
                           _mm512_srli_epi64(narrow_ones.lengths, 32)}
               : (strings){narrow_ones.bits & low, narrow_ones.lengths & low};
}

INLINE void store_lengths(uint8_t *to, vec lengths)
{
    const __m128i bytes = _mm512_cvtepi64_epi8(lengths);
    memcpy(to, &bytes, 8);
}

static TARGET void put_blocks(const void *codes, const int16_t *blocks, int count,
                              gf_bit_writer *writer)
{
    int16_t values[MOST_LISTED + WORDS];
    uint8_t places[1 + MOST_LISTED + GF_DCT_AREA];
    places[0] = 0;
    const size_t listed = list_coefficients(codes, blocks, count, values, places + 1);

    /* Two symbols always fit one put, and four nearly always. */
    uint64_t bits[MOST_LISTED / 2];
    uint8_t lengths[MOST_LISTED / 2];
    size_t puts = 0;
    for (size_t i = 0; i < listed; i += WORDS, puts += 8) {
        strings code, value;
        const __mmask32 present = listed - i < WORDS ? (1U << (listed - i)) - 1 : UINT32_MAX;
        find_codes(codes, values + i, places + 1 + i, present, &code, &value);
        const strings even = join_words(code, value, false), odd = join_words(code, value, true);
        const strings first = join(widen(even, false), widen(odd, false));
        const strings second = join(widen(even, true), widen(odd, true));
        strings fours = join(first, second);
        if (_mm512_cmpgt_epu64_mask(fours.lengths, _mm512_set1_epi64(LONGEST_PUT))) {
            const vec early = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
            const vec late = _mm512_add_epi64(early, _mm512_set1_epi64(4));
            store(bits + puts, _mm512_permutex2var_epi64(first.bits, early, second.bits));
            store_lengths(lengths + puts,
                          _mm512_permutex2var_epi64(first.lengths, early, second.lengths));
            puts += 8;
            fours = (strings){_mm512_permutex2var_epi64(first.bits, late, second.bits),
                              _mm512_permutex2var_epi64(first.lengths, late, second.lengths)};
        }
        store(bits + puts, fours.bits);
        store_lengths(lengths + puts, fours.lengths);
    }
    gf_bit_writer local = *writer;
    for (size_t i = 0; i < puts; i++)
        gf_put_bits(&local, bits[i], lengths[i]);
    *writer = local;
}

const gf_jpeg_routines gf_jpeg_avx512 = {inverse_dct, upsample,          to_rgb,        from_rgb,
                                         forward_dct, sizeof(code_book), prepare_codes, put_blocks};
