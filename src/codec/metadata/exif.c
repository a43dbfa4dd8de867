#include "codec/metadata/exif.h"

#include <math.h>

#include "base/integers.h"
#include "codec/metadata/tiff.h"

enum {
    TAG_INTEROPERABILITY_INDEX = 0x0001,
    TAG_WIDTH = 0x0100,
    TAG_ORIENTATION = 0x0112,
    TAG_X_RESOLUTION = 0x011A,
    TAG_Y_RESOLUTION = 0x011B,
    TAG_RESOLUTION_UNIT = 0x0128,
    TAG_WHITE_POINT = 0x013E,
    TAG_PRIMARIES = 0x013F,
    TAG_RELATED_WIDTH = 0x1001,
    TAG_GPS_DIRECTORY = 0x8825,
    TAG_CAPTURE_TIME = 0x9003,
    TAG_COMPONENTS = 0x9101,
    TAG_COMPRESSED_BITS = 0x9102,
    TAG_SUBJECT_AREA = 0x9214,
    TAG_CAPTURE_FRACTION = 0x9291,
    TAG_COLOUR_SPACE = 0xA001,
    TAG_PIXEL_WIDTH = 0xA002,
    TAG_INTEROPERABILITY_DIRECTORY = 0xA005,
    TAG_SENSOR_X_RESOLUTION = 0xA20E,
    TAG_SUBJECT_LOCATION = 0xA214,
    TAG_GAMMA = 0xA500,
    TYPE_TEXT = 2,
};

static const char ADOBE_RGB[] = "R03";
static const uint16_t MAP_TAGS[] = {33550, 33922, 34264, 34735, 34736, 34737};
/* XMP, IPTC and Photoshop's resources, which a JPEG that was made from a TIFF may have here too. */
static const uint16_t COPY_TAGS[] = {700, 33723, 34377};

static size_t interoperability_directory(gf_span tiff)
{
    return gf_tiff_value(tiff, gf_exif_directory(tiff), TAG_INTEROPERABILITY_DIRECTORY);
}

bool gf_exif_marks_adobe_rgb(const gf_bytes *exif)
{
    const gf_span tiff = gf_span_of(exif);
    return gf_span_starts(
        gf_tiff_bytes(tiff, interoperability_directory(tiff), TAG_INTEROPERABILITY_INDEX),
        GF_LITERAL(ADOBE_RGB));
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
    const size_t directory = gf_exif_directory(tiff);
    const gf_span fraction = gf_tiff_bytes(tiff, directory, TAG_CAPTURE_FRACTION);
    size_t length = append_time(gf_tiff_bytes(tiff, directory, TAG_CAPTURE_TIME), text, 0, size);
    if (length && length + 2 < size && fraction.size && fraction.data[0] > ' ') {
        text[length++] = '.';
        append_time(fraction, text, length, size);
    }
}

/* The entries after it and the link to the next directory move up. */
static void remove_entry(gf_bytes *exif, size_t directory, uint32_t tag)
{
    const gf_span tiff = gf_span_of(exif);
    const size_t entry = gf_tiff_find(tiff, directory, tag);
    if (!entry)
        return;
    const size_t end = gf_min_size(gf_tiff_directory_end(tiff, directory) + 4, exif->size);
    gf_tiff_store(exif, directory, 2, gf_tiff_u16(tiff, directory) - 1);
    memmove(exif->data + entry, exif->data + entry + GF_TIFF_ENTRY_SIZE,
            end - entry - GF_TIFF_ENTRY_SIZE);
    memset(exif->data + end - GF_TIFF_ENTRY_SIZE, 0, GF_TIFF_ENTRY_SIZE);
}

void gf_exif_remove_jpeg_tags(gf_bytes *exif)
{
    static const uint16_t TAGS[] = {TAG_COMPONENTS, TAG_COMPRESSED_BITS, TAG_PIXEL_WIDTH,
                                    TAG_PIXEL_WIDTH + 1};
    const size_t details = gf_exif_directory(gf_span_of(exif));
    for (size_t i = 0; i < GF_COUNT_OF(TAGS); i++)
        remove_entry(exif, details, TAGS[i]);
    if (!gf_exif_marks_adobe_rgb(exif))
        remove_entry(exif, details, TAG_INTEROPERABILITY_DIRECTORY);
}

bool gf_is_map_tag(uint32_t tag)
{
    for (size_t i = 0; i < GF_COUNT_OF(MAP_TAGS); i++)
        if (MAP_TAGS[i] == tag)
            return true;
    return false;
}

/* From the first directory, with their items. Returns whether there were any. */
static bool remove_tags(gf_bytes *exif, const uint16_t *tags, size_t count)
{
    const gf_span tiff = gf_span_of(exif);
    const size_t first = gf_tiff_first_directory(tiff);
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        const gf_span items = gf_tiff_bytes(tiff, first, tags[i]);
        found |= items.size > 0;
        gf_tiff_blank(exif, items);
        remove_entry(exif, first, tags[i]);
    }
    return found;
}

void gf_exif_remove_location(gf_bytes *exif)
{
    enum {
        MOST_TAGS = 64 /* twice as many as there are */
    };
    const gf_span tiff = gf_span_of(exif);
    remove_tags(exif, MAP_TAGS, GF_COUNT_OF(MAP_TAGS));
    remove_tags(exif, COPY_TAGS, GF_COUNT_OF(COPY_TAGS));
    const size_t parents[] = {gf_exif_directory(tiff), gf_tiff_first_directory(tiff)};
    for (size_t i = 0; i < GF_COUNT_OF(parents); i++) {
        const size_t gps = gf_tiff_value(tiff, parents[i], TAG_GPS_DIRECTORY);
        const size_t count = gps ? gf_min_size(gf_tiff_u16(tiff, gps), MOST_TAGS) : 0;
        remove_entry(exif, parents[i], TAG_GPS_DIRECTORY);
        for (size_t n = 0; n < count; n++)
            gf_tiff_blank(exif, gf_tiff_items(tiff, gps + 2 + n * GF_TIFF_ENTRY_SIZE));
        if (count)
            gf_tiff_blank(exif,
                          gf_span_first(gf_span_after(tiff, gps), 2 + count * GF_TIFF_ENTRY_SIZE));
    }
}

/* Keeps the entry's type, if that is one for the number. */
static void set_number(gf_bytes *exif, size_t directory, uint32_t tag, uint32_t value)
{
    const size_t entry = gf_tiff_find(gf_span_of(exif), directory, tag);
    if (!entry)
        return;
    const bool is_short =
        gf_tiff_u16(gf_span_of(exif), entry + GF_TIFF_TYPE) == GF_TIFF_SHORT && value <= UINT16_MAX;
    gf_tiff_store(exif, entry + GF_TIFF_TYPE, 2, is_short ? GF_TIFF_SHORT : GF_TIFF_LONG);
    gf_tiff_store(exif, entry + GF_TIFF_COUNT, 4, 1);
    gf_tiff_store(exif, entry + GF_TIFF_VALUE, 4, 0);
    gf_tiff_store(exif, entry + GF_TIFF_VALUE, is_short ? 2 : 4, value);
}

void gf_exif_mark_upright(gf_bytes *exif)
{
    const gf_span tiff = gf_span_of(exif);
    set_number(exif, gf_tiff_first_directory(tiff), TAG_ORIENTATION, GF_UPRIGHT);
    set_number(exif, gf_exif_directory(tiff), TAG_ORIENTATION, GF_UPRIGHT);
}

void gf_exif_mark_srgb(gf_bytes *exif)
{
    const gf_span tiff = gf_span_of(exif);
    const gf_span index =
        gf_tiff_bytes(tiff, interoperability_directory(tiff), TAG_INTEROPERABILITY_INDEX);
    if (gf_span_starts(index, GF_LITERAL(ADOBE_RGB)))
        memcpy(exif->data + (index.data - tiff.data), (const char[]){'R', '9', '8'}, 3);
    set_number(exif, gf_exif_directory(tiff), TAG_COLOUR_SPACE, 1);
    /* These spell Adobe RGB out. */
    remove_entry(exif, gf_exif_directory(tiff), TAG_GAMMA);
    remove_entry(exif, gf_tiff_first_directory(tiff), TAG_WHITE_POINT);
    remove_entry(exif, gf_tiff_first_directory(tiff), TAG_PRIMARIES);
}

/* Here and below, the tag for the other axis is the next by number. */
static void set_size(gf_bytes *exif, size_t directory, uint32_t tag, const gf_geometry *geometry)
{
    for (uint32_t axis = 0; axis < 2; axis++)
        set_number(exif, directory, tag + axis, (uint32_t)geometry->size[axis]);
}

static void swap_axes(gf_bytes *exif, size_t directory, uint32_t tag)
{
    const size_t across = gf_tiff_find(gf_span_of(exif), directory, tag);
    const size_t down = gf_tiff_find(gf_span_of(exif), directory, tag + 1);
    if (across && down)
        gf_swap_bytes(exif->data + across + GF_TIFF_TYPE, exif->data + down + GF_TIFF_TYPE,
                      GF_TIFF_ENTRY_SIZE - GF_TIFF_TYPE);
}

/* The offset of an entry's items, if they are of this type and all in bounds; else 0. */
static size_t items_of_type(gf_span tiff, size_t entry, uint32_t type, size_t *count)
{
    const gf_span items = gf_tiff_items(tiff, entry);
    *count = items.size / gf_tiff_type_size(type);
    const bool fit = *count && gf_tiff_u16(tiff, entry + GF_TIFF_TYPE) == type &&
                     items.data >= tiff.data + GF_TIFF_HEADER_SIZE;
    return fit ? (size_t)(items.data - tiff.data) : 0;
}

static void scale_fraction(gf_bytes *exif, size_t directory, uint32_t tag, double scale)
{
    const gf_span tiff = gf_span_of(exif);
    size_t count;
    const size_t at =
        items_of_type(tiff, gf_tiff_find(tiff, directory, tag), GF_TIFF_RATIONAL, &count);
    if (at)
        gf_tiff_store(exif, at, 4,
                      (uint32_t)fmin(round(gf_tiff_u32(tiff, at) * scale), UINT32_MAX));
}

static void follow_subject(gf_bytes *exif, uint32_t tag, const gf_geometry *geometry,
                           gf_loss_list *losses)
{
    const gf_span tiff = gf_span_of(exif);
    const size_t entry = gf_tiff_find(tiff, gf_exif_directory(tiff), tag);
    size_t count;
    const size_t at = items_of_type(tiff, entry, GF_TIFF_SHORT, &count);
    double numbers[4];
    bool fits = at && count >= 2 && count <= 4 && geometry->size[0] <= UINT16_MAX &&
                geometry->size[1] <= UINT16_MAX;
    for (size_t i = 0; fits && i < count; i++)
        numbers[i] = gf_tiff_u16(tiff, at + 2 * i);
    fits = fits && gf_geometry_map_subject(geometry, numbers, count);
    for (size_t i = 0; fits && i < count; i++)
        gf_tiff_store(exif, at + 2 * i, 2, (uint32_t)numbers[i]);
    if (entry && !fits) {
        remove_entry(exif, gf_exif_directory(tiff), tag);
        gf_lose(losses, GF_SUBJECT_LOSS);
    }
}

void gf_exif_follow(gf_bytes *exif, const gf_geometry *geometry, gf_loss_list *losses)
{
    const gf_span tiff = gf_span_of(exif);
    const size_t first = gf_tiff_first_directory(tiff), details = gf_exif_directory(tiff);
    if (gf_geometry_turns(geometry))
        gf_exif_mark_upright(exif);
    set_size(exif, first, TAG_WIDTH, geometry);
    set_size(exif, details, TAG_PIXEL_WIDTH, geometry);
    set_size(exif, interoperability_directory(tiff), TAG_RELATED_WIDTH, geometry);
    if (gf_geometry_swaps(geometry)) {
        swap_axes(exif, first, TAG_X_RESOLUTION);
        swap_axes(exif, details, TAG_SENSOR_X_RESOLUTION);
    }
    /* The size of a print is free, but the sensor's pixels to the inch are a fact. Both axes may
     * share one fraction, which must be scaled only once. */
    const bool shared = gf_tiff_value(tiff, details, TAG_SENSOR_X_RESOLUTION) ==
                        gf_tiff_value(tiff, details, TAG_SENSOR_X_RESOLUTION + 1);
    for (int axis = 0; axis < 2 - shared; axis++)
        scale_fraction(exif, details, TAG_SENSOR_X_RESOLUTION + (uint32_t)axis,
                       gf_geometry_scale(geometry, axis));
    if (remove_tags(exif, COPY_TAGS, GF_COUNT_OF(COPY_TAGS)))
        gf_lose(losses, "EXIF's copy of XMP or IPTC");
    if (remove_tags(exif, MAP_TAGS, GF_COUNT_OF(MAP_TAGS)))
        gf_lose(losses, "the position on the map");
    follow_subject(exif, TAG_SUBJECT_AREA, geometry, losses);
    follow_subject(exif, TAG_SUBJECT_LOCATION, geometry, losses);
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
    const bool adobe_rgb = gf_exif_marks_adobe_rgb(exif);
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
        {GF_TAG_EXIF_DIRECTORY, GF_TIFF_LONG, 1, SECOND},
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
