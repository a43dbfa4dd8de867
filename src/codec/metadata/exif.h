/* EXIF is edited where it lies. Maker notes hold offsets that only their makers know of, so
 * nothing may move. */
#ifndef GF_EXIF_H
#define GF_EXIF_H

#include "codec/metadata/metadata.h"

gf_orientation gf_exif_orientation(const gf_bytes *exif);
gf_resolution gf_exif_resolution(const gf_bytes *exif);

/* To the fraction of a second where that is recorded; empty if unknown. */
void gf_exif_capture_time(const gf_bytes *exif, char *text, size_t size);

void gf_exif_remove_previews(gf_bytes *exif);
void gf_exif_turn_upright(gf_bytes *exif);

/* Appends a new block with only the orientation and the mark of Adobe RGB, if either is needed. */
bool gf_exif_essentials(const gf_bytes *exif, gf_bytes *essentials, gf_error *error);

#endif
