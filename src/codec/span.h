/* Bytes that belong to someone else, and the numbers that files keep in them. */
#ifndef GF_SPAN_H
#define GF_SPAN_H

#include <string.h>

#include "base/bytes.h"

typedef struct {
    const uint8_t *data;
    size_t size;
} gf_span;

/* A string literal, which may hold NULs, without its final one. */
#define GF_LITERAL(text) ((gf_span){(const uint8_t *)(text), sizeof(text) - 1})

static inline gf_span gf_span_of(const gf_bytes *bytes)
{
    return (gf_span){bytes->data, bytes->size};
}

static inline gf_span gf_span_of_text(const char *text)
{
    return (gf_span){(const uint8_t *)text, strlen(text)};
}

/* What is left after `count` bytes: nothing, if there are no more. */
static inline gf_span gf_span_after(gf_span span, size_t count)
{
    return count < span.size ? (gf_span){span.data + count, span.size - count}
                             : (gf_span){span.data, 0};
}

static inline gf_span gf_span_first(gf_span span, size_t count)
{
    return (gf_span){span.data, count < span.size ? count : span.size};
}

static inline bool gf_span_starts(gf_span span, gf_span prefix)
{
    return span.size >= prefix.size &&
           (prefix.size == 0 || memcmp(span.data, prefix.data, prefix.size) == 0);
}

static inline bool gf_span_equals(gf_span a, gf_span b)
{
    return a.size == b.size && gf_span_starts(a, b);
}

/* Takes `prefix` off the front, if it is there. */
static inline bool gf_span_take(gf_span *span, gf_span prefix)
{
    if (!gf_span_starts(*span, prefix))
        return false;
    *span = gf_span_after(*span, prefix.size);
    return true;
}

/* Where `wanted` first occurs, or the span's size. */
static inline size_t gf_span_find(gf_span span, gf_span wanted)
{
    if (span.size == 0)
        return 0;
    /* ASan's memmem checks the whole span each time, which would make splitting quadratic. */
    const uint8_t *found = wanted.size == 1
                               ? memchr(span.data, wanted.data[0], span.size)
                               : memmem(span.data, span.size, wanted.data, wanted.size);
    return found ? (size_t)(found - span.data) : span.size;
}

static inline bool gf_span_contains(gf_span span, gf_span wanted)
{
    return gf_span_find(span, wanted) < span.size;
}

/* Takes off and returns what precedes `separator`, which goes too. */
static inline gf_span gf_span_split(gf_span *span, gf_span separator)
{
    const gf_span field = gf_span_first(*span, gf_span_find(*span, separator));
    *span = gf_span_after(*span, field.size + separator.size);
    return field;
}

static inline bool gf_append_span(gf_bytes *bytes, gf_span span, gf_error *error)
{
    return gf_bytes_append(bytes, span.data, span.size, error);
}

static inline bool gf_append_zeros(gf_bytes *bytes, size_t count, gf_error *error)
{
    if (count == 0 || !gf_bytes_reserve(bytes, count, error))
        return count == 0;
    memset(bytes->data + bytes->size, 0, count);
    bytes->size += count;
    return true;
}

static inline bool gf_is_space(int c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline gf_span gf_span_trim(gf_span text)
{
    while (text.size && gf_is_space(text.data[0]))
        text = gf_span_after(text, 1);
    while (text.size && gf_is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

static inline bool gf_is_ascii(gf_span span)
{
    for (size_t i = 0; i < span.size; i++)
        if (span.data[i] >= 0x80)
            return false;
    return true;
}

/* How many of the bytes are not of a kind that writers fill space with. */
static inline size_t gf_count_unpadded(gf_span span)
{
    size_t count = 0;
    for (size_t i = 0; i < span.size; i++)
        count += span.data[i] != 0 && span.data[i] != 0xFF && !gf_is_space(span.data[i]);
    return count;
}

static inline void gf_swap_bytes(uint8_t *one, uint8_t *other, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        const uint8_t byte = one[i];
        one[i] = other[i];
        other[i] = byte;
    }
}

static inline uint32_t gf_load_be16(const uint8_t *at)
{
    return (uint32_t)at[0] << 8 | at[1];
}

static inline uint32_t gf_load_be32(const uint8_t *at)
{
    return gf_load_be16(at) << 16 | gf_load_be16(at + 2);
}

static inline uint32_t gf_load_le16(const uint8_t *at)
{
    return (uint32_t)at[1] << 8 | at[0];
}

static inline uint32_t gf_load_le32(const uint8_t *at)
{
    return gf_load_le16(at + 2) << 16 | gf_load_le16(at);
}

static inline uint64_t gf_load_le64(const uint8_t *at)
{
    return (uint64_t)gf_load_le32(at + 4) << 32 | gf_load_le32(at);
}

static inline void gf_store_be16(uint8_t *at, uint32_t value)
{
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

static inline void gf_store_be32(uint8_t *at, uint32_t value)
{
    gf_store_be16(at, value >> 16);
    gf_store_be16(at + 2, value);
}

static inline void gf_store_le32(uint8_t *at, uint32_t value)
{
    gf_store_be32(at, __builtin_bswap32(value));
}

#endif
