#include "base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"

bool gf_bytes_reserve(gf_bytes *bytes, size_t extra, gf_error *error)
{
    if (bytes->data && extra <= bytes->capacity - bytes->size)
        return true;
    if (extra > SIZE_MAX / 2 - bytes->size)
        return gf_fail_memory(error);
    const size_t capacity = gf_max_size(bytes->size + extra, bytes->capacity / 2 * 3 + 64);
    uint8_t *data = realloc(bytes->data, capacity);
    if (!data)
        return gf_fail_memory(error);
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

bool gf_bytes_append(gf_bytes *bytes, const void *data, size_t size, gf_error *error)
{
    if (size == 0)
        return true;
    if (!gf_bytes_reserve(bytes, size, error))
        return false;
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    return true;
}

bool gf_bytes_printf(gf_bytes *bytes, gf_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        return gf_fail_memory(error);
    if (!gf_bytes_reserve(bytes, (size_t)length + 1, error))
        return false;
    va_start(arguments, format);
    vsnprintf((char *)bytes->data + bytes->size, (size_t)length + 1, format, arguments);
    va_end(arguments);
    bytes->size += (size_t)length;
    return true;
}

const char *gf_next_string(const gf_bytes *strings, const char *previous)
{
    const char *first = (const char *)strings->data;
    const size_t offset = previous ? (size_t)(previous - first) + strlen(previous) + 1 : 0;
    return offset < strings->size ? first + offset : NULL;
}

void gf_bytes_free(gf_bytes *bytes)
{
    free(bytes->data);
    *bytes = (gf_bytes){0};
}
