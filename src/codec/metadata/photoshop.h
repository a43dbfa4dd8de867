/* Photoshop's image resources, which is where IPTC captions live. */
#ifndef GF_PHOTOSHOP_H
#define GF_PHOTOSHOP_H

#include "codec/span.h"

/* Returns false if a damaged tail had to go as well. */
bool gf_photoshop_remove_previews(gf_bytes *resources);

/* Appends bare IPTC records as a resource. */
bool gf_photoshop_wrap_iptc(gf_span iptc, gf_bytes *resources, gf_error *error);

#endif
