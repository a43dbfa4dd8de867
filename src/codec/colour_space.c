/* A reader's colours: judging them, and converting them to sRGB. */
#include <stdlib.h>

#include "base/integers.h"
#include "codec/channels.h"
#include "codec/external/library.h"
#include "codec/external/profile.h"
#include "codec/png/deflate.h"
#include "codec/reader.h"

enum {
    GREY_PROBES = 5,
    TOLERANCE = 2, /* in levels: what tells apart the many profiles that all mean sRGB */
};

/* The colours are mild enough for wide gamuts not to clip. */
static const uint8_t PROBES[GF_COLOUR_PROBES][3] = {
    {16, 16, 16},    {32, 32, 32},   {64, 64, 64},   {128, 128, 128},
    {192, 192, 192}, {180, 100, 80}, {110, 170, 90}, {90, 110, 180},
};

/* Replaces the probes with what they are in sRGB. */
static bool measure(const gf_colour_description *description, bool grey, gf_colour_space *space)
{
#if GF_HAVE_LCMS
    const int count = grey ? 3 * GREY_PROBES : GF_COLOUR_PROBES;
    const gf_image probes = {{count, 1, grey ? 1 : 3, false, GF_U8}, (uint8_t *)space->probes, 0};
    gf_error ignored;
    gf_srgb_converter *converter =
        description->beyond_icc ? NULL
                                : gf_srgb_converter_create(description, &probes.layout, &ignored);
    if (converter) {
        gf_srgb_convert(converter, &probes, &probes);
        gf_srgb_converter_free(converter);
    }
    return converter;
#else
    (void)description, (void)grey, (void)space;
    return false;
#endif
}

static bool are_close(const uint8_t one[][3], const uint8_t other[][3], int count)
{
    for (int i = 0; i < 3 * count; i++)
        if (abs(one[i / 3][i % 3] - other[i / 3][i % 3]) > TOLERANCE)
            return false;
    return true;
}

gf_colour_space gf_reader_colour_space(const gf_reader *reader)
{
    const gf_metadata *metadata = &reader->metadata;
    const gf_colour_description description = gf_describe_colours(metadata);
    gf_colour_space space = {.tagged = description.tagged, .srgb_curve = true};
    memcpy(space.probes, PROBES, sizeof PROBES);
    if (gf_is_srgb(&description))
        return space;
    if (measure(&description, gf_colour_channels(&reader->stored) == 1, &space)) {
        space.srgb_curve = are_close(space.probes, PROBES, GREY_PROBES);
    } else {
        /* A profile that cannot be read gives no cause to warn of its curve. */
        space.srgb_curve = description.profile.size || gf_has_srgb_curve(&description);
        space.checksum = gf_crc32(gf_crc32(1, description.profile),
                                  gf_metadata_get(metadata, GF_PART_PNG_COLOUR));
    }
    return space;
}

bool gf_same_colour_space(const gf_colour_space *one, const gf_colour_space *other)
{
    return one->checksum == other->checksum &&
           are_close(one->probes, other->probes, GF_COLOUR_PROBES);
}

bool gf_reader_convert_to_srgb(gf_reader *reader, gf_error *error)
{
#if GF_HAVE_LCMS
    gf_metadata *metadata = &reader->metadata;
    const gf_colour_description description = gf_describe_colours(metadata);
    const gf_colour_space space = gf_reader_colour_space(reader);
    if (description.beyond_icc)
        return gf_fail(error, GF_ERROR_INPUT,
                       "its colours are HDR or video levels, which cannot be converted to sRGB "
                       "without tone mapping");
    if (gf_is_cmyk(&reader->stored) && !description.profile.size) {
        gf_reader_want_rgb(reader);
    } else if (space.checksum || !are_close(space.probes, PROBES, GF_COLOUR_PROBES)) {
        reader->to_srgb = gf_srgb_converter_create(&description, &reader->stored, error);
        if (!reader->to_srgb)
            return false;
        reader->info.layout.channels -= gf_is_cmyk(&reader->stored);
    }
    const gf_colour_description srgb = gf_describe_srgb();
    return gf_metadata_mark_srgb(metadata, error) &&
           gf_make_profile(&srgb, gf_colour_channels(&reader->stored) == 1,
                           &metadata->parts[GF_PART_ICC], error);
#else
    (void)reader;
    return gf_fail_not_built(error, "converting colours", "liblcms2-dev");
#endif
}
