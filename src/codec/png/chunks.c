#include "base/integers.h"
#include "codec/png/deflate.h"
#include "codec/png/png.h"

enum {
    CHUNK_HEADER = 8,
    CRC_SIZE = 4,
};

bool gf_png_next_chunk(gf_input *input, gf_png_chunk *chunk, gf_error *error)
{
    *chunk = (gf_png_chunk){0};
    if (!gf_input_fill(input, CHUNK_HEADER, error))
        return false;
    const gf_span header = gf_span_first(gf_input_peek(input), CHUNK_HEADER);
    gf_input_advance(input, header.size);
    if (header.size < CHUNK_HEADER)
        return true;
    memcpy(chunk->type, header.data + 4, 4);
    chunk->left = gf_load_be32(header.data);
    chunk->crc = gf_crc32(0, gf_span_after(header, 4));
    for (int i = 0; i < 4; i++) {
        const int letter = chunk->type[i] | 0x20; /* the bit in which the cases differ */
        if (letter < 'a' || letter > 'z' || chunk->left > INT32_MAX)
            return gf_fail_damaged(error, "PNG", "a chunk's header makes no sense");
    }
    return true;
}

bool gf_png_read_chunk(gf_input *input, gf_png_chunk *chunk, gf_span *data, gf_error *error)
{
    if (!gf_input_take(input, chunk->left + CRC_SIZE, data, error))
        return false;
    data->size = chunk->left;
    chunk->left = 0;
    return gf_crc32(chunk->crc, *data) == gf_load_be32(data->data + data->size) ||
           gf_fail_damaged(error, "PNG", "the %s chunk has a wrong checksum (CRC)", chunk->type);
}

bool gf_png_read_image_data(gf_input *input, gf_png_chunk *chunk, size_t size, gf_bytes *stream,
                            gf_error *error)
{
    while (stream->size < size && gf_png_chunk_is(chunk, "IDAT")) {
        gf_span data;
        if (chunk->left == 0) {
            if (!gf_png_read_chunk(input, chunk, &data, error) ||
                !gf_png_next_chunk(input, chunk, error))
                return false;
            continue;
        }
        if (!gf_input_need(input, 1, error))
            return false;
        data = gf_span_first(gf_input_peek(input), gf_min_size(chunk->left, size - stream->size));
        if (!gf_append_span(stream, data, error))
            return false;
        chunk->crc = gf_crc32(chunk->crc, data);
        chunk->left -= data.size;
        gf_input_advance(input, data.size);
    }
    return true;
}

bool gf_png_begin_chunk(gf_bytes *file, const char *type, gf_error *error)
{
    return gf_bytes_append(file, "\0\0\0\0", 4, error) && gf_bytes_append(file, type, 4, error);
}

bool gf_png_end_chunk(gf_bytes *file, size_t start, gf_error *error)
{
    uint8_t crc[CRC_SIZE];
    gf_store_be32(file->data + start, (uint32_t)(file->size - start - CHUNK_HEADER));
    gf_store_be32(crc, gf_crc32(0, gf_span_after(gf_span_of(file), start + 4)));
    return gf_bytes_append(file, crc, sizeof crc, error);
}

bool gf_png_append_chunk(gf_bytes *file, const char *type, gf_span data, gf_error *error)
{
    const size_t start = file->size;
    return gf_png_begin_chunk(file, type, error) && gf_append_span(file, data, error) &&
           gf_png_end_chunk(file, start, error);
}
