/* deflate.h on ISA-L, for speed, and libdeflate, for the smaller and slower levels. */
#include "codec/png/deflate.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <stdlib.h>

#include "base/integers.h"

enum {
    LAST_ISAL_LEVEL = 2,
    FIRST_BYTES = 8,
    SAMPLE_STEP = 13, /* shares no factor with the size of a pixel */
    END_OF_BLOCK = 256,
};

uint32_t gf_crc32(uint32_t crc, gf_span bytes)
{
    return bytes.size ? crc32_gzip_refl(crc, bytes.data, bytes.size) : crc;
}

uint32_t gf_adler32(uint32_t adler, gf_span bytes)
{
    return bytes.size ? libdeflate_adler32(adler, bytes.data, bytes.size) : adler;
}

void gf_deflater_free(gf_deflater *deflater)
{
    free(deflater->quick);
    libdeflate_free_compressor(deflater->thorough);
    *deflater = (gf_deflater){0};
}

static bool compress_quickly(gf_deflater *deflater, gf_span plain, gf_bytes *stream,
                             gf_error *error)
{
    /* Starting without a history, ISA-L's x86 code hashes a register that it never set, and the
     * bytes then vary with the state's address. So the first few are stored, to be its history. */
    const gf_span history = gf_span_first(plain, FIRST_BYTES);
    plain = gf_span_after(plain, FIRST_BYTES);
    /* What does not compress is stored, at five bytes a block. */
    const size_t room = plain.size + plain.size / 64 + 1024;
    if (!gf_deflate_piece(deflater, history, 0, stream, error) ||
        !gf_bytes_reserve(stream, room, error))
        return false;
    if (plain.size == 0)
        return true;
    struct {
        struct isal_zstream state;
        uint8_t memory[ISAL_DEF_LVL2_DEFAULT];
    } *work = deflater->quick ? deflater->quick : malloc(sizeof *work);
    deflater->quick = work;
    if (!work)
        return gf_fail_memory(error);
    struct isal_zstream *state = &work->state;
    memset(state, 0, sizeof *state);
    isal_deflate_init(state);
    state->level = 2;
    state->level_buf = work->memory;
    state->level_buf_size = sizeof work->memory;
    state->flush = SYNC_FLUSH;
    state->next_in = (uint8_t *)plain.data;
    state->avail_in = (uint32_t)plain.size;
    state->next_out = stream->data + stream->size;
    state->avail_out = (uint32_t)room;
    const bool ok = isal_deflate_set_dict(state, (uint8_t *)history.data, FIRST_BYTES) == COMP_OK &&
                    isal_deflate(state) == COMP_OK && state->avail_in == 0 && state->avail_out > 0;
    stream->size += state->total_out;
    return ok || gf_fail(error, GF_ERROR_IO, "ISA-L could not compress the data");
}

typedef struct {
    uint8_t *next;
    uint64_t bits;
    unsigned count;
} bit_writer;

/* Up to 56 bits. It stores a whole word, so as not to ask whether one is full, and then keeps only
 * the bits that do not yet make a byte. */
static inline void put_bits(bit_writer *writer, uint64_t bits, unsigned count)
{
    writer->bits |= bits << writer->count;
    writer->count += count;
    const uint64_t word = htole64(writer->bits);
    memcpy(writer->next, &word, sizeof word);
    writer->next += writer->count / 8;
    writer->bits >>= writer->count & ~7U;
    writer->count %= 8;
}

/* One block without matches, and the empty stored block that ends a piece. */
static bool append_literals(const struct isal_hufftables *codes, gf_span plain, gf_bytes *stream,
                            gf_error *error)
{
    if (!gf_bytes_reserve(stream, 2 * plain.size + sizeof codes->deflate_hdr + 16, error))
        return false;
    uint8_t *start = stream->data + stream->size;
    const size_t header = codes->deflate_hdr_count;
    const unsigned extra = codes->deflate_hdr_extra_bits;
    memcpy(start, codes->deflate_hdr, header);
    start[0] &= 0xFE; /* not the last block */
    bit_writer writer = {start + header, codes->deflate_hdr[header] & ((1U << extra) - 1), extra};
    const uint16_t *code = codes->lit_table;
    const uint8_t *length = codes->lit_table_sizes;
    size_t i = 0;
    for (; i + 3 <= plain.size; i += 3) {
        const size_t a = plain.data[i], b = plain.data[i + 1], c = plain.data[i + 2];
        put_bits(&writer, ((uint64_t)code[c] << length[b] | code[b]) << length[a] | code[a],
                 (unsigned)(length[a] + length[b] + length[c]));
    }
    for (; i < plain.size; i++)
        put_bits(&writer, code[plain.data[i]], length[plain.data[i]]);
    put_bits(&writer, code[END_OF_BLOCK], length[END_OF_BLOCK] + 3U);
    stream->size = (size_t)(writer.next - stream->data) + (writer.count > 0);
    return gf_bytes_append(stream, "\0\0\xFF\xFF", 4, error);
}

bool gf_deflate_literals(gf_deflater *deflater, gf_span plain, double least_bits, gf_bytes *stream,
                         gf_error *error)
{
    struct isal_huff_histogram histogram = {0};
    for (size_t i = 0; i < plain.size; i += SAMPLE_STEP)
        histogram.lit_len_histogram[plain.data[i]]++;
    uint64_t counts[256];
    memcpy(counts, histogram.lit_len_histogram, sizeof counts);
    /* With no distances at all, ISA-L gives them long codes, and then cuts every code short. */
    for (size_t i = 0; i < GF_COUNT_OF(histogram.dist_histogram); i++)
        histogram.dist_histogram[i] = 1;
    struct isal_hufftables codes;
    isal_create_hufftables(&codes, &histogram);
    uint64_t sampled_bits = 0;
    for (int value = 0; value < 256; value++)
        sampled_bits += counts[value] * codes.lit_table_sizes[value];
    const double bits = (double)(sampled_bits * SAMPLE_STEP), size = (double)plain.size;
    return bits > least_bits * size && bits < 8 * size
               ? append_literals(&codes, plain, stream, error)
               : gf_deflate_piece(deflater, plain, 1, stream, error);
}

static bool compress_well(gf_deflater *deflater, gf_span plain, int level, gf_bytes *stream,
                          gf_error *error)
{
    static const int LIBDEFLATE_LEVELS[] = {[3] = 2, 4, 5, 6, 7, 9, 10};
    if (!deflater->thorough || deflater->thorough_level != level) {
        libdeflate_free_compressor(deflater->thorough);
        deflater->thorough = libdeflate_alloc_compressor(LIBDEFLATE_LEVELS[level]);
        deflater->thorough_level = level;
    }
    struct libdeflate_compressor *compressor = deflater->thorough;
    if (!compressor)
        return gf_fail_memory(error);
    const size_t start = stream->size;
    const size_t room = libdeflate_deflate_compress_bound(compressor, plain.size);
    const bool ok = gf_bytes_reserve(stream, room, error);
    if (ok)
        stream->size += libdeflate_deflate_compress(compressor, plain.data, plain.size,
                                                    stream->data + start, room);
    return ok && gf_reopen_stream(stream, start, error);
}

bool gf_compress_piece(gf_deflater *deflater, gf_span plain, int level, gf_bytes *stream,
                       gf_error *error)
{
    if (level > LAST_ISAL_LEVEL)
        return compress_well(deflater, plain, level, stream, error);
    return compress_quickly(deflater, plain, stream, error);
}
