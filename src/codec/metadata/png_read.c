#include <stdio.h>
#include <stdlib.h>

#include "codec/metadata/preview.h"
#include "codec/png/deflate.h"
#include "codec/png/png.h"

static bool is_among(const char *type, const char *list)
{
    return strstr(list, type) != NULL;
}

bool gf_png_inflate_metadata(const char *type, gf_span stream, gf_metadata *metadata,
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
        gf_metadata_note_lost(metadata, "a damaged %s chunk", type);
    }
    return true;
}

static bool take_profile(gf_span data, gf_metadata *metadata, gf_error *error)
{
    const gf_span name = gf_span_split(&data, GF_LITERAL("\0"));
    snprintf(metadata->icc_name, sizeof metadata->icc_name, "%.*s", (int)name.size,
             (const char *)name.data);
    gf_bytes profile = {0};
    const bool ok =
        gf_png_inflate_metadata("iCCP", gf_span_after(data, 1), metadata, &profile, error) &&
        gf_metadata_set(metadata, GF_PART_ICC, gf_span_of(&profile), error);
    gf_bytes_free(&profile);
    return ok;
}

/* Whether a list of numbers is within a percent of full scale of sRGB's. */
static bool is_near(gf_span data, const int32_t *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (data.size != 4 * count ||
            llabs((long long)gf_load_be32(data.data + 4 * i) - expected[i]) > 1000)
            return false;
    return true;
}

static bool describes_srgb(const char *type, gf_span data)
{
    static const int32_t GAMMA[] = {45455};
    static const int32_t PRIMARIES[] = {31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000};
    if (is_among(type, "gAMA"))
        return is_near(data, GAMMA, 1);
    if (is_among(type, "cHRM"))
        return is_near(data, PRIMARIES, 8);
    if (is_among(type, "cICP"))
        return gf_span_equals(data, GF_LITERAL("\x01\x0D\x00\x01"));
    return is_among(type, "sRGB");
}

/* It is kept as 16-bit RGB, since the output's colour type and depth may be others. */
static void take_background(const gf_png_header *header, gf_span data, gf_metadata *metadata)
{
    const bool indexed = header->colour_type & GF_PNG_PALETTE;
    const size_t step = header->colour_type & GF_PNG_COLOUR;
    if (data.size != (indexed ? 1 : 2 + 2 * step)) {
        gf_metadata_note_lost(metadata, "an invalid bKGD chunk");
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

/* An sBIT chunk that calls every bit significant. */
static bool says_nothing(const gf_png_header *header, gf_span data)
{
    for (size_t i = 0; i < data.size; i++)
        if (data.data[i] != (header->colour_type & GF_PNG_PALETTE ? 8 : header->depth))
            return false;
    return true;
}

bool gf_png_take_metadata(const gf_png_header *header, const char *type, gf_span data,
                          gf_metadata *metadata, gf_error *error)
{
    if (is_among(type, "tEXt zTXt iTXt"))
        return gf_png_take_text(type, data, metadata, error);
    if (is_among(type, "iCCP"))
        return take_profile(data, metadata, error);
    if (is_among(type, "eXIf exIf")) {
        gf_span_take(&data, GF_LITERAL("Exif\0\0"));
        return gf_metadata_set(metadata, GF_PART_EXIF, data, error);
    }
    if (is_among(type, "gAMA cHRM sRGB cICP mDCV cLLI")) {
        metadata->unusual_png_colour |= !describes_srgb(type, data);
        return gf_png_append_chunk(&metadata->parts[GF_PART_PNG_COLOUR], type, data, error);
    }
    /* The case of the last letter says whether a chunk stays true when the pixels change. */
    const bool stays_true = type[3] >= 'a' || is_among(type, "tIME sCAL pCAL sTER");
    if (is_among(type, "pHYs") && data.size == 9)
        metadata->resolution =
            (gf_resolution){data.data[8] ? GF_RESOLUTION_METRE : GF_RESOLUTION_ASPECT,
                            gf_load_be32(data.data), gf_load_be32(data.data + 4)};
    else if (is_among(type, "bKGD"))
        take_background(header, data, metadata);
    else if (stays_true && !gf_find_preview(data).size && !gf_span_contains(data, GF_PNG_SIGNATURE))
        return gf_png_append_chunk(&metadata->parts[GF_PART_PNG_OTHER], type, data, error);
    /* Apple's iDOT is only an index to the compressed data. */
    else if (!is_among(type, "iDOT") && !(is_among(type, "sBIT") && says_nothing(header, data)))
        gf_metadata_note_lost(metadata, "the %s chunk", type);
    return true;
}
