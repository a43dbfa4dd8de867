#include "jpeg/stuffing.h"

#include <string.h>

size_t gf_jpeg_unstuff(const uint8_t **from, const uint8_t *end, uint8_t *to)
{
    const uint8_t *next = *from;
    size_t size = 0;
    while (next < end) {
        const uint8_t *special = memchr(next, 0xFF, (size_t)(end - next));
        const size_t plain = (size_t)((special ? special : end) - next);
        memmove(to + size, next, plain);
        size += plain;
        next += plain;
        if (end - next < 2 || next[1] != 0)
            break;
        to[size++] = 0xFF;
        next += 2;
    }
    *from = next;
    return size;
}

size_t gf_jpeg_stuff(const uint8_t *from, size_t size, uint8_t *to)
{
    uint8_t *next = to;
    for (const uint8_t *end = from + size; from < end;) {
        const uint8_t *special = memchr(from, 0xFF, (size_t)(end - from));
        const size_t run = (size_t)((special ? special + 1 : end) - from);
        memcpy(next, from, run);
        from += run;
        next += run;
        if (special)
            *next++ = 0;
    }
    return (size_t)(next - to);
}
