/* A growing buffer. All zeros is an empty one. */
#ifndef GF_BYTES_H
#define GF_BYTES_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    uint8_t *data;
    size_t size;
    size_t capacity;
} gf_bytes;

/* Makes room for `extra` bytes after `size`. */
bool gf_bytes_reserve(gf_bytes *bytes, size_t extra, gf_error *error);
bool gf_bytes_append(gf_bytes *bytes, const void *data, size_t size, gf_error *error);

/* Appends text, and leaves a NUL after it that `size` does not count. */
bool gf_bytes_printf(gf_bytes *bytes, gf_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* For strings one after another, each with its NUL: the one after `previous`, which is NULL for
 * the first. NULL after the last. */
const char *gf_next_string(const gf_bytes *strings, const char *previous);

void gf_bytes_free(gf_bytes *bytes);

#endif
