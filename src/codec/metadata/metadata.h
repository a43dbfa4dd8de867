/* What a file holds besides pixels, in a form that any format's writer can take from. */
#ifndef GF_METADATA_H
#define GF_METADATA_H

#include "codec/metadata/geometry.h"
#include "codec/metadata/losses.h"
#include "codec/span.h"

#define GF_METADATA_LIMIT ((size_t)64 << 20)

#define GF_FITS_CARD_SIZE 80

typedef enum {
    GF_RESOLUTION_NONE,
    GF_RESOLUTION_ASPECT,
    GF_RESOLUTION_INCH,
    GF_RESOLUTION_CENTIMETRE,
    GF_RESOLUTION_METRE,
} gf_resolution_unit;

typedef struct {
    gf_resolution_unit unit;
    uint32_t x; /* pixels to the unit */
    uint32_t y;
} gf_resolution;

/* Those before GF_PART_EXIF describe the colours. */
typedef enum {
    GF_PART_ICC,
    GF_PART_PNG_COLOUR, /* whole chunks: gAMA, cHRM, sRGB, cICP and their like */
    GF_PART_EXIF,       /* from the TIFF header on */
    GF_PART_XMP,
    GF_PART_XMP_EXTENSION, /* a second packet, of what did not fit one JPEG segment */
    GF_PART_PHOTOSHOP,     /* image resources, IPTC among them */
    GF_PART_COMMENTS,      /* see gf_next_comment */
    GF_PART_PNG_TEXT,      /* whole chunks, whose text is among the comments too */
    GF_PART_PNG_OTHER,     /* whole chunks */
    GF_PART_PNG_TRAILING,  /* the same, but they followed the pixels */
    GF_PART_JPEG_OTHER,    /* whole segments */
    GF_PART_FITS_HEADER,   /* whole cards */
    GF_PART_COUNT,
} gf_metadata_part;

/* All zeros is none. */
typedef struct {
    gf_bytes parts[GF_PART_COUNT];
    char icc_name[80];
    gf_resolution resolution;
    bool has_background;
    uint16_t background[3];
    bool made_srgb; /* so the profile only confirms what a file without one is taken for */
    size_t charged; /* against GF_METADATA_LIMIT */
    gf_loss_list lost;
    gf_loss_list trifles; /* lost too, but not worth a warning */
} gf_metadata;

static inline gf_span gf_metadata_get(const gf_metadata *metadata, gf_metadata_part part)
{
    return gf_span_of(&metadata->parts[part]);
}

void gf_metadata_free(gf_metadata *metadata);

/* Counts bytes against the limit, before they are held. */
bool gf_metadata_charge(gf_metadata *metadata, size_t size, gf_error *error);

/* Sets a part of which there is only one; a second that differs is noted as lost. */
bool gf_metadata_set(gf_metadata *metadata, gf_metadata_part part, gf_span value, gf_error *error);
bool gf_metadata_add_comment(gf_metadata *metadata, gf_span text, gf_error *error);

/* Takes one off the front of GF_PART_COMMENTS, where each follows its length. Empty at the end. */
gf_span gf_next_comment(gf_span *comments);

/* For formats whose text ends at a NUL: the next stretch without one. `comment` starts empty. */
gf_span gf_next_comment_text(gf_span *comments, gf_span *comment);

/* Drops a part, and notes that unless it was empty. */
void gf_metadata_lose(gf_metadata *metadata, gf_metadata_part part);

/* Noted as a trifle if it is a screen's, which programs write for want of any other. */
void gf_metadata_lose_resolution(gf_metadata *metadata);

/* For formats other than PNG: drops what only a PNG can hold. */
void gf_metadata_lose_png_parts(gf_metadata *metadata);

/* The same, but for the colour chunks. */
void gf_metadata_lose_png_extras(gf_metadata *metadata);

/* For formats that have a profile, EXIF and XMP: drops IPTC, comments and the resolution. */
void gf_metadata_keep_web_parts(gf_metadata *metadata);

/* For formats that have at most comments and a resolution: drops the rest. */
void gf_metadata_lose_rich_parts(gf_metadata *metadata);
void gf_metadata_lose_all(gf_metadata *metadata);

/* Removes every preview, and whatever points to further images. Sets `attachment` to the name of
 * such an image or video if there was one. */
bool gf_metadata_remove_previews(gf_metadata *metadata, const char **attachment, gf_error *error);

bool gf_metadata_copy(const gf_metadata *from, gf_metadata *to, gf_error *error);

/* Leaves only what the colours and the orientation need. */
bool gf_metadata_strip(gf_metadata *metadata, gf_error *error);

/* Removes or corrects whatever speaks of other colours. The profile is left empty. */
bool gf_metadata_mark_srgb(gf_metadata *metadata, gf_error *error);

/* Removes coordinates and the names of places. */
bool gf_metadata_remove_location(gf_metadata *metadata, gf_error *error);

/* Brings whatever describes the stored pixels up to date, or removes it as lost. */
bool gf_metadata_follow(gf_metadata *metadata, const gf_geometry *geometry, gf_error *error);

/* The file's own resolution, else the one in EXIF; per metre unless it is only an aspect ratio. */
gf_resolution gf_metadata_metric_resolution(const gf_metadata *metadata);

#endif
