#include "codec/metadata/metadata.h"

#include "base/integers.h"
#include "codec/metadata/colour.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/photoshop.h"
#include "codec/metadata/xmp.h"

enum {
    COMMENT_OVERHEAD = 4,
    CHUNK_OVERHEAD = 12,
};

static const char *const PART_NAMES[GF_PART_COUNT] = {
    [GF_PART_ICC] = "ICC profile",
    [GF_PART_PNG_COLOUR] = "colour chunks or codes (colours may look different)",
    [GF_PART_EXIF] = "EXIF",
    [GF_PART_XMP] = "XMP",
    [GF_PART_XMP_EXTENSION] = "extended XMP",
    [GF_PART_PHOTOSHOP] = "IPTC and Photoshop data",
    [GF_PART_COMMENTS] = "comments",
    [GF_PART_PNG_TEXT] = "PNG text",
    [GF_PART_PNG_OTHER] = "PNG chunks",
    [GF_PART_PNG_TRAILING] = "PNG chunks",
    [GF_PART_JPEG_OTHER] = "JPEG application segments",
    [GF_PART_FITS_HEADER] = "the FITS header",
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
        gf_lose(&metadata->lost, "a second block of %s", PART_NAMES[part]);
    return true;
}

bool gf_metadata_add_comment(gf_metadata *metadata, gf_span text, gf_error *error)
{
    gf_bytes *comments = &metadata->parts[GF_PART_COMMENTS];
    uint8_t length[COMMENT_OVERHEAD];
    gf_store_be32(length, (uint32_t)text.size);
    return !text.size || (gf_bytes_append(comments, length, sizeof length, error) &&
                          gf_append_span(comments, text, error));
}

gf_span gf_next_comment(gf_span *comments)
{
    const size_t size = comments->size ? gf_load_be32(comments->data) : 0;
    const gf_span comment = gf_span_first(gf_span_after(*comments, COMMENT_OVERHEAD), size);
    *comments = gf_span_after(*comments, COMMENT_OVERHEAD + size);
    return comment;
}

gf_span gf_next_comment_text(gf_span *comments, gf_span *comment)
{
    gf_span text = {0};
    while (!text.size && (comment->size || (*comment = gf_next_comment(comments)).size))
        text = gf_span_split(comment, GF_LITERAL("\0"));
    return text;
}

static bool says_something(const gf_metadata *metadata, gf_metadata_part part)
{
    gf_span rest = gf_metadata_get(metadata, part);
    while (part == GF_PART_COMMENTS && rest.size)
        if (gf_count_unpadded(gf_next_comment(&rest)))
            return true;
    return rest.size && !(part == GF_PART_ICC && metadata->made_srgb);
}

void gf_metadata_lose(gf_metadata *metadata, gf_metadata_part part)
{
    if (says_something(metadata, part))
        gf_lose(&metadata->lost, "%s", PART_NAMES[part]);
    gf_bytes_free(&metadata->parts[part]);
}

/* From a part of cards, comments or chunks. `unwanted` is given an item without the length that
 * the last two start with. Returns whether any went. */
static bool remove_items(gf_metadata *metadata, gf_metadata_part part, bool (*unwanted)(gf_span))
{
    gf_bytes *items = &metadata->parts[part];
    const gf_span all = gf_span_of(items);
    items->size = 0;
    for (size_t at = 0, size; at < all.size; at += size) {
        const size_t length_size = part == GF_PART_FITS_HEADER ? 0 : 4;
        size = length_size
                   ? gf_load_be32(all.data + at) +
                         (size_t)(part == GF_PART_COMMENTS ? COMMENT_OVERHEAD : CHUNK_OVERHEAD)
                   : GF_FITS_CARD_SIZE;
        if (unwanted((gf_span){all.data + at + length_size, size - length_size}))
            continue;
        memmove(items->data + items->size, all.data + at, size);
        items->size += size;
    }
    return items->size < all.size;
}

/* ImageMagick copies each EXIF tag into text, under a keyword such as "exif:Orientation". */
static bool is_copied_tag(gf_span item, const char *const *words)
{
    /* A chunk's type comes before its keyword; a comment starts with it. */
    if (!gf_span_take(&item, GF_LITERAL("exif:"))) {
        item = gf_span_after(item, 4);
        if (!gf_span_take(&item, GF_LITERAL("exif:")))
            return false;
    }
    gf_span keyword = gf_span_split(&item, GF_LITERAL("\0"));
    keyword = gf_span_split(&keyword, GF_LITERAL(": "));
    for (; *words; words++)
        if (gf_span_contains(keyword, gf_span_of_text(*words)))
            return true;
    return false;
}

static bool remove_texts(gf_metadata *metadata, bool (*unwanted)(gf_span))
{
    remove_items(metadata, GF_PART_COMMENTS, unwanted);
    return remove_items(metadata, GF_PART_PNG_TEXT, unwanted);
}

void gf_metadata_lose_resolution(gf_metadata *metadata)
{
    if (metadata->resolution.unit == GF_RESOLUTION_NONE)
        return;
    const gf_resolution metric = gf_metadata_metric_resolution(metadata);
    /* 72 or 96 to the inch, however it was rounded. */
    const bool of_screen = metric.x == metric.y && (metric.x / 100 == 28 || metric.x / 100 == 37 ||
                                                    metric.unit == GF_RESOLUTION_ASPECT);
    gf_lose(of_screen ? &metadata->trifles : &metadata->lost, "resolution");
}

void gf_metadata_lose_png_parts(gf_metadata *metadata)
{
    /* Untagged pixels are taken for sRGB, and a profile says all that the chunks do. */
    const gf_colour_description colours = gf_describe_colours(metadata);
    if (!gf_is_srgb(&colours) && metadata->parts[GF_PART_ICC].size == 0)
        gf_metadata_lose(metadata, GF_PART_PNG_COLOUR);
    gf_metadata_lose_png_extras(metadata);
}

void gf_metadata_lose_png_extras(gf_metadata *metadata)
{
    for (gf_metadata_part part = GF_PART_PNG_OTHER; part <= GF_PART_PNG_TRAILING; part++)
        for (gf_span rest = gf_metadata_get(metadata, part); rest.size;
             rest = gf_span_after(rest, gf_load_be32(rest.data) + CHUNK_OVERHEAD))
            gf_lose(&metadata->lost, "the %.4s chunk", (const char *)rest.data + 4);
    /* ImageMagick gives every PNG one. */
    if (metadata->has_background)
        gf_lose(&metadata->trifles, "the bKGD chunk");
}

void gf_metadata_lose_rich_parts(gf_metadata *metadata)
{
    static const gf_metadata_part RICH[] = {GF_PART_ICC, GF_PART_EXIF, GF_PART_XMP,
                                            GF_PART_PHOTOSHOP, GF_PART_JPEG_OTHER};
    for (size_t i = 0; i < sizeof RICH / sizeof *RICH; i++)
        gf_metadata_lose(metadata, RICH[i]);
    gf_metadata_lose_png_parts(metadata);
}

void gf_metadata_lose_all(gf_metadata *metadata)
{
    gf_metadata_lose_rich_parts(metadata);
    gf_metadata_lose(metadata, GF_PART_COMMENTS);
    gf_metadata_lose_resolution(metadata);
}

void gf_metadata_keep_web_parts(gf_metadata *metadata)
{
    gf_metadata_lose(metadata, GF_PART_PHOTOSHOP);
    gf_metadata_lose(metadata, GF_PART_COMMENTS);
    if (gf_exif_resolution(&metadata->parts[GF_PART_EXIF]).unit == GF_RESOLUTION_NONE)
        gf_metadata_lose_resolution(metadata);
}

bool gf_metadata_remove_previews(gf_metadata *metadata, const char **attachment, gf_error *error)
{
    gf_bytes *parts = metadata->parts;
    gf_exif_remove_previews(&parts[GF_PART_EXIF]);
    gf_photoshop_remove_previews(&parts[GF_PART_PHOTOSHOP], &metadata->lost);
    return gf_xmp_remove_images(&parts[GF_PART_XMP_EXTENSION], attachment, error) &&
           gf_xmp_remove_images(&parts[GF_PART_XMP], attachment, error) &&
           (parts[GF_PART_XMP_EXTENSION].size ||
            gf_xmp_remove_extension_link(&parts[GF_PART_XMP], error));
}

bool gf_metadata_copy(const gf_metadata *from, gf_metadata *to, gf_error *error)
{
    *to = *from;
    memset(to->parts, 0, sizeof to->parts);
    for (gf_metadata_part part = 0; part < GF_PART_COUNT; part++)
        if (!gf_append_span(&to->parts[part], gf_metadata_get(from, part), error))
            return false;
    return true;
}

bool gf_metadata_strip(gf_metadata *metadata, gf_error *error)
{
    gf_metadata kept = {.made_srgb = metadata->made_srgb};
    if (!gf_exif_essentials(&metadata->parts[GF_PART_EXIF], &kept.parts[GF_PART_EXIF], error))
        return false;
    for (gf_metadata_part part = 0; part < GF_PART_EXIF; part++) {
        kept.parts[part] = metadata->parts[part];
        metadata->parts[part] = (gf_bytes){0};
    }
    gf_metadata_free(metadata);
    *metadata = kept;
    return true;
}

bool gf_metadata_mark_srgb(gf_metadata *metadata, gf_error *error)
{
    gf_bytes_free(&metadata->parts[GF_PART_ICC]);
    gf_bytes_free(&metadata->parts[GF_PART_PNG_COLOUR]);
    *metadata->icc_name = '\0';
    metadata->made_srgb = true;
    gf_exif_mark_srgb(&metadata->parts[GF_PART_EXIF]);
    return gf_xmp_remove_colour_space(&metadata->parts[GF_PART_XMP], error);
}

static bool tells_location(gf_span text)
{
    return is_copied_tag(text, (const char *[]){"GPS", NULL});
}

bool gf_metadata_remove_location(gf_metadata *metadata, gf_error *error)
{
    gf_bytes *parts = metadata->parts;
    gf_exif_remove_location(&parts[GF_PART_EXIF]);
    gf_photoshop_remove_location(&parts[GF_PART_PHOTOSHOP]);
    remove_texts(metadata, tells_location);
    return gf_xmp_remove_location(&parts[GF_PART_XMP], error) &&
           gf_xmp_remove_location(&parts[GF_PART_XMP_EXTENSION], error);
}

static bool tells_geometry(gf_span text)
{
    static const char *const WORDS[] = {"Orientation", "ImageWidth",      "ImageLength",
                                        "Dimension",   "XResolution",     "YResolution",
                                        "SubjectArea", "SubjectLocation", NULL};
    return is_copied_tag(text, WORDS);
}

/* The pixels' size and offset, a stereo pair's layout, and ImageMagick's canvas and orientation. */
static bool is_geometry_chunk(gf_span chunk)
{
    return gf_span_contains(GF_LITERAL("sCAL oFFs sTER vpAg caNv orNT"), gf_span_first(chunk, 4));
}

/* Of FITS's world coordinates: the reference pixel, and all that only makes sense with it. */
static bool is_coordinate_card(gf_span card)
{
    static const char *const STARTS[] = {
        "CRPIX", "CRVAL", "CDELT", "CROTA", "CTYPE", "CUNIT", "CD1_", "CD2_", "PC1_",   "PC2_",
        "PV1_",  "PV2_",  "A_",    "B_",    "AP_",   "BP_",   "LTV",  "LTM",  "WCSAXES"};
    for (size_t i = 0; i < GF_COUNT_OF(STARTS); i++)
        if (gf_span_starts(card, gf_span_of_text(STARTS[i])))
            return true;
    return false;
}

bool gf_metadata_follow(gf_metadata *metadata, const gf_geometry *geometry, gf_error *error)
{
    if (!gf_geometry_changes(geometry))
        return true;
    gf_bytes *parts = metadata->parts;
    const gf_resolution stored = metadata->resolution;
    if (gf_geometry_swaps(geometry))
        metadata->resolution = (gf_resolution){stored.unit, stored.y, stored.x};
    gf_exif_follow(&parts[GF_PART_EXIF], geometry, &metadata->lost);
    gf_photoshop_follow(&parts[GF_PART_PHOTOSHOP], geometry, &metadata->lost);
    if (remove_texts(metadata, tells_geometry))
        gf_lose(&metadata->lost, "text with the old size or orientation");
    for (gf_metadata_part part = GF_PART_PNG_OTHER; part <= GF_PART_PNG_TRAILING; part++)
        if (remove_items(metadata, part, is_geometry_chunk))
            gf_lose(&metadata->lost, "chunks with the old scale, offset or orientation");
    if (remove_items(metadata, GF_PART_FITS_HEADER, is_coordinate_card))
        gf_lose(&metadata->lost, "the world coordinates");
    return gf_xmp_follow(&parts[GF_PART_XMP], geometry, &metadata->lost, error) &&
           gf_xmp_follow(&parts[GF_PART_XMP_EXTENSION], geometry, &metadata->lost, error);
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
