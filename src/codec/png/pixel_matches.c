#include "codec/png/pixel_matches.h"

#include "base/inline.h"
#include "base/integers.h"

enum {
    HASH_BITS = 12,
    LOOKUPS_AT_ONCE = GF_LEAST_MATCHED_WIDTH,
};

typedef struct {
    union {
        uint32_t narrow[1 << HASH_BITS];
        uint64_t wide[1 << HASH_BITS];
    } last_seen;
    uint16_t distances[];
} matcher;

/* From further away, an 8-bit pixel takes as many bits as its bytes do. */
GF_ALWAYS_INLINE uint32_t furthest_match(size_t pixel)
{
    return pixel == GF_DEEP_BYTES ? GF_DEFLATE_WINDOW : 4096;
}

/* Multiplying by an odd number mixes a pixel's bits and loses none, and the factor's shift pushes
 * out the bytes after it. So equal hashes are equal pixels. */
GF_ALWAYS_INLINE uint64_t hash_of(const uint8_t *bytes, size_t pixel)
{
    const size_t spare = 64 - 8 * pixel;
    return gf_load_le64(bytes) * ((0x9E3779B97F4A7C15U >> spare | 1) << spare);
}

/* The top of a hash picks an entry, which holds the rest of it above the place; that has 20 bits or
 * more. So two entries differ by little only if their pixels are equal, and then by the distance.
 */
GF_ALWAYS_INLINE uint32_t replace_entry(matcher *self, uint64_t hash, uint32_t place, size_t pixel)
{
    const size_t index = hash >> (64 - HASH_BITS);
    if (pixel == GF_RGB_BYTES) {
        const uint32_t fresh = (uint32_t)(hash >> (32 - HASH_BITS)) + place;
        const uint32_t difference = fresh - self->last_seen.narrow[index];
        self->last_seen.narrow[index] = fresh;
        return difference;
    }
    const uint64_t fresh = (hash << HASH_BITS) + place;
    const uint64_t difference = fresh - self->last_seen.wide[index];
    self->last_seen.wide[index] = fresh;
    return (uint32_t)(difference < UINT32_MAX ? difference : UINT32_MAX);
}

/* A step's hashes come first, so that no load waits for a store's address. A row's last step may
 * run into the next row. That enters bytes which really are there, so a match with them holds. */
GF_ALWAYS_INLINE void match_group(matcher *self, const gf_filtered_rows *rows, const uint8_t *bytes,
                                  size_t count, size_t pixel, uint16_t *distances)
{
    uint32_t differences[GF_LARGEST_GROUP];
    /* An empty entry is too far. */
    uint32_t place = GF_DEFLATE_WINDOW + (uint32_t)(bytes - rows->bytes.data);
    for (size_t first = 0; first < count; first += LOOKUPS_AT_ONCE) {
        uint64_t hashes[LOOKUPS_AT_ONCE];
#pragma GCC unroll 8
        for (size_t i = 0; i < LOOKUPS_AT_ONCE; i++)
            hashes[i] = hash_of(bytes + pixel * (first + i), pixel);
#pragma GCC unroll 8
        for (size_t i = 0; i < LOOKUPS_AT_ONCE; i++, place += (uint32_t)pixel)
            differences[first + i] = replace_entry(self, hashes[i], place, pixel);
    }
    const uint32_t furthest = furthest_match(pixel);
    for (size_t i = 0; i < count; i++)
        distances[i] = (uint16_t)(differences[i] & -(uint32_t)(differences[i] <= furthest));
}

GF_ALWAYS_INLINE void match_rows(matcher *self, const gf_pixel_matches *matches, size_t pixel)
{
    const gf_filtered_rows rows = matches->rows;
    const size_t width = matches->width;
    memset(&self->last_seen, 0,
           pixel == GF_RGB_BYTES ? sizeof self->last_seen.narrow : sizeof self->last_seen.wide);
    for (size_t y = 0; y < matches->height; y++)
        for (size_t x = 0; x < width; x += GF_LARGEST_GROUP)
            match_group(self, &rows, gf_filtered_pixel(&rows, y, x),
                        gf_min_size(GF_LARGEST_GROUP, width - x), pixel,
                        self->distances + y * width + x);
}

bool gf_match_pixels(gf_filtered_rows rows, gf_bytes *memory, gf_pixel_matches *matches,
                     gf_error *error)
{
    const size_t width = (rows.stride - 1) / rows.pixel, height = rows.bytes.size / rows.stride;
    if (!gf_bytes_reserve(memory, sizeof(matcher) + (width * height + 1) * sizeof(uint16_t), error))
        return false;
    matcher *self = (matcher *)memory->data;
    *matches = (gf_pixel_matches){rows, width, height, self->distances, furthest_match(rows.pixel)};
    self->distances[width * height] = 0;
    /* A copy of the loops for each size. */
    if (rows.pixel == GF_RGB_BYTES)
        match_rows(self, matches, GF_RGB_BYTES);
    else if (rows.pixel == GF_RGBA_BYTES)
        match_rows(self, matches, GF_RGBA_BYTES);
    else
        match_rows(self, matches, GF_DEEP_BYTES);
    return true;
}

/* One match is nearly always shorter than two, however far it is. */
GF_ALWAYS_INLINE void prefer_pairs(uint16_t *distances, const uint16_t *of_pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t both;
        memcpy(&both, distances + 2 * i, sizeof both);
        const uint32_t pair = of_pairs[i];
        both = (both & -(uint32_t)(pair == 0)) | pair << 16 | pair;
        memcpy(distances + 2 * i, &both, sizeof both);
    }
}

/* Two pixels of RGB are as long as one of 16 bits, and are matched as that is. */
bool gf_match_pairs(gf_bytes *memory, gf_pixel_matches *matches)
{
    matcher *self = (matcher *)memory->data;
    const gf_filtered_rows rows = matches->rows;
    const size_t pairs = matches->width / 2;
    if (rows.pixel != GF_RGB_BYTES || pairs < GF_LEAST_MATCHED_WIDTH)
        return false;
    memset(&self->last_seen, 0, sizeof self->last_seen);
    for (size_t y = 0; y < matches->height; y++)
        for (size_t first = 0; first < pairs; first += GF_LARGEST_GROUP) {
            const size_t count = gf_min_size(GF_LARGEST_GROUP, pairs - first);
            uint16_t of_pairs[GF_LARGEST_GROUP];
            match_group(self, &rows, gf_filtered_pixel(&rows, y, 2 * first), count, GF_DEEP_BYTES,
                        of_pairs);
            prefer_pairs(self->distances + y * matches->width + 2 * first, of_pairs, count);
        }
    matches->furthest = furthest_match(GF_DEEP_BYTES);
    return true;
}
