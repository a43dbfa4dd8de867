/* EXIF is edited where it lies. Maker notes hold offsets that only their makers know of, so
 * nothing may move. */
#ifndef GF_EXIF_H
#define GF_EXIF_H

#include "codec/metadata/metadata.h"

gf_orientation gf_exif_orientation(const gf_bytes *exif);
gf_resolution gf_exif_resolution(const gf_bytes *exif);

/* Cameras mark Adobe RGB with an index alone, and embed no profile. */
bool gf_exif_marks_adobe_rgb(const gf_bytes *exif);
void gf_exif_mark_srgb(gf_bytes *exif);

void gf_exif_mark_upright(gf_bytes *exif);

/* To the fraction of a second where that is recorded; empty if unknown. */
void gf_exif_capture_time(const gf_bytes *exif, char *text, size_t size);

void gf_exif_remove_previews(gf_bytes *exif);
void gf_exif_remove_location(gf_bytes *exif);

/* Removes the tags that EXIF allows only in a JPEG. */
void gf_exif_remove_jpeg_tags(gf_bytes *exif);

/* Whether it is one of GeoTIFF's, which place the pixels on a map. */
bool gf_is_map_tag(uint32_t tag);

/* Brings the orientation, the sizes and the subject's position up to date. */
void gf_exif_follow(gf_bytes *exif, const gf_geometry *geometry, gf_loss_list *losses);

/* Appends a new block with only the orientation and the mark of Adobe RGB, if either is needed. */
bool gf_exif_essentials(const gf_bytes *exif, gf_bytes *essentials, gf_error *error);

#endif
