/* libjpeg's time goes in branches that cannot be predicted. Here the stuffed bytes are taken out
 * beforehand, so refilling needs no test, and every kind of symbol takes the same steps. */
#include "codec/jpeg/huffman.h"

#if __has_include(<jpegint.h>)
#include <jerror.h>
#include <jpegint.h>

#include "base/integers.h"
#include "codec/span.h"

enum {
    QUICK_BITS = 10,
    LONGEST_CODE = 16,
    /* The most that an MCU takes, at 31 bits a coefficient, and what a refill reads ahead. */
    MCU_ROOM = D_MAX_BLOCKS_IN_MCU * DCTSIZE2 * 4 + 16,
    BUFFER_SIZE = 16 << 10,
    /* Some cameras pad before a marker; libjpeg too lets this many bytes pass. */
    HARMLESS_BYTES = 7,
};

typedef struct {
    uint8_t length; /* of the code and the value's bits together; 0 if the code is longer */
    uint8_t step;   /* to the coefficient; past the block for its end */
    uint16_t mask;  /* of the value's bits; none make a zero, which is harmless wherever it lands */
} symbol;

typedef struct {
    symbol quick[1 << QUICK_BITS];
    /* For each length: the first code that is longer, and what turns a code into an index. */
    uint32_t end[LONGEST_CODE + 1];
    uint32_t offset[LONGEST_CODE + 1];
    symbol listed[256];
} code_table;

typedef struct {
    uint64_t bits; /* the next ones, at the top */
    unsigned count;
    const uint8_t *next;
} bit_reader;

typedef struct {
    const code_table *dc;
    const code_table *ac;
    unsigned *prediction;
} block_coding;

typedef struct {
    struct jpeg_entropy_decoder methods;
    void *later_members[4]; /* zeros, for the version that runs to read its flags from */
    bit_reader reader;
    uint8_t *end; /* of the bytes in the buffer */
    unsigned mcus_to_restart;
    JDIMENSION mcus_left;
    unsigned predictions[MAX_COMPS_IN_SCAN];
    block_coding blocks[D_MAX_BLOCKS_IN_MCU];
    code_table dc[NUM_HUFF_TBLS];
    code_table ac[NUM_HUFF_TBLS];
    uint8_t places[2 * DCTSIZE2]; /* in a block, by zigzag order */
    uint8_t buffer[BUFFER_SIZE + MCU_ROOM];
} decoder;

/* libjpeg has already refused tables with too many codes or too large a DC value. */
static void build_table(code_table *table, const JHUFF_TBL *source)
{
    uint32_t code = 0, index = 0;
    for (unsigned length = 1; length <= LONGEST_CODE; length++, code *= 2) {
        table->offset[length] = index - code;
        for (unsigned i = 0; i < source->bits[length]; i++, code++, index++) {
            const unsigned zeros = source->huffval[index] / 16, size = source->huffval[index] % 16;
            const symbol meaning = {(uint8_t)(length + size),
                                    (uint8_t)(size || zeros == 15 ? zeros + 1 : DCTSIZE2),
                                    (uint16_t)((1U << size) - 1)};
            table->listed[index] = meaning;
            const uint32_t copies = length <= QUICK_BITS ? 1U << (QUICK_BITS - length) : 0;
            for (uint32_t copy = 0; copy < copies; copy++)
                table->quick[code * copies + copy] = meaning;
        }
        table->end[length] = code;
    }
}

static int take_byte(j_decompress_ptr codec)
{
    struct jpeg_source_mgr *source = codec->src;
    if (source->bytes_in_buffer == 0)
        source->fill_input_buffer(codec);
    source->bytes_in_buffer--;
    return *source->next_input_byte++;
}

/* Tops the buffer up as far as the next marker. Zeros follow, for a damaged MCU to run into. */
static void load_bytes(j_decompress_ptr codec, decoder *self)
{
    struct jpeg_source_mgr *source = codec->src;
    const size_t unread = (size_t)(self->end - self->reader.next);
    memmove(self->buffer, self->reader.next, unread);
    self->reader.next = self->buffer;
    uint8_t *end = self->buffer + unread;
    for (size_t room;
         !codec->unread_marker && (room = (size_t)(self->buffer + BUFFER_SIZE - end));) {
        const size_t most = gf_min_size(room - 1, source->bytes_in_buffer);
        const uint8_t *special = memchr(source->next_input_byte, 0xFF, most);
        const size_t plain = special ? (size_t)(special - source->next_input_byte) : most;
        memcpy(end, source->next_input_byte, plain);
        end += plain;
        source->next_input_byte += plain;
        source->bytes_in_buffer -= plain;
        int byte = take_byte(codec);
        *end = (uint8_t)byte;
        if (byte == 0xFF) {
            while ((byte = take_byte(codec)) == 0xFF) {
            }
            codec->unread_marker = byte;
        }
        end += !codec->unread_marker;
    }
    if (codec->unread_marker)
        memset(end, 0, MCU_ROOM);
    self->end = end;
}

static ptrdiff_t bits_left(const decoder *self)
{
    return (self->end - self->reader.next) * 8 + (ptrdiff_t)self->reader.count;
}

/* Before a restart marker or the end of the scan. */
static void end_interval(j_decompress_ptr codec, decoder *self)
{
    if (bits_left(self) / 8 > HARMLESS_BYTES)
        WARNMS2(codec, JWRN_EXTRANEOUS_DATA, (int)(bits_left(self) / 8), codec->unread_marker);
    self->end = self->buffer;
    self->reader = (bit_reader){.next = self->buffer};
    memset(self->predictions, 0, sizeof self->predictions);
    self->mcus_to_restart = codec->restart_interval;
}

static __attribute__((noinline)) symbol find_long_code(j_decompress_ptr codec,
                                                       const code_table *table, uint64_t bits)
{
    for (unsigned length = QUICK_BITS + 1; length <= LONGEST_CODE; length++) {
        const uint32_t code = (uint32_t)(bits >> (64 - length));
        if (code < table->end[length])
            return table->listed[(uint8_t)(code + table->offset[length])];
    }
    WARNMS(codec, JWRN_HUFF_BAD_CODE);
    return (symbol){LONGEST_CODE, DCTSIZE2, 0};
}

/* Returns the value, and moves `place` on to where it belongs. */
static inline __attribute__((always_inline)) unsigned
take_value(j_decompress_ptr codec, bit_reader *reader, const code_table *table, size_t *place)
{
    /* At least 25 bits are left from last time, so the look-up need not wait for the refill. */
    symbol found = table->quick[reader->bits >> (64 - QUICK_BITS)];
    const uint64_t bits = reader->bits | ((uint64_t)gf_load_be32(reader->next) << 32 |
                                          gf_load_be32(reader->next + 4)) >>
                                             reader->count;
    reader->next += (63 - reader->count) / 8;
    if (__builtin_expect(found.length == 0, 0))
        found = find_long_code(codec, table, bits);
    reader->bits = bits << found.length;
    reader->count = (reader->count | 56) - found.length;
    *place += found.step;
    /* A value whose first bit is 0 is negative, and stored with all its bits inverted. */
    const unsigned mask = found.mask;
    const unsigned value = (unsigned)(bits >> (64 - found.length)) & mask;
    return value - (mask & (unsigned)((int)(2 * value - mask) >> 31));
}

static inline __attribute__((always_inline)) void decode_block(j_decompress_ptr codec,
                                                               bit_reader *reader,
                                                               block_coding coding,
                                                               const uint8_t *places, JCOEF *block)
{
    size_t place = 0, index = 0;
    unsigned value = *coding.prediction + take_value(codec, reader, coding.dc, &place);
    const unsigned prediction = value;
    /* Each store waits a turn. Where loads may not overtake stores, as in many virtual machines,
     * the next look-up would otherwise wait for its address. */
    for (place = 0; place < DCTSIZE2 - 1;) {
        const unsigned next_value = take_value(codec, reader, coding.ac, &place);
        const size_t next_index = places[place];
        block[index] = (JCOEF)value;
        index = next_index;
        value = next_value;
    }
    block[index] = (JCOEF)value;
    *coding.prediction = prediction;
}

static inline __attribute__((always_inline)) boolean decode_mcu(j_decompress_ptr codec,
                                                                JBLOCKROW *blocks)
{
    decoder *self = (decoder *)codec->entropy;
    if (self->end - self->reader.next < MCU_ROOM && !codec->unread_marker)
        load_bytes(codec, self);
    bit_reader reader = self->reader;
    if (reader.count == 0)
        reader = (bit_reader){(uint64_t)gf_load_be32(reader.next) << 32, 32, reader.next + 4};
    for (int b = 0; b < codec->blocks_in_MCU; b++)
        decode_block(codec, &reader, self->blocks[b], self->places, blocks[b][0]);
    self->reader = reader;
    if (bits_left(self) < 0)
        WARNMS(codec, JWRN_HIT_MARKER);
    if (--self->mcus_left == 0) {
        end_interval(codec, self);
    } else if (codec->restart_interval && --self->mcus_to_restart == 0) {
        end_interval(codec, self);
        codec->marker->read_restart_marker(codec);
    }
    return TRUE;
}

static boolean decode_mcu_portably(j_decompress_ptr codec, JBLOCKROW *blocks)
{
    return decode_mcu(codec, blocks);
}

#ifdef __x86_64__
/* Its shifts take their count from any register. */
static __attribute__((target("bmi2"))) boolean decode_mcu_with_bmi2(j_decompress_ptr codec,
                                                                    JBLOCKROW *blocks)
{
    return decode_mcu(codec, blocks);
}
#endif

void gf_jpeg_speed_up_reading(struct jpeg_decompress_struct *codec)
{
    if (codec->arith_code || jpeg_has_multiple_scans(codec))
        return;
    decoder *self = codec->mem->alloc_large((j_common_ptr)codec, JPOOL_IMAGE, sizeof *self);
    memset(self, 0, sizeof *self);
    self->methods.start_pass = codec->entropy->start_pass;
    self->methods.decode_mcu = decode_mcu_portably;
#ifdef __x86_64__
    if (__builtin_cpu_supports("bmi2"))
        self->methods.decode_mcu = decode_mcu_with_bmi2;
#endif
    for (int c = 0; c < codec->comps_in_scan; c++) {
        const int dc = codec->cur_comp_info[c]->dc_tbl_no, ac = codec->cur_comp_info[c]->ac_tbl_no;
        build_table(&self->dc[dc], codec->dc_huff_tbl_ptrs[dc]);
        build_table(&self->ac[ac], codec->ac_huff_tbl_ptrs[ac]);
    }
    for (int b = 0; b < codec->blocks_in_MCU; b++) {
        const int member = codec->MCU_membership[b];
        const jpeg_component_info *component = codec->cur_comp_info[member];
        self->blocks[b] =
            (block_coding){&self->dc[component->dc_tbl_no], &self->ac[component->ac_tbl_no],
                           &self->predictions[member]};
    }
    /* Places past the end all mean the last, as they do to libjpeg. */
    memset(self->places, DCTSIZE2 - 1, sizeof self->places);
    gf_jpeg_list_zigzag(self->places);
    self->reader.next = self->end = self->buffer;
    self->mcus_to_restart = codec->restart_interval;
    self->mcus_left = codec->MCUs_per_row * codec->MCU_rows_in_scan;
    codec->entropy = &self->methods;
}
#else
void gf_jpeg_speed_up_reading(struct jpeg_decompress_struct *codec)
{
    (void)codec;
}
#endif
