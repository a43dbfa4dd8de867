/* The directories of tags that EXIF and the multi-picture format are made of. Reading out of
 * bounds gives zero, and zero is no valid offset, so damage only makes things absent. */
#ifndef GF_TIFF_H
#define GF_TIFF_H

#include "codec/span.h"

enum {
    GF_TIFF_HEADER_SIZE = 8,
    GF_TIFF_ENTRY_SIZE = 12,
    /* Offsets in an entry. */
    GF_TIFF_TYPE = 2,
    GF_TIFF_COUNT = 4,
    GF_TIFF_VALUE = 8,
    /* Types. */
    GF_TIFF_SHORT = 3,
    GF_TIFF_LONG = 4,
    GF_TIFF_RATIONAL = 5,
};

static inline bool gf_tiff_is_valid(gf_span tiff)
{
    return tiff.size >= GF_TIFF_HEADER_SIZE &&
           (gf_span_starts(tiff, GF_LITERAL("II*\0")) || gf_span_starts(tiff, GF_LITERAL("MM\0*")));
}

static inline uint32_t gf_tiff_u16(gf_span tiff, size_t at)
{
    if (gf_span_after(tiff, at).size < 2)
        return 0;
    return tiff.data[0] == 'M' ? gf_load_be16(tiff.data + at) : gf_load_le16(tiff.data + at);
}

static inline uint32_t gf_tiff_u32(gf_span tiff, size_t at)
{
    if (gf_span_after(tiff, at).size < 4)
        return 0;
    return tiff.data[0] == 'M' ? gf_load_be32(tiff.data + at) : gf_load_le32(tiff.data + at);
}

static inline size_t gf_tiff_first_directory(gf_span tiff)
{
    return gf_tiff_is_valid(tiff) ? gf_tiff_u32(tiff, 4) : 0;
}

/* Where the entries end and the offset of the next directory stands. */
static inline size_t gf_tiff_directory_end(gf_span tiff, size_t directory)
{
    return directory + 2 + (size_t)gf_tiff_u16(tiff, directory) * GF_TIFF_ENTRY_SIZE;
}

/* The offset of a tag's entry, all of which is in bounds. */
static inline size_t gf_tiff_find(gf_span tiff, size_t directory, uint32_t tag)
{
    if (directory < GF_TIFF_HEADER_SIZE || directory >= tiff.size)
        return 0;
    const size_t end = gf_span_first(tiff, gf_tiff_directory_end(tiff, directory)).size;
    for (size_t at = directory + 2; at + GF_TIFF_ENTRY_SIZE <= end; at += GF_TIFF_ENTRY_SIZE)
        if (gf_tiff_u16(tiff, at) == tag)
            return at;
    return 0;
}

/* The number that an entry holds, or the offset of a value too long for it. */
static inline uint32_t gf_tiff_value(gf_span tiff, size_t directory, uint32_t tag)
{
    const size_t entry = gf_tiff_find(tiff, directory, tag);
    if (!entry)
        return 0;
    return gf_tiff_u16(tiff, entry + GF_TIFF_TYPE) == GF_TIFF_SHORT
               ? gf_tiff_u16(tiff, entry + GF_TIFF_VALUE)
               : gf_tiff_u32(tiff, entry + GF_TIFF_VALUE);
}

/* 0 for a type that is unknown. */
static inline size_t gf_tiff_type_size(uint32_t type)
{
    static const uint8_t SIZES[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    return type < sizeof SIZES ? SIZES[type] : 0;
}

/* As much of an entry's items as is in bounds. */
static inline gf_span gf_tiff_items(gf_span tiff, size_t entry)
{
    const size_t size = entry ? gf_tiff_u32(tiff, entry + GF_TIFF_COUNT) *
                                    gf_tiff_type_size(gf_tiff_u16(tiff, entry + GF_TIFF_TYPE))
                              : 0;
    const size_t at = size <= 4 ? entry + GF_TIFF_VALUE : gf_tiff_u32(tiff, entry + GF_TIFF_VALUE);
    return gf_span_first(gf_span_after(tiff, at), size);
}

static inline gf_span gf_tiff_bytes(gf_span tiff, size_t directory, uint32_t tag)
{
    return gf_tiff_items(tiff, gf_tiff_find(tiff, directory, tag));
}

/* Stores a number of `size` bytes, which must be in bounds. */
static inline void gf_tiff_store(gf_bytes *tiff, size_t at, size_t size, uint32_t value)
{
    for (size_t i = 0; i < size; i++, value >>= 8)
        tiff->data[at + (tiff->data[0] == 'M' ? size - 1 - i : i)] = (uint8_t)value;
}

static inline void gf_tiff_blank(gf_bytes *exif, gf_span part)
{
    /* The header stays, since it says how everything else is read. */
    if (part.size && part.data >= exif->data + GF_TIFF_HEADER_SIZE)
        memset(exif->data + (part.data - exif->data), 0, part.size);
}

enum {
    GF_TAG_EXIF_DIRECTORY = 0x8769
};

static inline size_t gf_exif_directory(gf_span tiff)
{
    return gf_tiff_value(tiff, gf_tiff_first_directory(tiff), GF_TAG_EXIF_DIRECTORY);
}

#endif
