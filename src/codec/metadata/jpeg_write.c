#include <md5.h>

#include "base/integers.h"
#include "codec/jpeg/jpeg.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/xmp.h"
#include "codec/output.h"
#include "codec/writer.h"

static size_t room_after(gf_span prefix)
{
    return GF_JPEG_LONGEST_SEGMENT - prefix.size;
}

/* As many segments as the data needs, each with the same prefix. */
static bool append_split(gf_bytes *file, int marker, gf_span prefix, gf_span data, gf_error *error)
{
    const size_t room = room_after(prefix);
    for (; data.size; data = gf_span_after(data, room))
        if (!gf_jpeg_append_segment(file, marker, prefix, gf_span_first(data, room), error))
            return false;
    return true;
}

static uint32_t per_inch(uint32_t per_metre)
{
    return (uint32_t)((per_metre * UINT64_C(254) + 5000) / 10000);
}

static bool append_jfif(gf_metadata *metadata, gf_bytes *file, gf_error *error)
{
    gf_resolution density = metadata->resolution;
    if (density.unit == GF_RESOLUTION_METRE)
        density =
            density.x % 100 == 0 && density.y % 100 == 0
                ? (gf_resolution){GF_RESOLUTION_CENTIMETRE, density.x / 100, density.y / 100}
                : (gf_resolution){GF_RESOLUTION_INCH, per_inch(density.x), per_inch(density.y)};
    if (!density.x || !density.y || density.x > UINT16_MAX || density.y > UINT16_MAX) {
        if (density.unit != GF_RESOLUTION_NONE && density.x != density.y)
            gf_lose(&metadata->lost, "resolution");
        density = (gf_resolution){GF_RESOLUTION_ASPECT, 1, 1};
    }
    uint8_t data[9] = {1, 1, (uint8_t)(density.unit - GF_RESOLUTION_ASPECT)};
    gf_store_be16(data + 3, density.x);
    gf_store_be16(data + 5, density.y);
    return gf_jpeg_append_segment(file, GF_JPEG_APP0, GF_JPEG_JFIF, (gf_span){data, sizeof data},
                                  error);
}

static bool append_exif(gf_metadata *metadata, gf_bytes *file, gf_error *error)
{
    gf_bytes *exif = &metadata->parts[GF_PART_EXIF];
    if (exif->size > room_after(GF_JPEG_EXIF)) {
        gf_bytes essentials = {0};
        if (!gf_exif_essentials(exif, &essentials, error))
            return false;
        gf_metadata_lose(metadata, GF_PART_EXIF);
        *exif = essentials;
    }
    return append_split(file, GF_JPEG_APP1, GF_JPEG_EXIF, gf_span_of(exif), error);
}

static void store_digest(const gf_bytes *extension, uint8_t *link)
{
    char digest[MD5_DIGEST_STRING_LENGTH];
    MD5Data(extension->data, extension->size, digest);
    /* XMP wants capitals. */
    for (size_t i = 0; i < GF_XMP_DIGEST_SIZE; i++)
        link[i] = (uint8_t)(digest[i] >= 'a' ? digest[i] - 'a' + 'A' : digest[i]);
}

static bool append_xmp(gf_metadata *metadata, gf_bytes *file, gf_error *error)
{
    gf_bytes *xmp = &metadata->parts[GF_PART_XMP];
    gf_bytes *extension = &metadata->parts[GF_PART_XMP_EXTENSION];
    if (xmp->size > room_after(GF_JPEG_XMP) && !gf_xmp_move_to_extension(xmp, extension, error))
        return false;
    uint8_t *link = gf_xmp_extension_link(xmp);
    if (!link)
        gf_metadata_lose(metadata, GF_PART_XMP_EXTENSION);
    else if (extension->size)
        store_digest(extension, link);
    if (!append_split(file, GF_JPEG_APP1, GF_JPEG_XMP, gf_span_of(xmp), error))
        return false;
    if (!link)
        return true;

    uint8_t prefix[80];
    const gf_span signature = GF_JPEG_XMP_EXTENSION;
    const gf_span whole_prefix = {prefix, signature.size + GF_XMP_DIGEST_SIZE + 8};
    const size_t room = room_after(whole_prefix);
    memcpy(prefix, signature.data, signature.size);
    memcpy(prefix + signature.size, link, GF_XMP_DIGEST_SIZE);
    gf_store_be32(prefix + whole_prefix.size - 8, (uint32_t)extension->size);
    for (size_t offset = 0; offset < extension->size; offset += room) {
        gf_store_be32(prefix + whole_prefix.size - 4, (uint32_t)offset);
        const gf_span piece = gf_span_first(gf_span_after(gf_span_of(extension), offset), room);
        if (!gf_jpeg_append_segment(file, GF_JPEG_APP1, whole_prefix, piece, error))
            return false;
    }
    return true;
}

static bool append_profile(gf_metadata *metadata, gf_bytes *file, gf_error *error)
{
    uint8_t prefix[14];
    memcpy(prefix, GF_JPEG_ICC.data, GF_JPEG_ICC.size);
    const gf_span whole_prefix = {prefix, sizeof prefix};
    const size_t room = room_after(whole_prefix);
    if (metadata->parts[GF_PART_ICC].size > UINT8_MAX * room)
        gf_metadata_lose(metadata, GF_PART_ICC);
    gf_span rest = gf_metadata_get(metadata, GF_PART_ICC);
    prefix[13] = (uint8_t)gf_divide_up(rest.size, room);
    for (prefix[12] = 1; rest.size; prefix[12]++, rest = gf_span_after(rest, room))
        if (!gf_jpeg_append_segment(file, GF_JPEG_APP2, whole_prefix, gf_span_first(rest, room),
                                    error))
            return false;
    return true;
}

static bool append_comments(gf_span comments, gf_bytes *file, gf_error *error)
{
    while (comments.size)
        if (!append_split(file, GF_JPEG_COM, GF_LITERAL(""), gf_next_comment(&comments), error))
            return false;
    return true;
}

bool gf_jpeg_write_metadata(gf_writer *writer, bool jfif, gf_error *error)
{
    gf_metadata *metadata = &writer->metadata;
    gf_metadata_lose_png_parts(metadata);
    /* A camera's file starts with its EXIF, and stays so. */
    if (gf_writer_origin_format(writer) == GF_FORMAT_JPEG &&
        !writer->origin->jpeg_coding.has_jfif && metadata->parts[GF_PART_EXIF].size)
        jfif = false;
    /* With four components JFIF says nothing about colour, and only holds the resolution. */
    if (writer->stored.channels == 4 && metadata->resolution.unit != GF_RESOLUTION_NONE)
        jfif = true;
    gf_bytes file = {0};
    const bool ok = gf_append_span(&file, GF_LITERAL("\xFF\xD8"), error) &&
                    (!jfif || append_jfif(metadata, &file, error)) &&
                    append_exif(metadata, &file, error) && append_xmp(metadata, &file, error) &&
                    append_profile(metadata, &file, error) &&
                    gf_append_span(&file, gf_metadata_get(metadata, GF_PART_JPEG_OTHER), error) &&
                    append_split(&file, GF_JPEG_APP13, GF_JPEG_PHOTOSHOP,
                                 gf_metadata_get(metadata, GF_PART_PHOTOSHOP), error) &&
                    append_comments(gf_metadata_get(metadata, GF_PART_COMMENTS), &file, error) &&
                    gf_output_write(writer->descriptor, gf_span_of(&file), error);
    gf_bytes_free(&file);
    return ok;
}
