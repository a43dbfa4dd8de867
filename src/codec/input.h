/* Buffered reading from a file or pipe. */
#ifndef GF_INPUT_H
#define GF_INPUT_H

#include "codec/span.h"

typedef struct {
    int descriptor;
    bool seekable;
    uint64_t file_size; /* if seekable */
    uint64_t offset;    /* in the file, of the buffer's first byte */
    size_t block;       /* the least that one system call asks for */
    gf_bytes buffer;
    size_t position; /* of the next byte in the buffer */
} gf_input;

#define gf_fail_cut_short(error) gf_fail(error, GF_ERROR_INPUT, "the file is cut short")

bool gf_input_open(gf_input *input, int descriptor, gf_error *error);
void gf_input_close(gf_input *input);

/* A second place in a seekable input, for picking out small things. Close it too. */
gf_input gf_input_fork(const gf_input *input);

/* The bytes that are at hand. They last until the next call that takes an error. */
static inline gf_span gf_input_peek(const gf_input *input)
{
    return gf_span_after(gf_span_of(&input->buffer), input->position);
}

/* Passes over bytes that are at hand. */
static inline void gf_input_advance(gf_input *input, size_t count)
{
    input->position += count;
}

static inline uint64_t gf_input_tell(const gf_input *input)
{
    return input->offset + input->position;
}

/* Only for a seekable input. */
void gf_input_seek(gf_input *input, uint64_t offset);

/* Brings `count` bytes to hand, or all that are left. Memory grows only as bytes arrive. */
bool gf_input_fill(gf_input *input, size_t count, gf_error *error);

/* The same, but fewer is an error. */
bool gf_input_need(gf_input *input, size_t count, gf_error *error);

/* Needs, peeks at and passes over `count` bytes. */
bool gf_input_take(gf_input *input, size_t count, gf_span *taken, gf_error *error);

/* For formats that are read in any order: reads a pipe to its end. Gives the bytes that are left.
 */
bool gf_input_hold(gf_input *input, uint64_t *size, gf_error *error);

/* After that: copies bytes from `offset` past the present position. Any thread may call this. */
bool gf_input_read_at(const gf_input *input, uint64_t offset, void *bytes, size_t size,
                      gf_error *error);

/* Fails if it can be known already that fewer than `count` bytes are left. */
bool gf_input_expect(const gf_input *input, uint64_t count, gf_error *error);

#endif
