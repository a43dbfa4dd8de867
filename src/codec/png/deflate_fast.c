/* deflate.h on ISA-L, for speed, and libdeflate, for the smaller and slower levels. */
#include "codec/png/deflate.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <stdlib.h>

enum {
    LAST_ISAL_LEVEL = 2,
    FIRST_BYTES = 8,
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
    gf_bytes_free(&deflater->matches);
    gf_bytes_free(&deflater->items);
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
