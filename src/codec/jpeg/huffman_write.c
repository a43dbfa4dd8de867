/* libjpeg's time goes in asking whether its word of bits is full, and whether that needs a byte
 * stuffed. Here the word is stored regardless, and bytes are stuffed afterwards in long stretches.
 */
#include "codec/jpeg/huffman.h"

#if __has_include(<jpegint.h>) && defined(__x86_64__)
#include <immintrin.h>
#include <jpegint.h>

#include "base/integers.h"
#include "codec/span.h"

#define WITH_AVX2 __attribute__((target("avx2,bmi,bmi2")))
#define INLINE static inline __attribute__((always_inline)) WITH_AVX2

enum {
    LONGEST_CODE = 16,
    SIZE_BITS = 4, /* of a symbol; the rest count zeros */
    END_OF_BLOCK = 0x00,
    SIXTEEN_ZEROS = 0xF0,
    /* No coefficient of 8-bit samples reaches this, nor does a difference between two. */
    VALUE_LIMIT = 2048,
    /* The most that an MCU takes, at 27 bits a coefficient, and the word that is stored past it. */
    MCU_ROOM = C_MAX_BLOCKS_IN_MCU * DCTSIZE2 * 4 + 8,
    BUFFER_SIZE = 8 << 10,
};

/* By symbol. A code leaves room for its value's bits, and its length counts them. */
typedef struct {
    uint32_t codes[256];
    uint8_t lengths[256];
} code_table;

typedef struct {
    uint64_t bits; /* the last ones, at the bottom */
    unsigned count;
    uint8_t *next;
    /* A store waits a turn. Where loads may not overtake stores, as in many virtual machines, the
     * next look-ups would otherwise wait for its address. */
    uint64_t waiting;
    uint8_t *waiting_at;
} bit_writer;

typedef struct {
    code_table dc;
    code_table ac;
    int prediction;
} component_coding;

typedef struct gf_huffman_encoder {
    bit_writer writer;
    JDIMENSION mcus_left;
    component_coding components[MAX_COMPS_IN_SCAN];
    uint8_t places[DCTSIZE2];
    uint8_t shuffles[4][DCTSIZE2]; /* that put each two rows of a packed block in zigzag order */
    uint8_t sizes[2 * VALUE_LIMIT];
    uint16_t value_bits[2 * VALUE_LIMIT];
    uint8_t buffer[BUFFER_SIZE + MCU_ROOM];
} encoder;

static void build_table(code_table *table, const JHUFF_TBL *source)
{
    uint32_t code = 0, index = 0;
    for (unsigned length = 1; length <= LONGEST_CODE; length++, code *= 2)
        for (unsigned i = 0; i < source->bits[length]; i++, code++, index++) {
            const unsigned symbol = source->huffval[index], size = symbol % (1U << SIZE_BITS);
            table->codes[symbol] = code << size;
            table->lengths[symbol] = (uint8_t)(length + size);
        }
}

/* A negative value is stored with all the bits of its magnitude inverted. */
static void list_values(encoder *self)
{
    for (int size = 1; 1 << size <= VALUE_LIMIT; size++)
        for (int value = 1 << (size - 1); value < 1 << size; value++) {
            self->sizes[VALUE_LIMIT + value] = self->sizes[VALUE_LIMIT - value] = (uint8_t)size;
            self->value_bits[VALUE_LIMIT + value] = (uint16_t)value;
            self->value_bits[VALUE_LIMIT - value] = (uint16_t)((1 << size) - 1 - value);
        }
}

/* Packing leaves rows 0 and 2 together, then 1 and 3, 4 and 6, 5 and 7. */
static void list_shuffles(encoder *self)
{
    memset(self->shuffles, 0x80, sizeof self->shuffles);
    for (int i = 0; i < DCTSIZE2; i++) {
        const int row = self->places[i] / DCTSIZE, column = self->places[i] % DCTSIZE;
        self->shuffles[row / 4 * 2 + row % 2][i] = (uint8_t)(row / 2 % 2 * DCTSIZE + column);
    }
}

/* A bit for each coefficient, in zigzag order. */
INLINE uint64_t find_nonzero(const encoder *self, const JCOEF *block)
{
    const __m256i *rows = (const void *)block;
    __m256i pairs[4];
    for (ptrdiff_t half = 0; half < 4; half += 2) {
        const __m256i packed = _mm256_packs_epi16(_mm256_loadu_si256(rows + half),
                                                  _mm256_loadu_si256(rows + half + 1));
        pairs[half] = _mm256_permute4x64_epi64(packed, 0x44);
        pairs[half + 1] = _mm256_permute4x64_epi64(packed, 0xEE);
    }
    uint64_t zeros = 0;
    for (int first = 0; first < DCTSIZE2; first += 32) {
        __m256i ordered = _mm256_setzero_si256();
        for (int i = 0; i < 4; i++)
            ordered |= _mm256_shuffle_epi8(
                pairs[i], _mm256_loadu_si256((const void *)&self->shuffles[i][first]));
        const __m256i is_zero = _mm256_cmpeq_epi8(ordered, _mm256_setzero_si256());
        zeros |= (uint64_t)(uint32_t)_mm256_movemask_epi8(is_zero) << first;
    }
    return ~zeros;
}

INLINE void put_symbol(bit_writer *writer, const code_table *table, size_t symbol, uint32_t value)
{
    writer->bits = writer->bits << table->lengths[symbol] | (table->codes[symbol] | value);
    writer->count += table->lengths[symbol];
}

INLINE void put_value(const encoder *self, bit_writer *writer, const code_table *table,
                      size_t zeros, ptrdiff_t value)
{
    put_symbol(writer, table, (zeros << SIZE_BITS) + self->sizes[VALUE_LIMIT + value],
               self->value_bits[VALUE_LIMIT + value]);
}

/* Leaves room for two more symbols. */
INLINE void store_bits(bit_writer *writer)
{
    const uint64_t word = __builtin_bswap64(writer->waiting);
    memcpy(writer->waiting_at, &word, sizeof word);
    writer->waiting = writer->bits << (-writer->count & 63);
    writer->waiting_at = writer->next;
    writer->next += writer->count / 8;
    writer->count %= 8;
}

/* Puts the first of the `nonzero` coefficients, and returns the place after it. */
INLINE size_t put_coefficient(const encoder *self, bit_writer *writer, const code_table *table,
                              const JCOEF *block, uint64_t nonzero, size_t next)
{
    const size_t place = _tzcnt_u64(nonzero);
    size_t zeros = place - next;
    for (; __builtin_expect(zeros >= 16, 0); zeros -= 16) {
        put_symbol(writer, table, SIXTEEN_ZEROS, 0);
        store_bits(writer);
    }
    put_value(self, writer, table, zeros, block[self->places[place]]);
    return place + 1;
}

INLINE void encode_block(const encoder *self, bit_writer *writer, component_coding *coding,
                         const JCOEF *block, uint64_t nonzero)
{
    put_value(self, writer, &coding->dc, 0, block[0] - coding->prediction);
    coding->prediction = block[0];
    size_t next = 1;
    for (nonzero &= ~(uint64_t)1; nonzero; nonzero &= nonzero - 1) {
        next = put_coefficient(self, writer, &coding->ac, block, nonzero, next);
        store_bits(writer);
        nonzero &= nonzero - 1;
        if (!nonzero)
            break;
        next = put_coefficient(self, writer, &coding->ac, block, nonzero, next);
    }
    if (next < DCTSIZE2)
        put_symbol(writer, &coding->ac, END_OF_BLOCK, 0);
    store_bits(writer);
}

static void give_bytes(j_compress_ptr codec, gf_span bytes)
{
    struct jpeg_destination_mgr *destination = codec->dest;
    while (bytes.size) {
        const size_t size = gf_min_size(bytes.size, destination->free_in_buffer);
        memcpy(destination->next_output_byte, bytes.data, size);
        destination->next_output_byte += size;
        destination->free_in_buffer -= size;
        bytes = gf_span_after(bytes, size);
        if (destination->free_in_buffer == 0)
            destination->empty_output_buffer(codec);
    }
}

/* Hands over the whole bytes, with a zero after each that could start a marker. */
static WITH_AVX2 void empty_buffer(j_compress_ptr codec, encoder *self)
{
    bit_writer *writer = &self->writer;
    store_bits(writer);
    gf_span rest = {self->buffer, (size_t)(writer->next - self->buffer)};
    for (const uint8_t *special; (special = memchr(rest.data, 0xFF, rest.size));) {
        const size_t size = (size_t)(special + 1 - rest.data);
        give_bytes(codec, gf_span_first(rest, size));
        give_bytes(codec, GF_LITERAL("\0"));
        rest = gf_span_after(rest, size);
    }
    give_bytes(codec, rest);
    writer->next = writer->waiting_at = self->buffer;
}

static WITH_AVX2 boolean encode_mcu(j_compress_ptr codec, JBLOCKROW *blocks)
{
    encoder *self = ((gf_jpeg_destination *)codec->dest)->encoder;
    const int count = codec->blocks_in_MCU;
    /* Known early, they let a wrongly predicted end of a block be put right sooner. */
    uint64_t nonzero[C_MAX_BLOCKS_IN_MCU];
    for (int b = 0; b < count; b++)
        nonzero[b] = find_nonzero(self, blocks[b][0]);
    bit_writer writer = self->writer;
    for (int b = 0; b < count; b++)
        encode_block(self, &writer, &self->components[codec->MCU_membership[b]], blocks[b][0],
                     nonzero[b]);
    const bool last = --self->mcus_left == 0;
    if (last) {
        /* Ones fill the last byte. */
        writer.bits = writer.bits << 7 | 0x7F;
        writer.count += 7;
        store_bits(&writer);
    }
    self->writer = writer;
    if (last || writer.next >= self->buffer + BUFFER_SIZE)
        empty_buffer(codec, self);
    return TRUE;
}

void gf_jpeg_speed_up_writing(struct jpeg_compress_struct *codec)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
        !__builtin_cpu_supports("bmi2") || codec->arith_code || codec->optimize_coding ||
        codec->scan_info || codec->restart_interval)
        return;
    encoder *self = codec->mem->alloc_large((j_common_ptr)codec, JPOOL_IMAGE, sizeof *self);
    memset(self, 0, sizeof *self);
    self->mcus_left = codec->MCUs_per_row * codec->MCU_rows_in_scan;
    for (int c = 0; c < codec->comps_in_scan; c++) {
        const jpeg_component_info *component = codec->cur_comp_info[c];
        build_table(&self->components[c].dc, codec->dc_huff_tbl_ptrs[component->dc_tbl_no]);
        build_table(&self->components[c].ac, codec->ac_huff_tbl_ptrs[component->ac_tbl_no]);
    }
    gf_jpeg_list_zigzag(self->places);
    list_shuffles(self);
    list_values(self);
    self->writer.next = self->writer.waiting_at = self->buffer;
    ((gf_jpeg_destination *)codec->dest)->encoder = self;
    codec->entropy->encode_mcu = encode_mcu;
}
#else
void gf_jpeg_speed_up_writing(struct jpeg_compress_struct *codec)
{
    (void)codec;
}
#endif
