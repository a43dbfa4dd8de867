#include "codec/metadata/exif.h"

#include "base/integers.h"
#include "codec/metadata/preview.h"
#include "codec/metadata/tiff.h"

enum {
    TAG_INTEROPERABILITY_INDEX = 0x0001,
    TAG_WIDTH = 0x0100,
    TAG_HEIGHT = 0x0101,
    TAG_STRIP_OFFSETS = 0x0111,
    TAG_ORIENTATION = 0x0112,
    TAG_STRIP_SIZES = 0x0117,
    TAG_X_RESOLUTION = 0x011A,
    TAG_Y_RESOLUTION = 0x011B,
    TAG_RESOLUTION_UNIT = 0x0128,
    TAG_THUMBNAIL_OFFSET = 0x0201,
    TAG_THUMBNAIL_SIZE = 0x0202,
    TAG_EXIF_DIRECTORY = 0x8769,
    TAG_CAPTURE_TIME = 0x9003,
    TAG_CAPTURE_FRACTION = 0x9291,
    TAG_COLOUR_SPACE = 0xA001,
    TAG_PIXEL_WIDTH = 0xA002,
    TAG_PIXEL_HEIGHT = 0xA003,
    TAG_INTEROPERABILITY_DIRECTORY = 0xA005,
    TYPE_TEXT = 2,
    MOST_DIRECTORIES = 8,
    MOST_STRIPS = 1024,
};

static size_t exif_directory(gf_span tiff)
{
    return gf_tiff_value(tiff, gf_tiff_first_directory(tiff), TAG_EXIF_DIRECTORY);
}

gf_orientation gf_exif_orientation(const gf_bytes *exif)
{
    const gf_span tiff = gf_span_of(exif);
    const uint32_t value = gf_tiff_value(tiff, gf_tiff_first_directory(tiff), TAG_ORIENTATION);
    return value >= 1 && value <= 8 ? (gf_orientation)value : GF_UPRIGHT;
}

static uint32_t rounded_fraction(gf_span tiff, uint32_t tag)
{
    const size_t at = gf_tiff_value(tiff, gf_tiff_first_directory(tiff), tag);
    const uint64_t divisor = at ? gf_tiff_u32(tiff, at + 4) : 0;
    return divisor ? (uint32_t)((gf_tiff_u32(tiff, at) + divisor / 2) / divisor) : 0;
}

gf_resolution gf_exif_resolution(const gf_bytes *exif)
{
    const gf_span tiff = gf_span_of(exif);
    const uint32_t unit = gf_tiff_value(tiff, gf_tiff_first_directory(tiff), TAG_RESOLUTION_UNIT);
    const uint32_t x = rounded_fraction(tiff, TAG_X_RESOLUTION);
    const uint32_t y = rounded_fraction(tiff, TAG_Y_RESOLUTION);
    if (!x || !y || (unit != 2 && unit != 3))
        return (gf_resolution){GF_RESOLUTION_NONE, 0, 0};
    return (gf_resolution){unit == 2 ? GF_RESOLUTION_INCH : GF_RESOLUTION_CENTIMETRE, x, y};
}

/* Copies the leading digits, colons and spaces, and returns the new length. */
static size_t append_time(gf_span time, char *text, size_t length, size_t size)
{
    for (size_t i = 0; i < time.size && length + 1 < size; i++) {
        if (!time.data[i] || !strchr("0123456789:-T ", time.data[i]))
            break;
        text[length++] = (char)time.data[i];
    }
    text[length] = '\0';
    return length;
}

void gf_exif_capture_time(const gf_bytes *exif, char *text, size_t size)
{
    const gf_span tiff = gf_span_of(exif);
    const size_t directory = exif_directory(tiff);
    const gf_span fraction = gf_tiff_bytes(tiff, directory, TAG_CAPTURE_FRACTION);
    size_t length = append_time(gf_tiff_bytes(tiff, directory, TAG_CAPTURE_TIME), text, 0, size);
    if (length && length + 2 < size && fraction.size && fraction.data[0] > ' ') {
        text[length++] = '.';
        append_time(fraction, text, length, size);
    }
}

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

void gf_exif_remove_previews(gf_bytes *exif)
{
    /* First those in maker notes, which keep their length. */
    for (gf_span rest = gf_span_of(exif), preview; (preview = gf_find_preview(rest)).size;) {
        const size_t start = (size_t)(preview.data - exif->data);
        memset(exif->data + start, 0, preview.size);
        rest = gf_span_after(gf_span_of(exif), start + preview.size);
    }
    remove_thumbnails(exif);
}

static void swap_values(gf_bytes *exif, size_t directory, uint32_t tag, uint32_t other_tag)
{
    const size_t entry = gf_tiff_find(gf_span_of(exif), directory, tag);
    const size_t other = gf_tiff_find(gf_span_of(exif), directory, other_tag);
    for (size_t i = GF_TIFF_TYPE; entry && other && i < GF_TIFF_ENTRY_SIZE; i++) {
        const uint8_t byte = exif->data[entry + i];
        exif->data[entry + i] = exif->data[other + i];
        exif->data[other + i] = byte;
    }
}

void gf_exif_turn_upright(gf_bytes *exif)
{
    const gf_orientation orientation = gf_exif_orientation(exif);
    if (orientation == GF_UPRIGHT)
        return;
    const gf_span tiff = gf_span_of(exif);
    const size_t first = gf_tiff_first_directory(tiff);
    /* In any type and byte order, the value is the first byte that is not zero. */
    uint8_t *value = exif->data + gf_tiff_find(tiff, first, TAG_ORIENTATION) + GF_TIFF_VALUE;
    while (!*value)
        value++;
    *value = GF_UPRIGHT;
    if (gf_orientation_swaps_axes(orientation)) {
        swap_values(exif, first, TAG_WIDTH, TAG_HEIGHT);
        swap_values(exif, first, TAG_X_RESOLUTION, TAG_Y_RESOLUTION);
        swap_values(exif, exif_directory(tiff), TAG_PIXEL_WIDTH, TAG_PIXEL_HEIGHT);
    }
}

typedef struct {
    uint32_t tag, type, count, value;
} tag_entry;

/* Lays out a directory at `at`, and returns where it ends. */
static uint32_t put_directory(uint8_t *tiff, uint32_t at, const tag_entry *entries, uint32_t count)
{
    gf_store_be16(tiff + at, count);
    at += 2;
    for (uint32_t i = 0; i < count; i++, at += GF_TIFF_ENTRY_SIZE) {
        const tag_entry *entry = &entries[i];
        gf_store_be16(tiff + at, entry->tag);
        gf_store_be16(tiff + at + GF_TIFF_TYPE, entry->type);
        gf_store_be32(tiff + at + GF_TIFF_COUNT, entry->count);
        gf_store_be32(tiff + at + GF_TIFF_VALUE,
                      entry->type == GF_TIFF_SHORT ? entry->value << 16 : entry->value);
    }
    return at + 4;
}

bool gf_exif_essentials(const gf_bytes *exif, gf_bytes *essentials, gf_error *error)
{
    /* Cameras mark Adobe RGB with this index alone, and embed no profile. */
    static const char ADOBE_RGB[] = "R03";
    const gf_span tiff = gf_span_of(exif);
    const size_t directory =
        gf_tiff_value(tiff, exif_directory(tiff), TAG_INTEROPERABILITY_DIRECTORY);
    const bool adobe_rgb = gf_span_starts(
        gf_tiff_bytes(tiff, directory, TAG_INTEROPERABILITY_INDEX), GF_LITERAL(ADOBE_RGB));
    const gf_orientation orientation = gf_exif_orientation(exif);
    if (orientation == GF_UPRIGHT && !adobe_rgb)
        return true;

    enum {
        TWO_ENTRIES = 2 + 2 * GF_TIFF_ENTRY_SIZE + 4,
        SECOND = GF_TIFF_HEADER_SIZE + TWO_ENTRIES,
        THIRD = SECOND + TWO_ENTRIES,
    };
    const tag_entry entries[] = {
        {TAG_ORIENTATION, GF_TIFF_SHORT, 1, (uint32_t)orientation},
        {TAG_EXIF_DIRECTORY, GF_TIFF_LONG, 1, SECOND},
        {TAG_COLOUR_SPACE, GF_TIFF_SHORT, 1, 0xFFFF},
        {TAG_INTEROPERABILITY_DIRECTORY, GF_TIFF_LONG, 1, THIRD},
        {TAG_INTEROPERABILITY_INDEX, TYPE_TEXT, 4, gf_load_be32((const uint8_t *)ADOBE_RGB)},
    };
    uint8_t block[THIRD + TWO_ENTRIES] = {'M', 'M', 0, '*', 0, 0, 0, GF_TIFF_HEADER_SIZE};
    uint32_t size = put_directory(block, GF_TIFF_HEADER_SIZE, entries, adobe_rgb ? 2 : 1);
    if (adobe_rgb)
        size = put_directory(block, put_directory(block, size, entries + 2, 2), entries + 4, 1);
    return gf_bytes_append(essentials, block, size, error);
}
