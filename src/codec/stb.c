#include "codec/stb.h"

#include <errno.h>
#include <stdlib.h>

#include "base/integers.h"
#include "codec/input.h"
#include "codec/stb_library.h"

bool gf_stb_check_size(const gf_layout *layout, const char *what, gf_error *error)
{
    const uint64_t size = (uint64_t)gf_row_size(layout) * (uint64_t)layout->height;
    return (size <= 1U << 30 && gf_max(layout->width, layout->height) <= 1 << 24) ||
           gf_fail(error, GF_ERROR_LIMIT, "%d x %d pixels is over the limit for %s (1 GiB)",
                   layout->width, layout->height, what);
}

typedef struct {
    gf_span parts[2];
    const char *stb_buffer;
    bool overrun;
} memory_file;

static size_t take(memory_file *file, char *data, size_t size)
{
    size_t taken = 0;
    for (size_t i = 0; i < GF_COUNT_OF(file->parts); i++) {
        const gf_span piece = gf_span_first(file->parts[i], size - taken);
        if (data && piece.size)
            memcpy(data + taken, piece.data, piece.size);
        file->parts[i] = gf_span_after(file->parts[i], piece.size);
        taken += piece.size;
    }
    return taken;
}

static int read_memory(void *context, char *data, int size)
{
    /* stb fills its own buffer first, and again only when it needs one more byte. Any other read is
     * for bytes that it needs all of. */
    memory_file *file = context;
    if (!file->stb_buffer)
        file->stb_buffer = data;
    const int taken = (int)take(file, data, (size_t)size);
    file->overrun |= taken < (data == file->stb_buffer ? 1 : size);
    return taken;
}

static void skip_memory(void *context, int size)
{
    take(context, NULL, (size_t)gf_max(size, 0));
}

static int memory_at_end(void *context)
{
    const memory_file *file = context;
    return file->parts[0].size == 0 && file->parts[1].size == 0;
}

bool gf_stb_decode(gf_span head, gf_span body, const gf_layout *layout, uint8_t **pixels,
                   gf_error *error)
{
    memory_file file = {.parts = {head, body}};
    const gf_stb_input input = {read_memory, skip_memory, memory_at_end, &file};
    gf_layout found = *layout;
    errno = 0;
    uint8_t *decoded = gf_stb_load(&input, &found);
    /* stb does not give a reason for every allocation that fails. */
    if (!decoded && errno == ENOMEM)
        return gf_fail_memory(error);
    if (decoded && !file.overrun && found.width == layout->width &&
        found.height == layout->height) {
        *pixels = decoded;
        return true;
    }
    const char *reason = decoded ? "contradictory sizes" : gf_stb_failure();
    free(decoded);
    if (file.overrun)
        return gf_fail_cut_short(error);
    if (strcmp(reason, "outofmem") == 0)
        return gf_fail_memory(error);
    return gf_fail(error, GF_ERROR_INPUT, "damaged or unsupported image (stb says: %s)", reason);
}

typedef struct {
    gf_bytes *file;
    gf_error *error;
    bool ok;
} collector;

static void collect(void *context, void *data, int size)
{
    collector *self = context;
    self->ok = self->ok && gf_bytes_append(self->file, data, (size_t)size, self->error);
}

bool gf_stb_encode(const gf_image *image, gf_format format, int quality, gf_bytes *file,
                   gf_error *error)
{
    collector self = {file, error, true};
    if (!gf_stb_save(image, format, quality, collect, &self))
        return gf_fail(error, GF_ERROR_ARGUMENT, "stb cannot encode this image");
    return self.ok;
}
