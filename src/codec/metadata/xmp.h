/* What is done to an XMP packet. */
#ifndef GF_XMP_H
#define GF_XMP_H

#include "codec/metadata/geometry.h"
#include "codec/metadata/losses.h"
#include "codec/span.h"

#define GF_XMP_DIGEST_SIZE 32

/* Namespaces, for a gf_xmp_name. */
#define GF_XMP_EXIF "http://ns.adobe.com/exif/1.0/", "exif"
#define GF_XMP_IPTC_EXTENSION "http://iptc.org/std/Iptc4xmpExt/", "Iptc4xmpExt"
#define GF_XMP_GOOGLE "http://ns.google.com/photos/"

/* Removes thumbnails, further images and what points to them. Sets `attachment` to the name of a
 * further image or video if there was one. */
bool gf_xmp_remove_images(gf_bytes *xmp, const char **attachment, gf_error *error);
bool gf_xmp_remove_location(gf_bytes *xmp, gf_error *error);
bool gf_xmp_remove_colour_space(gf_bytes *xmp, gf_error *error);

/* Brings the orientation, sizes and regions up to date, and removes those that cannot be. */
bool gf_xmp_follow(gf_bytes *xmp, const gf_geometry *geometry, gf_loss_list *losses,
                   gf_error *error);

/* The digest, inside the packet, by which it names its extension; NULL if it names none. */
uint8_t *gf_xmp_extension_link(gf_bytes *xmp);
bool gf_xmp_remove_extension_link(gf_bytes *xmp, gf_error *error);

/* Moves the extension's properties into the packet. */
bool gf_xmp_merge(gf_bytes *xmp, gf_bytes *extension, gf_error *error);

/* Makes all of the packet its extension, and leaves one that holds only a blank link. */
bool gf_xmp_move_to_extension(gf_bytes *xmp, gf_bytes *extension, gf_error *error);

#endif
