#include "codec/metadata/colour.h"

#include <math.h>

#include "base/integers.h"
#include "codec/metadata/exif.h"

#define D65 0.3127, 0.3290

static const gf_colour_description SRGB = {
    .chromaticities = {D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06},
    .curve = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045}};
static const gf_colour_description ADOBE_RGB = {
    .tagged = true,
    .chromaticities = {D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06},
    .curve = {563.0 / 256, 1}};

gf_colour_description gf_describe_srgb(void)
{
    return SRGB;
}

gf_span gf_colour_chunk(const gf_metadata *metadata, const char *type)
{
    for (gf_span rest = gf_metadata_get(metadata, GF_PART_PNG_COLOUR); rest.size;
         rest = gf_span_after(rest, gf_load_be32(rest.data) + 12))
        if (memcmp(rest.data + 4, type, 4) == 0)
            return (gf_span){rest.data + 8, gf_load_be32(rest.data)};
    return (gf_span){NULL, 0};
}

/* The code points of ITU-T H.273, in which 2 means unspecified. */
static void take_code_points(gf_span codes, gf_colour_description *description)
{
    static const struct {
        uint8_t code;
        double chromaticities[8];
    } PRIMARIES[] = {
        {5, {D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06}},            /* PAL */
        {6, {D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07}},          /* NTSC */
        {9, {D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046}},       /* BT.2020 */
        {11, {0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06}}, /* DCI-P3 */
        {12, {D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06}},          /* Display P3 */
    };
    static const struct {
        const char *codes;
        double curve[5];
    } CURVES[] = {
        {"\x01\x06\x0E\x0F", {1 / 0.45, 1 / 1.099, 0.099 / 1.099, 1 / 4.5, 0.081}}, /* BT.709 */
        {"\x04", {2.2, 1}},
        {"\x05", {2.8, 1}},
        {"\x08", {1, 1}},
    };
    const uint8_t primaries = codes.data[0], transfer = codes.data[1], full_range = codes.data[3];
    bool known_primaries = primaries == 1 || primaries == 2;
    bool known_curve = transfer == 13 || transfer == 2;
    for (size_t i = 0; i < GF_COUNT_OF(PRIMARIES); i++) {
        if (PRIMARIES[i].code != primaries)
            continue;
        memcpy(description->chromaticities, PRIMARIES[i].chromaticities,
               sizeof SRGB.chromaticities);
        known_primaries = true;
    }
    for (size_t i = 0; i < GF_COUNT_OF(CURVES); i++) {
        if (!transfer || !strchr(CURVES[i].codes, transfer))
            continue;
        memcpy(description->curve, CURVES[i].curve, sizeof SRGB.curve);
        known_curve = true;
    }
    description->beyond_icc = !known_primaries || !known_curve || !full_range;
}

/* Numbers within a hundredth of sRGB's stand for it: a gamma of 1 / 2.2 is how PNG spells it. */
static void take_png_numbers(gf_span gamma, gf_span primaries, gf_colour_description *description)
{
    const double exponent = gamma.size == 4 ? gf_load_be32(gamma.data) / 1e5 : 0;
    if (exponent > 0 && fabs(exponent - 1 / 2.2) > 0.01)
        memcpy(description->curve, (double[5]){1 / exponent, 1}, sizeof SRGB.curve);
    double found[GF_COUNT_OF(SRGB.chromaticities)];
    bool differs = false;
    for (size_t i = 0; primaries.size == 4 * GF_COUNT_OF(found) && i < GF_COUNT_OF(found); i++) {
        found[i] = gf_load_be32(primaries.data + 4 * i) / 1e5;
        differs |= fabs(found[i] - SRGB.chromaticities[i]) > 0.01;
    }
    if (differs)
        memcpy(description->chromaticities, found, sizeof found);
}

/* In PNG's order of precedence. */
gf_colour_description gf_describe_colours(const gf_metadata *metadata)
{
    gf_colour_description description = SRGB;
    const gf_span codes = gf_colour_chunk(metadata, "cICP");
    const gf_span profile = gf_metadata_get(metadata, GF_PART_ICC);
    description.tagged = profile.size || metadata->parts[GF_PART_PNG_COLOUR].size;
    if (codes.size == 4)
        take_code_points(codes, &description);
    else if (profile.size)
        description.profile = profile;
    else if (!description.tagged && gf_exif_marks_adobe_rgb(&metadata->parts[GF_PART_EXIF]))
        description = ADOBE_RGB;
    else if (!gf_colour_chunk(metadata, "sRGB").size)
        take_png_numbers(gf_colour_chunk(metadata, "gAMA"), gf_colour_chunk(metadata, "cHRM"),
                         &description);
    return description;
}

static bool are_equal(const double *one, const double *other, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (one[i] != other[i])
            return false;
    return true;
}

bool gf_has_srgb_curve(const gf_colour_description *description)
{
    return !description->profile.size && !description->beyond_icc &&
           are_equal(description->curve, SRGB.curve, GF_COUNT_OF(SRGB.curve));
}

bool gf_is_srgb(const gf_colour_description *description)
{
    return gf_has_srgb_curve(description) &&
           are_equal(description->chromaticities, SRGB.chromaticities,
                     GF_COUNT_OF(SRGB.chromaticities));
}
