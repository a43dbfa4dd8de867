#include "base/text.h"
#include "codec/metadata/tiff.h"
#include "codec/metadata/xmp.h"
#include "codec/png/deflate.h"
#include "codec/png/png.h"
#include "codec/writer.h"

/* A keyword, a NUL, `fields` and then the text or its zlib stream. */
static bool append_keyed(gf_bytes *file, const char *type, const char *keyword, gf_span fields,
                         gf_span text, bool compressed, gf_error *error)
{
    const size_t start = file->size;
    return gf_png_begin_chunk(file, type, error) &&
           gf_bytes_append(file, keyword, strlen(keyword) + 1, error) &&
           gf_append_span(file, fields, error) &&
           (compressed ? gf_deflate(text, file, error) : gf_append_span(file, text, error)) &&
           gf_png_end_chunk(file, start, error);
}

static bool append_compressed(gf_bytes *file, const char *type, const char *keyword, gf_span text,
                              gf_error *error)
{
    return append_keyed(file, type, keyword, GF_LITERAL("\0"), text, true, error);
}

static bool append_unicode(gf_bytes *file, const char *keyword, gf_span text, gf_error *error)
{
    return append_keyed(file, "iTXt", keyword, GF_LITERAL("\0\0\0\0"), text, false, error);
}

static bool append_comment(gf_span text, gf_bytes *file, gf_error *error)
{
    /* What is not UTF-8 passes for Latin-1. */
    gf_bytes copy = {0};
    const bool unicode =
        !gf_is_ascii(text) && gf_append_as_utf8(&copy, "UTF-8", text.data, text.size, error);
    gf_bytes_free(&copy);
    if (unicode)
        return append_unicode(file, "Comment", text, error);
    return (gf_is_ascii(text) || error->kind == GF_ERROR_INPUT) &&
           append_keyed(file, "tEXt", "Comment", GF_LITERAL(""), text, false, error);
}

static bool append_comments(gf_span comments, gf_bytes *file, gf_error *error)
{
    for (gf_span comment = {0}, text; (text = gf_next_comment_text(&comments, &comment)).size;)
        if (!append_comment(text, file, error))
            return false;
    return true;
}

/* PNG has no chunk for IPTC; ImageMagick, ExifTool and Exiv2 agree on this. */
static bool append_resources(gf_span resources, gf_bytes *file, gf_error *error)
{
    enum {
        BYTES_PER_LINE = 36
    };
    gf_bytes text = {0};
    bool ok = gf_bytes_printf(&text, error, "\niptc\n%8zu\n", resources.size) &&
              gf_bytes_reserve(&text, 3 * resources.size, error);
    for (size_t i = 0; ok && i < resources.size; i++) {
        text.data[text.size++] = (uint8_t) "0123456789abcdef"[resources.data[i] / 16];
        text.data[text.size++] = (uint8_t) "0123456789abcdef"[resources.data[i] % 16];
        if ((i + 1) % BYTES_PER_LINE == 0 || i + 1 == resources.size)
            text.data[text.size++] = '\n';
    }
    ok = ok &&
         append_compressed(file, "zTXt", GF_PNG_PROFILE_KEYWORD "iptc", gf_span_of(&text), error);
    gf_bytes_free(&text);
    return ok;
}

static bool append_resolution(gf_resolution resolution, gf_bytes *file, gf_error *error)
{
    uint8_t data[9];
    gf_store_be32(data, resolution.x);
    gf_store_be32(data + 4, resolution.y);
    data[8] = resolution.unit == GF_RESOLUTION_METRE;
    return resolution.unit == GF_RESOLUTION_NONE ||
           gf_png_append_chunk(file, "pHYs", (gf_span){data, sizeof data}, error);
}

static bool append_background(const gf_writer *writer, gf_bytes *file, gf_error *error)
{
    const uint32_t divisor = writer->stored.sample == GF_U16 ? 1 : 257;
    uint8_t data[6];
    for (size_t c = 0; c < 3; c++)
        gf_store_be16(data + 2 * c, (writer->metadata.background[c] + divisor / 2) / divisor);
    return gf_png_append_chunk(file, "bKGD", (gf_span){data, writer->stored.channels >= 3 ? 6 : 2},
                               error);
}

bool gf_png_append_early_metadata(gf_writer *writer, gf_bytes *file, gf_error *error)
{
    const gf_metadata *metadata = &writer->metadata;
    const gf_span profile = gf_metadata_get(metadata, GF_PART_ICC);
    const char *name = *metadata->icc_name ? metadata->icc_name : "ICC profile";
    const gf_resolution resolution = gf_writer_origin_format(writer) == GF_FORMAT_PNG
                                         ? metadata->resolution
                                         : gf_metadata_metric_resolution(metadata);
    return (!profile.size || append_compressed(file, "iCCP", name, profile, error)) &&
           gf_append_span(file, gf_metadata_get(metadata, GF_PART_PNG_COLOUR), error) &&
           append_resolution(resolution, file, error) &&
           (!metadata->has_background || append_background(writer, file, error));
}

bool gf_png_append_free_metadata(const gf_writer *writer, gf_metadata *metadata, gf_bytes *file,
                                 gf_error *error)
{
    gf_bytes *parts = metadata->parts;
    const bool after_pixels = metadata == &writer->late_metadata;
    if (!gf_tiff_is_valid(gf_metadata_get(metadata, GF_PART_EXIF)))
        gf_metadata_lose(metadata, GF_PART_EXIF);
    gf_metadata_lose(metadata, GF_PART_JPEG_OTHER);
    if (!gf_xmp_merge(&parts[GF_PART_XMP], &parts[GF_PART_XMP_EXTENSION], error))
        return false;
    const gf_span exif = gf_metadata_get(metadata, GF_PART_EXIF);
    const gf_span resources = gf_metadata_get(metadata, GF_PART_PHOTOSHOP);
    gf_span xmp = gf_metadata_get(metadata, GF_PART_XMP);
    xmp = gf_span_split(&xmp, GF_LITERAL("\0"));
    const bool ok =
        (!exif.size || gf_png_append_chunk(file, "eXIf", exif, error)) &&
        (!xmp.size || append_unicode(file, GF_PNG_XMP_KEYWORD, xmp, error)) &&
        (!resources.size || append_resources(resources, file, error)) &&
        gf_append_span(file, gf_metadata_get(metadata, GF_PART_PNG_OTHER), error) &&
        (!after_pixels ||
         (gf_append_span(file, gf_metadata_get(&writer->metadata, GF_PART_PNG_TRAILING), error) &&
          gf_append_span(file, gf_metadata_get(metadata, GF_PART_PNG_TRAILING), error))) &&
        (gf_writer_origin_format(writer) == GF_FORMAT_PNG
             ? gf_append_span(file, gf_metadata_get(metadata, GF_PART_PNG_TEXT), error)
             : append_comments(gf_metadata_get(metadata, GF_PART_COMMENTS), file, error));
    for (gf_metadata_part part = GF_PART_EXIF; part < GF_PART_COUNT; part++)
        if (part != GF_PART_PNG_TRAILING || after_pixels)
            gf_bytes_free(&parts[part]);
    return ok;
}
