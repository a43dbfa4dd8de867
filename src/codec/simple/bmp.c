/* stb misreads several versions of BMP's header, and knows no run-length coding. So it is given a
 * header that it gets right, with a full palette, followed by plain rows. */
#include <stdlib.h>

#include "base/integers.h"
#include "codec/output.h"
#include "codec/simple/bitmap.h"
#include "codec/stb.h"

/* Offsets in the file. */
enum {
    PIXELS = 10,
    HEADER = 14,
    WIDTH = 18,
    HEIGHT = 22,
    PLANES = 26,
    BITS = 28,
    COMPRESSION = 30,
    RESOLUTION = 38,
    MASKS = 54,
    ALPHA_MASK = 66,
    COLOUR_SPACE = 70,
    PROFILE = 126,
};

/* The header's size tells its version. */
enum {
    OS2 = 12,
    V1 = 40,
    V3 = 56,
    V4 = 108,
    V5 = 124,
};

enum {
    PLAIN,
    RUNS_OF_8_BITS,
    RUNS_OF_4_BITS,
    MASKED,
};

typedef struct {
    uint32_t version;
    int64_t height; /* negative if the rows run from the top */
    uint32_t bits;
    uint32_t compression;
    size_t start; /* of the pixels */
} bmp_reader;

static bool has_runs(const bmp_reader *self)
{
    return self->compression == RUNS_OF_8_BITS || self->compression == RUNS_OF_4_BITS;
}

/* Into a byte a pixel. Those that the file skips get the first colour. */
static bool expand_runs(gf_span runs, bool nibbles, const gf_layout *layout, gf_bytes *rows,
                        gf_error *error)
{
    enum {
        END_OF_ROW,
        END_OF_IMAGE,
        SKIP,
    };
    const size_t stride = gf_round_up((size_t)layout->width, 4), height = (size_t)layout->height;
    if (!gf_bytes_reserve(rows, stride * height, error))
        return false;
    rows->size = stride * height;
    memset(rows->data, 0, rows->size);
    for (size_t x = 0, y = 0; y < height;) {
        if (runs.size < 2)
            return gf_fail_cut_short(error);
        const size_t repeats = runs.data[0], code = runs.data[1];
        const size_t listed = repeats || code <= SKIP ? 0 : code;
        const size_t size =
            !repeats && code == SKIP ? 4 : 2 + gf_divide_up(listed, nibbles ? 4 : 2) * 2;
        if (runs.size < size)
            return gf_fail_cut_short(error);
        for (size_t i = 0; i < repeats + listed && x < stride; i++, x++) {
            const uint8_t byte = runs.data[repeats ? 1 : 2 + (nibbles ? i / 2 : i)];
            rows->data[y * stride + x] = !nibbles ? byte : i % 2 ? byte % 16 : byte / 16;
        }
        if (!repeats && code <= SKIP) {
            x = code == SKIP ? x + runs.data[2] : 0;
            y += code == SKIP ? runs.data[3] : code == END_OF_ROW ? 1 : height;
        }
        runs = gf_span_after(runs, size);
    }
    return true;
}

/* Returns the size. */
static size_t rebuild_header(const gf_reader *reader, uint8_t header[HEADER + V4 + 256 * 4])
{
    const bmp_reader *self = reader->state;
    const gf_span old = gf_span_first(gf_input_peek(&reader->input), self->start);
    const size_t size = HEADER + V4 + (self->bits <= 8 ? 256 * 4 : 0);
    memcpy(header, old.data, PIXELS);
    gf_store_le32(header + PIXELS, (uint32_t)size);
    header[HEADER] = V4;
    gf_store_le32(header + WIDTH, (uint32_t)reader->stored.width);
    gf_store_le32(header + HEIGHT, (uint32_t)self->height);
    header[PLANES] = 1;
    header[BITS] = (uint8_t)(has_runs(self) ? 8 : self->bits);
    if (self->compression == MASKED) {
        header[COMPRESSION] = MASKED;
        memcpy(header + MASKS, old.data + MASKS, self->version >= V3 ? 16 : 12);
    }
    gf_span palette = gf_span_after(old, HEADER + self->version);
    for (size_t at = HEADER + V4; at < size && palette.size >= 3; at += 4) {
        memcpy(header + at, palette.data, 3);
        palette = gf_span_after(palette, self->version == OS2 ? 3 : 4);
    }
    return size;
}

static bool decode(gf_reader *reader, uint8_t **pixels, gf_error *error)
{
    const bmp_reader *self = reader->state;
    if (!gf_bitmap_load(reader, error) || !gf_input_need(&reader->input, self->start, error))
        return false;
    uint8_t bytes[HEADER + V4 + 256 * 4] = {0};
    const gf_span header = {bytes, rebuild_header(reader, bytes)};
    const gf_span rows = gf_span_after(gf_input_peek(&reader->input), self->start);
    gf_bytes expanded = {0};
    const bool ok = (!has_runs(self) ||
                     expand_runs(rows, self->bits == 4, &reader->stored, &expanded, error)) &&
                    gf_stb_decode(header, has_runs(self) ? gf_span_of(&expanded) : rows,
                                  &reader->stored, pixels, error);
    gf_bytes_free(&expanded);
    gf_input_close(&reader->input);
    return ok;
}

static bool read_profile(gf_reader *reader, size_t offset, size_t size, gf_error *error)
{
    gf_input ahead = gf_input_fork(&reader->input);
    gf_span profile = gf_span_after(gf_input_peek(&reader->input), offset);
    bool ok = true;
    if (reader->input.seekable) {
        gf_input_seek(&ahead, gf_input_tell(&ahead) + offset);
        ok = gf_input_fill(&ahead, gf_min_size(size, GF_METADATA_LIMIT + 1), error);
        profile = gf_input_peek(&ahead);
    }
    profile = gf_span_first(profile, size);
    ok = ok && gf_metadata_charge(&reader->metadata, profile.size, error) &&
         gf_metadata_set(&reader->metadata, GF_PART_ICC, profile, error);
    gf_input_close(&ahead);
    return ok;
}

static bool read_metadata(gf_reader *reader, uint32_t version, gf_error *error)
{
    const gf_span file = gf_input_peek(&reader->input);
    if (version < V1)
        return true;
    const uint32_t x = gf_load_le32(file.data + RESOLUTION);
    const uint32_t y = gf_load_le32(file.data + RESOLUTION + 4);
    if (x && y && x <= INT32_MAX && y <= INT32_MAX)
        reader->metadata.resolution = (gf_resolution){GF_RESOLUTION_METRE, x, y};
    if (version < V5 || memcmp(file.data + COLOUR_SPACE, "DEBM", 4) != 0)
        return true;
    return read_profile(reader, HEADER + (size_t)gf_load_le32(file.data + PROFILE),
                        gf_load_le32(file.data + PROFILE + 4), error);
}

static bool makes_sense(const bmp_reader *self)
{
    const uint32_t bits = self->bits;
    if (self->start < HEADER + self->version)
        return false;
    switch (self->compression) {
    case PLAIN:
        return bits == 1 || bits == 4 || (bits && bits <= 32 && bits % 8 == 0);
    case RUNS_OF_8_BITS:
        return bits == 8;
    case RUNS_OF_4_BITS:
        return bits == 4;
    default:
        return self->compression == MASKED && (bits == 16 || bits == 32) &&
               self->start >= ALPHA_MASK;
    }
}

bool gf_bmp_open_reader(gf_reader *reader, gf_error *error)
{
    static const gf_decoder DECODER = {.read_whole = decode};
    gf_input *input = &reader->input;
    bmp_reader *self = gf_reader_attach(reader, &DECODER, sizeof *self, error);
    if (!self || !gf_input_need(input, WIDTH, error))
        return false;
    self->version = gf_load_le32(gf_input_peek(input).data + HEADER);
    const bool old = self->version == OS2;
    if (!old && (self->version < V1 || self->version > V5))
        return gf_fail_damaged(error, "BMP", "its header is of no known version");
    if (!gf_input_need(input, HEADER + self->version, error))
        return false;
    const uint8_t *file = gf_input_peek(input).data;
    self->height = (int32_t)(old ? gf_load_le16(file + WIDTH + 2) : gf_load_le32(file + HEIGHT));
    self->bits = gf_load_le16(file + (old ? WIDTH + 6 : BITS));
    self->compression = old ? PLAIN : gf_load_le32(file + COMPRESSION);
    self->start = gf_load_le32(file + PIXELS);
    if (!makes_sense(self))
        return gf_fail(error, GF_ERROR_INPUT,
                       "damaged or unsupported BMP (%u bits, compression %u)", self->bits,
                       self->compression);
    /* stb takes the spare byte of plain 32-bit pixels for alpha, unless it is zero throughout. */
    const bool alpha = self->compression == MASKED
                           ? self->version >= V3 && gf_load_le32(file + ALPHA_MASK)
                           : self->bits == 32;
    const gf_layout shape = {.channels = 3 + alpha, .has_alpha = alpha, .sample = GF_U8};
    const uint64_t width = (old ? gf_load_le16 : gf_load_le32)(file + WIDTH);
    const uint64_t height = (uint64_t)llabs(self->height);
    reader->info.memory = has_runs(self) ? (size_t)(width * height) : 0;
    return gf_reader_set_layout(reader, width, height, shape, error) &&
           gf_bitmap_measure(reader,
                             self->start + (has_runs(self) ? 0 : width * height * self->bits / 8),
                             error) &&
           read_metadata(reader, self->version, error);
}

bool gf_bmp_write(gf_writer *writer, gf_bytes *file, gf_error *error)
{
    const gf_resolution resolution = gf_metadata_metric_resolution(&writer->metadata);
    if (resolution.unit == GF_RESOLUTION_METRE) {
        gf_store_le32(file->data + RESOLUTION, resolution.x);
        gf_store_le32(file->data + RESOLUTION + 4, resolution.y);
    }
    gf_metadata_lose(&writer->metadata, GF_PART_COMMENTS);
    return gf_output_write(writer->descriptor, gf_span_of(file), error);
}
