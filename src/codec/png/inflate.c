#include "codec/png/inflate.h"

#include <stdlib.h>

enum {
    HEADER_SIZE = 2,
    TRAILER_SIZE = 4,
    DEFLATE_METHOD = 8,
    HAS_DICTIONARY = 0x20,
    LONGEST_STEP = 1 << 30,
    INFLATE_STEP = 256 << 10,
};

void gf_inflater_start(gf_inflater *inflater)
{
    isal_inflate_init(&inflater->state);
    inflater->header_bytes = inflater->trailer_bytes = 0;
    inflater->header = inflater->adler = 0;
}

bool gf_inflater_has_ended(const gf_inflater *inflater)
{
    return inflater->trailer_bytes == TRAILER_SIZE;
}

/* Adds to a big-endian number of `size` bytes, of which `*count` have come. */
static void take_number(gf_span *stream, uint32_t *number, int *count, int size)
{
    for (; *count < size && stream->size; ++*count, *stream = gf_span_after(*stream, 1))
        *number = *number << 8 | *stream->data;
}

/* ISA-L reads ahead, so the trailer starts with the whole bytes in its buffer of bits. */
static void take_read_ahead(gf_inflater *self)
{
    uint8_t bytes[8] = {0};
    const int32_t count = self->state.read_in_length > 0 ? self->state.read_in_length : 0;
    for (int i = 0; i < count / 8; i++)
        bytes[i] = (uint8_t)(self->state.read_in >> (count % 8 + 8 * i));
    take_number(&(gf_span){bytes, (size_t)count / 8}, &self->adler, &self->trailer_bytes,
                TRAILER_SIZE);
}

bool gf_inflater_run(gf_inflater *inflater, gf_span *stream, gf_bytes *plain, size_t size,
                     gf_error *error)
{
    struct inflate_state *state = &inflater->state;
    take_number(stream, &inflater->header, &inflater->header_bytes, HEADER_SIZE);
    if (inflater->header_bytes < HEADER_SIZE)
        return true;
    if (inflater->header % 31 || inflater->header / 256 % 16 != DEFLATE_METHOD ||
        (inflater->header & HAS_DICTIONARY))
        return gf_fail_inflate(error);
    while (state->block_state != ISAL_BLOCK_FINISH && plain->size < size) {
        const gf_span given = gf_span_first(*stream, LONGEST_STEP);
        state->next_in = (uint8_t *)given.data;
        state->avail_in = (uint32_t)given.size;
        state->next_out = plain->data + plain->size;
        state->avail_out =
            size - plain->size < LONGEST_STEP ? (uint32_t)(size - plain->size) : LONGEST_STEP;
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            return gf_fail_inflate(error);
        *stream = gf_span_after(*stream, given.size - state->avail_in);
        plain->size = (size_t)(state->next_out - plain->data);
        if (state->block_state == ISAL_BLOCK_FINISH)
            take_read_ahead(inflater);
        else if (state->avail_out && stream->size == 0)
            return true;
    }
    if (state->block_state == ISAL_BLOCK_FINISH)
        take_number(stream, &inflater->adler, &inflater->trailer_bytes, TRAILER_SIZE);
    return true;
}

static bool inflate_all(gf_inflater *inflater, gf_span stream, size_t limit, gf_bytes *plain,
                        gf_error *error)
{
    for (size_t size = 0; plain->size == size && !gf_inflater_has_ended(inflater);) {
        size += INFLATE_STEP;
        if (!gf_bytes_reserve(plain, INFLATE_STEP, error) ||
            !gf_inflater_run(inflater, &stream, plain, size, error))
            return false;
        if (plain->size > limit)
            return gf_fail_inflate_limit(error);
    }
    return (gf_inflater_has_ended(inflater) &&
            inflater->adler == gf_adler32(GF_ADLER_START, gf_span_of(plain))) ||
           gf_fail_inflate(error);
}

bool gf_inflate(gf_span stream, size_t limit, gf_bytes *plain, gf_error *error)
{
    gf_inflater *inflater = malloc(sizeof *inflater);
    if (!inflater)
        return gf_fail_memory(error);
    gf_inflater_start(inflater);
    const bool ok = inflate_all(inflater, stream, limit, plain, error);
    free(inflater);
    return ok;
}
