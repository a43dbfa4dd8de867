#include <stdio.h>
#include <strings.h>

#include "base/text.h"
#include "codec/metadata/photoshop.h"
#include "codec/metadata/png.h"
#include "codec/metadata/preview.h"
#include "codec/png/deflate.h"

static bool is_among(const char *type, const char *list)
{
    return strstr(list, type) != NULL;
}

/* Inflates within the limit on metadata. Damage leaves `plain` empty, and is noted as a loss. */
static bool inflate_metadata(const char *type, gf_span stream, gf_metadata *metadata,
                             gf_bytes *plain, gf_error *error)
{
    const size_t room = GF_METADATA_LIMIT - metadata->charged;
    const bool ok = gf_inflate(stream, room, plain, error);
    if (!ok && error->kind == GF_ERROR_MEMORY)
        return false;
    const bool too_much = !ok && error->kind == GF_ERROR_LIMIT;
    if (!gf_metadata_charge(metadata, too_much ? room + 1 : plain->size, error))
        return false;
    if (!ok) {
        plain->size = 0;
        gf_lose(&metadata->lost, "a damaged %s chunk", type);
    }
    return true;
}

static int hex_value(int digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    digit |= 0x20; /* the bit in which the cases differ */
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

/* After a line break come a line with the name, one with the size, and lines of digits. */
static bool decode_profile(gf_span text, gf_bytes *profile, gf_error *error)
{
    for (int line = 0; line < 3; line++)
        gf_span_split(&text, GF_LITERAL("\n"));
    if (!gf_bytes_reserve(profile, text.size / 2, error))
        return false;
    int high = -1;
    for (size_t i = 0; i < text.size; i++) {
        const int value = hex_value(text.data[i]);
        if (value < 0)
            continue;
        if (high >= 0)
            profile->data[profile->size++] = (uint8_t)(high * 16 + value);
        high = high < 0 ? value : -1;
    }
    return true;
}

static bool is_named(gf_span name, const char *wanted)
{
    return name.size == strlen(wanted) &&
           strncasecmp((const char *)name.data, wanted, name.size) == 0;
}

static bool take_raw_profile(gf_span name, gf_span profile, gf_metadata *metadata, gf_error *error)
{
    gf_bytes *resources = &metadata->parts[GF_PART_PHOTOSHOP];
    if (gf_span_take(&profile, GF_LITERAL("Exif\0\0")) || is_named(name, "exif"))
        return gf_metadata_set(metadata, GF_PART_EXIF, profile, error);
    if (gf_span_take(&profile, GF_LITERAL("http://ns.adobe.com/xap/1.0/\0")) ||
        is_named(name, "xmp"))
        return gf_metadata_set(metadata, GF_PART_XMP, profile, error);
    if (is_named(name, "icc") || is_named(name, "icm"))
        return gf_metadata_set(metadata, GF_PART_ICC, profile, error);
    if (!is_named(name, "iptc") && !is_named(name, "8bim")) {
        gf_lose(&metadata->lost, "a raw profile of an unknown type");
        return true;
    }
    /* ImageMagick writes the IPTC records twice: bare, and among the resources. The search is
     * bounded, since a file may hold very many profiles. */
    gf_span_take(&profile, GF_LITERAL("Photoshop 3.0\0"));
    if (!profile.size || gf_span_contains(gf_span_first(gf_span_of(resources), 1 << 16), profile))
        return true;
    if (profile.data[0] == 0x1C)
        return gf_photoshop_wrap_iptc(profile, resources, error);
    return gf_append_span(resources, profile, error);
}

static bool append_latin1(gf_bytes *utf8, gf_span text, gf_error *error)
{
    return gf_is_ascii(text) ? gf_append_span(utf8, text, error)
                             : gf_append_as_utf8(utf8, "ISO-8859-1", text.data, text.size, error);
}

/* For formats that have comments but no keywords. */
static bool take_as_comment(gf_span keyword, gf_span text, bool latin1, gf_metadata *metadata,
                            gf_error *error)
{
    gf_bytes comment = {0};
    const bool ok =
        (is_named(keyword, "comment") || (append_latin1(&comment, keyword, error) &&
                                          gf_append_span(&comment, GF_LITERAL(": "), error))) &&
        (latin1 ? append_latin1 : gf_append_span)(&comment, text, error) &&
        gf_metadata_add_comment(metadata, gf_span_of(&comment), error);
    gf_bytes_free(&comment);
    return ok;
}

static bool take_plain_text(const char *type, gf_span chunk, gf_span keyword, gf_span text,
                            gf_metadata *metadata, gf_error *error)
{
    if (gf_span_equals(keyword, GF_LITERAL(GF_PNG_XMP_KEYWORD)))
        return gf_metadata_set(metadata, GF_PART_XMP, text, error);
    if (gf_span_take(&keyword, GF_LITERAL(GF_PNG_PROFILE_KEYWORD))) {
        gf_bytes profile = {0};
        const bool ok = decode_profile(text, &profile, error) &&
                        take_raw_profile(keyword, gf_span_of(&profile), metadata, error);
        gf_bytes_free(&profile);
        return ok;
    }
    if (gf_is_encoded_picture(text)) {
        gf_lose(&metadata->lost, "a picture in a text chunk");
        return true;
    }
    return gf_png_append_chunk(&metadata->parts[GF_PART_PNG_TEXT], type, chunk, error) &&
           take_as_comment(keyword, text, type[0] != 'i', metadata, error);
}

/* Text chunks also carry XMP and, in hexadecimal, other formats' metadata. */
static bool take_text(const char *type, gf_span data, gf_metadata *metadata, gf_error *error)
{
    gf_span text = data;
    const gf_span keyword = gf_span_split(&text, GF_LITERAL("\0"));
    bool compressed = type[0] == 'z';
    if (type[0] == 'i') {
        /* A flag, a method, a language and a translated keyword. */
        compressed = text.size && text.data[0];
        text = gf_span_after(text, 2);
        gf_span_split(&text, GF_LITERAL("\0"));
        gf_span_split(&text, GF_LITERAL("\0"));
    } else if (compressed) {
        text = gf_span_after(text, 1);
    }
    if (!compressed)
        return take_plain_text(type, data, keyword, text, metadata, error);
    gf_bytes plain = {0};
    const bool ok =
        inflate_metadata(type, text, metadata, &plain, error) &&
        (!plain.size || take_plain_text(type, data, keyword, gf_span_of(&plain), metadata, error));
    gf_bytes_free(&plain);
    return ok;
}

static bool take_profile(gf_span data, gf_metadata *metadata, gf_error *error)
{
    const gf_span name = gf_span_split(&data, GF_LITERAL("\0"));
    snprintf(metadata->icc_name, sizeof metadata->icc_name, "%.*s", (int)name.size,
             (const char *)name.data);
    gf_bytes profile = {0};
    const bool ok = inflate_metadata("iCCP", gf_span_after(data, 1), metadata, &profile, error) &&
                    gf_metadata_set(metadata, GF_PART_ICC, gf_span_of(&profile), error);
    gf_bytes_free(&profile);
    return ok;
}

/* It is kept as 16-bit RGB, since the output's colour type and depth may be others. */
static void take_background(const gf_png_header *header, gf_span data, gf_metadata *metadata)
{
    const bool indexed = header->colour_type & GF_PNG_PALETTE;
    const size_t step = header->colour_type & GF_PNG_COLOUR ? 2 : 0; /* grey has one level */
    if (data.size != (indexed ? 1 : 2 + 2 * step)) {
        gf_lose(&metadata->trifles, "an invalid bKGD chunk");
        return;
    }
    const uint32_t white = indexed ? UINT8_MAX : (1U << header->depth) - 1;
    for (size_t c = 0; c < 3; c++) {
        const uint32_t level =
            indexed ? header->palette[data.data[0]][c] : gf_load_be16(data.data + c * step);
        metadata->background[c] = (uint16_t)((level & white) * (UINT16_MAX / white));
    }
    metadata->has_background = true;
}

bool gf_png_take_chunk(const gf_png_header *header, const char *type, gf_span data,
                       bool before_pixels, gf_metadata *metadata, gf_error *error)
{
    if (is_among(type, "tEXt zTXt iTXt"))
        return take_text(type, data, metadata, error);
    if (is_among(type, "iCCP"))
        return take_profile(data, metadata, error);
    if (is_among(type, "eXIf exIf")) {
        gf_span_take(&data, GF_LITERAL("Exif\0\0"));
        return gf_metadata_set(metadata, GF_PART_EXIF, data, error);
    }
    if (is_among(type, "gAMA cHRM sRGB cICP mDCV cLLI"))
        return gf_png_append_chunk(&metadata->parts[GF_PART_PNG_COLOUR], type, data, error);
    /* The case of the last letter says whether a chunk stays true when the pixels change. */
    const bool stays_true = type[3] >= 'a' || is_among(type, "sCAL pCAL sTER");
    if (is_among(type, "pHYs") && data.size == 9)
        metadata->resolution =
            (gf_resolution){data.data[8] ? GF_RESOLUTION_METRE : GF_RESOLUTION_ASPECT,
                            gf_load_be32(data.data), gf_load_be32(data.data + 4)};
    else if (is_among(type, "bKGD"))
        take_background(header, data, metadata);
    else if (stays_true && !gf_holds_picture(data))
        /* What an unknown chunk means may depend on its side of the pixels. */
        return gf_png_append_chunk(
            &metadata->parts[before_pixels ? GF_PART_PNG_OTHER : GF_PART_PNG_TRAILING], type, data,
            error);
    else
        /* These tell when and how the old pixels were stored, and nothing about the picture. */
        gf_lose(is_among(type, "tIME sBIT hIST sPLT iDOT") ? &metadata->trifles : &metadata->lost,
                "the %s chunk", type);
    return true;
}
