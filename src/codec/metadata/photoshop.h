/* Photoshop's image resources, which is where IPTC captions live. */
#ifndef GF_PHOTOSHOP_H
#define GF_PHOTOSHOP_H

#include "codec/metadata/geometry.h"
#include "codec/metadata/losses.h"
#include "codec/span.h"

/* A damaged tail goes too, so that the other calls find none. */
void gf_photoshop_remove_previews(gf_bytes *resources, gf_loss_list *losses);
void gf_photoshop_remove_location(gf_bytes *resources);

/* Turns the resolution, and removes what else is tied to the stored pixels. */
void gf_photoshop_follow(gf_bytes *resources, const gf_geometry *geometry, gf_loss_list *losses);

/* The IPTC records among them, if any. */
gf_span gf_photoshop_iptc(gf_bytes *resources);

/* Appends bare IPTC records as a resource. */
bool gf_photoshop_wrap_iptc(gf_span iptc, gf_bytes *resources, gf_error *error);

#endif
