#include "codec/input.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/integers.h"

enum {
    BLOCK = 128 << 10,
    FORK_BLOCK = 64,
};

static bool fail_to_read(int cause, gf_error *error)
{
    return gf_fail(error, GF_ERROR_IO, "cannot read: %s", strerror(cause));
}

bool gf_input_open(gf_input *input, int descriptor, gf_error *error)
{
    *input = (gf_input){.descriptor = descriptor, .block = BLOCK};
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return fail_to_read(errno, error);
    const off_t offset = S_ISREG(status.st_mode) ? lseek(descriptor, 0, SEEK_CUR) : -1;
    if (offset >= 0) {
        input->seekable = true;
        input->file_size = (uint64_t)status.st_size;
        input->offset = (uint64_t)offset;
    }
    return true;
}

void gf_input_close(gf_input *input)
{
    gf_bytes_free(&input->buffer);
}

gf_input gf_input_fork(const gf_input *input)
{
    return (gf_input){.descriptor = input->descriptor,
                      .seekable = true,
                      .file_size = input->file_size,
                      .offset = gf_input_tell(input),
                      .block = FORK_BLOCK};
}

void gf_input_seek(gf_input *input, uint64_t offset)
{
    if (offset < input->offset || offset > input->offset + input->buffer.size) {
        input->offset = offset;
        input->buffer.size = 0;
    }
    input->position = (size_t)(offset - input->offset);
}

static void drop_used_bytes(gf_input *input)
{
    const gf_span unread = gf_input_peek(input);
    if (unread.size && input->position)
        memmove(input->buffer.data, unread.data, unread.size);
    input->offset += input->position;
    input->buffer.size = unread.size;
    input->position = 0;
}

bool gf_input_fill(gf_input *input, size_t count, gf_error *error)
{
    if (gf_input_peek(input).size >= count)
        return true;
    drop_used_bytes(input);
    gf_bytes *buffer = &input->buffer;
    while (buffer->size < count) {
        const size_t wanted =
            gf_max_size(input->block, gf_min_size(count - buffer->size, (size_t)8 * BLOCK));
        if (!gf_bytes_reserve(buffer, wanted, error))
            return false;
        uint8_t *end = buffer->data + buffer->size;
        const ssize_t got = input->seekable ? pread(input->descriptor, end, wanted,
                                                    (off_t)(input->offset + buffer->size))
                                            : read(input->descriptor, end, wanted);
        if (got == 0)
            break;
        if (got > 0)
            buffer->size += (size_t)got;
        else if (errno != EINTR)
            return fail_to_read(errno, error);
    }
    return true;
}

bool gf_input_need(gf_input *input, size_t count, gf_error *error)
{
    if (!gf_input_fill(input, count, error))
        return false;
    return gf_input_peek(input).size >= count || gf_fail_cut_short(error);
}

bool gf_input_take(gf_input *input, size_t count, gf_span *taken, gf_error *error)
{
    if (!gf_input_need(input, count, error))
        return false;
    *taken = (gf_span){input->buffer.data + input->position, count};
    gf_input_advance(input, count);
    return true;
}

bool gf_input_expect(const gf_input *input, uint64_t count, gf_error *error)
{
    return !input->seekable || gf_input_tell(input) + count <= input->file_size ||
           gf_fail_cut_short(error);
}

static uint64_t size_left(const gf_input *input)
{
    return input->seekable ? input->file_size - gf_input_tell(input) : gf_input_peek(input).size;
}

bool gf_input_hold(gf_input *input, uint64_t *size, gf_error *error)
{
    const bool ok = input->seekable || gf_input_fill(input, SIZE_MAX, error);
    *size = size_left(input);
    return ok;
}

bool gf_input_read_at(const gf_input *input, uint64_t offset, void *bytes, size_t size,
                      gf_error *error)
{
    if (offset > size_left(input) || size > size_left(input) - offset)
        return gf_fail_cut_short(error);
    const gf_span at_hand =
        gf_span_first(gf_span_after(gf_input_peek(input), (size_t)offset), size);
    if (at_hand.size)
        memcpy(bytes, at_hand.data, at_hand.size);
    for (size_t done = at_hand.size; done < size;) {
        const ssize_t got = pread(input->descriptor, (uint8_t *)bytes + done, size - done,
                                  (off_t)(gf_input_tell(input) + offset + done));
        if (got == 0)
            return gf_fail_cut_short(error);
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return fail_to_read(errno, error);
    }
    return true;
}
