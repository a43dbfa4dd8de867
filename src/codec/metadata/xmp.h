/* XMP is edited as text, so that whatever is not removed stays as it was, byte for byte. */
#ifndef GF_XMP_H
#define GF_XMP_H

#include "codec/span.h"

#define GF_XMP_DIGEST_SIZE 32

/* Removes thumbnails, further images and what points to them. Returns the name of a further image
 * or video if there was one, else NULL. */
const char *gf_xmp_remove_images(gf_bytes *xmp);

void gf_xmp_turn_upright(gf_bytes *xmp);

/* The digest, inside the packet, by which it names its extension; NULL if it names none. */
uint8_t *gf_xmp_extension_link(const gf_bytes *xmp);
void gf_xmp_remove_extension_link(gf_bytes *xmp);

/* Moves the extension's properties into the packet. */
bool gf_xmp_merge(gf_bytes *xmp, gf_bytes *extension, gf_error *error);

/* Makes all of the packet its extension, and leaves one that holds only a blank link. */
bool gf_xmp_move_to_extension(gf_bytes *xmp, gf_bytes *extension, gf_error *error);

#endif
