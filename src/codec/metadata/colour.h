/* What a file says its colours mean, in whichever of several ways. */
#ifndef GF_METADATA_COLOUR_H
#define GF_METADATA_COLOUR_H

#include "codec/metadata/metadata.h"

typedef struct {
    bool tagged;              /* else it is taken for sRGB */
    gf_span profile;          /* if it is empty, the rest applies */
    bool beyond_icc;          /* such as HDR: the numbers below are not to be used */
    double chromaticities[8]; /* x and y of white, red, green and blue */
    /* ICC's g, a, b, c and d: the light is (a level + b) ^ g from the level d up, else c level. */
    double curve[5];
} gf_colour_description;

gf_colour_description gf_describe_srgb(void);
gf_colour_description gf_describe_colours(const gf_metadata *metadata);

/* Both are false where there is a profile, which only Little CMS can judge. */
bool gf_has_srgb_curve(const gf_colour_description *description);
bool gf_is_srgb(const gf_colour_description *description);

/* The data of one of PNG's colour chunks; empty if there is none. */
gf_span gf_colour_chunk(const gf_metadata *metadata, const char *type);

#endif
