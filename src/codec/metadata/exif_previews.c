/* The small copies of a photo in its EXIF, which would still show it unfiltered. */
#include "base/integers.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/preview.h"
#include "codec/metadata/tiff.h"

enum {
    TAG_STRIP_OFFSETS = 0x0111,
    TAG_STRIP_SIZES = 0x0117,
    TAG_THUMBNAIL_OFFSET = 0x0201,
    TAG_THUMBNAIL_SIZE = 0x0202,
    TAG_WINDOWS_THUMBNAIL = 0x501B,
    TAG_MAKER_NOTE = 0x927C,
    MOST_DIRECTORIES = 8,
    MOST_STRIPS = 1024,
};

/* Zeroes a range, and cuts it off if only padding follows. */
static void erase(gf_bytes *exif, size_t start, size_t size)
{
    if (start < GF_TIFF_HEADER_SIZE || start >= exif->size || size == 0)
        return;
    size_t end = start + gf_min_size(size, exif->size - start);
    memset(exif->data + start, 0, end - start);
    while (end < exif->size && (exif->data[end] == 0 || exif->data[end] == 0xFF))
        end++;
    /* Zeros after the range could be some tag's value, unless the range is a picture. */
    if (end == exif->size && size > 64)
        exif->size = start;
}

/* Item `index` of an entry's list of numbers. */
static uint32_t list_item(gf_span tiff, size_t entry, size_t index)
{
    const size_t width = gf_tiff_u16(tiff, entry + GF_TIFF_TYPE) == GF_TIFF_SHORT ? 2 : 4;
    const bool inside = gf_tiff_u32(tiff, entry + GF_TIFF_COUNT) <= 4 / width;
    const size_t list = inside ? entry + GF_TIFF_VALUE : gf_tiff_u32(tiff, entry + GF_TIFF_VALUE);
    return width == 2 ? gf_tiff_u16(tiff, list + 2 * index) : gf_tiff_u32(tiff, list + 4 * index);
}

static void erase_pieces(gf_bytes *exif, size_t directory, uint32_t offsets_tag, uint32_t sizes_tag)
{
    const gf_span tiff = gf_span_of(exif);
    const size_t offsets = gf_tiff_find(tiff, directory, offsets_tag);
    const size_t sizes = gf_tiff_find(tiff, directory, sizes_tag);
    if (!offsets || !sizes)
        return;
    for (size_t i = gf_min_size(gf_tiff_u32(tiff, offsets + GF_TIFF_COUNT), MOST_STRIPS); i--;) {
        /* A picture follows its directory; an offset before that is stale, and points at tags. */
        const size_t start = list_item(tiff, offsets, i);
        if (start > directory)
            erase(exif, start, list_item(tiff, sizes, i));
    }
}

/* Every directory after the first describes a thumbnail. */
static void remove_thumbnails(gf_bytes *exif)
{
    const gf_span tiff = gf_span_of(exif);
    const size_t first = gf_tiff_first_directory(tiff);
    const size_t link = gf_tiff_directory_end(tiff, first);
    size_t directory = first ? gf_tiff_u32(tiff, link) : 0;
    if (directory)
        memset(exif->data + link, 0, 4);
    for (int i = 0; i < MOST_DIRECTORIES && directory && directory != first; i++) {
        erase_pieces(exif, directory, TAG_THUMBNAIL_OFFSET, TAG_THUMBNAIL_SIZE);
        erase_pieces(exif, directory, TAG_STRIP_OFFSETS, TAG_STRIP_SIZES);
        directory = gf_tiff_u32(tiff, gf_tiff_directory_end(tiff, directory));
    }
}

/* If the bytes at `at` are an entry that points to a picture, returns the entry with its size. */
static size_t find_sizes(gf_span tiff, size_t at)
{
    const uint32_t tag = gf_tiff_u16(tiff, at);
    if ((tag != TAG_THUMBNAIL_OFFSET && tag != TAG_STRIP_OFFSETS) ||
        gf_tiff_u16(tiff, at + GF_TIFF_TYPE) != GF_TIFF_LONG)
        return 0;
    const uint32_t partner = tag == TAG_STRIP_OFFSETS ? TAG_STRIP_SIZES : TAG_THUMBNAIL_SIZE;
    /* Entries are sorted, so there can be no more between the two than there are tags. */
    for (size_t entry = at, i = tag; i < partner; i++) {
        entry += GF_TIFF_ENTRY_SIZE;
        if (gf_tiff_u16(tiff, entry) == partner &&
            gf_tiff_u32(tiff, entry + GF_TIFF_COUNT) == gf_tiff_u32(tiff, at + GF_TIFF_COUNT))
            return entry;
    }
    return 0;
}

/* Blanks what the standard pairs of tags point to, whatever its format, from any directory that
 * lies in `range`. Only a maker knows where its directories start, so the search is for the entries
 * themselves. Offsets count from `origin`, and must lead to later bytes of the range. */
static bool blank_pointed_pictures(gf_bytes *exif, gf_span tiff, gf_span range, size_t origin)
{
    enum {
        SMALLEST_PIECE = 16
    };
    const size_t start = (size_t)(range.data - tiff.data), end = start + range.size;
    size_t budget = MOST_STRIPS;
    bool found = false;
    for (size_t at = start; at < end && budget; at++) {
        const size_t sizes = find_sizes(tiff, at);
        const size_t count = sizes ? gf_tiff_u32(tiff, at + GF_TIFF_COUNT) : 0;
        for (size_t i = 0; i < count && budget; i++, budget--) {
            const size_t offset = origin + list_item(tiff, at, i), size = list_item(tiff, sizes, i);
            if (offset > sizes && offset < end && size >= SMALLEST_PIECE && size <= end - offset) {
                gf_tiff_blank(exif, (gf_span){tiff.data + offset, size});
                found = true;
            }
        }
    }
    return found;
}

/* A maker note's offsets count from a header inside it, from EXIF's header, or from its start. */
static void blank_maker_previews(gf_bytes *exif)
{
    enum {
        LONGEST_LABEL = 32
    };
    const gf_span tiff = gf_span_of(exif);
    const gf_span note = gf_tiff_bytes(tiff, gf_exif_directory(tiff), TAG_MAKER_NOTE);
    for (size_t label = 0; label <= LONGEST_LABEL; label++) {
        const gf_span inner = gf_span_after(note, label);
        if (gf_tiff_is_valid(inner)) {
            blank_pointed_pictures(exif, inner, inner, 0);
            return;
        }
    }
    if (note.size && !blank_pointed_pictures(exif, tiff, note, 0))
        blank_pointed_pictures(exif, tiff, note, (size_t)(note.data - tiff.data));
}

void gf_exif_remove_previews(gf_bytes *exif)
{
    /* First those among the tags, which keep their length. */
    const gf_span tiff = gf_span_of(exif);
    blank_maker_previews(exif);
    gf_tiff_blank(exif, gf_tiff_bytes(tiff, gf_tiff_first_directory(tiff), TAG_WINDOWS_THUMBNAIL));
    gf_blank_pictures(exif);
    remove_thumbnails(exif);
}
