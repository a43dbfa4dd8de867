/* Keeps peaks apart. */
#ifndef GF_SPACING_H
#define GF_SPACING_H

#include "backend/hits.h"

/* Goes down sorted hits, and keeps those that the request would list: none is nearer than its
 * distance to one already kept. Indices count along rows of `width`. */
bool gf_thin_out(gf_hits *hits, const gf_top_request *request, int width, gf_error *error);

#endif
