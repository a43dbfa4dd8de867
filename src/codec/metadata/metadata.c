#include "codec/metadata/metadata.h"

#include <stdarg.h>
#include <stdio.h>

#include "codec/metadata/exif.h"
#include "codec/metadata/photoshop.h"
#include "codec/metadata/xmp.h"

static const char *const PART_NAMES[GF_PART_COUNT] = {
    [GF_PART_ICC] = "ICC profile",
    [GF_PART_PNG_COLOUR] = "PNG colour chunks (colours may look different)",
    [GF_PART_EXIF] = "EXIF",
    [GF_PART_XMP] = "XMP",
    [GF_PART_XMP_EXTENSION] = "extended XMP",
    [GF_PART_PHOTOSHOP] = "IPTC and Photoshop data",
    [GF_PART_COMMENTS] = "comments",
    [GF_PART_PNG_TEXT] = "PNG text",
    [GF_PART_PNG_OTHER] = "PNG chunks",
    [GF_PART_JPEG_OTHER] = "JPEG application segments",
};

void gf_metadata_free(gf_metadata *metadata)
{
    for (int part = 0; part < GF_PART_COUNT; part++)
        gf_bytes_free(&metadata->parts[part]);
}

bool gf_metadata_charge(gf_metadata *metadata, size_t size, gf_error *error)
{
    if (size > GF_METADATA_LIMIT - metadata->charged)
        return gf_fail(error, GF_ERROR_LIMIT, "the metadata is over the limit of %zu MiB",
                       GF_METADATA_LIMIT >> 20);
    metadata->charged += size;
    return true;
}

bool gf_metadata_set(gf_metadata *metadata, gf_metadata_part part, gf_span value, gf_error *error)
{
    if (metadata->parts[part].size == 0)
        return gf_append_span(&metadata->parts[part], value, error);
    if (!gf_span_equals(gf_metadata_get(metadata, part), value))
        gf_metadata_note_lost(metadata, "a second block of %s", PART_NAMES[part]);
    return true;
}

bool gf_metadata_add_comment(gf_metadata *metadata, gf_span text, gf_error *error)
{
    gf_bytes *comments = &metadata->parts[GF_PART_COMMENTS];
    while (text.size) {
        const gf_span piece = gf_span_split(&text, GF_LITERAL("\0"));
        if (piece.size &&
            !(gf_append_span(comments, piece, error) && gf_bytes_append(comments, "", 1, error)))
            return false;
    }
    return true;
}

void gf_metadata_note_lost(gf_metadata *metadata, const char *format, ...)
{
    char item[sizeof metadata->lost];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(item, sizeof item, format, arguments);
    va_end(arguments);
    if (strstr(metadata->lost, item))
        return;
    const size_t used = strlen(metadata->lost);
    const size_t room = sizeof metadata->lost - used;
    if ((size_t)snprintf(metadata->lost + used, room, "%s%s", used ? ", " : "", item) >= room)
        memcpy(metadata->lost + sizeof metadata->lost - sizeof "...", "...", sizeof "...");
}

void gf_metadata_lose(gf_metadata *metadata, gf_metadata_part part)
{
    if (metadata->parts[part].size)
        gf_metadata_note_lost(metadata, "%s", PART_NAMES[part]);
    gf_bytes_free(&metadata->parts[part]);
}

void gf_metadata_lose_png_parts(gf_metadata *metadata)
{
    /* Untagged pixels are taken for sRGB, and a profile says all that the chunks do. */
    if (metadata->unusual_png_colour && metadata->parts[GF_PART_ICC].size == 0)
        gf_metadata_lose(metadata, GF_PART_PNG_COLOUR);
    for (gf_span rest = gf_metadata_get(metadata, GF_PART_PNG_OTHER); rest.size;
         rest = gf_span_after(rest, gf_load_be32(rest.data) + 12))
        gf_metadata_note_lost(metadata, "the %.4s chunk", (const char *)rest.data + 4);
    if (metadata->has_background)
        gf_metadata_note_lost(metadata, "the bKGD chunk");
}

void gf_metadata_lose_rich_parts(gf_metadata *metadata)
{
    static const gf_metadata_part RICH[] = {GF_PART_ICC, GF_PART_EXIF, GF_PART_XMP,
                                            GF_PART_PHOTOSHOP, GF_PART_JPEG_OTHER};
    for (size_t i = 0; i < sizeof RICH / sizeof *RICH; i++)
        gf_metadata_lose(metadata, RICH[i]);
    gf_metadata_lose_png_parts(metadata);
}

const char *gf_metadata_remove_previews(gf_metadata *metadata)
{
    gf_exif_remove_previews(&metadata->parts[GF_PART_EXIF]);
    if (!gf_photoshop_remove_previews(&metadata->parts[GF_PART_PHOTOSHOP]))
        gf_metadata_note_lost(metadata, "damaged Photoshop data");
    const char *in_packet = gf_xmp_remove_images(&metadata->parts[GF_PART_XMP]);
    const char *in_extension = gf_xmp_remove_images(&metadata->parts[GF_PART_XMP_EXTENSION]);
    if (metadata->parts[GF_PART_XMP_EXTENSION].size == 0)
        gf_xmp_remove_extension_link(&metadata->parts[GF_PART_XMP]);
    return in_packet ? in_packet : in_extension;
}

bool gf_metadata_copy(const gf_metadata *from, bool strip, gf_metadata *to, gf_error *error)
{
    *to = strip ? (gf_metadata){.unusual_png_colour = from->unusual_png_colour} : *from;
    memset(to->parts, 0, sizeof to->parts);
    for (gf_metadata_part part = 0; part < GF_PART_COUNT; part++) {
        const bool wanted = !strip || part == GF_PART_ICC || part == GF_PART_PNG_COLOUR;
        if (wanted && !gf_append_span(&to->parts[part], gf_metadata_get(from, part), error))
            return false;
    }
    return !strip ||
           gf_exif_essentials(&from->parts[GF_PART_EXIF], &to->parts[GF_PART_EXIF], error);
}

void gf_metadata_turn_upright(gf_metadata *metadata, gf_orientation orientation)
{
    if (orientation <= GF_UPRIGHT)
        return;
    gf_exif_turn_upright(&metadata->parts[GF_PART_EXIF]);
    gf_xmp_turn_upright(&metadata->parts[GF_PART_XMP]);
    gf_xmp_turn_upright(&metadata->parts[GF_PART_XMP_EXTENSION]);
    const gf_resolution stored = metadata->resolution;
    if (gf_orientation_swaps_axes(orientation))
        metadata->resolution = (gf_resolution){stored.unit, stored.y, stored.x};
}

static uint32_t per_metre(uint32_t count, gf_resolution_unit unit)
{
    const uint64_t converted =
        unit == GF_RESOLUTION_INCH ? (count * UINT64_C(10000) + 127) / 254 : count * UINT64_C(100);
    return converted < INT32_MAX ? (uint32_t)converted : INT32_MAX;
}

gf_resolution gf_metadata_metric_resolution(const gf_metadata *metadata)
{
    gf_resolution found = metadata->resolution;
    if (found.unit == GF_RESOLUTION_NONE)
        found = gf_exif_resolution(&metadata->parts[GF_PART_EXIF]);
    if (found.unit != GF_RESOLUTION_INCH && found.unit != GF_RESOLUTION_CENTIMETRE)
        return found;
    return (gf_resolution){GF_RESOLUTION_METRE, per_metre(found.x, found.unit),
                           per_metre(found.y, found.unit)};
}
