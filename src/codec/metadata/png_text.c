/* Reads PNG's text chunks, which also carry XMP and, in hexadecimal, other formats' metadata. */
#include <strings.h>

#include "codec/metadata/photoshop.h"
#include "codec/png/png.h"

static int hex_value(int digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    digit |= 0x20;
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

static bool take_profile(gf_span name, gf_span profile, gf_metadata *metadata, gf_error *error)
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
        gf_metadata_note_lost(metadata, "a raw profile of an unknown type");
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

static bool append_utf8(gf_span text, bool latin1, gf_bytes *utf8, gf_error *error)
{
    if (!gf_bytes_reserve(utf8, 2 * text.size, error))
        return false;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t byte = text.data[i];
        if (latin1 && byte >= 0x80)
            utf8->data[utf8->size++] = 0xC0 | byte >> 6;
        utf8->data[utf8->size++] = latin1 && byte >= 0x80 ? byte & 0xBF : byte;
    }
    return true;
}

/* For formats that have comments but no keywords. */
static bool take_as_comment(gf_span keyword, gf_span text, bool latin1, gf_metadata *metadata,
                            gf_error *error)
{
    gf_bytes comment = {0};
    const bool ok =
        (is_named(keyword, "comment") || (append_utf8(keyword, true, &comment, error) &&
                                          gf_append_span(&comment, GF_LITERAL(": "), error))) &&
        append_utf8(text, latin1, &comment, error) &&
        gf_metadata_add_comment(metadata, gf_span_of(&comment), error);
    gf_bytes_free(&comment);
    return ok;
}

static bool take_text(const char *type, gf_span chunk, gf_span keyword, gf_span text,
                      gf_metadata *metadata, gf_error *error)
{
    if (gf_span_equals(keyword, GF_LITERAL(GF_PNG_XMP_KEYWORD)))
        return gf_metadata_set(metadata, GF_PART_XMP, text, error);
    if (gf_span_take(&keyword, GF_LITERAL(GF_PNG_PROFILE_KEYWORD))) {
        gf_bytes profile = {0};
        const bool ok = decode_profile(text, &profile, error) &&
                        take_profile(keyword, gf_span_of(&profile), metadata, error);
        gf_bytes_free(&profile);
        return ok;
    }
    return gf_png_append_chunk(&metadata->parts[GF_PART_PNG_TEXT], type, chunk, error) &&
           take_as_comment(keyword, text, type[0] != 'i', metadata, error);
}

bool gf_png_take_text(const char *type, gf_span data, gf_metadata *metadata, gf_error *error)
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
        return take_text(type, data, keyword, text, metadata, error);
    gf_bytes plain = {0};
    const bool ok =
        gf_png_inflate_metadata(type, text, metadata, &plain, error) &&
        (!plain.size || take_text(type, data, keyword, gf_span_of(&plain), metadata, error));
    gf_bytes_free(&plain);
    return ok;
}
